"""One agent, two tools, and a check that the work is really done.

Run `python examples/single.py` for a scripted model, or add a name such as
`anthropic:claude-haiku-4-5` for a real one.
"""

import asyncio
import sys
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from cabaz.runtime import Budget, Context, Graph, Runtime, tool
from cabaz.runtime.agents import Agent, Model
from cabaz.runtime.testing import ScriptedModel, call

Rooms = dict[str, int]


@tool(effect="read")
async def read_thermostats(ctx: Context[Rooms]) -> Rooms:
    """Each room's setting, in degrees Celsius."""
    return ctx.deps


@tool(effect="mutate_external", idempotent=True, allow={"degrees": range(10, 26)})
async def set_thermostat(ctx: Context[Rooms], room: str, degrees: int) -> None:
    """Set one room to between 10 and 25 degrees."""
    ctx.deps[room] = degrees


async def no_room_is_cold(ctx: Context[Rooms], result: str) -> bool:
    return min((await ctx.call(read_thermostats)).values()) >= 18


caretaker = Agent[str](
    "caretaker",
    instructions="You look after the heating of one house.",
    tools=[read_thermostats, set_thermostat],
    budget=Budget(steps=20, money=Decimal("0.25")),
    done_when=no_room_is_cold,
)

SCRIPT = [
    call("read_thermostats"),
    call("set_thermostat", room="study", degrees=18, confidence=0.9),
    call("done", result="Every room is warm."),  # Not yet, so this is turned down.
    call("set_thermostat", room="hall", degrees=18, confidence=0.9),
    call("done", result="I turned up the study and the hall."),
]


async def main(model: Model, folder: Path) -> None:
    graph = Graph("heating")

    @graph.task()
    async def warm_up(ctx: Context[Rooms]) -> str:
        return await caretaker.run(ctx, model, "Bring any room under 18 degrees up to 18.")

    rooms = {"kitchen": 20, "study": 15, "hall": 12}
    async with Runtime(folder / "runs.db") as runtime:
        run = await runtime.run(graph, deps=rooms)
        if run.status != "success" or run.gaps:
            sys.exit(f"The run stopped short: {run.error or run.gaps or run.questions}")
        print(runtime.result(run.id, warm_up))
    print(rooms)
    print(f"{run.spend.steps} steps, {run.spend.tokens} tokens, ${run.spend.money:.4f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        model = Model.named(sys.argv[1]) if sys.argv[1:] else ScriptedModel(SCRIPT)
        asyncio.run(main(model, Path(folder)))
