"""Agents that use agents and sequences, and the options that shape a step."""

import asyncio

import pytest

from cabaz.runtime import Budget, sequence, tool
from cabaz.runtime.agents import Agent, Call, Model, Orchestrator, Planner, Reply
from cabaz.runtime.testing import ScriptedModel, call
from tests.runtime.agents.kit import PRICE, Shelf, burn, count, graph_of, put, result_of, told

DONE = call("done", result="tidy")


@sequence
async def top_up(ctx, item: str, more: int = 1) -> int:
    """Add to what there is of an item."""
    total = await ctx.call(count, item=item) + more
    await ctx.call(put, item=item, quantity=total)
    return total


async def test_a_sequence_is_a_tool(runtime):
    script = [call("top_up", item="milk", more="x"), call("top_up", item="milk", more=3), DONE]
    with ScriptedModel(script) as model:
        agent, shelf = Agent("keeper", instructions="Keep.", tools=[top_up]), Shelf()
        run = await runtime.run(graph_of(agent, model), deps=shelf)
    assert told(model, 1)["error_code"] == "bad_arguments"
    assert (told(model)["untrusted_data"], shelf.writes) == (5, [("milk", 5)])
    assert model.requests[0].tools[0].description == "Add to what there is of an item."
    assert next(runtime.trace(run.id, tool="put")).parent.endswith("/top_up")


def test_a_function_that_would_bypass_the_journal_is_no_tool():
    async def erase(ctx): ...

    with pytest.raises(ValueError, match="erase must be a @tool"):
        Agent("keeper", instructions="Keep.", tools=[erase])


async def test_an_agent_is_a_tool_with_its_own_model_and_approvals(connect):
    own = ScriptedModel([call("burn"), call("done", result=1)])
    burner = Agent("burner", instructions="Burns.\nSecret.", tools=[burn], result=int, model=own)
    with own, ScriptedModel([call("burner", instruction="Burn it."), DONE]) as model:
        graph, shelf = graph_of(Agent("boss", instructions="Go.", tools=[burner]), model), Shelf()
        run = await connect().run(graph, deps=shelf)
        connect().answer(run.id, run.questions[0].id, "yes")
        run = await connect().run(graph, run.id, deps=shelf)
    assert (run.status, shelf.writes, told(model)["untrusted_data"]) == ("success", ["burnt"], 1)
    assert model.requests[0].tools[0].description == "Burns."


@pytest.mark.parametrize(
    ("boss", "move"),
    [
        (
            lambda helper: Orchestrator("boss", instructions="Go.", subagents=[helper]),
            call("delegate", jobs=[{"agent": "helper", "instruction": "Help."}]),
        ),
        (
            lambda helper: Planner("boss", instructions="Go.", executor=helper),
            call("plan", steps=["Help."], reason="One step."),
        ),
    ],
)
async def test_a_subagent_has_its_own_model(runtime, boss, move):
    with ScriptedModel(["Helped."]) as own, ScriptedModel([move, DONE]) as model:
        await runtime.run(graph_of(boss(Agent("helper", instructions="Help.", model=own)), model))
    assert [request.agent for request in own.requests] == ["helper"]


async def test_a_spent_subagent_is_a_gap_and_an_alert(runtime):
    helper = Agent("helper", instructions="Help.", tools=[count], budget=Budget(steps=1))
    model = ScriptedModel([call("helper", instruction="Count."), call("count", item="a"), DONE])
    graph = graph_of(Agent("boss", instructions="Go.", tools=[helper]), model)
    run = await runtime.run(graph, deps=Shelf())
    assert [gap.code for gap in run.gaps] == ["budget_exhausted"]
    assert [alert.kind for alert in runtime.alerts(run.id)] == ["budget_exhausted"]


@pytest.mark.parametrize(
    ("parallel", "expected"), [(True, "a b /a /b put c /c"), (False, "a /a b /b put c /c")]
)
async def test_neighbouring_reads_overlap_but_never_pass_a_write(runtime, parallel, expected):
    order, both = [], asyncio.Event()

    @tool(effect="read")
    async def look(name: str) -> str:
        order.append(name)
        if name == "b":
            both.set()
            await asyncio.sleep(0)
        elif parallel:
            await asyncio.wait_for(both.wait(), 5)
        order.append(f"/{name}")
        return name

    @tool(effect="mutate_local", idempotent=True)
    async def write() -> None:
        order.append("put")

    calls = [call("look", name="a"), call("look", name="b"), call("write"), call("look", name="c")]
    model = ScriptedModel([calls, DONE])
    agent = Agent("keeper", instructions="Keep.", tools=[look, write], parallel_reads=parallel)
    await runtime.run(graph_of(agent, model))
    assert order[:2] + sorted(order[2:4]) + order[4:] == [
        *expected.split()[:2],
        *sorted(expected.split()[2:4]),
        *expected.split()[4:],
    ]
    answers = [message.text for message in model.requests[1].messages[-4:]]
    assert ['"a"' in answers[0], '"b"' in answers[1], '"c"' in answers[3]] == [True] * 3


async def test_a_reason_from_done_when_rejects_the_result_and_reaches_the_model(runtime):
    agent = Agent(
        "keeper",
        instructions="Keep.",
        result=int,
        done_when=lambda ctx, result: result > 5 or "It must be above five.",
    )
    model = ScriptedModel([call("done", result=2), call("done", result=6)])
    graph = graph_of(agent, model)
    assert result_of(runtime, graph, await runtime.run(graph)) == 6
    assert told(model)["message"].endswith("It must be above five.")


async def test_a_missing_confidence_can_be_made_to_ask(runtime):
    agent = Agent("keeper", instructions="Keep.", tools=[put], require_confidence=True)
    shelf, sure = Shelf(), call("put", item="tea", quantity=1, confidence=0.9)
    graph = graph_of(agent, ScriptedModel([sure, call("put", item="milk", quantity=0), DONE]))
    run = await runtime.run(graph, deps=shelf)
    assert run.questions[0].context["arguments"] == {"item": "milk", "quantity": 0}
    runtime.answer(run.id, run.questions[0].id, "no")
    assert (await runtime.run(graph, run.id, deps=shelf)).status == "success"
    assert shelf.writes == [("tea", 1)]


async def test_a_model_of_ones_own_needs_only_public_names(runtime):
    class Echo(Model):
        async def reply(self, request):
            if kept := request.messages[-2].provider_data:
                return Reply(text=kept["note"], input_tokens=5)
            asked = Call(name="count", arguments='{"item": "milk"}')
            return Reply(text="Looking.", calls=[asked], provider_data={"note": "Kept."})

    pieces, agent = [], Agent("keeper", instructions="Keep.", tools=[count])
    graph = graph_of(agent, Echo("echo", PRICE, 100), on_text=pieces.append)
    assert result_of(runtime, graph, await runtime.run(graph, deps=Shelf())) == "Kept."
    assert pieces == ["Looking.", "Kept."]
