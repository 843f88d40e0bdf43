"""A probability, a quantity and a reason for every product bought before."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from decimal import Decimal
from statistics import fmean, median_low

import numpy as np

from cabaz.grocery.forecast.ledger import Ledger, Purchase, Record, shops_of
from cabaz.grocery.forecast.model import Shops, probabilities
from cabaz.grocery.forecast.stock import Stock
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import Reason, Value, reason

STAYS_OUT = "forecast.stays_out"
_SHOPS_REMEMBERED = 60
_RECENT = 5
_LONGEST_DELIVERY_DAYS = 10
_SKIP_DAYS = 7
# Bounds on the model's probability where more is known than it can see.
_NOT_NEEDED, _PLENTIFUL, _DUE, _RAN_OUT = 0.03, 0.1, 0.7, 0.95


class Prediction(Value):
    line: OrderLine
    """As it was last bought, with the quantity to buy."""
    probability: float
    reason: Reason
    """Why to buy it. In a `Draft`, the lines that are not drafted carry `against` here."""
    against: Reason
    """Why one might not."""
    at_home: bool
    """Probably still at home or on its way, and so not merely unlikely."""
    held_back: bool
    """Not to be drafted, however few the alternatives."""
    replaced: bool
    """Another product has met its need since it was last bought."""
    overdue: bool
    need: str
    last_bought: date
    orders_ago: int
    """One when it was in the last order."""
    times_bought: int
    usual_price: Decimal | None
    lasts: int | None = None
    """The usual days between purchases of its need."""


class Forecast(Value):
    predictions: tuple[Prediction, ...] = ()
    """Most probable first."""
    newcomers: float = 0
    """How many products that were never bought before to expect."""


def predict(
    orders: Sequence[Order],
    on: date,
    rules: Sequence[Rule] = (),
    unusual: Collection[tuple[str, str]] = (),
) -> Forecast:
    """Forecast an order placed on a day. Orders and rules of later days are ignored.

    `unusual` has the order id and pid of each purchase whose amount was for that once.
    """
    rules = sorted((rule for rule in rules if rule.on <= on), key=lambda rule: rule.on)
    ledger = Ledger(orders, on, rules)
    if not ledger.records:
        return Forecast()
    household = _Household(ledger, on, rules, unusual)
    predictions = map(household.prediction, ledger.records, household.chances())
    return Forecast(
        predictions=tuple(sorted(predictions, key=lambda p: (-p.probability, p.line.name))),
        newcomers=household.newcomers(),
    )


class _Household:
    def __init__(
        self, ledger: Ledger, on: date, rules: Sequence[Rule], unusual: Collection[tuple[str, str]]
    ) -> None:
        self._ledger, self._on, self._unusual = ledger, on, set(unusual)
        self._starts = [places[0] for places in shops_of(ledger.orders)]
        self._days = [ledger.orders[start].day for start in self._starts]
        self._skips: dict[Record, list[date]] = defaultdict(list)
        self._staying_out: dict[Record, date] = {}
        purchases: dict[str, list[Purchase]] = defaultdict(list)
        remarks: dict[str, list[Rule]] = defaultdict(list)
        for record in ledger.records:
            purchases[record.need] += record.purchases + record.credited
        for rule in rules:
            if subject := ledger.find(rule.subject, rule.pid):
                remarks[subject.need].append(rule)
                if rule.kind == "not_this_time":
                    self._skips[subject].append(rule.on)
                elif rule.kind == "stays_out":
                    self._staying_out[subject] = rule.on
                elif rule.kind == "ran_out":
                    self._staying_out.pop(subject, None)
        self._stocks = {need: Stock(purchases[need], remarks[need], on) for need in purchases}

    def chances(self) -> list[float]:
        records = self._ledger.records
        bought_on = np.zeros((min(len(self._days), _SHOPS_REMEMBERED), len(records)))
        excused = np.zeros_like(bought_on, bool)
        first = len(self._days) - len(bought_on)
        for column, record in enumerate(records):
            for purchase in record.credited:
                if (row := self._shop_of(purchase) - first) >= 0:
                    bought_on[row, column] = purchase.day.toordinal()
            for day in self._skips.get(record, ()):
                if 0 <= (row := bisect_left(self._days, day) - first) < len(bought_on):
                    excused[row, column] = not bought_on[row, column]
        number = {need: place for place, need in enumerate(self._stocks)}
        shops = Shops(
            days=np.array([day.toordinal() for day in self._days[first:]], float),
            bought_on=bought_on,
            excused=excused,
            need=np.array([number[record.need] for record in records]),
            till_name=np.array([":" in record.line.name for record in records]),
        )
        pace = np.array([stock.pace for stock in self._stocks.values()])
        return list(probabilities(shops, self._on.toordinal(), pace).tolist())

    def newcomers(self) -> float:
        counts = [0] * len(self._starts)
        for record in self._ledger.records:
            counts[self._shop_of(record.purchases[0])] += 1
        return fmean(counts[1:][-_RECENT:] or [0])

    def prediction(self, record: Record, chance: float) -> Prediction:
        stock, last = self._stocks[record.need], record.purchases[-1]
        # Of the products that meet a need, the current ones are those that met it last.
        is_current = any(purchase.order == stock.last.order for purchase in record.credited[-1:])
        why, against = self._why(record, stock), self._against(record, stock, is_current)
        at_home, held_back = is_current and stock.is_left, record.original is not None
        remark = stock.remark
        if remark and remark.kind == "ran_out":
            at_home = False
            if self._is_about(remark, record):
                chance, why = max(chance, _RAN_OUT), reason("forecast.ran_out", on=remark.on)
        elif assurance := self._assurance(stock):
            chance, against, at_home, held_back = min(chance, _NOT_NEEDED), assurance, True, True
        elif stock.is_plentiful:
            chance, held_back = min(chance, _PLENTIFUL), True
        elif stock.is_due and is_current and len(record.credited) > 2:
            chance = max(chance, _DUE)
        if self._is_skipped(record):
            against, at_home, held_back = reason("forecast.not_this_time"), False, True
        if self._staying_out.get(record, date.min) > last.day:
            against, at_home, held_back = reason(STAYS_OUT), False, True
        alike = [p for p in record.purchases if p.line.measure == last.line.measure]
        prices = [p.line.price for p in alike if p.line.price][-3:]
        return Prediction(
            line=last.line.but(quantity=self._usual_quantity(alike)),
            probability=round(chance, 4),
            reason=why,
            against=against,
            at_home=at_home,
            held_back=held_back,
            replaced=not is_current,
            overdue=is_current and stock.is_overdue and not held_back,
            need=record.need,
            last_bought=last.day,
            orders_ago=len(self._ledger.orders) - last.order,
            times_bought=len(record.purchases),
            usual_price=median_low(prices) if prices else None,
            lasts=stock.lasts,
        )

    def _assurance(self, stock: Stock) -> Reason | None:
        """What we know, and do not just infer, to meet the need."""
        is_on_its_way = self._ledger.orders[stock.last.order].status == "on_its_way"
        if is_on_its_way and stock.age <= _LONGEST_DELIVERY_DAYS:
            return reason("forecast.on_its_way", on=stock.last.day)
        if stock.remark and stock.remark.kind == "still_have":
            return reason("forecast.still_have", on=stock.remark.on)
        return None

    def _why(self, record: Record, stock: Stock) -> Reason:
        orders = min(len(self._ledger.orders), 2 * _RECENT)
        times = sum(p.order >= len(self._ledger.orders) - orders for p in record.purchases)
        if stock.lasts and not stock.is_left and times < 0.7 * orders:
            return reason("forecast.lasts", days=self._age(record), lasts=stock.lasts)
        if times > 1:
            return reason("forecast.often", times=times, orders=orders)
        return self._rarity(record)

    def _against(self, record: Record, stock: Stock, is_current: bool) -> Reason:
        if record.original:
            return reason("forecast.stand_in", name=record.original.line.name)
        if not is_current:
            return reason("forecast.replaced", name=stock.last.line.name, days=stock.age)
        if stock.lasts and stock.is_left:
            return reason("forecast.lasts", days=stock.age, lasts=stock.lasts)
        return self._rarity(record)

    def _rarity(self, record: Record) -> Reason:
        times, days = len(record.purchases), self._age(record)
        if times == 1:
            return reason("forecast.once", days=days)
        return reason("forecast.seldom", times=times, orders=len(self._ledger.orders), days=days)

    def _age(self, record: Record) -> int:
        return (self._on - record.purchases[-1].day).days

    def _shop_of(self, purchase: Purchase) -> int:
        return bisect_right(self._starts, purchase.order) - 1

    def _is_about(self, rule: Rule, record: Record) -> bool:
        return self._ledger.find(rule.subject, rule.pid) is record

    def _is_skipped(self, record: Record) -> bool:
        """A skip holds until the next shop, and for a week at most."""
        return any(
            day == self._on or (self._days[-1] < day and (self._on - day).days < _SKIP_DAYS)
            for day in self._skips.get(record, ())
        )

    def _usual_quantity(self, purchases: Sequence[Purchase]) -> Decimal:
        """A median, so that neither a party nor the shop after a holiday becomes the norm."""
        orders = self._ledger.orders
        usual = [p for p in purchases if (orders[p.order].id, p.line.pid) not in self._unusual]
        return median_low(p.line.quantity for p in (usual or purchases)[-3:])
