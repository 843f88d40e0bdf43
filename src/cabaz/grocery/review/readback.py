"""Keeps the pack true to the cart, and finds the writes that would make the cart match it."""

from datetime import datetime

from cabaz.grocery.ownership import Claims, theirs
from cabaz.grocery.review.pack import Line, Pack, restated
from cabaz.grocery.shop import Cart, CartChange
from cabaz.grocery.values import Reason, reason


def as_read(line: Line, cart: Cart, claims: Claims) -> Line:
    """Return the line with the cart's amount and price, and with the person's part of it."""
    claim, found = claims.get(line.pid), cart.line(line.pid)
    if found:
        product = found.product.but(image=found.product.image or line.product.image)
        if not line.theirs:
            line = line.but(
                quantity=restated(line.quantity, line.product, product),
                usual=restated(line.usual, line.product, product),
            )
        if product.rounded(line.quantity) == found.quantity:
            line = line.but(quantity=found.quantity)
        line = line.but(product=product, priced=True)
    return line.but(
        in_cart=cart.quantity(line.pid),
        theirs=theirs(line.pid, cart, claims),
        moved_at=(claim and claim.moved_at) or line.moved_at,
    )


def read_back(pack: Pack, cart: Cart, claims: Claims, now: datetime, *, edits: int) -> Pack:
    """Take in today's amounts, prices and stock, and whatever a person changed on the shop.

    `edits` is the length of the review's log. A change on the shop beats the edits in it.
    """
    lines = {line.pid: line for line in pack.lines}
    for product in [*(c.product for c in claims.values()), *(x.product for x in cart.lines)]:
        if product.pid not in lines:
            unplanned = reason("line.no_longer_needed")
            lines[product.pid] = Line(product=product, source="left_out", reason=unplanned)
    changes = []
    for pid, before in lines.items():
        line, claim = as_read(before, cart, claims), claims.get(pid)
        if claim and not line.in_cart:
            line = line.but(product=line.product.but(available=claim.product.available))
        if (line.theirs, line.moved_at) != (before.theirs, before.moved_at):
            changes.append(_change_note(line, in_doubt=bool(claim and claim.in_doubt)))
            line = _changed_on_shop(line).but(moved_after=edits)
        elif line.theirs and line.product.available and not before.product.available:
            # It was set aside while sold out, but it never stopped being theirs.
            quantity = line.quantity or line.in_cart
            line = line.but(quantity=quantity, reason=reason("line.already_in_cart"))
        lines[pid] = line
    return pack.warn(*changes).but(
        lines=tuple(lines.values()),
        cart_total=cart.total,
        minimum_order=cart.minimum_order or pack.minimum_order,
        checked_at=now,
    )


def _changed_on_shop(line: Line) -> Line:
    if line.theirs:
        return line.but(quantity=line.theirs, source="yours", reason=reason("line.changed_on_shop"))
    return line.but(quantity=line.theirs, source="left_out", reason=reason("line.removed_on_shop"))


def _change_note(line: Line, *, in_doubt: bool) -> Reason:
    if in_doubt:
        return reason("review.in_doubt", name=line.product.name, found=line.theirs)
    if line.theirs:
        return reason("review.changed_on_shop", name=line.product.name)
    return reason("review.gone_from_cart", name=line.product.name)


def differences(pack: Pack, cart: Cart, claims: Claims) -> list[CartChange]:
    """Return the writes still needed. An amount of theirs that a crash took out goes back first."""
    changes = []
    for line in sorted(pack.unconfirmed, key=lambda line: line.in_cart >= line.theirs):
        claim, found = claims.get(line.pid), cart.line(line.pid)
        if claim and claim.denied == line.target:
            continue
        note = found.note if found else claim.note if claim else ""
        changes.append(
            CartChange(product=line.product, before=line.in_cart, quantity=line.target, note=note)
        )
    return changes


def problems(pack: Pack) -> list[Reason]:
    """Return everything about the cart that would surprise the person at checkout."""
    found = [
        reason(
            "review.differs_kg" if line.product.weighed else "review.differs",
            name=line.product.name,
            wanted=line.target,
            found=line.in_cart,
            url=line.product.url or "",
        )
        for line in pack.unconfirmed
    ]
    found += [
        reason("review.blocks_checkout", name=line.product.name)
        for line in pack.lines
        if line.in_cart and line.confirmed and not line.product.available
    ]
    if pack.minimum_order and pack.wanted and pack.total < pack.minimum_order:
        found.append(reason("review.below_minimum", minimum=pack.minimum_order))
    return found
