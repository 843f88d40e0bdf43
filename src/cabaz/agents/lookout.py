"""Lookout: reads the shop's stock and slots once for the household's watches."""

from cabaz.agents import tools
from cabaz.agents.state import Shopping
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Slot
from cabaz.grocery.values import Value
from cabaz.runtime import Budget, Graph


class Wanted(Value):
    slots: bool
    pids: tuple[str, ...]


lookout = Graph(
    "lookout", input=Wanted, resources={"browser": 1}, budget=Budget(steps=100, seconds=300)
)


@lookout.task(uses=["browser"], timeout=120)
async def sign_in(ctx: Shopping) -> None:
    await ctx.call(tools.check_sign_in)


@lookout.task(after=[sign_in], optional=True, uses=["browser"], timeout=120)
async def look_at_slots(ctx: Shopping) -> list[Slot]:
    return await ctx.call(tools.read_slots) if ctx.input.slots else []


@lookout.task(after=[sign_in], optional=True, uses=["browser"], timeout=120)
async def look_at_stock(ctx: Shopping) -> list[Product]:
    """Return the watched products that are in stock."""
    found = [await ctx.call(tools.read_product, pid=pid) for pid in ctx.input.pids]
    return [product for product in found if product and product.available]
