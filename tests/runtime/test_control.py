import asyncio

import pytest

from cabaz.runtime import Critical, Refused, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import Gate, add, single


async def at_gate(runtime, gate, world):
    """A run that has added `a`, is held inside a tool, and will add `b`."""

    async def body(ctx):
        await ctx.call(add, item="a")
        await ctx.call(gate.tool)
        await ctx.call(add, item="b")

    graph = single(body)
    driving = asyncio.create_task(runtime.run(graph, "r", deps=world))
    await gate.reached.wait()
    return graph, driving


async def test_pause_stops_before_the_next_effect(runtime, connect):
    gate, world = Gate(), []
    graph, driving = await at_gate(runtime, gate, world)
    connect().pause("r")
    gate.opened.set()
    assert ((await driving).status, world) == ("paused", ["a"])
    assert (await runtime.run(graph, "r", deps=world)).status == "paused"
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["a", "b"])


async def test_the_kill_switch_halts_a_run_of_another_process(runtime, connect):
    gate, world = Gate(), []
    _, driving = await at_gate(runtime, gate, world)
    connect().stop()
    gate.opened.set()
    assert (await driving).error.code == "stopped"
    assert ((await runtime.resume("r", deps=world)).status, world) == ("paused", ["a"])
    assert not connect(household="neighbour").stopped
    connect().release()
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["a", "b"])


async def test_the_kill_switch_is_read_between_two_instant_effects(runtime):
    async def body(ctx):
        await ctx.call(add, item="a")
        runtime.stop()
        await ctx.call(add, item="b")

    await runtime.run(single(body), deps=(world := []))
    assert world == ["a"]


async def test_cancel_waits_for_a_shielded_section(runtime, connect):
    reached, cancelled, finish = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @tool(effect="mutate_external", idempotent=True)
    async def write() -> None:
        section = asyncio.create_task(finish.wait())
        reached.set()
        try:
            await asyncio.shield(section)
        finally:
            cancelled.set()
            await section

    driving = asyncio.create_task(runtime.run(single(lambda ctx: ctx.call(write)), "r"))
    await reached.wait()
    connect().cancel("r")
    await cancelled.wait()
    assert runtime.get("r").status == "running"
    finish.set()
    assert (await driving).status == (await runtime.resume("r")).status == "cancelled"


@pytest.mark.parametrize(("kind", "status"), [("task", "cancelled"), ("run", "success")])
async def test_a_cancel_racing_completion_has_one_winner(runtime, connect, kind, status):
    def listen(event):
        if (event.kind, event.status) == (kind, "success"):
            connect().cancel("r")

    run = await runtime.run(single(lambda ctx: asyncio.sleep(0)), "r", on_event=listen)
    statuses = [event.status for event in runtime.events("r") if event.kind == "run"]
    assert (run.status, statuses) == (status, ["pending", "running", status])


async def test_a_run_has_one_driver(runtime, connect):
    gate, world, other = Gate(), [], connect()
    graph, driving = await at_gate(runtime, gate, world)
    assert other.get("r").driven
    with pytest.raises(Refused, match="being driven"):
        await other.run(graph, "r", deps=world)
    driving.cancel()
    await asyncio.wait([driving])
    assert [run.status for run in other.runs()] == ["interrupted"]
    assert other.cancel("r").status == "cancelled"


async def test_a_driver_that_was_replaced_cannot_write(runtime, connect, monkeypatch):
    gate, world, other = Gate(), [], connect()
    _, frozen = await at_gate(runtime, gate, world)

    async def body(ctx):
        for item in "ab":
            await ctx.call(add, item=item)

    monkeypatch.setattr(other._host, "try_lock", lambda run: lambda: None)
    run = await other.run(single(body), "r", deps=world)
    gate.opened.set()
    with pytest.raises(Refused, match="taken over"):
        await frozen
    assert (world, other.get("r").step) == (["a", "b"], run.step)


@tool(effect="mutate_external")
async def mail(ctx) -> None:
    ctx.deps.append("mail")


async def three_and_a_mail(ctx):
    for item in "abc":
        await ctx.call(add, item=item)
    await ctx.call(mail)
    raise Critical("wrong", "Went wrong.")


async def test_rollback_undoes_newest_first_and_deletes_nothing(runtime, connect):
    graph, world, later = single(three_and_a_mail), [], connect()
    await runtime.run(graph, "r", deps=world)
    before = runtime.events("r")
    step = next(event.step for event in before if event.output == "a")
    later.register(graph)
    run = await later.rollback("r", step, deps=world)
    assert (run.status, run.error.code, world) == ("paused", "wrong", ["a", "mail"])
    events = runtime.events("r")
    assert events[: len(before)] == before
    undone = [e.input["item"] for e in events if (e.kind, e.status) == ("undo", "success")]
    assert undone == ["c", "b"]
    await later.resume("r", deps=world)
    assert world == ["a", "mail", "b", "c"]


@pytest.mark.parametrize("point", ["before_effect", "after_effect"])
async def test_a_crashed_rollback_is_finished_by_resume(runtime, point):
    world = []
    with crash_at("after_effect", add, nth=3):
        await runtime.run(single(three_and_a_mail), "r", deps=world)
    with crash_at(point, add, nth=2) as crash:
        await runtime.rollback("r", deps=world)
    assert crash.happened
    assert ((await runtime.resume("r", deps=world)).status, world) == ("paused", [])


async def test_a_failed_compensation_fails_the_rollback_until_mended(runtime):
    await runtime.run(single(three_and_a_mail), "r", deps=(world := []))
    assert (await runtime.rollback("r", deps=None)).status == "failed"
    assert ((await runtime.resume("r", deps=world)).status, world) == ("paused", ["mail"])
