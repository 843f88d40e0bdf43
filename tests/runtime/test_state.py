import asyncio
import operator
from contextlib import suppress
from typing import Annotated

import pytest
from pydantic import BaseModel

from cabaz.runtime import Graph, Merge, Refused
from tests.runtime.kit import Gate, result, single


class State(BaseModel, frozen=True):
    count: int = 0
    notes: Annotated[tuple[str, ...], Merge(operator.add)] = ()


def not_negative(state):
    if state.count < 0:
        raise ValueError("count is negative")


STATE = {"state": State, "rules": [not_negative]}


@pytest.mark.parametrize("field", ["notes", "count"])
async def test_parallel_writers_merge_or_are_both_named(runtime, field):
    graph = Graph("g", **STATE)

    @graph.task()
    async def left(ctx):
        ctx.update(**{field: {"notes": ["l"], "count": 1}[field]})

    @graph.task()
    async def right(ctx):
        ctx.update(**{field: {"notes": ["r"], "count": 2}[field]})

    run = await runtime.run(graph, "r")
    if field == "notes":
        assert runtime.state(graph, "r").notes == ("l", "r")
        updates = [event for event in runtime.events("r") if event.kind == "state"]
        assert updates[1].output == {"notes": ["r"]}
        assert runtime.state(graph, "r", at=updates[0].step).notes == ("l",)
    else:
        assert run.error.code == "state_conflict"
        assert "left and right" in run.error.message


@pytest.mark.parametrize("bad", [{"count": -1}, {"count": "x"}, {"typo": 1}])
async def test_an_invalid_update_changes_nothing(runtime, bad):
    async def body(ctx):
        ctx.update(notes=["a"], **bad)

    graph = single(body, graph=STATE)
    assert (await runtime.run(graph, "r")).error.code == "state_invalid"
    with pytest.raises(Refused):
        runtime.update(graph, "r", notes=["b"], **bad)
    assert runtime.state(graph, "r") == State()


async def test_a_replayed_task_does_not_update_twice(runtime):
    async def body(ctx):
        for _ in range(2):
            ctx.update(count=ctx.state.count + 1, notes=["n"])
        await ctx.ask("Go on?")
        return ctx.state.count

    graph = single(body, graph=STATE)
    runtime.answer("r", (await runtime.run(graph, "r")).questions[0].id, "yes")
    assert result(runtime, graph, await runtime.run(graph, "r")) == 2
    assert runtime.state(graph, "r").notes == ("n", "n")


async def test_a_person_changes_a_live_run_and_is_not_overwritten(runtime, connect):
    gate, seen = Gate(), []

    async def body(ctx):
        await ctx.call(gate.tool)
        seen.append(ctx.state.count)
        ctx.update(count=1)

    graph = single(body, graph=STATE)
    driving = asyncio.create_task(runtime.run(graph, "r"))
    await gate.reached.wait()
    connect().update(graph, "r", by="phone", count=7)
    gate.opened.set()
    assert "phone and work" in (await driving).error.message
    assert seen == [runtime.state(graph, "r").count] == [7]


def held(first=lambda ctx: None):
    graph = Graph("held", **STATE)

    @graph.task(optional=True)
    async def agent(ctx):
        with suppress(Exception):
            first(ctx)

    @graph.task(after=[agent], ends_as="awaiting")
    async def review(ctx):
        pass

    return graph


async def test_a_person_leaves_an_outcome_at_the_version_they_saw(runtime, connect):
    graph = held()
    assert (await runtime.run(graph, "r")).status == "awaiting"
    seen = runtime.state_version("r")
    version = connect().update(graph, "r", expect=seen, notes=["late"])
    with pytest.raises(Refused, match="version"):
        runtime.update(graph, "r", expect=seen, count=1)
    with pytest.raises(Refused, match="version"):
        runtime.conclude("r", "approved", expect=seen)
    assert (await runtime.resume("r")).status == runtime.cancel("r").status == "awaiting"
    assert runtime.conclude("r", "approved", expect=version).status == "approved"
    with pytest.raises(Refused):
        runtime.conclude("r", "awaiting")


@pytest.mark.parametrize(
    ("attempt", "code"),
    [
        (lambda ctx: ctx.done("awaiting"), "outcome_refused"),
        (lambda ctx: ctx.done("approved"), "outcome_refused"),
        (lambda ctx: ctx.deps.conclude("waits", "approved"), "not_a_person"),
        (lambda ctx: ctx.deps.answer("waits", "any", "yes"), "not_a_person"),
        (lambda ctx: ctx.deps.release(), "not_a_person"),
    ],
)
async def test_no_agent_reaches_or_leaves_the_outcome(runtime, connect, attempt, code):
    await runtime.run(held(), "waits")
    run = await runtime.run(held(attempt), deps=connect())
    assert (run.status, run.error.code) == ("failed", code)
    assert next(runtime.trace(run.id, error_code=code)).kind == "refused"
    assert runtime.get("waits").status == "awaiting"


async def test_a_listener_may_act_for_the_person(runtime):
    def listen(event):
        if event.kind == "question":
            runtime.answer("r", event.detail["question"], "yes")

    graph = single(lambda ctx: ctx.ask("Well?"))
    assert result(runtime, graph, await runtime.run(graph, "r", on_event=listen)) == "yes"
