"""Finds products for a history that came from a file, perhaps from another shop."""

from cabaz.agents import tools
from cabaz.agents.history import known_product, product_of
from cabaz.agents.state import Shopping
from cabaz.grocery.lists.equivalents import find_equivalent
from cabaz.grocery.orders import OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.text import fold
from cabaz.runtime import Degraded


async def product_or_equivalent(ctx: Shopping, line: OrderLine) -> Product | None:
    """Return the line's product or, for a name that the shop lacks, its nearest equivalent."""
    if (product := await product_of(ctx, line)) or line.pid:
        return product

    async def search(query: str) -> list[Product]:
        return await ctx.call(tools.search, query=query)

    try:
        found = await find_equivalent(line.name, search)
    except Degraded as failure:
        ctx.flag(failure.code, failure.message)
        return None
    if found:
        await ctx.call(tools.keep_product, name=fold(line.name), product=found)
    return known_product(line, found)
