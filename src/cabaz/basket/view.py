"""The review as every surface shows it: sections, totals, list outcomes and the hand-off."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from cabaz.basket.editing import can_take_back
from cabaz.basket.report import Report
from cabaz.basket.standing_list import NOT_READ
from cabaz.grocery.lists import ListLine, names, parse_line, quantity_for
from cabaz.grocery.review.applying import overruled
from cabaz.grocery.review.edits import Edit, Priced
from cabaz.grocery.review.pack import ZERO, Choice, Line, ListEntry, Option, Pack, cost
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, reason

AT_HOME_SHOWN = 8
"""The likeliest to have run out. The others are one tap away."""
_BROAD_DEPARTMENTS = ("alimentacao", "produtos-frescos")

Outcome = Literal["not_found", "question", "sold_out", "left_out", "matched", "kept_out"]
_UNMATCHED_FIRST = ("not_found", "question", "sold_out", "left_out", "matched", "kept_out")


@dataclass(frozen=True)
class Totals:
    products: int
    cart: Decimal
    """With bags and deposits, without delivery."""
    delivery: Decimal | None
    """Of the best slot. None when there is none."""
    is_estimate: bool
    """Some price is from an old order."""
    over_budget: Decimal

    @property
    def total(self) -> Decimal:
        """The one figure that the review and the hand-off both give."""
        return self.cart + (self.delivery or 0)

    @property
    def in_words(self) -> dict[str, str | int | Decimal]:
        """The arguments of a sentence about the total."""
        delivery = "review.before_delivery" if self.delivery is None else "review.with_delivery"
        return {"lines": self.products, "total": self.total, "delivery": delivery}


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


@dataclass(frozen=True)
class LoggedEdit:
    edit: Edit
    overruled: bool
    """A change on the shop beat it."""
    can_take_back: bool


@dataclass(frozen=True)
class HandOff:
    totals: Totals
    """Of what the cart holds."""
    confirmed: int
    weights_vary: bool
    unconfirmed: list[Line]
    total_changes: tuple[Reason, ...]
    """Why the total is not the one that was approved. Empty when it is."""
    not_replaced: list[Option]
    to_tick: list[ListEntry]
    still_open: list[ListEntry]


@dataclass(frozen=True)
class View:
    totals: Totals
    decisions: list[Choice]
    savings: list[Choice]
    shortages: list[Choice]
    listed: list[ListResult]
    """In the order of the list."""
    aisles: dict[str, list[Line]]
    """The rest of the draft, by the shop's name for its aisle. Unknown aisles have none."""
    at_home: list[Line]
    left_out: list[Line]
    reminders: list[Line]
    extras: list[Line]
    written: list[Line]
    """The draft apart from its substitutes, which are written only on approval."""
    log: list[LoggedEdit]
    since_approval: list[Line]
    """In a reopened review, the lines that approving again would change."""
    below_minimum: Decimal
    """How far the cart is from the shop's minimum order. Zero if it is not."""
    budget_shortfall: Decimal
    """How far over the budget the draft would still be with every saving taken."""
    hand_off: HandOff

    @property
    def open_decisions(self) -> int:
        return sum(not choice.decided_by for choice in self.decisions)

    @property
    def unmatched_first(self) -> list[ListResult]:
        return sorted(self.listed, key=lambda result: _UNMATCHED_FIRST.index(result.outcome))


