"""Sorts a pack into the sections of the review. A line stays where it is while it is edited."""

from collections import defaultdict
from dataclasses import dataclass

from cabaz.grocery.review.pack import Choice, Line, ListEntry, Option, Pack
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, reason
from cabaz.messages import Voice

AT_HOME_SHOWN = 8
"""The likeliest to have run out. The others are one tap away."""
_UNMATCHED_FIRST = ("not_found", "question", "matched", "kept_out")
_BROAD_DEPARTMENTS = ("alimentacao", "produtos-frescos")


@dataclass(frozen=True)
class Listed:
    """One line of the shopping list, beside what became of it."""

    entry: ListEntry
    line: Line | None
    choice: Choice | None
    asked_above: bool
    stand_in: Option | None

    @property
    def why(self) -> Reason | None:
        """None where the line's own reason says it better."""
        if self.stand_in:
            return reason("why.replaced", name=self.stand_in.product.name)
        as_matched = not self.choice and self.line and self.line.product.available
        return self.entry.reason if as_matched else None


@dataclass(frozen=True)
class Sections:
    decisions: list[Choice]
    savings: list[Choice]
    shortages: list[Choice]
    listed: list[Listed]
    at_home: list[Line]
    left_out: list[Line]
    reminders: list[Line]
    extras: list[Line]
    aisles: dict[str, list[Line]]

    @property
    def open_decisions(self) -> int:
        return sum(not choice.decided_by for choice in self.decisions)

    @property
    def to_tick(self) -> list[ListEntry]:
        """The lines of the list that the cart holds, themselves or through a substitute."""
        return [i.entry for i in self.listed if i.line and (i.stand_in or i.line.in_cart)]

    @property
    def still_open(self) -> list[ListEntry]:
        done = self.to_tick
        entries = (item.entry for item in self.listed)
        return [entry for entry in entries if entry.outcome != "kept_out" and entry not in done]


def sections(pack: Pack, voice: Voice) -> Sections:
    decisions, shortages = pack.decisions, pack.choices_of("substitute")
    listed = _listed(pack, decisions)
    placed = {item.line.pid for item in listed if item.line}
    placed |= {choice.subject for choice in shortages}

    def rest(*sources: str) -> list[Line]:
        return [line for line in pack.lines if line.source in sources and line.pid not in placed]

    at_home = sorted(rest("at_home"), key=lambda line: -(line.probability or 0))
    aisles = defaultdict(list)
    for line in rest("yours", "usual", "substitute", "list"):
        aisles[_aisle(line.product.category, voice)].append(line)
    return Sections(
        decisions=decisions,
        savings=pack.choices_of("budget"),
        shortages=shortages,
        listed=listed,
        at_home=at_home[:AT_HOME_SHOWN],
        left_out=at_home[AT_HOME_SHOWN:] + rest("left_out"),
        reminders=rest("reminder"),
        extras=rest("extra"),
        aisles={name: aisles[name] for name in sorted(aisles, key=fold)},
    )


def _listed(pack: Pack, decisions: list[Choice]) -> list[Listed]:
    lines = {line.pid: line for line in pack.lines}
    choices = {choice.key: choice for choice in pack.choices}
    stand_ins = {choice.subject: choice.picked for choice in pack.choices_of("substitute")}
    listed = []
    for entry in sorted(pack.entries, key=lambda entry: _UNMATCHED_FIRST.index(entry.outcome)):
        choice = choices.get(entry.choice_key) if entry.outcome == "question" else None
        pid = (choice.pick if choice else entry.pid) or ""
        listed.append(
            Listed(entry, lines.get(pid), choice, choice in decisions, stand_ins.get(pid))
        )
    return listed


def _aisle(category: str, voice: Voice) -> str:
    """The shop's own name for it, so that it reads as it does there."""
    department, aisle, *_ = [*category.split("/"), ""]
    broad = fold(department).replace(" ", "-") in _BROAD_DEPARTMENTS
    name = aisle if broad and aisle else department
    return name.replace("-", " ").capitalize() or voice("web.other_aisle")
