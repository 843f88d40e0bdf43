"""What became of each line of the shopping list, after every edit."""

from dataclasses import dataclass, replace
from typing import Literal

from cabaz.basket.standing_list import NOT_READ
from cabaz.grocery.lists import ListLine, names, parse_line, quantity_for
from cabaz.grocery.review.pack import Choice, Line, ListEntry, Pack
from cabaz.grocery.values import Reason, reason

Outcome = Literal["not_found", "question", "sold_out", "left_out", "matched", "kept_out"]


@dataclass(frozen=True)
class ListResult:
    """What became of one line of the shopping list."""

    entry: ListEntry
    outcome: Outcome
    reason: Reason
    line: Line | None
    """Its product, or whatever replaced that."""
    choice: Choice | None
    """The question about which product it means, if one was asked."""

    @property
    def in_cart(self) -> bool:
        line = self.line
        return self.outcome == "matched" and line is not None and line.in_cart >= line.quantity


def list_results(pack: Pack) -> list[ListResult]:
    return [_unless_set_aside(_list_result(entry, pack)) for entry in pack.entries]


def _unless_set_aside(result: ListResult) -> ListResult:
    if result.outcome == "not_found" and result.entry.set_aside:
        return replace(result, outcome="left_out", reason=reason("standing.set_aside"))
    return result


def _list_result(entry: ListEntry, pack: Pack) -> ListResult:
    if entry.outcome == "kept_out":
        return ListResult(entry, "kept_out", entry.reason, None, None)
    if entry.reason.code == NOT_READ:
        return _newer_result(entry, pack)
    choice = pack.choice(entry.choice_key) if entry.outcome == "question" else None
    first = pack.line((choice and choice.pick) or entry.pid or "") or _added_for(entry, pack)
    if first is None:
        if choice and choice.decided_by:
            return ListResult(entry, "left_out", reason("line.taken_out"), None, choice)
        return ListResult(entry, "question" if choice else "not_found", entry.reason, None, choice)
    line = _after_swaps(first, pack)
    if not line.quantity:
        if not line.product.available:
            return ListResult(entry, "sold_out", reason("line.sold_out"), line, choice)
        why = reason("line.taken_out") if line.edited_by else line.reason
        return ListResult(entry, "left_out", why, line, choice)
    as_matched = entry.outcome == "matched" and line is first
    return ListResult(entry, "matched", entry.reason if as_matched else line.reason, line, choice)


def _newer_result(entry: ListEntry, pack: Pack) -> ListResult:
    """Return the result of a line that the run never read: met if the draft has its amount."""
    asked = parse_line(entry.text).but(item=entry.item)
    named = [x for x in pack.wanted if x.pid == entry.pid or names(asked, x.product)]
    if asked.quantity == 0:
        return ListResult(entry, "not_found" if named else "kept_out", entry.reason, None, None)
    for line in named:
        if not asked.quantity or quantity_for(asked, line.product, None).quantity <= line.quantity:
            return ListResult(entry, "matched", entry.reason, line, None)
    return ListResult(entry, "not_found", entry.reason, None, None)


def _added_for(entry: ListEntry, pack: Pack) -> Line | None:
    """Return a line that the person added, and that the entry's words name."""
    words = ListLine(text=entry.text, item=entry.item)
    added = (line for line in pack.wanted if line.edited_by or line.reason.code == "line.chosen")
    return next((line for line in added if names(words, line.product)), None)


def _after_swaps(line: Line, pack: Pack) -> Line:
    """Follow substitutes and cheaper equivalents to the line that is wanted in the end."""
    passed = {line.pid}
    while not line.quantity:
        swaps = (pack.choice(f"{kind}:{line.pid}") for kind in ("substitute", "budget"))
        picks = (swap.pick for swap in swaps if swap and swap.pick and swap.pick not in passed)
        if not (other := pack.line(next(picks, ""))):
            break
        line = other
        passed.add(line.pid)
    return line
