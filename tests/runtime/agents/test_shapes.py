import asyncio
from itertools import repeat

import pytest

from cabaz.runtime import Budget, Graph, Transient, tool
from cabaz.runtime.agents import Agent, Orchestrator, Planner
from cabaz.runtime.testing import ScriptedModel, call, crash_at
from tests.runtime.agents.kit import Shelf, State, count, graph_of, put, told

DONE = call("done", result="tidy")
HANDS = Agent("hands", instructions="Move things.\nCarefully.", tools=[put])
EYES = Agent(
    "eyes", instructions="Count things.", tools=[count], result=int, budget=Budget(steps=4)
)
PLANNER = Planner("boss", instructions="Plan.", executor=HANDS)
BOSS = Orchestrator("boss", instructions="Lead.", subagents=[HANDS, EYES])
REVISED = {
    "boss": [
        call("plan", steps=["Add milk", "Add gold", "Add tea"], reason="First try"),
        DONE,
        call("plan", steps=["Add tea"], reason="No gold"),
        DONE,
    ],
    "hands": [
        call("put", item="milk", quantity=6),
        "Six milks.",
        call("fail", reason="Gold is not allowed."),
        call("put", item="tea", quantity=1),
        "One tea.",
    ],
}


def delegate(*agents):
    jobs = [{"agent": agent, "instruction": f"Job {n}"} for n, agent in enumerate(agents)]
    return call("delegate", jobs=jobs)


TEAMWORK = {
    "boss": [delegate("hands", "eyes"), DONE],
    "hands": [call("put", item="tea", quantity=1), "Added."],
    "eyes": [call("count", item="milk"), call("done", result=2)],
}


async def test_a_plan_is_kept_in_state_and_revised_explicitly(runtime):
    with ScriptedModel(REVISED) as model:
        graph = graph_of(PLANNER, model)
        run = await runtime.run(graph, deps=Shelf())

    plan = runtime.state(graph, run.id).plan
    assert (run.status, plan.revision, plan.reason) == ("success", 2, "No gold")
    assert [(step.text, step.outcome) for step in plan.steps] == [
        ("Add milk", "Six milks."),
        ("Add tea", "One tea."),
    ]
    updates = [e.output["plan"] for e in runtime.events(run.id) if e.kind == "state"]
    assert [step["status"] for step in updates[2]["steps"]] == ["done", "failed", "pending"]
    assert told(model, 5)["error_code"] == "not_done"
    system, instruction, *_ = model.requests[5].messages
    assert "Gold is not allowed." in instruction.text and "Gold" not in system.text
    _, instruction = model.requests[6].messages
    assert instruction.text.startswith("Do only this step: Add tea")
    assert "Six milks." in instruction.text


async def test_a_plan_has_a_limit_since_it_is_never_evicted(runtime):
    with ScriptedModel([call("plan", steps=["Look"] * 21, reason="To be sure"), DONE]) as model:
        await runtime.run(graph_of(PLANNER, model))
    assert told(model)["error_code"] == "plan_too_long"


async def test_a_replayed_planner_leaves_its_task_seeing_the_latest_plan(runtime):
    with ScriptedModel(REVISED) as model:
        graph = Graph("asks", state=State)

        @graph.task()
        async def work(ctx) -> int:
            await PLANNER.run(ctx, model, "Tidy.")
            await ctx.ask("Happy?")
            return ctx.state.plan.revision

        run = await runtime.run(graph, deps=Shelf())
        runtime.answer(run.id, run.questions[0].id, "yes")
        await runtime.run(graph, run.id)
    assert runtime.result(run.id, work) == 2


async def test_subagents_run_in_parallel_each_with_its_own_tools(runtime):
    barrier = asyncio.Barrier(2)

    @tool(effect="read")
    async def meet() -> None:
        await asyncio.wait_for(barrier.wait(), 20)

    team = [
        Agent("left", instructions="Go left.\nAnd stay there.", tools=[meet, put]),
        Agent("right", instructions="Go right.", tools=[meet], result=list[int]),
    ]
    shelf = Shelf()
    scripts = {
        "boss": [delegate("nobody"), delegate("left", "right"), DONE],
        "left": [call("meet"), "Met."],
        "right": [call("meet"), call("put", item="tea", quantity=1), call("done", result=[1])],
    }
    with ScriptedModel(scripts) as model:
        boss = Orchestrator("boss", instructions="Lead.", subagents=team)
        run = await runtime.run(graph_of(boss, model), deps=shelf)

    assert [e.status for e in runtime.events(run.id) if e.tool == "meet"] == ["success"] * 2
    assert [end["untrusted_data"] for end in told(model)] == ["Met.", [1]] and shelf.writes == []
    assert told(model, 1)["error_code"] == "unknown_agent"
    assert model.requests[0].messages[0].text.endswith("- left: Go left.\n- right: Go right.")


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (call("count", item="milk"), "budget_exhausted"),
        (call("fail", reason="Too dark."), "agent_failed"),
        (Transient("model_unavailable", "Down."), "model_unavailable"),
    ],
)
async def test_a_subagent_that_runs_out_or_fails_is_joined_as_an_error(runtime, reply, code):
    model = ScriptedModel(TEAMWORK | {"eyes": repeat(reply)})
    run = await runtime.run(graph_of(BOSS, model), deps=Shelf())
    hands, eyes = told(model)
    assert (run.status, hands["ok"], eyes["error_code"]) == ("success", True, code)
    assert [gap.code for gap in run.gaps] == [code]


async def test_a_subagents_question_lets_the_others_finish(runtime):
    shelf = Shelf()
    asks = [call("ask", question="Which shelf?"), call("done", result=2)]
    with ScriptedModel(TEAMWORK | {"eyes": asks}) as model:
        graph = graph_of(BOSS, model)
        run = await runtime.run(graph, deps=shelf)
        assert (run.status, shelf.writes) == ("waiting", [("tea", 1)])
        runtime.answer(run.id, run.questions[0].id, "The top one")
        run = await runtime.run(graph, run.id, deps=shelf)
    assert (run.status, shelf.writes) == ("success", [("tea", 1)])


@pytest.mark.parametrize(("agent", "scripts"), [(PLANNER, REVISED), (BOSS, TEAMWORK)])
async def test_a_crash_after_any_commit_changes_nothing(connect, agent, scripts):
    runtime, expected = connect(), Shelf()
    whole = await runtime.run(graph_of(agent, ScriptedModel(scripts)), deps=expected)
    for nth in range(1, whole.step - 1):
        shelf = Shelf()
        with ScriptedModel(scripts) as model:
            graph = graph_of(agent, model)
            with crash_at("after_commit", nth=nth) as crash:
                await runtime.run(graph, f"r{nth}", deps=shelf)
            run = await runtime.run(graph, f"r{nth}", deps=shelf)
        assert crash.happened and (run.status, run.spend.tokens) == ("success", whole.spend.tokens)
        assert shelf == expected
        assert runtime.state(graph, run.id) == runtime.state(graph, whole.id)
