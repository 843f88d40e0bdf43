"""The household's spending and the score of each draft, for the page and the command."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from cabaz.agents.coordinator import shopping
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import pack_if_readable
from cabaz.basket.status import Status
from cabaz.grocery.forecast.ledger import real_orders
from cabaz.grocery.forecast.summaries import Score, score
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.spending import Month, Rise, add_months, by_month, combined, price_rises
from cabaz.grocery.values import BadInput
from cabaz.messages import Voice

MONTHS_SHOWN = 12
RISES_SHOWN = 8


@dataclass(frozen=True)
class ScoredDraft:
    """A draft before anyone edited it, beside the order that followed."""

    run_id: str
    ordered_on: date
    score: Score

    @property
    def drafted(self) -> int:
        return len(self.score.kept) + len(self.score.removed)


@dataclass(frozen=True)
class Spending:
    history: list[Month]
    """Every month, oldest first."""
    months: list[Month]
    """The period shown: up to twelve of them."""
    chosen: Month | None
    last_order: date
    rises: list[Rise]
    drafts: list[ScoredDraft]
    """Newest first."""

    @property
    def period(self) -> Month:
        return combined(self.months)

    @property
    def monthly_mean(self) -> Decimal:
        return (self.period.total / len(self.months)).quantize(Decimal("0.01"))

    @property
    def breakdown(self) -> Month:
        """What the aisles are shown for."""
        return self.chosen or self.period


def spending(basket: Basket, month: str | None = None) -> Spending | None:
    """Return the last twelve months, or the twelve that hold `month`. None if there is no order."""
    orders = real_orders(basket.memory.orders())
    if not (history := by_month(orders, basket.memory.products.all())):
        return None
    chosen = None if month is None else _find_month(history, month)
    months_back = len(history) - 1 - history.index(chosen) if chosen else 0
    end = len(history) - months_back // MONTHS_SHOWN * MONTHS_SHOWN
    months = history[max(0, end - MONTHS_SHOWN) : end]
    start, after = months[0].first_day, add_months(months[-1].first_day, 1)
    within = [order for order in orders if start <= order.day < after]
    return Spending(
        history=history,
        months=months,
        chosen=chosen,
        last_order=orders[-1].day,
        rises=price_rises(within)[:RISES_SHOWN],
        drafts=list(_scored_drafts(basket, orders, within)),
    )


def aisle_name(aisle: str, say: Voice) -> str:
    """Return an aisle's name in the reader's language, or else as the shop's URL spells it."""
    code = f"spending.aisle_{aisle}"
    return say(code) if say.knows(code) else aisle.replace("-", " ").capitalize()


def month_name(first_day: date, say: Voice, pattern: str = "MMM y") -> str:
    from babel.dates import format_date

    name = format_date(first_day, pattern, locale=say.language)
    return name.replace(".", "").replace(" ", "\xa0")


def _find_month(history: Sequence[Month], text: str) -> Month:
    numbers = sorted(map(int, re.findall(r"\d{1,4}", text)))  # so 2026-03 or 3/2026
    for month in history:
        if numbers == [month.first_day.month, month.first_day.year]:
            return month
    first, last = (f"{month.first_day:%Y-%m}" for month in (history[0], history[-1]))
    raise BadInput("spending.bad_month", text=text, first=first, last=last)


def _scored_drafts(
    basket: Basket, orders: Sequence[Order], wanted: Sequence[Order]
) -> Iterator[ScoredDraft]:
    """Scores each wanted order against the last draft made since the order before it."""
    runs = basket.runtime.runs(graph=shopping.name)
    for order in reversed(wanted):
        earlier = [other.placed_at for other in orders if other.placed_at < order.placed_at]
        topped_up = False
        for run in runs:
            between = run.created_at <= order.placed_at and all(t < run.created_at for t in earlier)
            if between and (pack := pack_if_readable(basket, run.id)):
                if basket.runtime.input(shopping, run.id).top_up:
                    topped_up = True
                    continue
                if topped_up and run.status != Status.APPROVED:  # The top-up took its place.
                    break
                drafted = [
                    OrderLine(name=line.product.name, pid=line.pid, quantity=line.quantity)
                    for line in reviewed(pack, ()).wanted
                ]
                yield ScoredDraft(run.id, order.day, score(drafted, order))
                break
