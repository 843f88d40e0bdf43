"""What happens after an agent gives up or goes round in circles."""

import asyncio

import pytest

from cabaz.runtime import Failure, Graph
from cabaz.runtime.agents import Agent
from cabaz.runtime.testing import ScriptedModel, call
from tests.runtime.agents.kit import Shelf, count, graph_of, put, read_label, told

KEEPER = Agent("keeper", instructions="Keep the shelf.", tools=[count, put])
GIVE_UP, DONE = call("fail", reason="Jammed."), call("done", result="tidy")
TEA, MILK = call("put", item="tea", quantity=1), call("put", item="milk", quantity=6)


async def test_each_resume_gives_an_agent_that_gave_up_one_more_go(connect):
    shelf = Shelf()
    with ScriptedModel([TEA, GIVE_UP, GIVE_UP, MILK, call("ask", question="More?"), DONE]) as model:
        graph, runtime = graph_of(KEEPER, model), connect()
        run = await runtime.run(graph, deps=shelf)
        assert (await runtime.run(graph, run.id, deps=shelf)).status == "failed"
        assert (await runtime.resume(run.id, deps=shelf)).status == "failed"
        assert (len(model.requests), told(model)["error_code"]) == (3, "try_again")
        run = await runtime.resume(run.id, deps=shelf)
        runtime.answer(run.id, run.questions[0].id, "No.")
        assert (await connect().run(graph, run.id, deps=shelf)).status == "success"
    assert shelf.writes == [("tea", 1), ("milk", 6)]


async def test_an_agent_is_not_retried_once_its_task_has_acted_on_the_failure(runtime):
    graph, shelf, model = Graph("fallback"), Shelf(), ScriptedModel([GIVE_UP])

    @graph.task()
    async def work(ctx):
        with pytest.raises(Failure):
            await KEEPER.run(ctx, model, "Tidy.")
        await ctx.call(put, item="tea", quantity=1)
        if ctx.deps.label:
            raise ValueError("A bug.")

    run = await runtime.run(graph, deps=shelf)
    shelf.label = ""
    assert (await runtime.resume(run.id, deps=shelf)).status == "success"
    assert (len(model.requests), shelf.writes) == (1, [("tea", 1)])


async def test_resume_checks_fail_when_against_the_world_again(runtime):
    async def recalled(ctx):
        return await ctx.call(read_label) == "Recalled" and "The milk is recalled."

    agent, shelf = (
        Agent("keeper", instructions="Keep.", fail_when=recalled),
        Shelf(label="Recalled"),
    )
    graph = graph_of(agent, ScriptedModel([call("ask", question="More?"), DONE]))
    run = await runtime.run(graph, deps=shelf)
    assert run.error.message.endswith("The milk is recalled.")
    shelf.label = "Fine"
    run = await runtime.resume(run.id, deps=shelf)
    runtime.answer(run.id, run.questions[0].id, "No.")
    assert (await runtime.run(graph, run.id, deps=shelf)).status == "success"


@pytest.mark.parametrize(
    ("script", "loops_on"),
    [
        ([call("count", item="milk")] * 5, ["count"]),
        ([call("count", item="milk"), call("count", item="tea")] * 6, ["count"]),
        ([call("order")] * 5, ["order"]),
        ([call("count", item=str(n)) for n in range(9)], []),
    ],
)
async def test_the_no_progress_alert_sees_an_agents_loop(runtime, script, loops_on):
    run = await runtime.run(graph_of(KEEPER, ScriptedModel([*script, GIVE_UP])), deps=Shelf())
    alerts = [alert for alert in runtime.alerts(run.id) if alert.kind == "no_progress"]
    assert [alert.subject for alert in alerts] == loops_on
    assert all(alert.message.startswith("keeper keeps calling") for alert in alerts)


async def test_many_agents_that_each_make_the_same_call_are_no_loop(runtime):
    def decide(messages):
        return DONE if messages[-1].role == "tool" else call("count", item="milk")

    graph, model = Graph("many"), ScriptedModel([decide] * 12)

    @graph.task()
    async def work(ctx):
        await asyncio.gather(*(KEEPER.run(ctx, model, f"Shelf {n}.") for n in range(6)))

    run = await runtime.run(graph, deps=Shelf())
    assert (run.status, runtime.alerts(run.id)) == ("success", [])
