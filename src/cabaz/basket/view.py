"""The review as every surface shows it: totals, what needs a person, the cart and the hand-off."""

from dataclasses import dataclass
from decimal import Decimal

from cabaz.agents.coordinator import economise
from cabaz.basket.editing import can_take_back
from cabaz.basket.list_results import ListResult, list_results
from cabaz.basket.needs import Need, needs_of
from cabaz.basket.report import Report
from cabaz.basket.rows import Aisle, Row, aisles_of, rows_of
from cabaz.basket.status import Status
from cabaz.grocery.review.applying import overruled
from cabaz.grocery.review.edits import Edit, Priced, since_approval
from cabaz.grocery.review.pack import ZERO, Choice, Line, ListEntry, Option, Pack, cost
from cabaz.grocery.values import Declined, Reason

_CAVEATS = ("review.dry_run", "review.no_orders", "period.")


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
    needs: list[Need]
    """What waits for a person. An answered one leaves, and its product joins the cart."""
    aisles: list[Aisle]
    """The cart, apart from the rows that are in `needs`."""
    rows: dict[str, Row]
    """Every product of the pack, drafted or not, by pid."""
    left_out: list[Line]
    """What recent orders held and the draft does not, likeliest first."""
    listed: list[ListResult]
    """In the order of the list."""
    decisions: list[Choice]
    """Every question but shortages and savings, answered or not, the costliest first."""
    savings: list[Choice]
    shortages: list[Choice]
    warnings: list[Reason]
    caveats: list[Reason]
    """The notes that change how the draft should be read, such as that it is a top-up."""
    log: list[LoggedEdit]
    since_approval: list[Line]
    """In a reopened review, the lines that approving again would change."""
    below_minimum: Decimal
    """How far the cart is from the shop's minimum order. Zero if it is not."""
    budget_shortfall: Decimal
    """How far over the budget the draft would still be with every saving taken. Zero if none
    has been looked for."""
    can_approve: bool
    """False while the run is unfinished, and for an empty draft."""
    hand_off: HandOff

    @property
    def changed_rows(self) -> list[Row]:
        """The rows of `since_approval`, apart from those in `needs`."""
        apart = {need.row.line.pid for need in self.needs if need.row}
        return [self.rows[line.pid] for line in self.since_approval if line.pid not in apart]


def view_of(shown: Report) -> View:
    """Sort a report's pack for showing. A row stays in its aisle while it is edited."""
    pack = shown.require_pack()
    listed, live = list_results(pack), [c for c in pack.choices if _is_live(c, pack)]
    rows = rows_of(shown, listed)
    savings = [c for c in live if c.kind == "budget" and not _is_for_another_amount(c, pack)]
    below_minimum = max(ZERO, (pack.minimum_order or ZERO) - pack.total) if pack.wanted else ZERO
    needs = needs_of(pack, rows, listed, below_minimum)
    if shown.reopened:
        approved_at = len(shown.edits) - len(since_approval(shown.edits))
        needs = [need for need in needs if need.arose_after(approved_at)]
    apart = {need.row.line.pid for need in needs if need.row}
    unwanted = (r.line for r in rows.values() if not r.in_aisle and r.line.product.available)
    asked = (choice for choice in live if choice.kind not in ("substitute", "budget"))
    return View(
        totals=totals_of(pack),
        needs=needs,
        aisles=aisles_of(
            (row for pid, row in rows.items() if pid not in apart), top_up=shown.request.top_up
        ),
        rows=rows,
        left_out=sorted(
            (line for line in unwanted if line.source != "extra"),
            key=lambda line: -(line.probability or 0),
        ),
        listed=listed,
        decisions=sorted(asked, key=lambda choice: -choice.stake),
        savings=savings,
        shortages=pack.choices_of("substitute"),
        # The stored warning is as of the last read, and `below_minimum` follows each edit.
        warnings=[warning for warning in pack.warnings if warning.code != "review.below_minimum"],
        caveats=[note for note in pack.notes if note.code.startswith(_CAVEATS)],
        log=_log(shown),
        since_approval=pack.unconfirmed if shown.reopened else [],
        below_minimum=below_minimum,
        budget_shortfall=_budget_shortfall(shown, savings),
        can_approve=shown.status == Status.IN_REVIEW and bool(pack.wanted or shown.reopened),
        hand_off=_hand_off(pack, listed),
    )


def require_something_to_approve(shown: Report) -> None:
    """Refuse an empty draft, before a person is asked about it."""
    if shown.status == Status.IN_REVIEW and not view_of(shown).can_approve:
        raise Declined("review.empty")


def totals_of(pack: Pack) -> Totals:
    return Totals(
        products=len(pack.wanted),
        cart=pack.total,
        delivery=pack.delivery_fee if pack.slots and pack.slots.best else None,
        is_estimate=any(line.is_estimate for line in pack.wanted),
        over_budget=pack.over_budget,
    )


def _is_for_another_amount(saving: Choice, pack: Pack) -> bool:
    """True if the line's amount has changed since this saving, not yet taken, was worked out."""
    now = pack.quantity(saving.subject)
    return bool(saving.pick == saving.subject and saving.about and saving.about.quantity != now)


def _budget_shortfall(shown: Report, savings: list[Choice]) -> Decimal:
    tasks = {task.name: task.state for task in shown.run.tasks}
    if not savings and tasks.get(economise.name) != "success":
        return ZERO
    return max(ZERO, shown.require_pack().over_budget - sum(map(_saving, savings), ZERO))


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
