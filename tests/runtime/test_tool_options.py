"""Blocking tools, time-outs, retries, keys and limits."""

import asyncio
import threading
import urllib.error

import pytest

from cabaz.runtime import Budget, BudgetExhausted, Retry, testing, tool
from cabaz.runtime.agents import Agent
from tests.runtime.kit import echo, result, single


async def test_plain_functions_run_side_by_side_in_threads(runtime):
    together = threading.Barrier(40, timeout=20)

    @tool(effect="read", cost="paid")
    def block(ctx, n: int) -> int:
        ctx.reserve(tokens=1)
        together.wait()
        ctx.charge(tokens=1)
        return n

    graph = single(
        lambda ctx: ctx.map(lambda ctx, n: ctx.call(block, n), range(40), concurrency=40)
    )
    run = await runtime.run(graph)
    assert (result(runtime, graph, run), run.spend.tokens) == (list(range(40)), 40)


@pytest.mark.parametrize("whose", ["tool", "task"])
async def test_a_thread_that_outlasts_its_time_out_is_not_run_again(runtime, clock, whose):
    calls, limits = [], {whose: 10}

    @tool(effect="mutate_external", idempotent=True, timeout=limits.get("tool"))
    def charge() -> int:
        calls.append(1)
        clock.advance(11)
        threading.Event().wait(0.2)  # Long enough for the driver to look at the time-outs.
        return len(calls)

    graph = single(lambda ctx: ctx.call(charge), timeout=limits.get("task", 600))
    assert result(runtime, graph, await runtime.run(graph)) == 1


@pytest.mark.parametrize("whose", ["tool", "sub-run"])
async def test_a_time_limit_stops_a_call_in_flight(runtime, clock, whose):
    @tool(effect="read", timeout=10 if whose == "tool" else None, retry=Retry(2))
    async def hang() -> None:
        clock.advance(11)
        await asyncio.Event().wait()

    async def body(ctx):
        if whose == "tool":
            await ctx.call(hang)
        with pytest.raises(BudgetExhausted, match="for seconds"):
            await ctx.subrun("sub", budget=Budget(seconds=10)).call(hang)

    run = await runtime.run(single(body))
    codes = [event.error.code for event in runtime.trace(run.id, tool="hang") if event.error]
    assert codes == (["timeout"] * 2 if whose == "tool" else ["budget_exhausted"])


@pytest.mark.parametrize(
    ("error", "tries"),
    [
        (ConnectionResetError(), 3),
        (urllib.error.URLError(ConnectionRefusedError()), 3),
        (urllib.error.URLError("unknown url type"), 1),
        (KeyError(), 3),
        (ValueError(), 1),
    ],
)
async def test_connection_errors_and_those_named_are_retried(runtime, error, tries):
    @tool(effect="read", retry_on=LookupError)
    async def fetch() -> None:
        raise error

    assert (await runtime.run(single(lambda ctx: ctx.call(fetch)))).spend.steps == tries


async def test_a_declared_idempotency_key_reaches_the_tool_and_the_trace(runtime):
    @tool(effect="mutate_external", idempotency_key=lambda order: f"pay-{order}")
    async def pay(ctx, order: str, cents: int) -> str:
        return ctx.idempotency_key

    graph = single(lambda ctx: ctx.call(pay, "A", cents=5))
    assert result(runtime, graph, await runtime.run(graph)) == "pay-A"
    assert [event.idempotency_key for event in runtime.trace(tool="pay")] == ["pay-A"] * 2
    assert pay.record().result == {"type": "string"}


@pytest.mark.parametrize("limit", [lambda ctx, n: n <= ctx.deps, lambda n, ctx: n <= ctx.deps])
async def test_a_limit_may_depend_on_the_context(runtime, limit):
    limited = tool(effect="read", allow={"value": limit})(echo.function)
    graph = single(lambda ctx: ctx.call(limited, 5))
    assert (await runtime.run(graph, deps=5)).status == "success"
    assert (await runtime.run(graph, deps=4)).error.code == "argument_denied"


async def test_reservations_queue_for_a_budget_that_the_real_spend_fits(runtime):
    @tool(effect="read", cost="paid")
    async def turn(ctx, n: int) -> None:
        ctx.reserve(tokens=40)
        await asyncio.sleep(0)
        ctx.charge(tokens=1)

    graph = single(lambda ctx: asyncio.gather(*(ctx.call(turn, n) for n in range(50))))
    run = await runtime.run(graph, budget=Budget(tokens=100))
    assert (run.status, run.spend.tokens, run.spend.steps) == ("success", 50, 50)


async def test_an_agents_call_follows_from_the_turn_that_decided_it(runtime):
    model = testing.ScriptedModel([testing.call("echo", value=1), "Done."])
    agent = Agent("clerk", instructions="Echo.", tools=[echo])
    await runtime.run(single(lambda ctx: agent.run(ctx, model, "Go.")))
    first, call, second = (event for event in runtime.trace() if event.kind == "call")
    assert [first.decision, call.decision, second.decision] == ["echo", "echo", "reply"]
    assert call.parent_step == second.parent_step == first.step
