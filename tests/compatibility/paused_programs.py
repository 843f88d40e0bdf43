"""Concurrent programs that a release stopped part-way. They use only that release's API.

`record` was run by that release's own Python, and made `stored_programs/journal-N/`.
"""

import asyncio
import json
import operator
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel

from cabaz.runtime import Graph, Happened, Merge, Runtime, tool
from cabaz.runtime.testing import FakeClock, crash_at

STORED = Path(__file__).with_name("stored_programs")


@tool(effect="read")
async def look_up(name: str, turns: int) -> str:
    for _ in range(turns):
        await asyncio.sleep(0)
    return name


@tool(effect="mutate_external", already_done=lambda ctx, what: what in ctx.deps and Happened(what))
async def send(ctx, what: str) -> str:
    ctx.deps.append(what)
    return what


@tool(effect="irreversible")
async def pay(ctx, what: str) -> None:
    ctx.deps.append(what)


class Bill(BaseModel, frozen=True):
    total: Annotated[int, Merge(operator.add)] = 100


refunds, race, crashed, approvals = map(Graph, ("refunds", "race", "crashed", "approvals"))
billing = Graph("billing", state=Bill)


@refunds.task()
async def review(ctx) -> None:
    async def one(order, turns):
        found = await ctx.call(look_up, name=order, turns=turns)
        if await ctx.ask("Refund?", options=["yes", "no"], context=found) == "yes":
            await ctx.call(send, what=f"refund {order}")

    await asyncio.gather(one("big", 50), one("small", 0))


@race.task()
async def ship(ctx) -> str:
    quotes = [ctx.call(look_up, name=name, turns=n) for name, n in (("slow", 50), ("fast", 0))]
    await ctx.call(send, what=await next(asyncio.as_completed(quotes)))
    return await ctx.ask("Collected?")


@billing.task()
async def bill(ctx) -> None:
    await ctx.call(send, what=f"invoice {ctx.state.total}")
    await ctx.ask("Paid?")
    await ctx.call(send, what=f"receipt {ctx.state.total}")


@billing.task()
async def add_postage(ctx) -> None:
    await ctx.call(look_up, name="postage", turns=50)
    ctx.update(total=5)


@crashed.task()
async def notify(ctx) -> None:
    async def one(name, turns):
        sent = await ctx.call(send, what=await ctx.call(look_up, name=name, turns=turns))
        await ctx.call(send, what=f"{sent} again")

    async with asyncio.TaskGroup() as group:
        for name, turns in (("a", 9), ("b", 0), ("c", 4)):
            group.create_task(one(name, turns))


@approvals.task()
async def pay_both(ctx) -> None:
    await ctx.call(send, what=await ctx.ask("Whom?"))
    payments = [ctx.call(pay, what=what) for what in ("small", "big")]
    await asyncio.gather(*payments, return_exceptions=True)


EFFECTS = {
    refunds: ["refund small"],
    race: ["fast"],
    billing: ["invoice 100", "receipt 105"],
    crashed: ["a", "a again", "b", "b again", "c", "c again"],
    approvals: ["small", "yes"],
}
"""What each must have done by its end, if the person says no only to what is big."""


def answer(runtime, run):
    for question in run.questions:
        runtime.answer(run.id, question.id, "no" if "big" in str(question.context) else "yes")


async def record(folder):
    worlds = {graph.name: [] for graph in EFFECTS}
    with tempfile.TemporaryDirectory() as scratch:
        async with Runtime(f"{scratch}/journal.db", clock=FakeClock()) as runtime:
            for graph in EFFECTS:
                with crash_at("after_effect", send, nth=4):
                    run = await runtime.run(graph, graph.name, deps=worlds[graph.name])
                if graph in (refunds, approvals):
                    answer(runtime, run)
            await runtime.run(approvals, "approvals", deps=worlds["approvals"])
        with closing(sqlite3.connect(f"{scratch}/journal.db")) as database:
            folder.mkdir(parents=True)
            (folder / "journal.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")
    (folder / "effects.json").write_text(json.dumps(worlds, indent=1) + "\n", "utf-8")
