"""Timers, signals, and the call that drives whatever is due."""

import asyncio
from datetime import datetime, timedelta

import pytest

from cabaz.runtime import Failure, Refused
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import Gate, add, result, single

NAIVE = datetime.fromisoformat("2030-01-01")


async def test_a_sleep_needs_no_process_and_keeps_its_first_deadline(runtime, clock):
    graph, due = single(lambda ctx: ctx.sleep(timedelta(days=3))), clock.now() + timedelta(days=3)
    for _ in range(3):
        run = await runtime.run(graph, "r")
        assert (run.status, run.wake_at) == ("waiting", due)
        clock.advance(timedelta(days=1))
    run = await runtime.run(graph, "r")
    assert (run.status, run.spend.seconds) == ("success", 0)


@pytest.mark.parametrize("bad", ["soon", float("nan"), float("inf"), NAIVE, timedelta.max])
async def test_a_sleep_without_an_end_is_refused(runtime, bad):
    assert (await runtime.run(single(lambda ctx: ctx.sleep(bad)))).error.code == "bad_duration"


async def test_signals_are_kept_received_in_order_and_sent_once_for_a_key(runtime):
    async def body(ctx):
        return [await ctx.wait_for_signal("n", int) for _ in range(3)]

    graph = single(body)
    runtime.start(graph, "r")
    for value, key in ((1, "a"), (1, "a"), (2, None)):
        runtime.signal("r", "n", value, key=key)
    run = await runtime.run(graph, "r")
    assert (run.status, run.signals, run.wake_at) == ("waiting", ("n",), None)
    assert runtime.signal("r", "n", 3).wake_at is not None
    assert result(runtime, graph, await runtime.run(graph, "r")) == [1, 2, 3]
    with pytest.raises(Refused, match="is over"):
        runtime.signal("r", "n", 4)


async def test_a_signal_of_the_wrong_type_can_be_passed_over(runtime):
    async def body(ctx):
        with pytest.raises(Failure, match="integer"):
            await ctx.wait_for_signal("n", int)
        return await ctx.wait_for_signal("n", int)

    runtime.start(graph := single(body), "r")
    for value in ("x", 2):
        runtime.signal("r", "n", value)
    assert result(runtime, graph, await runtime.run(graph, "r")) == 2


async def test_a_run_that_a_bad_signal_failed_takes_the_next_at_a_resume(runtime):
    runtime.start(graph := single(lambda ctx: ctx.wait_for_signal("n", int)), "r")
    for value in ("x", "y"):
        runtime.signal("r", "n", value)
        for _ in range(2):
            assert (await runtime.resume("r")).error.code == "bad_signal"
    runtime.signal("r", "n", 2)
    assert result(runtime, graph, await runtime.resume("r")) == 2


@pytest.mark.parametrize(("after", "winner"), [(9, "signal"), (11, "timer")])
async def test_what_came_first_wins_however_late_the_run_is_driven(runtime, clock, after, winner):
    async def body(ctx):
        timer, signal = map(asyncio.create_task, (ctx.sleep(10), ctx.wait_for_signal("s")))
        await asyncio.wait([timer, signal], return_when=asyncio.FIRST_COMPLETED)
        return "timer" if timer.done() else "signal"

    await runtime.run(graph := single(body), "r")
    clock.advance(after)
    runtime.signal("r", "s")
    clock.advance(100)
    assert result(runtime, graph, await runtime.run(graph, "r")) == winner


async def test_a_signal_that_came_too_late_is_received_after_a_resume(runtime, clock):
    await runtime.run(graph := single(lambda ctx: ctx.wait_for_signal("s", timeout=10)), "r")
    clock.advance(11)
    runtime.signal("r", "s", "late")
    assert (await runtime.run(graph, "r")).error.code == "signal_timeout"
    assert result(runtime, graph, await runtime.resume("r")) == "late"


async def test_one_resume_gives_every_branch_its_late_signal(runtime, clock):
    graph = single(lambda ctx: ctx.map(lambda ctx, n: ctx.wait_for_signal(n, timeout=10), "abc"))
    await runtime.run(graph, "r")
    clock.advance(11)
    for name in "abc":
        runtime.signal("r", name, name)
    assert (await runtime.run(graph, "r")).error.code == "signal_timeout"
    assert result(runtime, graph, await runtime.resume("r")) == [*"abc"]


async def test_a_signal_reaches_a_branch_while_another_works(runtime, connect):
    gate = Gate()

    async def opens(ctx):
        await ctx.wait_for_signal("open")
        gate.opened.set()

    graph = single(lambda ctx: asyncio.gather(opens(ctx), ctx.call(gate.tool)))
    driving = asyncio.create_task(runtime.run(graph, "r"))
    await gate.reached.wait()
    connect().signal("r", "open")
    assert (await driving).status == "success"


async def test_serve_drives_what_is_due_and_nothing_else(runtime, clock):
    async def body(ctx):
        match ctx.input:
            case "answered" | "expired" | "unanswered":
                await ctx.ask("Well?", expires=timedelta(hours=1 if ctx.input == "expired" else 9))
            case "woken" | "asleep":
                await ctx.sleep(timedelta(hours=1 if ctx.input == "woken" else 9))
            case "signalled":
                await ctx.wait_for_signal("s")
        await ctx.call(add, item=ctx.input)

    graph, world = single(body), []
    for id in ("answered", "expired", "unanswered", "woken", "asleep", "signalled"):
        await runtime.run(graph, id, input=id, deps=world)
    with crash_at("before_effect"):
        await runtime.run(graph, "interrupted", input="interrupted", deps=world)
    runtime.pause(runtime.start(graph, "paused", "paused").id)
    runtime.answer("answered", runtime.get("answered").questions[0].id, "yes")
    runtime.signal("signalled", "s")
    clock.advance(timedelta(hours=2))
    runtime.start(graph, "new", "new")
    idle = {id: runtime.get(id).step for id in ("unanswered", "asleep", "paused")}

    await runtime.serve(deps=world, until="new")
    assert sorted(world) == ["answered", "interrupted", "new", "signalled", "woken"]
    assert runtime.get("expired").error.code == "human_timeout"
    assert {id: runtime.get(id).step for id in idle} == idle
