"""A run for the real model. Usage: errand.py URL FOLDER [die]. It prints the run's result."""

import asyncio
import json
import sys
from contextlib import nullcontext
from pathlib import Path

from cabaz.runtime import Budget, Context, Graph, Runtime, tool
from cabaz.runtime.agents import Agent, Model, Price
from cabaz.runtime.testing import crash_at


def example(city):
    call = {"name": "get_temperature", "arguments": {"city": city}}
    return f"What is the temperature in {city}?", f"<tool_call>{json.dumps(call)}</tool_call>"


@tool(effect="read")
async def get_temperature(ctx: Context[Path], city: str) -> str:
    """Get the temperature in a city."""
    with (ctx.deps / "asked").open("a") as asked:
        print(city, file=asked)
    return f"It is 23 degrees in {city}."


async def main(url, folder):
    model = Model.named("local:smol", url=url, price=Price(input=1, output=2), max_output=64)
    agent = Agent(
        "weather",
        instructions="Report the weather.",
        tools=[get_temperature],
        budget=Budget(steps=8),
    )
    graph = Graph("errand")

    @graph.task()
    async def report(ctx) -> str:
        # A model this small calls no tool until it has seen it done.
        history = [example("Paris"), example("Madrid")]
        return await agent.run(ctx, model, "What is the temperature in Lisbon?", history=history)

    async with Runtime(folder / "runs.db") as runtime:
        await runtime.run(graph, "errand", deps=folder)
        print(runtime.result("errand", report))


if __name__ == "__main__":
    url, folder, *die = sys.argv[1:]
    with crash_at("after_commit", get_temperature, kill=True) if die else nullcontext():
        asyncio.run(main(url, Path(folder)))
