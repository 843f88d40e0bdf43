"""`ctx.map` and child graphs."""

import asyncio

import pytest
from pydantic import BaseModel

from cabaz.runtime import Budget, Critical, Degraded, Graph, NeedsUser, tool
from tests.runtime.kit import Gate, add, echo, result, single


@pytest.mark.parametrize("asks", ["ask", "approval", "child"])
async def test_every_branch_asks_at_once_and_then_keeps_to_the_cap(runtime, asks):
    busy, most = set(), []

    @tool(effect="irreversible" if asks == "approval" else "read")
    async def work(n: int) -> int:
        busy.add(n)
        most.append(len(busy))
        for _ in range(200):
            await asyncio.sleep(0)
        busy.remove(n)
        return n

    async def branch(ctx, n):
        if asks == "ask":
            await ctx.ask("Go on?")
        elif asks == "child":
            await ctx.run_child(single(lambda ctx: ctx.ask("Go on?")))
        return await ctx.call(work, n)

    graph = single(lambda ctx: ctx.map(branch, range(7), concurrency=2))
    run = await runtime.run(graph, "r")
    assert len(run.questions) == 7
    for question in run.questions:
        runtime.answer("r", question.id, "yes")
    assert result(runtime, graph, await runtime.run(graph, "r")) == list(range(7))
    assert max(most) == 2


async def test_a_branch_is_known_by_its_key_and_not_by_its_place(runtime):
    orders = [{"id": "a", "seen": 1}, {"id": "b", "seen": 1}]

    async def branch(ctx, order):
        return order["id"], await ctx.ask("Why?")

    graph = single(lambda ctx: ctx.map(branch, orders, key=lambda order: order["id"]))
    for n, question in enumerate((await runtime.run(graph, "r")).questions):
        runtime.answer("r", question.id, "ab"[n])
    orders[:] = [{"id": "b", "seen": 2}, {"id": "a", "seen": 2}]
    assert result(runtime, graph, await runtime.run(graph, "r")) == [["b", "b"], ["a", "a"]]
    parents = [event.parent for event in runtime.events("r") if event.kind == "question"]
    assert parents == ["work/branch[a]", "work/branch[b]"]


async def test_a_failed_branch_starts_no_more_and_a_resume_goes_on(runtime):
    faults, world = [Critical("broken", "Mend it.")], []

    async def branch(ctx, item):
        await ctx.call(echo, 1)
        if item == "a" and faults:
            raise faults.pop()
        await ctx.call(add, item)

    graph = single(lambda ctx: ctx.map(branch, "abcd", concurrency=2))
    assert ((await runtime.run(graph, "r", deps=world)).error.code, world) == ("broken", ["b"])
    assert ((await runtime.resume("r", deps=world)).status, sorted(world)) == ("success", [*"abcd"])


@pytest.mark.parametrize(
    "options", [{"concurrency": 0}, {"key": bool}, {"key": lambda _: object()}]
)
async def test_a_map_that_cannot_work_is_refused(runtime, options):
    graph = single(lambda ctx: ctx.map(lambda ctx, n: ctx.call(echo, n), [1, 2], **options))
    assert (await runtime.run(graph)).error.code == "bad_map"


@pytest.mark.parametrize("halt", ["paused", "budget-exhausted"])
@pytest.mark.parametrize("fan_out", ["map", "group"])
async def test_a_halt_lets_the_other_branches_finish_their_tools(runtime, connect, fan_out, halt):
    quick, slow, world = Gate(), Gate(), []

    async def branch(ctx, n):
        await ctx.call((quick, slow)[n].tool)
        ctx.update(count=n)
        await ctx.call(add, str(n))

    async def body(ctx):
        if fan_out == "map":
            await ctx.map(branch, range(2))
            return
        async with asyncio.TaskGroup() as group:
            for n in range(2):
                group.create_task(branch(ctx, n))

    graph, budget = single(body, graph={"state": Tally}), Budget(steps=9 if halt == "paused" else 2)
    driving = asyncio.create_task(runtime.run(graph, "r", deps=world, budget=budget))
    await slow.reached.wait()
    if halt == "paused":
        connect().pause("r")
    quick.opened.set()
    for _ in range(100):
        await asyncio.sleep(0)
    slow.opened.set()
    assert ((await driving).status, world) == (halt, [])
    assert [event.status for event in runtime.trace(tool="wait")] == ["success"] * 2
    run = await runtime.resume("r", deps=world, budget=Budget())
    assert (run.status, sorted(world), run.state_version) == ("success", ["0", "1"], 2)


