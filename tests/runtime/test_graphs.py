import asyncio

import pytest

from cabaz.runtime import Critical, Degraded, Graph, Refused, Retry, Transient, tool
from tests.runtime.kit import Gate, add, result, single, states


async def nothing(ctx):
    pass


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"name": "first"}, "is taken"),
        ({"aliases": ["first"]}, "is taken"),
        ({"uses": ["oven"]}, "no resource oven"),
        ({"after": ["first"]}, "same graph"),
        ({"timeout": float("inf")}, "finite"),
        ({"ends_as": "held"}, "must come after first"),
        ({"ends_as": "success"}, "name of its own"),
    ],
)
def test_wiring_mistakes_surface_when_the_graph_is_built(options, complaint):
    graph = Graph("g")
    graph.task(name="first")(nothing)
    with pytest.raises(ValueError, match=complaint):
        graph.task(**options)(nothing)


async def test_a_ready_task_does_not_wait_for_another_branch(runtime):
    graph, gate = Graph("g"), Gate()

    @graph.task()
    async def slow(ctx):
        await ctx.call(gate.tool)

    @graph.task(after=[graph.task()(nothing)])
    async def opener(ctx):
        gate.opened.set()

    assert (await runtime.run(graph)).status == "success"


async def test_a_resource_admits_one_and_queueing_is_not_timed(runtime, clock):
    graph, seen = Graph("g", resources={"browser": 1}), []

    async def use(ctx):
        seen.append("in")
        clock.advance(6)
        await asyncio.sleep(0.06)  # Long enough for the driver to look at the time-outs.
        seen.append("out")

    for name in "abc":
        graph.task(name=name, uses=["browser"], timeout=10)(use)
    assert (await runtime.run(graph)).status == "success"
    assert seen == ["in", "out"] * 3


async def test_the_run_goes_on_past_skipped_optional_and_degraded_tasks(runtime):
    graph = Graph("g")
    skipped = graph.task(name="skipped", when=lambda ctx: False)(nothing)

    @graph.task(optional=True)
    async def broken(ctx):
        raise KeyError("oops")

    @graph.task()
    async def degraded(ctx):
        raise Degraded("no_slots", "No slots.")

    @graph.task(after=[skipped, broken, degraded])
    async def work(ctx):
        ctx.flag("own", "Mine.")
        return [ctx.result_or(skipped, 1), ctx.result_or(broken, 2), [g.code for g in ctx.gaps]]

    run = await runtime.run(graph)
    assert result(runtime, graph, run) == [1, 2, ["unexpected", "no_slots", "own"]]
    assert list(states(run).values()) == ["skipped", "failed", "failed", "success"]


async def test_critical_stops_the_run_and_only_resume_tries_again(runtime):
    world = []

    async def body(ctx):
        await ctx.call(add, item="a")
        if ctx.last_error is None:
            raise Critical("broken", "Mend it.")
        return ctx.last_error.code

    graph = single(body, optional=True)
    run = await runtime.run(graph, "r", deps=world)
    assert (run.status, run.error.code, run.error.fixer) == ("failed", "broken", "user")
    assert (await runtime.run(graph, "r", deps=world)).status == "failed"
    assert result(runtime, graph, await runtime.resume("r", deps=world)) == "broken"
    assert world == ["a"]


async def test_resume_reruns_what_went_on_without_a_failed_task(runtime):
    graph, faults = Graph("g"), [Degraded("down", "Down.")]

    @graph.task()
    async def load(ctx) -> int:
        if faults:
            raise faults.pop()
        return 5

    @graph.task(after=[load])
    async def guess(ctx) -> int:
        return ctx.result_or(load, 0)

    @graph.task(after=[guess])
    async def work(ctx) -> int:
        return ctx.result(load) + ctx.result(guess)

    assert (await runtime.run(graph, "r")).error.code == "down"
    assert result(runtime, graph, await runtime.resume("r")) == 10


async def test_a_time_out_stops_the_work_before_the_retry(runtime, clock):
    seen = []

    @tool(effect="read")
    async def hang() -> None:
        seen.append("start")
        clock.advance(11)
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.06)  # Clean-up that outlasts a turn of the driver.
            seen.append("stop")

    run = await runtime.run(single(lambda ctx: ctx.call(hang), timeout=10, retry=Retry(2)))
    assert (run.status, run.error.code) == ("failed", "timeout")
    assert seen == ["start", "stop"] * 2


async def test_task_code_is_retried_with_growing_waits(runtime, clock):
    async def body(ctx):
        raise Transient("flaky", "Again.")

    run = await runtime.run(single(body, retry=Retry(4, delay=2)))
    assert (run.status, run.tasks[0].attempts) == ("failed", 4)
    assert all(2**n <= wait <= 2 ** (n + 1) for n, wait in enumerate(clock.slept))
    assert len(clock.slept) == 3


async def test_calls_left_behind_end_before_the_task_does(runtime):
    gate, stopped = Gate(), []

    async def body(ctx):
        stray = asyncio.create_task(ctx.call(gate.tool))
        stray.add_done_callback(stopped.append)
        await gate.reached.wait()
        raise Critical("no", "No.")

    await runtime.run(single(body))
    assert stopped[0].cancelled()


async def test_a_result_is_read_only_by_tasks_that_come_after(runtime):
    graph = Graph("g")
    other = graph.task()(nothing)

    @graph.task()
    async def work(ctx):
        ctx.result(other)

    assert (await runtime.run(graph)).error.code == "not_a_dependency"


async def test_done_ends_the_run_early(runtime):
    graph = Graph("g")

    @graph.task()
    async def first(ctx):
        ctx.done("nothing-to-do")

    graph.task(after=[first])(nothing)
    run = await runtime.run(graph)
    assert (run.status, states(run)["nothing"]) == ("nothing-to-do", "skipped")


async def test_an_id_belongs_to_one_graph_and_one_input(runtime):
    graph = single(nothing, graph={"input": int})
    assert runtime.start(graph, "r", 1).status == "pending"
    assert runtime.input(graph, "r") == 1
    for args, code in [
        ((graph, "r", 2), "run_mismatch"),
        ((Graph("other"), "r"), "run_mismatch"),
        ((graph, "s", "x"), "bad_input"),
        ((graph, "", 1), "bad_input"),
    ]:
        with pytest.raises(Refused) as refusal:
            runtime.start(*args)
        assert refusal.value.code == code


async def test_a_waiting_run_survives_added_and_renamed_tasks(runtime):
    async def body(ctx):
        await ctx.call(add, item="a")
        return await ctx.ask("Go on?")

    def renamed(**options):
        graph = Graph("single")
        graph.task(name="renamed", after=[graph.task()(nothing)], **options)(body)
        return graph

    world = []
    run = await runtime.run(single(body), "r", deps=world)
    runtime.answer("r", run.questions[0].id, "yes")
    with pytest.raises(Refused, match="aliases"):
        await runtime.run(renamed(), "r", deps=world)
    run = await runtime.run(renamed(aliases=["work"]), "r", deps=world)
    assert states(run) == {"nothing": "success", "renamed": "success"}
    assert world == ["a"]
