"""Turns orders into one record for each product: when it was bought, and how."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from statistics import median
from typing import NamedTuple

from cabaz.grocery.needs import need_of
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.rules import Rule
from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary

_TOP_UP_SHARE = 0.25
_SIDE_BY_SIDE = 1.5


class Purchase(NamedTuple):
    order: int
    """Its place in `Ledger.orders`."""
    day: date
    line: OrderLine


@dataclass(eq=False)
class Record:
    """One product, under all the names that it has had."""

    purchases: list[Purchase] = field(default_factory=list)
    need: str = ""
    original: "Record | None" = None
    """What it was accepted as a stand-in for."""
    credited: list[Purchase] = field(default_factory=list)
    """Its purchases and its stand-ins', less those in which it was a stand-in itself."""

    @property
    def line(self) -> OrderLine:
        return self.purchases[-1].line


def is_purchase(line: OrderLine) -> bool:
    """The shop's carrier bags and its `x0` lines are not."""
    return line.quantity > 0 and not _is_bag(line.name)


def real_orders(orders: Iterable[Order]) -> list[Order]:
    """Those that bought something, oldest first."""
    real = (o for o in orders if o.status != "cancelled" and any(map(is_purchase, o.lines)))
    return sorted(real, key=lambda order: (order.placed_at, order.id))


def shops_of(orders: Sequence[Order]) -> list[list[int]]:
    """The places of the orders that make up each shop.

    A second order on one day, or a small top-up, joins the shop before it: what it lacks was not
    passed over.
    """
    usual = median(len(order.lines) for order in orders) if orders else 0
    shops: list[list[int]] = []
    for place, order in enumerate(orders):
        is_top_up = len(order.lines) < _TOP_UP_SHARE * usual
        if shops and (is_top_up or order.day == orders[place - 1].day):
            shops[-1].append(place)
        else:
            shops.append([place])
    return shops


class Ledger:
    def __init__(self, orders: Iterable[Order], on: date, rules: Sequence[Rule]) -> None:
        self.orders = [order for order in real_orders(orders) if order.day <= on]
        self.records: list[Record] = []
        self._by_pid: dict[str, Record] = {}
        self._by_name: dict[str, Record] = {}
        for place, order in enumerate(self.orders):
            day = order.day
            for line in filter(is_purchase, order.lines):
                self._enter(Purchase(place, day, line))
        for record in self.records:
            record.credited = list(record.purchases)
        self._assign_needs()
        for rule in rules:
            if rule.kind == "accepted":
                self._credit_original(rule)

    def find(self, name: str, pid: str | None) -> Record | None:
        return self._by_pid.get(pid or "") or self._by_name.get(fold(name))

    def _enter(self, purchase: Purchase) -> None:
        line = purchase.line
        record = self.find(line.name, line.pid)
        if record is None:
            self.records.append(record := Record())
        # Exports can repeat an order's lines.
        if not record.purchases or record.purchases[-1].order != purchase.order:
            record.purchases.append(purchase)
        self._by_name[fold(line.name)] = record
        if line.pid:
            self._by_pid[line.pid] = record

    def _assign_needs(self) -> None:
        alike = defaultdict(list)
        for record in self.records:
            alike[need_of(record.line.name)].append(record)
        for need, records in alike.items():
            orders = [purchase.order for record in records for purchase in record.purchases]
            # Products that are usually bought together do not replace each other, whatever
            # their names say.
            apart = len(orders) > _SIDE_BY_SIDE * len(set(orders))
            for record in records:
                record.need = f"{need}: {fold(record.line.name)}" if apart else need

    def _credit_original(self, rule: Rule) -> None:
        original = self.find(rule.subject, rule.pid)
        stand_in = self.find(rule.other or "", rule.other_pid)
        if original is None or stand_in is None or stand_in is original:
            return
        own = {purchase.order for purchase in original.purchases}
        instead = [p for p in stand_in.credited if p.day >= rule.on and p.order not in own]
        original.credited = sorted(original.credited + instead, key=lambda p: p.order)
        stand_in.credited = [p for p in stand_in.credited if p not in instead]
        if not stand_in.credited:
            stand_in.original, stand_in.need = original, original.need


@lru_cache(maxsize=16384)
def _is_bag(name: str) -> bool:
    return bool(re.search(vocabulary("needs")["carrier_bag"], fold(name)))
