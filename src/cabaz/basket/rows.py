"""The cart as a receipt: one row for each product, by aisle, with suggestions for each aisle."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from cabaz.basket.editing import can_take_back
from cabaz.basket.list_results import ListResult
from cabaz.basket.report import Report
from cabaz.basket.status import RESUMABLE
from cabaz.grocery.aisles import OTHER_AISLE, aisle_of, walking_order
from cabaz.grocery.review.edits import SetAmount
from cabaz.grocery.review.pack import Choice, Line, ListEntry, Pack

MOST_SUGGESTED = 50
"""Over all aisles, so that the review stays short. Search finds the others."""
_DRAFTED = ("yours", "list", "usual", "substitute")
_ONLY_UNLIKELY = ("forecast.often", "forecast.lasts", "forecast.once", "forecast.seldom")

Mark = Literal[
    "sold_out", "list", "yours", "stand_in", "close_call", "dearer", "promotion", "estimate"
]


@dataclass(frozen=True)
class Row:
    line: Line
    aisle: str
    in_aisle: bool
    """It is wanted, or it was and so stays in place, struck out."""
    marks: tuple[Mark, ...]
    entry: ListEntry | None
    """The line of the list that it answers."""
    choice: Choice | None
    """Holds its alternatives."""
    dropped_by: str | None
    """The id of the edit that took it out. Taking that back restores it as it was."""


@dataclass(frozen=True)
class Aisle:
    name: str
    """The shop's own, such as `talho`."""
    rows: list[Row]
    suggestions: list[Line]
    """Often bought here and not drafted, likeliest first."""


def rows_of(shown: Report, listed: Sequence[ListResult]) -> dict[str, Row]:
    """Return a row for every line. A stand-in takes the place of what it stands in for."""
    pack = shown.require_pack()
    entries = {result.line.pid: result.entry for result in listed if result.line}
    choices = _choices_by_pid(pack)
    stand_ins = (line.pid for line in pack.lines_from("substitute"))
    replaces = {pid: choices[pid].subject for pid in stand_ins if pid in choices}
    replaced = {subject for pid, subject in replaces.items() if subject != pid}
    replaced |= {choice.subject for choice in pack.choices_of("substitute") if choice.pick}
    drops = {
        edit.product.pid: edit.id
        for edit in can_take_back(shown)
        if isinstance(edit, SetAmount) and not edit.quantity
    }
    unchecked = shown.status in RESUMABLE or shown.request.dry_run
    lines = {line.pid: line for line in pack.lines}
    place = {pid: position for position, pid in enumerate(lines)}
    rows = {}
    for line in sorted(pack.lines, key=lambda x: place.get(replaces.get(x.pid, x.pid), len(place))):
        original = lines.get(replaces.get(line.pid, ""), line)
        choice, entry = choices.get(line.pid), entries.get(line.pid)
        was_wanted = line.source in _DRAFTED or line.edited_by or entry or _is_short(choice)
        rows[line.pid] = Row(
            line=line,
            aisle=aisle_of(original.product.category) or OTHER_AISLE,
            in_aisle=bool(line.quantity or (was_wanted and line.pid not in replaced)),
            marks=_marks(line, pack, entry, choice, unchecked=unchecked),
            entry=entry,
            choice=choice,
            dropped_by=None if line.quantity else drops.get(line.pid),
        )
    return rows


def aisles_of(rows: Iterable[Row], *, top_up: bool) -> list[Aisle]:
    """Group rows by aisle. A top-up's few come first, or the suggestions would bury them."""
    drafted, suggested, others = defaultdict(list), defaultdict(list), []
    for row in rows:
        if row.in_aisle:
            drafted[row.aisle].append(row)
        elif is_worth_suggesting(row.line):
            others.append(row)
    others.sort(key=lambda row: (row.line.source != "reminder", -(row.line.probability or 0)))
    for row in others[:MOST_SUGGESTED]:
        suggested[row.aisle].append(row.line)
    names = sorted({*drafted, *suggested}, key=walking_order)
    if top_up:
        names.sort(key=lambda name: not any(row.entry for row in drafted[name]))
    return [Aisle(name, drafted[name], suggested[name]) for name in names]


def is_worth_suggesting(line: Line) -> bool:
    """False for what a rule, the list or the person has kept out."""
    kept_out = line.source == "left_out" and line.reason.code not in _ONLY_UNLIKELY
    return line.product.available and not kept_out


def _is_short(choice: Choice | None) -> bool:
    return bool(choice and choice.kind == "substitute")


def _choices_by_pid(pack: Pack) -> dict[str, Choice]:
    """Return, for each product, the choice that offers alternatives to it. The last one wins."""
    offering = [c for c in pack.choices if c.kind in ("budget", "list", "substitute")]
    dropped = {line.pid for line in pack.lines_from("substitute") if not line.quantity}
    was_picked = {
        option.product.pid: choice
        for choice in offering
        for option in choice.options
        if not choice.pick and option.product.pid in dropped
    }
    about = {choice.subject: choice for choice in offering if choice.about}
    return was_picked | {choice.pick: choice for choice in offering if choice.pick} | about


def _is_another_brand(line: Line, entry: ListEntry | None) -> bool:
    """True if the list asked for a brand that the shop lacks, and nobody has looked at the line."""
    is_match = entry and entry.pid == line.pid and entry.reason.code == "list.other_brand"
    return bool(is_match and not line.edited_by)


def _marks(
    line: Line, pack: Pack, entry: ListEntry | None, choice: Choice | None, *, unchecked: bool
) -> tuple[Mark, ...]:
    doubt = pack.choice(f"unsure:{line.pid}")
    marks: dict[Mark, object] = {
        "sold_out": not line.product.available,
        "list": entry,
        "yours": line.theirs,
        "stand_in": _is_short(choice) and line.product.available,
        "close_call": (doubt and not doubt.decided_by) or _is_another_brand(line, entry),
        "dearer": line.price_rose,
        "promotion": line.real_promotion,
        # Until the cart is written every price is one, which the summary says once.
        "estimate": line.quantity and line.is_estimate and (line.edited_by or not unchecked),
    }
    return tuple(mark for mark, applies in marks.items() if applies)
