"""How a draft compared with the order that followed, and how the household shops."""

from collections.abc import Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import pairwise
from statistics import median, median_low

from cabaz.grocery.forecast.ledger import is_purchase, real_orders, shops_of
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.terms import names_a_store_brand
from cabaz.grocery.text import fold
from cabaz.grocery.values import Value

_RECENT_SHOPS = 12


class Score(Value):
    """Names of products."""

    kept: tuple[str, ...]
    removed: tuple[str, ...]
    added: tuple[str, ...]


class Habits(Value):
    """Of the last dozen shops. What they cannot tell is None."""

    days_between: int | None = None
    next_due: date | None = None
    usual_spend: Decimal | None = None
    store_brand_share: float | None = None


def score(drafted: Sequence[OrderLine], placed: Order) -> Score:
    bought = list(filter(is_purchase, placed.lines))
    return Score(
        kept=tuple(line.name for line in drafted if _among(line, bought)),
        removed=tuple(line.name for line in drafted if not _among(line, bought)),
        added=tuple(dict.fromkeys(line.name for line in bought if not _among(line, drafted))),
    )


def habits(orders: Sequence[Order]) -> Habits:
    real = real_orders(orders)
    shops = [real[places[0]] for places in shops_of(real)[-_RECENT_SHOPS:]]
    if not shops:
        return Habits()
    gaps = [(later - earlier).days for earlier, later in pairwise(shop.day for shop in shops)]
    days = round(median(gaps)) if gaps else None
    totals = [shop.total for shop in shops if shop.total]
    names = [line.name for shop in shops for line in shop.lines if is_purchase(line)]
    return Habits(
        days_between=days,
        next_due=shops[-1].day + timedelta(days) if days else None,
        usual_spend=median_low(totals) if totals else None,
        store_brand_share=sum(map(names_a_store_brand, names)) / len(names),
    )


def _among(line: OrderLine, others: Sequence[OrderLine]) -> bool:
    return any(
        (line.pid and line.pid == other.pid) or fold(line.name) == fold(other.name)
        for other in others
    )
