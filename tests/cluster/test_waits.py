import asyncio
import os

import pytest

from cabaz.runtime import Runtime
from cabaz.runtime.temporal import Cluster
from tests.runtime.kit import add, result, single

pytestmark = pytest.mark.cluster


async def test_workers_drive_a_sleep_a_signal_and_a_child(url):
    async def child(ctx):
        await ctx.sleep(0.5)
        await ctx.call(add, await ctx.wait_for_signal("item", str))

    async def body(ctx):
        return (await ctx.run_child(single(child))).outcome

    async def drive(turn):
        async with Runtime(turn.database_url) as runtime:
            if turn.is_due(runtime):
                await runtime.run(graph, turn.run, deps=world)
            turns.put_nowait(run := runtime.get(turn.run))
            return run

    graph, world, turns = single(body), [], asyncio.Queue()
    cluster = await Cluster.connect(os.environ["TEST_TEMPORAL"], url)
    async with Runtime(url) as runtime, cluster.working(drive, at_once=1):
        await cluster.hand_over("default", runtime.start(graph, "r"))
        while not (await turns.get()).signals:
            pass
        runtime.signal("r", "item", "a")  # Temporal is not told.
        while (run := await turns.get()).status == "waiting":
            pass
        assert (result(runtime, graph, run), world) == ("success", ["a"])
