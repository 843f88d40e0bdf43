"""What past orders cost, by month and aisle, and which prices rose."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from statistics import median_high, median_low

from cabaz.grocery.aisles import OTHER_AISLE, aisle_of
from cabaz.grocery.forecast.ledger import is_purchase
from cabaz.grocery.needs import need_of
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import KILOS_IN_A_PIECE, ZERO
from cabaz.grocery.text import fold
from cabaz.grocery.values import Value

PRICES_COMPARED = 3
"""At each end of a product's history. One promotion among three moves no median."""
SMALLEST_RISE = Decimal("0.02")
_CENT = Decimal("0.01")


class Month(Value):
    first_day: date
    orders: int
    total: Decimal
    aisles: dict[str, Decimal]
    """By the shop's name for each aisle, such as `talho`."""

    @property
    def rest(self) -> Decimal:
        """What the lines do not explain: delivery, discounts, and weights other than estimated."""
        return self.total - sum(self.aisles.values(), ZERO)


class Rise(Value):
    name: str
    before: Decimal
    now: Decimal
    by_weight: bool
    since: date
    orders: int

    @property
    def share(self) -> Decimal:
        return self.now / self.before - 1


def add_months(first_day: date, months: int) -> date:
    year, month = divmod(first_day.year * 12 + first_day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def by_month(orders: Sequence[Order], known: Mapping[str, Product]) -> list[Month]:
    """Every month from the first order's to the last one's. `known` is by folded name."""
    aisles = _aisles_by_name([line for order in orders for line in order.lines], known)
    placed = defaultdict(list)
    for order in orders:
        placed[order.day.replace(day=1)].append(order)
    months: list[Month] = []
    while placed and (day := add_months(min(placed), len(months))) <= max(placed):
        total, spent = ZERO, defaultdict[str, Decimal](Decimal)
        for order in placed.get(day, ()):
            costs = [_cost(line, known.get(fold(line.name))) for line in order.lines]
            total += sum(costs, ZERO) if order.total is None else order.total
            for line, cost in zip(order.lines, costs, strict=True):
                spent[aisles[fold(line.name)]] += cost
        count = len(placed.get(day, ()))
        months.append(Month(first_day=day, orders=count, total=total, aisles=_dearest_first(spent)))
    return months


def combined(months: Sequence[Month]) -> Month:
    """Several months as one, which starts with the first."""
    aisles = defaultdict[str, Decimal](Decimal)
    for month in months:
        for aisle, amount in month.aisles.items():
            aisles[aisle] += amount
    return Month(
        first_day=months[0].first_day,
        orders=sum(month.orders for month in months),
        total=sum((month.total for month in months), ZERO),
        aisles=_dearest_first(aisles),
    )


def price_rises(orders: Sequence[Order]) -> list[Rise]:
    """The products bought at least four times whose price rose, steepest first.

    The first prices are compared with the last, and an even count errs towards no rise. Products
    go by name, so a new pack size is another product. `orders` are oldest first.
    """
    paid: defaultdict[tuple[str, bool], dict[date, OrderLine]] = defaultdict(dict)
    for order in orders:
        for line in filter(is_purchase, order.lines):
            # The price on a line of pieces is sometimes the kilo's and sometimes the whole line's.
            if line.price and line.measure != "piece":
                paid[fold(line.name), line.measure == "kg"][order.day] = line
    rises = []
    for (_, by_weight), lines in paid.items():
        prices = [line.price or ZERO for line in lines.values()]
        if (count := min(PRICES_COMPARED, len(prices) // 2)) >= 2:
            rise = Rise(
                name=lines[max(lines)].name,
                before=median_high(prices[:count]),
                now=min(median_low(prices[-count:]), prices[-1]),
                by_weight=by_weight,
                since=min(lines),
                orders=len(prices),
            )
            rises += [rise] if rise.share >= SMALLEST_RISE else []
    return sorted(rises, key=lambda rise: -rise.share)


def _cost(line: OrderLine, product: Product | None) -> Decimal:
    """An order does not say what a piece weighed, so that is an estimate."""
    piece = (product.step if product else None) or KILOS_IN_A_PIECE
    amount = line.quantity * piece if line.measure == "piece" else line.quantity
    return ((line.price or ZERO) * amount).quantize(_CENT)


def _dearest_first(aisles: Mapping[str, Decimal]) -> dict[str, Decimal]:
    return {a: aisles[a] for a in sorted(aisles, key=lambda a: (-aisles[a], a)) if aisles[a]}


def _aisles_by_name(lines: Iterable[OrderLine], known: Mapping[str, Product]) -> dict[str, str]:
    """A line that was imported, or filed under promotions, takes the aisle of products like it."""
    own: dict[str, str] = {}
    for line in lines:
        name = fold(line.name)
        listed = aisle_of(known[name].category) if name in known else ""
        own[name] = aisle_of(line.category) or own.get(name) or listed
    alike = defaultdict[str, Counter[str]](Counter)
    for name, aisle in own.items():
        if aisle:
            alike[need_of(name)][aisle] += 1
    return {
        name: aisle or next(iter(dict(alike[need_of(name)].most_common(1))), OTHER_AISLE)
        for name, aisle in own.items()
    }
