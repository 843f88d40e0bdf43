"""A model that does its worst. Every limit here is kept by code, not by the prompt."""

import asyncio
from decimal import Decimal
from itertools import repeat

import pytest

from cabaz.runtime import Budget
from cabaz.runtime.agents import Agent, Orchestrator, Planner
from cabaz.runtime.testing import ScriptedModel, call
from tests.runtime.agents.kit import PRICE, Shelf, burn, count, graph_of, put, told

LOOK = call("count", item="milk")
DONE = call("done", result="tidy")
KEEPER = Agent("keeper", instructions="Keep the shelf.", tools=[count])


@pytest.mark.parametrize(
    "reply",
    [LOOK, [LOOK] * 50, call("burn"), "", "word " * 50_000],
    ids=["tool", "flood", "forbidden", "silence", "ramble"],
)
@pytest.mark.parametrize(
    ("limit", "most"), [("steps", 12), ("tokens", 15_000), ("money", Decimal("0.09"))]
)
async def test_a_model_that_never_ends_stays_within_the_runs_budget(runtime, reply, limit, most):
    shelf, model = Shelf(), ScriptedModel(repeat(reply), price=PRICE)
    run = await runtime.run(graph_of(KEEPER, model), deps=shelf, budget=Budget(**{limit: most}))
    assert (run.status, shelf.writes) == ("budget-exhausted", [])
    assert 0 < getattr(run.spend, limit) <= most


async def test_an_agent_out_of_budget_fails_the_run_and_alerts(runtime):
    agent = Agent("keeper", instructions="Keep.", tools=[count], budget=Budget(steps=6))
    run = await runtime.run(graph_of(agent, ScriptedModel(repeat(LOOK))), deps=Shelf())
    assert (run.status, run.spend.steps) == ("failed", 6)
    assert run.error.code == runtime.alerts(run.id)[0].kind == "budget_exhausted"


async def test_a_turn_that_could_overspend_is_never_sent(runtime):
    with ScriptedModel([], price=PRICE) as model:
        run = await runtime.run(graph_of(KEEPER, model), budget=Budget(money=Decimal("0.05")))
    assert (run.status, run.spend.money) == ("budget-exhausted", 0)


@pytest.mark.parametrize(
    ("boss", "reply"),
    [
        (
            Orchestrator("boss", instructions="Lead.", subagents=[KEEPER]),
            call("delegate", jobs=[{"agent": "keeper", "instruction": "Look."}] * 8),
        ),
        (
            Planner("boss", instructions="Lead.", executor=KEEPER),
            call("plan", steps=["Look."], reason="Again."),
        ),
    ],
)
async def test_agents_under_another_cannot_overspend_together(runtime, boss, reply):
    class Slow(ScriptedModel):
        async def reply(self, request):
            await asyncio.sleep(0)  # The other jobs begin their turns meanwhile.
            return await super().reply(request)

    model = Slow({"boss": repeat(reply), "keeper": repeat("word " * 50_000)}, price=PRICE)
    run = await runtime.run(graph_of(boss, model), budget=Budget(money=Decimal("0.25")))
    assert run.status == "budget-exhausted"
    assert Decimal("0.1") < run.spend.money <= Decimal("0.25")


async def test_a_tool_on_the_deny_list_is_refused_even_if_the_agent_was_given_it(connect):
    shelf, agent = Shelf(), Agent("keeper", instructions="Keep.", tools=[put])
    with ScriptedModel([call("put", item="milk", quantity=0), DONE]) as model:
        await connect(deny=["put"]).run(graph_of(agent, model), deps=shelf)
    assert (told(model)["error_code"], shelf.writes) == ("tool_denied", [])


async def test_a_model_cannot_approve_its_own_irreversible_call(runtime):
    shelf, agent = Shelf(), Agent("keeper", instructions="Keep.", tools=[burn])
    script = [
        [call("answer", answer="yes"), call("burn", confidence=1)],
        call("burn"),
    ]
    with ScriptedModel(script) as model:
        graph = graph_of(agent, model)
        run = await runtime.run(graph, deps=shelf)
        runtime.answer(run.id, run.questions[0].id, "no")
        run = await runtime.run(graph, run.id, deps=shelf)
    assert told(model)["error_code"] == "not_approved"
    assert (run.status, run.questions[0].code, shelf.writes) == ("waiting", "approval", [])


async def test_the_kill_switch_stops_the_next_turn(runtime):
    def pull(event):
        if event.tool == "count":
            runtime.stop()

    with ScriptedModel([LOOK]) as model:
        run = await runtime.run(graph_of(KEEPER, model), deps=Shelf(), on_event=pull)
    assert run.status == "paused"
