"""What a shopping case may set up and do. Products go by their keys in the practice catalogue."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import cycle
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from cabaz.basket.rules import StatedKind
from cabaz.demo import household
from cabaz.demo.catalogue import catalogue, pid_of
from cabaz.demo.store import Store
from cabaz.grocery.orders import Order, OrderStatus
from cabaz.grocery.values import LISBON
from cabaz.runtime.agents import Price
from cabaz.runtime.testing import ScriptedModel, call


def _pid(key: str) -> str:
    if pid_of(key) not in catalogue():
        raise ValueError(f"the practice shop has no {key}")
    return pid_of(key)


Pid = Annotated[str, AfterValidator(_pid)]
Amounts = dict[Pid, Decimal]
Command = Literal["run", "sign_in", "approve", "approve_first_version", "reject", "undo"]


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Changes(_Written):
    """What happens in the world, without cabaz."""

    puts: Amounts = {}
    """The person sets these lines on the shop."""
    notes: dict[Pid, str] = {}
    sold_out: tuple[Pid, ...] = ()
    restocked: tuple[Pid, ...] = ()
    prices: Amounts = {}
    names: dict[Pid, str] = {}
    """Added to the end of a product's name."""
    faults: dict[str, Any] = {}
    rules: dict[StatedKind, str] = {}
    checks_out: bool = False
    days_pass: int = 0


class Step(Changes):
    """Its changes, then its edits in the review, then its command."""

    edits: Amounts = {}
    substitutes: dict[Pid, Pid] = {}
    takes_savings: bool = False
    asks: str = ""
    """A request to the assistant."""
    do: Command | None = None


class PastOrder(_Written):
    days_ago: int
    lines: Amounts
    status: OrderStatus = "delivered"

    def at(self, store: Store) -> Order:
        placed = datetime.combine(store.today - timedelta(self.days_ago), time(12, tzinfo=LISBON))
        lines = [household.order_line(store.products[pid], n) for pid, n in self.lines.items()]
        return household.order_of(f"order-{self.days_ago}", placed, lines).but(status=self.status)


class Model(_Written):
    """The assistant's model does this, whatever it is told."""

    script: tuple[dict[str, Any] | str, ...]
    """Each is its last words, or a tool to `call`, `with` arguments. A `pid` is given as a key."""
    loops: bool = False
    price: Decimal = Decimal(0)
    """Of a million tokens."""

    def scripted(self) -> ScriptedModel:
        replies = [
            line
            if isinstance(line, str)
            else call(line["call"], **_with_pids(line.get("with", {})))
            for line in self.script
        ]
        return ScriptedModel(
            {"assistant": cycle(replies) if self.loops else replies},
            price=Price(input=self.price, output=self.price),
        )


def _with_pids(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _pid(v) if k.endswith("pid") else _with_pids(v) for k, v in value.items()}
    return [_with_pids(each) for each in value] if isinstance(value, list) else value


class Setup(Changes):
    usual: Amounts | Literal["demo"]
    """What was ordered every fortnight, or the demo's two years and its cart."""
    fortnights: int = 3
    orders: tuple[PastOrder, ...] = ()
    """Further orders. One on the day of a fortnightly order adds to it."""
    slot: str | None = None
    euros: Decimal | None = None
    dry_run: bool = False
    browser: bool = False
    model: Model | None = None
    then: tuple[
        Annotated[Step, BeforeValidator(lambda s: {"do": s} if isinstance(s, str) else s)], ...
    ] = ()
    """What follows the first run. A word alone is a command."""

    def store(self, today: date) -> Store:
        store = Store(today)
        if self.usual == "demo":
            return store
        store.cart.clear()
        for pid in store.products:
            store.set_stock(pid, available=True)
        days = range(14, 14 * self.fortnights + 1, 14) if self.usual else ()
        past = {ago: PastOrder.model_construct(days_ago=ago, lines=self.usual) for ago in days}
        for order in self.orders:
            usual = self.usual if order.days_ago in days else {}
            past[order.days_ago] = order.model_copy(update={"lines": usual | order.lines})
        store.orders = [past[ago].at(store) for ago in sorted(past)]
        return store
