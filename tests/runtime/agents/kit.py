"""A shelf for agents to work on, and a graph that runs one agent."""

import json
from dataclasses import dataclass, field
from decimal import Decimal

from pydantic import BaseModel

from cabaz.runtime import Context, Degraded, Graph, tool
from cabaz.runtime.agents import Plan, Price

PRICE = Price(input=Decimal(3), output=Decimal(15))


@dataclass
class Shelf:
    stock: dict = field(default_factory=lambda: {"milk": 2})
    label: str = "Whole milk"
    jammed: bool = False
    writes: list = field(default_factory=list)


@tool(effect="read")
async def count(ctx: Context[Shelf], item: str) -> int:
    """How many of an item there are."""
    return ctx.deps.stock.get(item, 0)


@tool(effect="read")
async def read_label(ctx: Context[Shelf]) -> str:
    """What the label says."""
    return ctx.deps.label


@tool(effect="mutate_local", idempotent=True, deny={"item": ["gold"]})
async def put(ctx: Context[Shelf], item: str, quantity: int) -> None:
    """Set how many of an item there are."""
    if ctx.deps.jammed:
        ctx.deps.jammed = False
        raise Degraded("jammed", "The shelf is jammed.")
    ctx.deps.stock[item] = quantity
    ctx.deps.writes.append((item, quantity))


@tool(effect="irreversible")
async def burn(ctx: Context[Shelf]) -> None:
    """Burn the shelf."""
    ctx.deps.writes.append("burnt")


class State(BaseModel, frozen=True):
    plan: Plan = Plan()


def graph_of(agent, model, instruction="Tidy the shelf.", **options):
    graph = Graph("shelf", state=State)

    @graph.task()
    async def work(ctx):
        return await agent.run(ctx, model, instruction, **options)

    return graph


def result_of(runtime, graph, run):
    assert (run.status, run.error) == ("success", None)
    return runtime.result(run.id, graph.tasks["work"])


def told(model, turn=-1):
    """The last thing that the model read before a turn."""
    return json.loads(model.requests[turn].messages[-1].text)


def turns(runtime, run):
    events = runtime.events(run.id)
    return [e for e in events if e.tool == "model_turn" and e.status == "success"]
