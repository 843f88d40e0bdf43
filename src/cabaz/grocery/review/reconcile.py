"""The one place where the workers' proposals become a draft."""

from collections.abc import Sequence

from cabaz.grocery.diet import objection
from cabaz.grocery.lists import ListLine, names
from cabaz.grocery.needs import need_of
from cabaz.grocery.ownership import Claims, theirs
from cabaz.grocery.products import Product
from cabaz.grocery.review.decisions import Decision, Decisions, chosen_amount
from cabaz.grocery.review.pack import ZERO, Choice, Line, ListEntry
from cabaz.grocery.review.readback import as_read
from cabaz.grocery.rules import Rule
from cabaz.grocery.shop import Cart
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
    forecast: Sequence[Line],
    listed: Listed,
    cart: Cart,
    claims: Claims,
    decisions: Decisions,
    rules: Sequence[Rule],
    *,
    top_up: bool = False,
) -> tuple[Line, ...]:
    """A person's choice beats the list, and the list beats the pruner and the forecast.

    The draft only adds to what the person put in the cart. Diet and "never" rules bind every
    automatic choice. A top-up only adds to the cart that was approved.
    """
    drafted = {line.pid for line in forecast if line.quantity}
    chosen = {pid for pid, decision in decisions.items() if decision.chosen}
    in_cart = [line.product for line in cart.lines]
    own = [p for p in in_cart if p.pid in chosen or theirs(p.pid, cart, claims)]
    own += [c.product for pid, c in claims.items() if pid in chosen and not c.product.available]
    asked = _needs([line.product for line in listed.lines], drafted)
    met = _needs(own, drafted) | asked

    lines = {line.pid: line for line in forecast}
    lines |= {line.pid: line for line in listed.reminders if line.pid not in drafted}
    lines |= {pid: _as_approved(d, lines.get(pid)) for pid, d in decisions.items() if d.listed}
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

    for pid, claim in claims.items() if top_up else ():
        why = reason("line.approved_before")
        line = lines.get(pid) or Line(product=claim.product, source="usual", reason=why)
        if (claim.approved or 0) > line.quantity and not _ruled_out(line, listed.kept_out, rules):
            lines[pid] = line.but(quantity=claim.approved, source="usual", reason=why)

    unplanned = reason("line.no_longer_needed")
    known = [c.product for c in claims.values()] + [d.product for d in decisions.values()]
    for product in [*in_cart, *known]:
        lines.setdefault(product.pid, Line(product=product, source="left_out", reason=unplanned))
    return tuple(
        _beside_the_person(as_read(line, cart, claims), decisions.get(pid))
        for pid, line in lines.items()
    )


def _as_approved(decision: Decision, line: Line | None) -> Line:
    why = reason("line.approved")
    line = line or Line(product=decision.product, source="yours", reason=why)
    return line.but(source="yours", reason=why, quantity=decision.listed, usual=decision.listed)


def _needs(products: Sequence[Product], drafted: set[str]) -> dict[str, str]:
    return {need_of(p.name): p.name for p in products if p.pid not in drafted}


def _ruled_out(line: Line, kept_out: Sequence[ListLine], rules: Sequence[Rule]) -> Reason | None:
    if entry := next((entry for entry in kept_out if names(entry, line.product)), None):
        return reason("line.kept_out", item=entry.item or "")
    return objection(line.product, rules)


def _beside_the_person(line: Line, decision: Decision | None) -> Line:
    line = line.but(moved_after=0)
    if chosen := chosen_amount(line, decision):
        return line.but(quantity=chosen, source="yours", reason=reason("line.chosen"))
    if chosen is not None:
        return line.but(quantity=ZERO, source="left_out", reason=reason("line.taken_out"))
    if line.theirs and line.theirs >= line.quantity:
        return line.but(quantity=line.theirs, source="yours", reason=reason("line.already_in_cart"))
    return line