@pytest.mark.parametrize("fan_out", ["map", "gather"])
async def test_a_branch_can_end_the_run(runtime, fan_out):
    async def branch(ctx, n):
        if await ctx.call(echo, n) == 0:
            ctx.done("found")

    async def body(ctx):
        if fan_out == "map":
            await ctx.map(branch, range(3))
        await asyncio.gather(branch(ctx, 0), return_exceptions=True)

    assert (await runtime.run(single(body))).status == "found"


class Tally(BaseModel, frozen=True):
    count: int = 0


async def test_a_child_has_its_own_state_and_outcome_within_its_parents_run(runtime):
    child = Graph("child", input=int, state=Tally)

    @child.task()
    async def optional_part(ctx):
        raise Degraded("down", "Down.")

    @child.task(after=[optional_part], ends_as="counted")
    async def count(ctx) -> int:
        ctx.update(count=await ctx.call(echo, ctx.input))
        return ctx.state.count

    async def body(ctx):
        ended = await ctx.run_child(child, 7)
        return [ended.result(count), ended.state.count, ended.outcome, ctx.state.count]

    graph = single(body, graph={"state": Tally})
    run = await runtime.run(graph)
    assert result(runtime, graph, run) == [7, 7, "counted", 0]
    assert (run.spend.steps, [gap.code for gap in run.gaps]) == (1, ["down"])
    events = runtime.events(run.id)
    (call,) = [event for event in events if event.tool == "echo"]
    begun = events[call.parent_step - 1]
    assert (call.parent, call.decision) == ("work/child/count", "call_tool")
    assert events[begun.parent_step - 1].decision == "run_child"


@pytest.mark.parametrize(("whose", "status"), [("run", "budget-exhausted"), ("child", "failed")])
async def test_a_child_spends_within_both_budgets(runtime, whose, status):
    async def for_ever(ctx):
        while True:
            await ctx.call(echo, 1)

    budgets = {"run": None, "child": None, whose: Budget(steps=3)}
    graph = single(lambda ctx: ctx.run_child(single(for_ever), budget=budgets["child"]))
    run = await runtime.run(graph, budget=budgets["run"])
    assert (run.status, run.error.code, run.spend.steps) == (status, "budget_exhausted", 3)


async def test_cancelling_the_parent_stops_its_child(runtime, connect):
    gate = Gate()
    graph = single(lambda ctx: ctx.run_child(single(lambda ctx: ctx.call(gate.tool))))
    driving = asyncio.create_task(runtime.run(graph, "r"))
    await gate.reached.wait()
    connect().cancel("r")
    assert (await driving).status == "cancelled"
    assert [event.error.code for event in runtime.trace(tool="wait")] == ["interrupted"]


@pytest.mark.parametrize(("kind", "status"), [(Critical, "failed"), (NeedsUser, "waiting")])
async def test_resuming_the_parent_retries_its_child_and_rollback_undoes_it(runtime, kind, status):
    faults, world = [kind("broken", "Mend it.")], []

    async def inner(ctx):
        await ctx.call(add, "a")
        if faults:
            raise faults.pop()

    async def body(ctx):
        await ctx.run_child(single(inner))

    assert (await runtime.run(single(body), "r", deps=world)).status == status
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["a"])
    await runtime.rollback("r", deps=world)
    assert world == []
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["a"])
