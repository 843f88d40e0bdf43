"""An orchestrator and a planner whose subagents wait for approval in the middle of a reply.

`paused_agents.sql` is the journal that release 0.1.0 wrote for this graph. Never edit it.
"""

from cabaz.runtime import Graph
from cabaz.runtime.agents import Agent, Orchestrator, Planner
from cabaz.runtime.testing import ScriptedModel, call
from tests.runtime.agents.kit import State, burn, count, put


def work(messages):
    item = messages[1].text.split()[-1]
    return [
        [call("count", item=item), call("count", item=item), call("put", item=item, quantity=1)],
        [call("put", item=item, quantity=2), call("burn")],
        "Done.",
    ][sum(message.role == "assistant" for message in messages)]


def first(move):
    return lambda messages: "Done." if messages[-1].role == "tool" else move


def build():
    jobs = [{"agent": "worker", "instruction": item} for item in ("tea", "jam")]
    model = ScriptedModel(
        {
            "worker": [work] * 9,
            "boss": [first(call("delegate", jobs=jobs))] * 2,
            "planner": [first(call("plan", steps=["Stock it."], reason="One step."))] * 2,
        }
    )
    worker = Agent(
        "worker",
        instructions="Work.",
        tools=[count, put, burn],
        fail_when=lambda ctx: ctx.call(count, item="mice"),
    )
    graph = Graph("paused", state=State)

    @graph.task()
    async def delegating(ctx) -> str:
        boss = Orchestrator("boss", instructions="Go.", subagents=[worker])
        return await boss.run(ctx, model, "Go.")

    @graph.task()
    async def planning(ctx) -> str:
        return await Planner("planner", instructions="Plan.", executor=worker).run(
            ctx, model, "rice"
        )

    return graph, model
