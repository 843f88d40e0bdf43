"""Finds what a review sets apart for a person to decide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from cabaz.basket.list_results import ListResult
from cabaz.basket.rows import Row
from cabaz.grocery.review.pack import Choice, Line, ListEntry, Pack
from cabaz.grocery.values import Reason, reason

JUMP, LEAST_JUMP = Decimal("1.3"), Decimal(2)
"""A price has jumped at this many times the usual one, if that adds this many euros to its line."""


@dataclass(frozen=True)
class Need:
    kind: Literal["minimum", "budget", "not_found", "which", "sold_out", "keep"]
    """`which` asks what a list line means, and `keep` whether to buy a line of the draft."""
    why: Reason
    row: Row | None = None
    entry: ListEntry | None = None
    choice: Choice | None = None

    def arose_after(self, edits: int) -> bool:
        """True unless it was already there, as it is, when that many edits had been made."""
        return self.choice.asked_after >= edits if self.choice else self.kind == "minimum"


def needs_of(
    pack: Pack, rows: Mapping[str, Row], listed: Sequence[ListResult], below_minimum: Decimal
) -> list[Need]:
    """Return what is still open: first about the whole cart, then the list, then single lines."""
    needs = []
    if below_minimum and pack.minimum_order:
        why = reason("review.short_of_minimum", short=below_minimum, minimum=pack.minimum_order)
        needs.append(Need("minimum", why))
    if pack.over_budget and pack.budget:
        why = reason("review.over_budget", over=pack.over_budget, budget=pack.budget)
        needs.append(Need("budget", why))
    for result in listed:
        if result.outcome in ("not_found", "question"):
            choice = result.choice
            why = choice.question if choice else result.reason
            needs.append(Need("which" if choice else "not_found", why, None, result.entry, choice))
    about_lines = {need.row.line.pid: need for need in _about_lines(pack, rows) if need.row}
    return needs + sorted(about_lines.values(), key=lambda need: need.kind != "sold_out")


def _about_lines(pack: Pack, rows: Mapping[str, Row]) -> Iterator[Need]:
    """Yield the needs of the draft's lines. Of two for one line, the later is more important."""
    for row in rows.values():
        if why := _price_jump(row.line):
            yield Need("keep", why, row)
    for choice in pack.choices:
        subject = rows.get(choice.subject)
        if choice.decided_by or not subject:
            continue
        if choice.kind in ("again", "dearer") and subject.line.product.available:
            yield Need("keep", choice.question, subject, subject.entry, choice)
        elif choice.kind == "substitute" and _lacks_a_stand_in(subject, choice):
            yield Need("sold_out", choice.question, subject, subject.entry, choice)


def _lacks_a_stand_in(row: Row, shortage: Choice) -> bool:
    declined = shortage.question.code == "substitute.never" or row.line.edited_by
    return not (shortage.pick or declined)


def _price_jump(line: Line) -> Reason | None:
    price, usual = line.product.price, line.usual_price
    if not (line.price_rose and price and usual) or line.edited_by or line.source == "yours":
        return None
    jumped = price >= usual * JUMP and (price - usual) * line.quantity >= LEAST_JUMP
    return reason("review.price_jumped", usual=usual, price=price) if jumped else None
