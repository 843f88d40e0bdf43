"""A planner whose plan is kept in the run's state, and revised when a step fails.

Run `python examples/planner.py` for a scripted model, or add a name such as
`anthropic:claude-haiku-4-5` for a real one.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from cabaz.runtime import Budget, Context, Degraded, Graph, Runtime, tool
from cabaz.runtime.agents import Agent, Model, Plan, Planner
from cabaz.runtime.testing import ScriptedModel, call

Bookings = set[str]


class Trip(BaseModel, frozen=True):
    plan: Plan = Plan()


@tool(effect="mutate_external", idempotent=True)
async def book(ctx: Context[Bookings], what: str) -> None:
    """Book a "hotel", a "train" or a "coach"."""
    if what == "train":
        raise Degraded("sold_out", "The train is sold out.")
    ctx.deps.add(what)


planner = Planner[str](
    "planner",
    instructions="You arrange trips. A step books one thing: a hotel, a train or a coach.",
    executor=Agent(
        "booker", instructions="You make one booking.", tools=[book], budget=Budget(steps=8)
    ),
    budget=Budget(steps=40),
)

SCRIPTS = {
    "planner": [
        call("plan", steps=["Book the hotel", "Book the train"], reason="The train is fastest."),
        call("plan", steps=["Book the coach"], reason="The train is sold out."),
        call("done", result="You go by coach."),
    ],
    "booker": [
        call("book", what="hotel", confidence=0.9),
        call("done", result="Booked."),
        call("book", what="train", confidence=0.9),
        call("fail", reason="The train is sold out."),
        call("book", what="coach", confidence=0.9),
        call("done", result="Booked."),
    ],
}


async def main(model: Model, folder: Path) -> None:
    graph = Graph("trip", state=Trip)

    @graph.task()
    async def arrange(ctx: Context[Bookings]) -> str:
        return await planner.run(ctx, model, "Arrange a night in Porto, by train if possible.")

    bookings: Bookings = set()
    async with Runtime(folder / "runs.db") as runtime:
        run = await runtime.run(graph, deps=bookings)
        if run.status != "success" or run.gaps:
            sys.exit(f"The run stopped short: {run.error or run.gaps or run.questions}")
        print(runtime.result(run.id, arrange))
        plan = runtime.state(graph, run.id).plan
    print(f"Revision {plan.revision}: {plan.reason}")
    for step in plan.steps:
        print(f"  {step.status}: {step.text}")
    print("Booked:", ", ".join(sorted(bookings)))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        model = Model.named(sys.argv[1]) if sys.argv[1:] else ScriptedModel(SCRIPTS)
        asyncio.run(main(model, Path(folder)))
