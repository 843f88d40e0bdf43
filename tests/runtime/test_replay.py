"""Exact replay in the corners that random programs do not reach, and the backstop behind it."""

import asyncio
import operator
import time
from contextlib import suppress
from typing import Annotated

import pytest
from pydantic import BaseModel

from cabaz.runtime import Budget, Critical, Graph, Merge, NeedsUser, Retry, Transient, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import Gate, add, echo, result, single


class Count(BaseModel, frozen=True):
    count: Annotated[int, Merge(operator.add)] = 0


async def answer_and_go_on(runtime, graph, world, between=lambda: None):
    run = await runtime.run(graph, "r", deps=world)
    between()
    runtime.answer("r", run.questions[0].id, "yes")
    return await runtime.run(graph, "r", deps=world)


async def test_a_call_that_asyncio_timed_out_times_out_again(runtime):
    gate, world = Gate(), []

    async def body(ctx):
        try:
            await asyncio.wait_for(ctx.call(gate.tool), 0.01)
            await ctx.call(add, item="first choice")
        except TimeoutError:
            await ctx.call(add, item="fallback")
        await ctx.ask("Go on?")

    run = await answer_and_go_on(runtime, single(body), world, gate.opened.set)
    assert (run.status, world) == ("success", ["fallback"])


@pytest.mark.parametrize("outside", [asyncio.sleep, lambda s: asyncio.to_thread(time.sleep, s)])
async def test_a_replay_waits_for_a_branch_that_is_busy_outside_the_journal(runtime, outside):
    async def late(ctx):
        await outside(0.02)
        await ctx.call(add, item="late")

    async def asks(ctx):
        await ctx.call(add, item=await ctx.ask("What?"))

    graph, world = single(lambda ctx: asyncio.gather(late(ctx), asks(ctx))), []
    run = await answer_and_go_on(runtime, graph, world)
    assert (run.status, world) == ("success", ["late", "yes"])


async def test_branches_that_sleep_into_another_order_keep_their_own_answers(runtime):
    delays, world, references = {"big": 0.02, "small": 0}, [], set()

    async def refund(ctx, order):
        await asyncio.sleep(delays[order])
        references.add((order, ctx.uuid()))
        if await ctx.ask("Refund it?") == "yes":
            await ctx.call(add, item=order)

    graph = single(lambda ctx: asyncio.gather(refund(ctx, "big"), refund(ctx, "small")))
    for question, said in zip(
        (await runtime.run(graph, "r")).questions, ("yes", "no"), strict=True
    ):
        runtime.answer("r", question.id, said)
    delays.update(big=0, small=0.02)
    assert ((await runtime.run(graph, "r", deps=world)).status, world) == ("success", ["small"])
    assert len(references) == 2


async def test_as_completed_gives_each_coroutine_its_own_timer(runtime, clock):
    kept, world = [], []

    async def remind(ctx, days):
        await ctx.sleep(days * 86_400)
        await ctx.call(add, item=str(days))

    async def body(ctx):
        kept.append([remind(ctx, days) for days in range(1, 13)])  # A replay has other addresses.
        for job in asyncio.as_completed(kept[-1]):
            await job

    await runtime.run(graph := single(body), "r", deps=world)
    clock.advance(4.5 * 86_400)
    await runtime.run(graph, "r", deps=world)
    assert world == ["1", "2", "3", "4"]


async def test_the_set_from_asyncio_wait_has_the_same_order_in_a_replay(runtime):
    seen = []

    async def body(ctx):
        done, _ = await asyncio.wait([asyncio.create_task(ctx.call(echo, n)) for n in range(12)])
        seen.append(list(done))
        await ctx.ask("Go on?")

    await answer_and_go_on(runtime, single(body), [])
    assert [job.result() for job in seen[0]] == [job.result() for job in seen[1]]


async def test_a_question_with_other_context_is_asked_anew(runtime):
    amount = [5]
    graph = single(lambda ctx: ctx.ask("Refund?", context=amount[0]))
    run = await answer_and_go_on(runtime, graph, [], lambda: amount.insert(0, 500))
    assert [question.context for question in run.questions] == [500]


async def test_a_tool_that_gains_a_default_finds_its_calls(runtime):
    async def before(ctx, item: str) -> None:
        ctx.deps.append(item)

    async def after(ctx, item: str, loudly: bool = False) -> None:
        ctx.deps.append(item)

    async def body(ctx):
        for _ in range(2):
            await ctx.call(tools[-1], item="a")
        await ctx.ask("Go on?")
        await ctx.call(tools[-1], item="a", loudly=True)

    declare, world = tool(effect="mutate_external", name="send"), []
    tools = [declare(before)]
    run = await answer_and_go_on(runtime, single(body), world, lambda: tools.append(declare(after)))
    assert (run.status, world) == ("success", ["a"] * 3)


def unrepeatable(item, first=None, ends=False):
    async def body(ctx):
        if first:
            await first(ctx)
        if item[0]:
            await ctx.call(add, item=item[0])
        if not ends or item[0]:
            await ctx.ask("Go on?")

    return single(body)


