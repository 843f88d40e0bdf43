"""Keeps the pack true to the cart, and finds the writes that would make the cart match it."""

from datetime import datetime

from cabaz.grocery.claims import Claim, Claims
from cabaz.grocery.review.pack import ZERO, Line, Pack, restated
from cabaz.grocery.shop import Cart, CartChange
from cabaz.grocery.values import Reason, reason


def read_back(pack: Pack, cart: Cart, claims: Claims, now: datetime) -> Pack:
    """Take in today's amounts, prices and stock, and whatever a person changed on the shop."""
    in_cart = {line.product.pid: line for line in cart.lines}
    lines = {line.pid: line for line in pack.lines}
    seen = {pid: claim.product for pid, claim in claims.items()}
    for pid, product in (seen | {pid: line.product for pid, line in in_cart.items()}).items():
        lines.setdefault(pid, Line(product=product, source="yours", reason=reason("line.added")))
    changes = []
    for pid, line in lines.items():
        claim, found = claims.get(pid), in_cart.get(pid)
        amount = found.quantity if found else ZERO
        if moved_at := _moved_at(line, claim, amount != line.in_cart, now):
            changes.append(_change_note(line, found is not None))
            why = reason("line.changed_on_shop" if amount else "line.removed_on_shop")
            source = "yours" if amount else "left_out"
            line = line.but(source=source, reason=why, quantity=amount, moved_at=moved_at)
            line = line.but(theirs=amount)
        product = line.product
        if found:
            product = found.product.but(image=found.product.image or product.image)
            if not line.theirs:
                line = line.but(
                    quantity=restated(line.quantity, line.product, product),
                    usual=restated(line.usual, line.product, product),
                )
            elif product.available and not line.product.available and not line.quantity:
                # It was set aside while sold out, but it never stopped being theirs.
                line = line.but(quantity=amount, reason=reason("line.already_in_cart"))
        elif claim:
            product = product.but(available=claim.product.available)
        lines[pid] = line.but(product=product, in_cart=amount)
    return pack.warn(*changes).but(
        lines=tuple(lines.values()),
        cart_total=cart.total,
        minimum_order=cart.minimum_order or pack.minimum_order,
        checked_at=now,
    )


def _moved_at(line: Line, claim: Claim | None, differs: bool, now: datetime) -> datetime | None:
    if claim is None:
        return now if differs else None
    is_news = claim.moved_at and (line.moved_at is None or claim.moved_at > line.moved_at)
    return claim.moved_at if is_news else None


def _change_note(line: Line, still_there: bool) -> Reason:
    code = "review.changed_on_shop" if still_there else "review.gone_from_cart"
    return reason(code, name=line.product.name)


def differences(pack: Pack, cart: Cart, claims: Claims) -> list[CartChange]:
    """The writes still needed. An amount of the person's that a crash took out goes back first."""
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
    """Everything about the cart that would surprise the person at checkout."""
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
