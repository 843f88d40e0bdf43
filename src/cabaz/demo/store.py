"""The practice shop's state, which both `MemoryShop` and the server read and change."""

import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from cabaz.demo import household
from cabaz.demo.catalogue import BAG, catalogue, cents, pid_of, priced
from cabaz.grocery.orders import Order
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartLine, Slot
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON, BadInput

MINIMUM_ORDER = Decimal(20)
Amount = Decimal | int | str


class Faults(BaseModel):
    """Switches that make the shop misbehave. A count runs down by one with each write."""

    model_config = ConfigDict(extra="forbid", validate_assignment=True)

    lost_reply: int = 0
    """The Nth write is stored, but its reply never arrives."""
    silent_drop: int = 0
    """The Nth write is acknowledged, but not stored."""
    dropped_connection: int = 0
    """The Nth add is stored, its connection drops, and the browser sends it again."""
    no_delivery_context: bool = False
    """Adds are refused until delivery or pickup is chosen."""
    lapse_after: int = 0
    """The session ends after N writes."""
    stock_cap: int | None = None
    """No write raises a line above this many packs or steps."""
    flaky: float = 0
    """The share of requests that fail before they have any effect."""
    slots_unreadable: bool = False

    def strikes(
        self, fault: Literal["lost_reply", "silent_drop", "dropped_connection", "lapse_after"]
    ) -> bool:
        """Count one write against a fault's counter, and return whether the fault happens now."""
        left: int = getattr(self, fault)
        setattr(self, fault, max(left - 1, 0))
        return left == 1


class _Saved(BaseModel):
    version: Literal[1]
    today: date
    seed: int
    products: dict[str, Product]
    orders: list[Order]
    cart: dict[str, Decimal]
    notes: dict[str, str]
    writes: list[tuple[str, Decimal]]
    violations: list[str]


class Store:
    """One shop with one customer, whose next order is due on `today`."""

    def __init__(self, today: date, seed: int = 0) -> None:
        self.today = today
        self.seed = seed
        self.products = {pid: e.product for pid, e in catalogue().items() if not e.retired}
        self.orders = list(household.past_orders(today, seed))
        """Newest first."""
        self.cart: dict[str, Decimal] = {}
        """Packs or kilos, by product number."""
        self.notes: dict[str, str] = {}
        self.writes: list[tuple[str, Decimal]] = []
        """What each of a client's stored writes left in its line. A person's edits are not here."""
        self.violations: list[str] = []
        """Actions that no client may attempt, such as checkout."""
        self.faults = Faults()
        self.lapsed = False
        self._luck = Random(seed)
        for key in household.OUT_OF_STOCK:
            self.set_stock(pid_of(key), available=False)
        for key, amount in household.ALREADY_IN_CART.items():
            self.edit_cart(pid_of(key), amount)

    # What the person and the shop's staff do.

    def edit_cart(self, pid: str, quantity: Amount, note: str | None = None) -> None:
        """Set a line, in packs or kilos, rounded up as the shop does. Zero removes it."""
        product = self.products[pid]
        if note is not None:
            self.notes[pid] = note
        if Decimal(quantity) > 0:
            self.cart[pid] = product.but(step=product.step or Decimal(1)).rounded(Decimal(quantity))
        else:
            self.cart.pop(pid, None)
            self.notes.pop(pid, None)

    def set_stock(self, pid: str, *, available: bool) -> None:
        self.products[pid] = self.products[pid].but(available=available)

    def set_price(self, pid: str, price: Amount, was: Amount | None = None) -> None:
        """Set a product's price. With `was`, the new price shows as a promotion."""
        before = Decimal(was) if was else None
        self.products[pid] = priced(self.products[pid], Decimal(price), before)

    def place_order(self) -> Order:
        """Check out, as only the person can: what is in stock becomes today's order."""
        order = household.order_of(
            str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.seed}/{len(self.orders)}")),
            datetime.combine(self.today, time(12, tzinfo=LISBON))
            + timedelta(seconds=len(self.orders)),
            [
                household.order_line(line.product, line.quantity)
                for line in self.read_cart().lines
                if line.product.available
            ],
        )
        self.orders.insert(0, order)
        self.cart.clear()
        self.notes.clear()
        return order

    # What a client does.

    def write(self, pid: str, quantity: Decimal) -> bool:
        """Set a line, subject to the faults. False when the reply is to be lost."""
        if self.faults.stock_cap is not None:
            cap = self.faults.stock_cap * (self.products[pid].step or Decimal(1))
            quantity = min(quantity, max(cap, self.quantity(pid)))
        if not self.faults.strikes("silent_drop"):
            self.edit_cart(pid, quantity)
            self.writes.append((pid, self.quantity(pid)))
        if self.faults.strikes("lapse_after"):
            self.lapsed = True
        return not self.faults.strikes("lost_reply")

    def stumbles(self) -> bool:
        """Whether this request fails at random."""
        return self._luck.random() < self.faults.flaky

    def quantity(self, pid: str) -> Decimal:
        return self.cart.get(pid, Decimal(0))

    def read_cart(self) -> Cart:
        lines = tuple(
            CartLine(
                product=self.products[pid],
                quantity=quantity,
                total=cents(quantity * (self.products[pid].price or 0)),
                note=self.notes.get(pid, ""),
            )
            for pid, quantity in self.cart.items()
        )
        bags = household.bags_for(len(lines)) * (BAG.price or Decimal(0))
        total = sum((line.total or 0 for line in lines), bags)
        return Cart(lines=lines, total=total, minimum_order=MINIMUM_ORDER)

    def order(self, order_id: str) -> Order | None:
        return next((order for order in self.orders if order.id == order_id), None)

    def search(self, query: str) -> list[Product]:
        """Return the products that match any word of the query, those with more words first."""
        stems = [w.removesuffix("s") for w in fold(query).split() if len(w) > 2]

        def score(product: Product) -> int:
            name = fold(product.name).split()
            shelf = fold(product.category.rpartition("/")[2]).split("-")
            return sum(
                3 * any(word.startswith(stem) for word in name)
                + any(word.startswith(stem) for word in shelf)
                for stem in stems
            )

        if query in self.products:
            return [self.products[query]]
        return sorted(filter(score, self.products.values()), key=score, reverse=True)

    def slots(self) -> list[Slot]:
        """Return six two-hour slots on each of the next seven days. Tomorrow is mostly full."""
        slots = []
        for ahead in range(1, 8):
            day = self.today + timedelta(days=ahead)
            for hour in range(10, 22, 2):
                start = datetime.combine(day, time(hour, 30, tzinfo=LISBON))
                slots.append(
                    Slot(
                        id=f"{start:%Y%m%d-%H%M}",
                        start=start,
                        end=start + timedelta(hours=2),
                        price=_delivery_fee(start),
                        available=ahead > 1 or hour in (14, 20),
                    )
                )
        return slots

    # Between commands. Faults and the session are not kept.

    def save(self, path: Path) -> None:
        state = {name: getattr(self, name) for name in _Saved.model_fields if name != "version"}
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
        draft.write_text(_Saved(version=1, **state).model_dump_json(), "utf-8")
        draft.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            saved = _Saved.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise BadInput("practice.unreadable", path=str(path)) from error
        store = cls(saved.today, saved.seed)
        vars(store).update((name, value) for name, value in saved if name != "version")
        return store


def _delivery_fee(start: datetime) -> Decimal:
    if start.isoweekday() == 7:
        return Decimal("7.90")
    quiet = start.isoweekday() < 6 and start.hour == 14
    return Decimal("3.99") if quiet else household.DELIVERY_FEE
