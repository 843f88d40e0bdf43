"""The only wiring: one household's journal, memory and shop."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal

from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import approval, undo
from cabaz.agents.state import Deps
from cabaz.agents.tools import NEVER
from cabaz.app.credentials import find_credentials
from cabaz.app.memory import open_memory
from cabaz.app.settings import Settings, private_folder
from cabaz.grocery.shop import Shop
from cabaz.grocery.values import Declined, Value
from cabaz.household.memory import Memory
from cabaz.runtime import Budget, Clock, Failure, Graph, Run, Runtime, Spend
from cabaz.runtime.agents import Model, Price

LOCK_PATIENCE = 15.0
"""Seconds: long enough for someone else's search to end, too short to seem stuck."""


class _Holder(Value):
    doing: str
    process: int


@dataclass(frozen=True)
class Home:
    settings: Settings
    runtime: Runtime
    memory: Memory
    shop: Shop
    clock: Clock
    model: Callable[[], Model] | None = None
    """None when no model is set. Built when asked for, so a bad setting stops nothing else."""

    @asynccontextmanager
    async def at_the_shop(self, doing: str) -> AsyncIterator[Deps]:
        """The household's one lock on browser and cart, across processes. `doing` is a message."""
        holders = self.memory.shelf("lock", _Holder)
        deadline = asyncio.get_running_loop().time() + LOCK_PATIENCE
        while not (release := self.memory.try_lock("shop")):
            if asyncio.get_running_loop().time() > deadline:
                holder = holders.get("shop") or _Holder(doing="run.doing_run", process=0)
                raise Declined("run.busy", doing=holder.doing, process=holder.process)
            await asyncio.sleep(0.1)
        try:
            holders.put({"shop": _Holder(doing=doing, process=os.getpid())})
            yield Deps(self.shop, self.memory, self.model, self._left_today)
        finally:
            try:
                await self.shop.close()
            finally:
                release()

    async def errand(self, graph: Graph, input: object, deps: object) -> Run:
        """Drive a short run that nobody will answer or resume. Left unfinished, it is cancelled."""
        run_id = self.runtime.start(graph, input=input).id
        try:
            return await self.runtime.run(graph, run_id, deps=deps)
        finally:
            if self.runtime.get(run_id).status not in ("success", "failed", "budget-exhausted"):
                self.runtime.cancel(run_id, by="cabaz")

    def _left_today(self) -> Spend:
        spent, caps = self.runtime.spent_today(), self.settings
        return Spend(tokens=caps.daily_tokens - spent.tokens, money=caps.daily_money - spent.money)


@asynccontextmanager
async def open_home(
    settings: Settings,
    shop: Shop | None = None,
    clock: Clock | None = None,
    model: Model | None = None,
) -> AsyncIterator[Home]:
    """Without a `shop`, it is Auchan.pt or the stand-in that the settings name.

    Without a `model`, it is the one that they name, if any.
    """
    clock = clock or Clock()
    cap = Budget(
        steps=settings.daily_steps,
        tokens=settings.daily_tokens,
        money=settings.daily_money,
    )
    journal = settings.database_url or private_folder(settings.folder) / "journal.db"
    with open_memory(settings) as memory:
        shop = shop or _auchan(settings, memory)
        async with Runtime(
            journal, household=settings.household, deny=NEVER, daily_cap=cap, clock=clock
        ) as runtime:
            runtime.register(shopping, approval, undo)
            yield Home(settings, runtime, memory, shop, clock, _model(settings, model))


def _model(settings: Settings, given: Model | None) -> Callable[[], Model] | None:
    if given:
        return lambda: given
    if not (name := settings.model):
        return None

    def named() -> Model:
        price, hosts = None, settings.model_hosts.replace(",", " ").split()
        if settings.model_price:
            sent, received = map(Decimal, settings.model_price.replace(",", ".").split("/"))
            price = Price(input=sent, output=received)
        try:
            return Model.named(name, url=settings.model_url, price=price, hosts=hosts)
        except Failure as failure:  # Critical to the runtime, but a shop goes on without a model.
            raise Failure(failure.code, failure.message, fixer="user") from None

    return named


def _auchan(settings: Settings, memory: Memory) -> Shop:
    from cabaz.auchan.shop import AuchanShop

    return AuchanShop(
        settings.shop_folder,
        url=settings.shop_url,
        pace=settings.pace,
        credentials=lambda: find_credentials(settings),
        browser=settings.browser,
        profile=settings.profile,
        may_write=memory.keeps_its_locks,
    )