def view_of(shown: Report) -> View:
    """Sort a report's pack for showing. A line stays in its section while it is edited."""
    pack = shown.require_pack()
    listed = list_results(pack)
    shortages = pack.choices_of("substitute")
    placed = {result.line.pid for result in listed if result.line}
    placed |= {choice.subject for choice in shortages}

    def rest(*sources: str) -> list[Line]:
        return [line for line in pack.lines if line.source in sources and line.pid not in placed]

    at_home = sorted(rest("at_home"), key=lambda line: -(line.probability or 0))
    aisles = defaultdict(list)
    for line in rest("yours", "usual", "substitute", "list"):
        aisles[aisle_of(line.product.category)].append(line)
    asked = [
        c for c in pack.choices if c.kind not in ("substitute", "budget") and _is_live(c, pack)
    ]
    savings = [choice for choice in pack.choices_of("budget") if _is_live(choice, pack)]
    return View(
        totals=totals_of(pack),
        decisions=sorted(asked, key=lambda choice: -choice.stake),
        savings=savings,
        shortages=shortages,
        listed=listed,
        aisles={name: aisles[name] for name in sorted(aisles, key=lambda n: (not n, fold(n)))},
        at_home=at_home[:AT_HOME_SHOWN],
        left_out=at_home[AT_HOME_SHOWN:] + rest("left_out"),
        reminders=rest("reminder"),
        extras=rest("extra"),
        written=[line for line in pack.wanted if line.source != "substitute"],
        log=_log(shown),
        since_approval=pack.unconfirmed if shown.reopened else [],
        below_minimum=max(ZERO, (pack.minimum_order or ZERO) - pack.total),
        budget_shortfall=max(ZERO, pack.over_budget - sum(map(_saving, savings), ZERO)),
        hand_off=_hand_off(pack, listed),
    )


def totals_of(pack: Pack) -> Totals:
    return Totals(
        products=len(pack.wanted),
        cart=pack.total,
        delivery=pack.delivery_fee if pack.slots and pack.slots.best else None,
        is_estimate=any(line.is_estimate for line in pack.wanted),
        over_budget=pack.over_budget,
    )


def list_results(pack: Pack) -> list[ListResult]:
    return [_list_result(entry, pack) for entry in pack.entries]


def aisle_of(category: str) -> str:
    """Return the shop's own name for a category's aisle, so that it reads as it does there."""
    department, aisle, *_ = [*category.split("/"), ""]
    broad = fold(department).replace(" ", "-") in _BROAD_DEPARTMENTS
    return (aisle if broad and aisle else department).replace("-", " ").capitalize()


def _saving(choice: Choice) -> Decimal:
    """Return what a saving that has not been taken would save."""
    if choice.pick != choice.subject:
        return ZERO
    itself, *cheaper = (cost(option.product, option.quantity) for option in choice.options)
    return itself - min(cheaper, default=ZERO)


def _is_live(choice: Choice, pack: Pack) -> bool:
    """False for a question about whether to buy something that has sold out since."""
    line = pack.line(choice.subject) if choice.is_keep_or_drop else None
    return not line or line.product.available or choice.pick not in (None, choice.subject)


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
    """A line that the run never read is met only if the draft has its product, in its amount."""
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


def _log(shown: Report) -> list[LoggedEdit]:
    beaten = overruled(shown.drafted, shown.edits) if shown.drafted else {}
    undoable = {edit.id for edit in can_take_back(shown)}
    made = (edit for edit in shown.edits if not isinstance(edit, Priced))
    return [LoggedEdit(edit, edit.id in beaten, edit.id in undoable) for edit in made]


def _hand_off(pack: Pack, listed: list[ListResult]) -> HandOff:
    wanted = totals_of(pack)
    unreplaced = (choice for choice in pack.choices_of("substitute") if not choice.pick)
    asked = [result for result in listed if result.outcome != "kept_out"]
    return HandOff(
        totals=Totals(wanted.products, pack.cart_total, wanted.delivery, False, wanted.over_budget),
        confirmed=sum(line.confirmed for line in pack.wanted),
        weights_vary=any(line.product.weighed for line in pack.wanted),
        unconfirmed=pack.unconfirmed,
        total_changes=pack.changes_since_seen,
        not_replaced=[choice.about for choice in unreplaced if choice.about],
        to_tick=[result.entry for result in asked if result.in_cart],
        still_open=[result.entry for result in asked if not result.in_cart],
    )
