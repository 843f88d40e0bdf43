import asyncio
import itertools
import operator
import subprocess
import sys
from typing import Annotated

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from cabaz.runtime import Critical, Degraded, Graph, Merge, Refused, Transient, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import add, echo, single, states

POINTS = ["before_commit", "after_commit", "before_effect", "after_effect"]
IDS = map(str, itertools.count())
reusing_the_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


class Notes(BaseModel, frozen=True):
    notes: Annotated[tuple[str, ...], Merge(operator.add)] = ()


errands = Graph("errands", state=Notes)


@errands.task()
async def left(ctx) -> str:
    await ctx.call(add, item="l")
    ctx.update(notes=["l"])
    return await ctx.call(add, item=await ctx.ask("What else?"))


@errands.task()
async def right(ctx) -> int:
    await ctx.call(add, item="r")
    return await ctx.call(echo, value=2)


@errands.task(after=[left, right], ends_as="held")
async def join(ctx) -> None:
    ctx.update(notes=[ctx.result(left) * ctx.result(right)])


async def to_the_end(runtime, id, world, answered):
    while (run := await runtime.run(errands, id, deps=world)).status == "waiting":
        runtime.answer(id, run.questions[0].id, "x")
        answered.append(id)
    return run


@pytest.mark.parametrize("point", POINTS)
async def test_a_crash_at_any_point_changes_nothing(connect, point):
    first, second = connect(), connect()
    for nth in itertools.count(1):
        id, world, answered = str(nth), [], []
        with crash_at(point, nth=nth) as crash:
            await to_the_end(first, id, world, answered)
        if not crash.happened:
            break
        assert (await to_the_end(second, id, world, answered)).status == "held"
        assert (sorted(world), answered) == (["l", "r", "x"], [id])
        assert second.state(errands, id).notes == ("l", "xx")
    assert nth > 3


async def test_an_open_intent_is_settled_even_if_the_call_is_never_made_again(runtime):
    async def body(ctx):
        if not ctx.deps:
            await ctx.call(add, item="a")

    graph, world = single(body), []
    with crash_at("after_effect", add):
        await runtime.run(graph, "r", deps=world)
    await runtime.run(graph, "r", deps=world)
    assert [e.output for e in runtime.trace(tool="add") if e.kind == "call"] == ["a"]


KILLED = 15 if sys.platform == "win32" else -9
PROGRAM = """
import asyncio, sys
from pathlib import Path
from cabaz.runtime import Graph, Runtime, tool
from cabaz.runtime.testing import crash_at

ledger = Path("ledger")

@tool(effect="mutate_local", already_done=lambda words: min(words) in ledger.read_text())
async def note(words: frozenset[str]) -> None:
    ledger.write_text(ledger.read_text() + min(words))

graph = Graph("notes")

@graph.task()
async def write(ctx):
    for letter in "abcde":
        await ctx.call(note, words={letter, "x", "y", "z"})

async def main():
    async with Runtime(sys.argv[1]) as runtime:
        with crash_at(sys.argv[2], note, nth=2, kill=True):
            print((await runtime.run(graph, id="r")).status)

asyncio.run(main())
"""


def test_a_program_that_is_really_killed_has_each_effect_once(target, tmp_path, runtime):
    (tmp_path / "ledger").touch()
    for point in POINTS:
        command = [sys.executable, "-c", PROGRAM, str(target), point]
        assert subprocess.run(command, cwd=tmp_path).returncode == KILLED
        assert runtime.get("r").status == "interrupted"
    for _ in range(3):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        if done.returncode == 0:
            break
    assert (done.stdout, (tmp_path / "ledger").read_text()) == ("success\n", "abcde")


@tool(effect="mutate_external", already_done=lambda ctx, name: name in ctx.deps)
async def act(ctx, name: str, fault: str) -> None:
    if fault in ("degraded", "critical"):
        raise {"degraded": Degraded, "critical": Critical}[fault](fault, "No.")
    ctx.deps.append(name)
    if fault == "lost":
        raise Transient("lost", "No reply.")


MOVES = {
    "pending": {"executing", "skipped"},
    "executing": {"executing", "retry", "blocked", "success", "failed"},
    "retry": {"executing"},
}
FAULTS = st.sampled_from(["none", "none", "lost", "degraded", "critical", "skip"])


@reusing_the_database
@given(
    plan=st.lists(st.tuples(st.sets(st.integers(0, 5)), FAULTS), min_size=1, max_size=6),
    crashes=st.lists(st.tuples(st.sampled_from(POINTS), st.integers(1, 12)), max_size=3),
)
def test_random_graphs_keep_their_order_through_random_failures(runtime, plan, crashes):
    graph, tasks, world, id = Graph("random"), [], [], next(IDS)
    for n, (after, fault) in enumerate(plan):

        async def body(ctx, name=str(n), fault=fault):
            await ctx.call(act, name=name, fault=fault)

        after = [tasks[each] for each in sorted(after) if each < n]
        when = (lambda ctx: False) if fault == "skip" else None
        tasks.append(graph.task(name=str(n), after=after, when=when)(body))
    for point, nth in crashes:
        with crash_at(point, nth=nth):
            asyncio.run(runtime.run(graph, id, deps=world))
    run = asyncio.run(runtime.run(graph, id, deps=world))

    faults = [fault for _, fault in plan]
    assert len(world) == len(set(world))
    assert run.status == ("failed" if "critical" in faults else "success")
    if run.status == "success":
        assert set(world) == {str(n) for n, f in enumerate(faults) if f in ("none", "lost")}
        assert len(run.gaps) == faults.count("degraded")
        assert set(states(run).values()) <= {"success", "failed", "skipped"}
    now = dict.fromkeys(graph.tasks, "pending")
    for event in runtime.events(id):
        if event.kind == "task":
            assert event.status in MOVES[now[event.task]]
            assert all(now[each.name] not in MOVES for each in graph.tasks[event.task].after)
            now[event.task] = event.status


@reusing_the_database
@given(st.lists(st.sampled_from(["run", "resume", "pause", "cancel", "answer", "rollback"])))
def test_any_order_of_commands_follows_the_state_machine(runtime, commands):
    async def body(ctx):
        await ctx.call(add, item="a")
        await ctx.ask("Go on?")

    graph, world, id = single(body), [], next(IDS)
    status, answered = runtime.start(graph, id).status, False
    for command in commands[:12]:
        going = status in ("pending", "waiting")
        if command == "run":
            asyncio.run(runtime.run(graph, id, deps=world))
        elif command in ("resume", "rollback"):
            asyncio.run(getattr(runtime, command)(id, deps=world))
        elif command == "answer":
            for question in runtime.get(id).questions:
                runtime.answer(id, question.id, "yes")
                answered = True
                with pytest.raises(Refused):
                    runtime.answer(id, question.id, "no")
        else:
            getattr(runtime, command)(id)

        if command == "rollback":
            status, answered = "paused", False
            assert world == []
        elif command in ("run", "pause") and not going:
            pass
        elif command != "answer" and (going or status == "paused"):
            driven = "success" if answered else "waiting"
            status = {"pause": "paused", "cancel": "cancelled"}.get(command, driven)
        assert runtime.get(id).status == runtime.runs(limit=1)[0].status == status
        assert world == ["a"] or (world == [] and status not in ("waiting", "success"))