@pytest.mark.parametrize("resolve", ["mend", "continue", "roll back"])
async def test_a_replay_that_leaves_its_path_stops_until_a_person_resolves_it(runtime, resolve):
    item, world = ["a"], []
    run = await answer_and_go_on(runtime, unrepeatable(item), world, lambda: item.insert(0, "b"))
    assert (run.status, run.error.code, world) == ("failed", "replay_diverged", ["a"])
    (question,) = (await runtime.resume("r", deps=world)).questions
    assert [call["arguments"] for call in question.context["unmatched"]] == [{"item": "a"}]
    if resolve == "mend":
        item.pop(0)
    elif resolve == "continue":
        runtime.answer("r", question.id, "continue")
    else:
        await runtime.rollback("r", deps=world)
    run = await runtime.resume("r", deps=world)
    expected = {"mend": ["a"], "continue": ["a", "b"], "roll back": ["b"]}[resolve]
    assert (run.error, world) == (None, expected)


async def test_a_task_cannot_end_past_a_mutation_that_it_made(runtime):
    item = ["a"]
    graph = unrepeatable(item, ends=True)
    run = await answer_and_go_on(runtime, graph, [], lambda: item.insert(0, None))
    assert run.error.code == "replay_diverged"


@pytest.mark.parametrize("how", ["changed read", "same read", "replan"])
async def test_only_a_changed_fresh_read_or_a_replan_lets_a_task_decide_otherwise(runtime, how):
    item, world = ["a"], []

    @tool(effect="read", fresh=True)
    async def look() -> str:
        return item[0] if how == "changed read" else ""

    async def first(ctx):
        await ctx.call(look)
        if how == "replan":
            ctx.replan()

    await answer_and_go_on(runtime, unrepeatable(item, first), world, lambda: item.insert(0, "b"))
    assert world == (["a"] if how == "same read" else ["a", "b"])


async def test_a_retry_need_not_repeat_what_cleaned_up_after_its_failure(runtime):
    faults = [Transient("down", "Down.")]

    async def body(ctx):
        try:
            if faults:
                raise faults.pop()
        except Transient:
            await ctx.call(add, item="sorry")
            raise
        await ctx.call(add, item="done")

    run = await runtime.run(single(body), deps=(world := []))
    assert (run.status, world) == ("success", ["sorry", "done"])


async def test_a_retry_makes_again_the_call_that_asyncio_timed_out(runtime):
    tries = []

    @tool(effect="read")
    async def slow_at_first() -> None:
        tries.append(1)
        await asyncio.sleep(60 * (len(tries) == 1))

    graph = single(lambda ctx: asyncio.wait_for(ctx.call(slow_at_first), 0.3), retry=Retry(2))
    assert ((await runtime.run(graph)).status, len(tries)) == ("success", 2)


async def test_a_caught_need_for_help_is_replayed(runtime):
    signed_in = []

    @tool(effect="read")
    async def read() -> None:
        if not signed_in:
            raise NeedsUser("signed_out", "Sign in.")

    async def body(ctx):
        with suppress(NeedsUser):
            await ctx.call(read)
            await ctx.call(add, item="member")
        await ctx.ask("Go on?")

    run = await answer_and_go_on(runtime, single(body), world := [], lambda: signed_in.append(1))
    assert (run.status, world) == ("success", [])


async def test_a_failed_task_reads_anew_only_the_state_that_it_had_not_acted_on(runtime):
    async def body(ctx):
        await ctx.call(add, item=f"at {ctx.state.count}")
        if not ctx.state.count:
            raise Critical("empty", "Set the count.")

    graph, world = single(body, graph={"state": Count}), []
    await runtime.run(graph, "r", deps=world)
    runtime.update(graph, "r", count=1)
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["at 0"])


async def test_recorded_values_differ_between_lines_and_runs_but_not_in_a_replay(runtime, clock):
    seen = []

    async def body(ctx):
        seen.append((ctx.uuid(), ctx.uuid(), ctx.random().random(), ctx.recorded_now()))
        await ctx.ask("Go on?")

    await answer_and_go_on(runtime, single(body), [], lambda: clock.advance(60))
    await runtime.run(single(body))
    assert seen[0] == seen[1]
    assert len({*seen[0], *seen[2]}) == 8


async def test_an_event_loop_that_cannot_be_inspected_still_replays_in_order(runtime, monkeypatch):
    monkeypatch.setattr("cabaz.runtime._event_loop.has_ready", lambda loop, of: None)
    monkeypatch.setattr("cabaz.runtime._event_loop.count_ready", lambda loop: None)
    gate = Gate()

    async def body(ctx):
        for job in asyncio.as_completed([ctx.call(gate.tool), ctx.call(echo, value=1)]):
            await ctx.call(add, item=f"{len(order)} {await job}")
            order.append(gate.opened.set())
        order.clear()
        await ctx.ask("Go on?")

    order, world = [], []
    run = await answer_and_go_on(runtime, single(body), world)
    assert (run.status, world) == ("success", ["0 1", "1 None"])


async def test_a_recovered_call_keeps_its_place_in_the_trace(runtime):
    graph = single(lambda ctx: ctx.subrun("sub", budget=Budget(), role="clerk").call(add, "a"))
    with crash_at("after_effect", add):
        await runtime.run(graph, "r", deps=(world := []))
    assert result(runtime, graph, await runtime.run(graph, "r", deps=world)) == "a"
    assert {(e.role, e.parent) for e in runtime.trace(tool="add")} == {("clerk", "work/sub")}


async def test_ending_before_the_final_task_leaves_a_gap(runtime):
    graph = Graph("g")

    @graph.task()
    async def first(ctx):
        ctx.done()

    @graph.task(after=[first], ends_as="held")
    async def last(ctx): ...

    assert [gap.code for gap in (await runtime.run(graph)).gaps] == ["final_task_skipped"]
    assert [(alert.kind, alert.subject) for alert in runtime.alerts()] == [("ended_early", "first")]
