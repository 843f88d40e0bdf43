"""The short run that asks the shop for the price, stock and step of lines added in a review."""

from cabaz.agents import tools
from cabaz.agents.state import Shopping
from cabaz.grocery.products import Product
from cabaz.grocery.values import Value
from cabaz.runtime import Budget, Degraded, Graph, Retry


class Unpriced(Value):
    products: tuple[Product, ...]


price_check = Graph("price_check", input=Unpriced, budget=Budget(steps=300, seconds=300))


@price_check.task(role="cart_builder", timeout=120, retry=Retry(attempts=1))
async def read_prices(ctx: Shopping) -> list[Product]:
    """Return each product as the shop lists it today. One that it has dropped is unavailable."""
    found = []
    for product in ctx.input.products:
        try:
            today = await ctx.call(tools.read_product, pid=product.pid)
        except Degraded as failure:
            ctx.flag(failure.code, failure.message)
        else:
            found.append(today or product.but(available=False))
    return found
