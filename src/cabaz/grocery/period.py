"""Fits a draft to a period that is not the usual one: a longer shop, or time away from home."""

from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from cabaz.grocery.forecast import Prediction
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Line, in_whole_steps
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, reason

USUAL_DAYS = 14
"""Between shops, until a household's own orders tell."""
LONGEST_DAYS = 12 * 7
_LEAST_SHARE = Decimal("0.5")
"""Of what keeps, however long they are away: it will be needed when they are back."""
_FRESH_SHELVES = ("produtos-frescos", "iogurtes", "leite-fresco", "ovos", "pao", "sobremesas")
_HABIT = 3


class Plan(NamedTuple):
    """What makes a shop unlike the usual one, as a person states it."""

    top_up: bool = False
    """Draft the list and nothing else."""
    days: int | None = None
    """How long the shop must last."""
    away: bool = False
    days_away: int | None = None
    """None when they did not say for how long."""


@dataclass(frozen=True)
class Period:
    usual_days: int
    days: int
    """Until the next shop."""
    days_away: int

    @property
    def days_at_home(self) -> int:
        return max(0, self.days - self.days_away)

    @property
    def notes(self) -> tuple[Reason, ...]:
        if self.days_at_home == self.usual_days:
            return ()
        if self.days_at_home > self.usual_days:
            return (reason("period.note_longer", days=self.days_at_home, usual=self.usual_days),)
        return (reason("period.note_shorter", days=self.days_at_home, usual=self.usual_days),)


def is_perishable(product: Product) -> bool:
    """True if it would not keep for weeks. With no category, weighed goods count as fresh."""
    shelves = fold(product.category).replace(" ", "-").split("/")
    if "congelados" in shelves or any("congelad" in fold(label) for label in product.labels):
        return False
    chilled = any("refrigerad" in fold(label) for label in product.labels)
    return chilled or product.weighed or any(s.startswith(_FRESH_SHELVES) for s in shelves)


def for_period(line: Line, habit: Prediction | None, period: Period, today: date) -> Line:
    """Return a line of the usual draft with the amount for this period. Fresh food never grows."""
    at_home, usual = period.days_at_home, period.usual_days
    if at_home == usual:
        return line
    fresh, lasts = is_perishable(line.product), habit.lasts if habit else None
    if not line.quantity:
        if habit and not fresh and _runs_out(habit, today, within=at_home - usual):
            why = reason("period.runs_out", lasts=lasts or 0)
            return line.but(quantity=line.usual, source="usual", reason=why)
        return line
    if fresh and not at_home:
        return line.but(quantity=ZERO, source="left_out", reason=reason("period.fresh_and_away"))
    if at_home < usual:
        share = max(Decimal(at_home) / usual, ZERO if fresh else _LEAST_SHARE)
    else:
        share = Decimal(1) if fresh else max(Decimal(1), Decimal(at_home) / max(usual, lasts or 0))
    quantity = _scaled(line, share)
    if quantity == line.quantity:
        return line
    why = reason("period.scaled", days=at_home, usual=line.quantity)
    return line.but(quantity=quantity, usual=quantity, reason=why)


def _runs_out(habit: Prediction, today: date, *, within: int) -> bool:
    """True if a product that they keep buying falls due at a shop that this one replaces."""
    if within <= 0 or not habit.lasts or habit.times_bought < _HABIT or habit.replaced:
        return False
    age = (today - habit.last_bought).days
    return habit.against.code == "forecast.lasts" and habit.lasts - age <= within


def _scaled(line: Line, share: Decimal) -> Decimal:
    exact = Decimal("0.1") if line.product.weighed else Decimal(1)
    amount = max(exact, (line.quantity * share).quantize(exact, ROUND_HALF_UP))
    return line.quantity if share == 1 else in_whole_steps(amount, line.product)
