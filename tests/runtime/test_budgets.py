import asyncio
from datetime import timedelta
from decimal import Decimal

import pytest

from cabaz.runtime import Budget, BudgetExhausted, Failure, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import echo, result, single


@tool(effect="read", cost="paid")
async def think(ctx) -> None:
    ctx.charge(tokens=10, money=Decimal("0.10"), model="small")
    ctx.deps.advance(1)


async def for_ever(ctx):
    while True:
        await ctx.call(think)


@pytest.mark.parametrize(
    "limit", [{"steps": 3}, {"tokens": 30}, {"money": "0.30"}, {"seconds": 2.5}]
)
async def test_each_budget_ends_a_loop_and_survives_a_crash(runtime, connect, clock, limit):
    graph = single(for_ever, graph={"budget": Budget(**limit)})
    with crash_at("after_commit", think, nth=2):
        await runtime.run(graph, "r", deps=clock)
    run = await connect().run(graph, "r", deps=clock)
    assert run.status == "budget-exhausted"
    assert dict(run.spend) == {"steps": 3, "tokens": 30, "money": Decimal("0.30"), "seconds": 3}
    assert [alert.kind for alert in runtime.alerts()] == ["budget_exhausted"]
    assert (await runtime.resume("r", deps=clock, budget=Budget(steps=4))).spend.steps == 4


def test_a_budget_is_finite():
    with pytest.raises(ValueError, match="finite"):
        Budget(seconds=float("inf"))


async def test_working_time_ends_a_task_that_takes_no_steps(runtime, clock):
    async def body(ctx):
        clock.advance(6)
        await asyncio.Event().wait()

    run = await runtime.run(single(body, graph={"budget": Budget(seconds=5)}))
    assert run.status == "budget-exhausted"


async def test_parallel_calls_cannot_overspend_what_they_reserve(runtime):
    @tool(effect="read", cost="paid")
    async def turn(ctx) -> None:
        ctx.reserve(tokens=40)
        await asyncio.sleep(0)
        ctx.charge(tokens=40)

    async def body(ctx):
        await asyncio.gather(*(ctx.call(turn) for _ in range(5)), return_exceptions=True)

    run = await runtime.run(single(body, graph={"budget": Budget(tokens=100)}))
    assert (run.status, run.spend.tokens) == ("budget-exhausted", 80)


async def test_a_subrun_spends_its_own_budget_and_its_parents(runtime, clock):
    async def body(ctx):
        outer = ctx.subrun("outer", budget=Budget(steps=5), tools=[think])
        spent = []
        for _ in range(2):
            inner = outer.subrun("inner", budget=Budget(steps=3))
            with pytest.raises(BudgetExhausted):
                await for_ever(inner)
            spent.append(inner.spend.steps)
        with pytest.raises(Failure, match="may not use echo"):
            await ctx.subrun("other", budget=Budget(), tools=[]).call(echo, value=1)
        return spent

    graph = single(body)
    with crash_at("after_commit", think, nth=2):
        await runtime.run(graph, "r", deps=clock)
    run = await runtime.run(graph, "r", deps=clock)
    assert (result(runtime, graph, run), run.spend.tokens) == ([3, 2], 50)


async def test_the_daily_cap_spans_runs_and_renews(connect, clock):
    cap, graph = Budget(money="0.50"), single(for_ever, graph={"budget": Budget(steps=3)})
    await connect().run(graph, "first", deps=clock)
    runtime = connect(daily_cap=cap)
    run = await runtime.run(graph, "second", deps=clock)
    assert (run.error.code, run.spend.steps) == ("daily_cap", 2)
    assert (await connect(daily_cap=cap, household="b").run(graph, deps=clock)).spend.steps == 3
    clock.advance(timedelta(days=1))
    assert (await runtime.resume("second", deps=clock)).spend.steps == 3
