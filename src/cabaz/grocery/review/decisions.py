"""What the person decided in one review, kept so that the next draft of that cart respects it."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal

from cabaz.grocery.products import Product
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.edits import Edit
from cabaz.grocery.review.pack import Choice, Line, Pack
from cabaz.grocery.values import Value

_CHANGED_ON_SHOP = ("line.changed_on_shop", "line.removed_on_shop")
DECIDED = ("line.chosen", "line.taken_out", *_CHANGED_ON_SHOP)


class Decision(Value):
    """About one product, until the cart is bought or undone."""

    product: Product
    chosen: Decimal | None = None
    """An amount that the person chose. Only a newer list line or a change on the shop beats it."""
    listed: Decimal | None = None
    """An amount from a list that was approved. It holds through a rerun without that list."""
    asked: Decimal | None = None
    """What the list asked for at the time, to tell a newer list line from the same one."""
    theirs: Decimal | None = None
    moved_at: datetime | None = None
    """With `theirs`, the line as it was then, to tell whether the person has changed it since."""
    substitute: str | None = None
    answered_by: str | None = None
    """Who picked that substitute, or said that there should be none."""


Decisions = Mapping[str, Decision]


def decisions_in(
    drafted: Pack, edits: Sequence[Edit], earlier: Decisions, *, approved: bool
) -> dict[str, Decision]:
    """Return what a review decided, to replace the decisions that it was drafted with."""
    seen = reviewed(drafted, edits)
    # A substitute is written only on approval, even one that the person picked.
    others = tuple(choice for choice in drafted.choices if choice.kind != "substitute")
    pack = seen if approved else reviewed(drafted.but(choices=others), edits)
    substitutes = {choice.pick for choice in pack.choices_of("substitute")}
    asked = {entry.pid for entry in drafted.entries}
    decisions = {}
    for line in pack.lines:
        old = earlier.get(line.pid) or Decision(product=line.product)
        decided = line.edited_by or line.pid in substitutes or line.reason.code in DECIDED
        decided = decided or (approved and line.reason.code == "line.kept_out")
        listed = line.quantity if approved and (old.listed or line.source == "list") else old.listed
        new = old.but(
            product=line.product,
            chosen=line.target if decided else None if line.product.available else old.chosen,
            listed=None if line.reason.code in _CHANGED_ON_SHOP else listed,
            asked=line.usual if line.pid in asked else None,
        )
        if (answer := seen.choice(f"substitute:{line.pid}")) and answer.decided_by:
            new = new.but(substitute=answer.pick, answered_by=answer.decided_by)
        if line.theirs or line.moved_at or new != Decision(product=line.product):
            decisions[line.pid] = new.but(theirs=line.theirs, moved_at=line.moved_at)
    return decisions


def chosen_amount(line: Line, decision: Decision | None) -> Decimal | None:
    """Return the amount that the person has fixed for a line of a new draft, if any."""
    if decision is None:
        changed = line.moved_at is not None
    else:
        then = (decision.theirs, decision.moved_at)
        changed = decision.theirs is not None and then != (line.theirs, line.moved_at)
    chosen = line.theirs if changed else decision.chosen if decision else None
    if chosen is None or line.source != "list":
        return chosen
    removed_on_shop = not chosen and (changed or bool(decision and decision.moved_at))
    # Format 1 kept no `asked`, but an approved list line shows that the list is not a newer one.
    same_line = decision and (decision.asked == line.usual if decision.asked else decision.listed)
    return chosen if same_line and not removed_on_shop else None


def with_earlier_answers(pack: Pack, decisions: Decisions) -> Pack:
    """Return the pack with the substitutes that were picked, or declined, in an earlier review."""
    return pack.but(choices=tuple(_answered(choice, decisions) for choice in pack.choices))


def _answered(choice: Choice, decisions: Decisions) -> Choice:
    decision = decisions.get(choice.subject)
    if choice.kind == "substitute" and decision and decision.answered_by:
        if decision.substitute and not choice.offers(decision.substitute):
            return choice.but(pick=None)
        return choice.but(pick=decision.substitute, decided_by=decision.answered_by)
    return choice
