"""Random concurrent programs, and a world that judges their effects from outside.

A program is a tree. Each branch carries a trail of everything that it has been given, and each
effect names its line and that trail. A replay that hands a branch anything else than before makes
an effect with another trail on the same line, which the world sees as a repeat.
"""

import asyncio
import itertools
import operator
import random
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel

from cabaz.runtime import Budget, Degraded, Failure, Graph, Happened, Merge, tool
from cabaz.runtime.testing import crash_at

LEAVES = (
    *("effect", "effect", "effect", "read", "read", "ticket", "failing_read", "approval"),
    *("read_state", "update", "ask", "same_ask", "sleep", "signal", "random"),
)
BRANCHES = ("chain", "chain", "gather", "group", "race", "first", "completed", "map", "child")
POINTS = ("before_commit", "after_commit", "after_commit", "before_effect", "after_effect")


@dataclass
class World:
    dice: random.Random
    effects: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By idempotency key: the line and its trail."""
    repeats: list[str] = field(default_factory=list)
    tickets: dict[str, int] = field(default_factory=dict)
    reads: itertools.count = field(default_factory=itertools.count)
    received: dict[str, set[object]] = field(default_factory=dict)
    """By line: every answer, signal and ticket that it was given in any attempt."""
    finished: set[tuple[str, str]] = field(default_factory=set)
    """The effects whose calls returned to their line."""
    updated: set[str] = field(default_factory=set)

    async def take_time(self):
        for _ in range(self.dice.choice((0, 0, 1, 3, 8, 25, 60))):
            await asyncio.sleep(0)

    async def act(self, key, line, trail):
        await self.take_time()
        if key in self.effects:
            self.repeats.append(line)
        self.effects[key] = (line, trail)
        await self.take_time()

    def note(self, line, value):
        self.received.setdefault(line, set()).add(value)
        return value


def has_acted(ctx):
    return ctx.idempotency_key in ctx.deps.effects


@tool(effect="mutate_external", already_done=has_acted)
async def act(ctx, line: str, trail: str) -> None:
    await ctx.deps.act(ctx.idempotency_key, line, trail)


@tool(effect="irreversible", already_done=has_acted)
async def act_if_approved(ctx, line: str, trail: str) -> None:
    await ctx.deps.act(ctx.idempotency_key, line, trail)


def has_ticket(ctx):
    ticket = ctx.deps.tickets.get(ctx.idempotency_key)
    return ticket is not None and Happened(ticket)


@tool(effect="mutate_external", already_done=has_ticket)
async def take_ticket(ctx) -> int:
    """Every branch calls it with the same arguments."""
    world = ctx.deps
    await world.take_time()
    if ctx.idempotency_key in world.tickets:
        world.repeats.append("ticket")
    ticket = world.tickets[ctx.idempotency_key] = len(world.tickets)
    await world.take_time()
    return ticket


@tool(effect="read")
async def read(ctx, may_fail: bool) -> int:
    """Never gives the same twice."""
    await ctx.deps.take_time()
    if may_fail and ctx.deps.dice.random() < 0.5:
        raise Degraded("down", "Down.")
    return next(ctx.deps.reads)


class Notes(BaseModel, frozen=True):
    notes: Annotated[tuple[str, ...], Merge(operator.add)] = ()


def generate(dice, depth):
    if depth == 0 or dice.random() < 0.15:
        return (dice.choice(LEAVES),)
    return (dice.choice(BRANCHES), *(generate(dice, depth - 1) for _ in range(dice.randint(2, 3))))


def graph_of(name, trees, line):
    """Each tree is a task. They run side by side, and share the state."""
    graph = Graph(name, input=str, state=Notes, budget=Budget(steps=100_000))
    for n, tree in enumerate(trees):

        async def body(ctx, tree=tree, line=f"{line}.{n}") -> str:
            return await step(
                ctx, ("effect",), f"{line}.end", await step(ctx, tree, line, ctx.input)
            )

        graph.task(name=f"t{n}")(body)
    return graph


async def step(ctx, tree, line, trail):
    kind, *parts = tree
    given = await (branch(ctx, kind, parts, line, trail) if parts else leaf(ctx, kind, line, trail))
    return f"{zlib.crc32(f'{trail}{given}'.encode()):x}"


async def leaf(ctx, kind, line, trail):
    world = ctx.deps
    try:
        match kind:
            case "effect" | "approval":
                await ctx.call(act if kind == "effect" else act_if_approved, line, trail)
                return world.finished.add((line, trail))
            case "read" | "failing_read":
                return await ctx.call(read, may_fail=kind == "failing_read")
            case "ticket":
                return world.note(line, f"ticket {await ctx.call(take_ticket)}")
            case "read_state":
                return ctx.state.notes
            case "update":
                ctx.update(notes=[f"{line} {trail}"])
                return world.updated.add(line)
            case "ask":
                return world.note(line, await ctx.ask("Go on?", context=line))
            case "same_ask":
                return world.note(line, await ctx.ask("Go on?"))
            case "sleep":
                return await ctx.sleep(len(line) * 10)
            case "signal":
                return world.note(line, await ctx.wait_for_signal("go", str, timeout=200))
            case "random":
                return ctx.uuid(), ctx.random().random(), ctx.recorded_now()
    except Failure as failure:
        if failure.code not in ("down", "not_approved", "signal_timeout"):
            raise
        return world.note(line, failure.code)


async def branch(ctx, kind, parts, line, trail):
    def start(n, ctx=ctx):
        return step(ctx, parts[n], f"{line}.{n}", trail)

    numbers = range(len(parts))
    match kind:
        case "chain":
            for n in numbers:
                trail = await start(n)
            return trail
        case "gather":
            return await asyncio.gather(*map(start, numbers))
        case "group":
            async with asyncio.TaskGroup() as group:
                jobs = [group.create_task(start(n)) for n in numbers]
            return [job.result() for job in jobs]
        case "map":
            cap = 1 + len(line) % 2
            return await ctx.map(lambda ctx, n: start(n, ctx), numbers, concurrency=cap)
        case "child":
            graph = graph_of(f"child{line}", parts, line)
            child = await ctx.run_child(graph, trail)
            return [child.result(task) for task in graph.tasks.values()], child.state.notes
    jobs = [asyncio.create_task(start(n)) for n in numbers]
    try:
        if kind == "completed":
            return [await job for job in asyncio.as_completed(jobs)]
        done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        winners = [job.result() for job in done]
        trail = await step(ctx, ("effect",), f"{line}.won", f"{trail}{winners}")
        if kind == "first":  # The losers go on, beside the winner's effect.
            await asyncio.gather(*jobs)
        return trail
    finally:
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)


async def play(seed, runtime, clock):
    """Run one program to its end through crashes and pauses, and check what the world saw."""
    dice, id = random.Random(seed), str(seed)
    trees = [generate(dice, dice.choice((2, 2, 3))) for _ in range(dice.choice((1, 1, 2)))]
    graph, world = graph_of("random", trees, ""), World(dice)
    run, crashes, sent = runtime.start(graph, id, ""), dice.randint(1, 6), itertools.count()
    refused, approved = set(), set()

    def pause_at_random(event):
        if dice.random() < 0.01:
            runtime.pause(id)

    for _ in range(400):
        with crash_at(dice.choice(POINTS), nth=dice.randint(1, 14) if crashes else -1) as crash:
            await runtime.resume(id, deps=world, on_event=pause_at_random)
        crashes -= crash.happened
        run = runtime.get(id)
        if run.status in ("success", "failed"):
            break
        clock.advance(dice.choice((0, 15, 60)))
        for question in dice.sample(run.questions, dice.randint(0, len(run.questions))):
            if question.code == "approval":
                answer = dice.choice(("yes", "yes", "no"))
                (approved if answer == "yes" else refused).add(
                    question.context["arguments"]["line"]
                )
            else:
                answer = f"for {question.context or question.id}"
            runtime.answer(id, question.id, answer)
        if dice.random() < 0.3:
            runtime.signal(id, "go", f"signal {next(sent)}")

    assert (run.status, run.error) == ("success", None), "it must finish"
    lines = Counter(line for line, _ in world.effects.values())
    assert not world.repeats and max(lines.values()) == 1, "no effect may repeat"
    assert world.finished <= set(world.effects.values()), "no effect may be skipped"
    assert not refused & lines.keys(), "a no must hold"
    assert all(len(values) == 1 for values in world.received.values()), "a line gets one value"
    given = [(line, value) for line, (value,) in world.received.items() if " " in value]
    assert len({value for _, value in given}) == len(given), "a value reaches one line"
    assert all(value == f"for {line}" for line, value in given if value.startswith("for ."))
    notes = Counter(note.split()[0] for note in runtime.state(graph, id).notes)
    assert max(notes.values(), default=1) == 1, "no update may repeat"
    return run
