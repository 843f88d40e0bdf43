"""The one place where the workers' proposals become a draft."""

from collections.abc import Sequence

from cabaz.grocery.claims import Claim, Claims
from cabaz.grocery.diet import objection
from cabaz.grocery.lists import ListLine, names
from cabaz.grocery.needs import need_of
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Choice, Line, ListEntry, restated
from cabaz.grocery.rules import Rule
from cabaz.grocery.shop import Cart, CartLine
from cabaz.grocery.values import Reason, Value, reason


class Listed(Value):
    """What the shopping list asks for."""

    lines: tuple[Line, ...] = ()
    entries: tuple[ListEntry, ...] = ()
    choices: tuple[Choice, ...] = ()
    kept_out: tuple[ListLine, ...] = ()
    reminders: tuple[Line, ...] = ()
    ticked: int = 0
    unused: tuple[Reason, ...] = ()
    """What was in the list or its file, and was not read as shopping."""


def reconcile(
    forecast: Sequence[Line], listed: Listed, cart: Cart, claims: Claims, rules: Sequence[Rule]
) -> tuple[Line, ...]:
    """A person's choice beats the list, and the list beats the pruner and the forecast.

    The draft only adds to what the person put in the cart. Diet and "never" rules bind every
    automatic choice.
    """
    drafted = {line.pid for line in forecast if line.quantity}
    own = [line.product for line in cart.lines if _theirs(line, claims.get(line.product.pid))]
    own += [c.product for c in claims.values() if c.chosen and not c.product.available]
    asked = _needs([line.product for line in listed.lines], drafted)
    met = _needs(own, drafted) | asked

    lines = {line.pid: line for line in forecast}
    lines |= {line.pid: line for line in listed.reminders if line.pid not in drafted}
    lines |= {pid: _as_approved(c, lines.get(pid)) for pid, c in claims.items() if c.listed}
    for pid, line in list(lines.items()):
        why = _ruled_out(line, listed.kept_out, rules)
        if why and line.source in ("extra", "reminder"):
            del lines[pid]
            continue
        # What they have seen in the cart stays, whatever they have put beside it since.
        covered = asked if cart.line(pid) else met
        if not why and line.quantity and (other := covered.get(need_of(line.product.name))):
            why = reason("line.covered", name=other)
        if why:
            lines[pid] = line.but(quantity=ZERO, source="left_out", reason=why)
    lines |= {line.pid: line for line in listed.lines}

    unplanned = reason("line.no_longer_needed")
    for product in [line.product for line in cart.lines] + [c.product for c in claims.values()]:
        lines.setdefault(product.pid, Line(product=product, source="left_out", reason=unplanned))
    return tuple(
        _beside_the_person(line, cart.line(pid), claims.get(pid)) for pid, line in lines.items()
    )


def _as_approved(claim: Claim, line: Line | None) -> Line:
    why = reason("line.approved")
    line = line or Line(product=claim.product, source="yours", reason=why)
    return line.but(source="yours", reason=why, quantity=claim.listed, usual=claim.listed)


def _needs(products: Sequence[Product], drafted: set[str]) -> dict[str, str]:
    return {need_of(p.name): p.name for p in products if p.pid not in drafted}


def _ruled_out(line: Line, kept_out: Sequence[ListLine], rules: Sequence[Rule]) -> Reason | None:
    if entry := next((entry for entry in kept_out if names(entry, line.product)), None):
        return reason("line.kept_out", item=entry.item or "")
    return objection(line.product, rules)


def _theirs(found: CartLine, claim: Claim | None) -> bool:
    return claim is None or bool(claim.theirs or claim.chosen)


def _beside_the_person(line: Line, found: CartLine | None, claim: Claim | None) -> Line:
    in_cart = found.quantity if found else ZERO
    theirs = claim.theirs if claim else in_cart
    if found:
        line = line.but(
            quantity=restated(line.quantity, line.product, found.product),
            usual=restated(line.usual, line.product, found.product),
            product=found.product.but(image=found.product.image or line.product.image),
        )
    line = line.but(in_cart=in_cart, theirs=theirs, moved_at=claim.moved_at if claim else None)
    if claim and claim.chosen is not None:
        if claim.chosen:
            return line.but(quantity=claim.chosen, source="yours", reason=reason("line.chosen"))
        return line.but(quantity=ZERO, source="left_out", reason=reason("line.taken_out"))
    if theirs and theirs >= line.quantity:
        return line.but(quantity=theirs, source="yours", reason=reason("line.already_in_cart"))
    return line
