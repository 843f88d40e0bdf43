"""One household's journal, memory and shop, and the lock on its cart."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from cabaz.agents.state import Deps
from cabaz.grocery.shop import Shop
from cabaz.grocery.values import Declined, Value
from cabaz.household.memory import Memory
from cabaz.runtime import Clock, Graph, Run, Runtime, Spend
from cabaz.runtime.agents import Model

LOCK_TIMEOUT = 15.0
"""Seconds: long enough for someone else's search to end, too short to seem stuck."""


class _Holder(Value):
    doing: str
    process: int


@dataclass(frozen=True)
class Basket:
    """What every operation on the cart works with."""

    runtime: Runtime
    memory: Memory
    shop: Shop
    clock: Clock
    daily_cap: Spend
    model: Callable[[], Model] | None
    """None when no model is set. Built when asked for, so a bad setting stops nothing else."""

    @asynccontextmanager
    async def lock_cart(self, doing: str) -> AsyncIterator[Deps]:
        """Hold the household's lock on browser and cart. `doing` is shown to anyone who waits."""
        holders = self.memory.shelf("lock", _Holder)
        deadline = asyncio.get_running_loop().time() + LOCK_TIMEOUT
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

    async def run_once(self, graph: Graph, input: object, deps: object) -> Run:
        """Drive a short run that nobody will answer or resume. Left unfinished, it is cancelled."""
        run_id = self.runtime.start(graph, input=input).id
        try:
            return await self.runtime.run(graph, run_id, deps=deps)
        finally:
            if self.runtime.get(run_id).status not in ("success", "failed", "budget-exhausted"):
                self.runtime.cancel(run_id, by="cabaz")

    def _left_today(self) -> Spend:
        spent, caps = self.runtime.spent_today(), self.daily_cap
        return Spend(tokens=caps.tokens - spent.tokens, money=caps.money - spent.money)
