"""Past orders."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import AwareDatetime

from cabaz.grocery.values import LISBON, Value

Measure = Literal["un", "kg", "piece"]
"""Packs, kilos, or pieces of something that is priced by the kilo."""
OrderStatus = Literal["delivered", "on_its_way", "cancelled"]


class OrderLine(Value):
    name: str
    quantity: Decimal
    """Zero on the shop's `x0` lines."""
    measure: Measure = "un"
    price: Decimal | None = None
    """Of one pack, or of one kilo when the measure is `kg` or `piece`."""
    pid: str | None = None
    """None in imported history."""
    category: str = ""
    url: str | None = None
    image: str | None = None


class OrderSummary(Value):
    id: str
    placed_at: AwareDatetime
    total: Decimal | None = None
    status: OrderStatus = "delivered"

    @property
    def day(self) -> date:
        return self.placed_at.astimezone(LISBON).date()


class Order(OrderSummary):
    lines: tuple[OrderLine, ...]


def last_order(summaries: list[OrderSummary]) -> str | None:
    """Return the newest order's id. Even a cancelled one took the cart with it."""
    return max(summaries, key=lambda summary: summary.placed_at).id if summaries else None
