"""Keeps the household's orders, and turns their lines back into products."""

from cabaz.agents import tools
from cabaz.agents.state import Shopping
from cabaz.grocery.orders import OrderLine, OrderSummary, last_order
from cabaz.grocery.products import Product
from cabaz.grocery.text import fold
from cabaz.runtime import Critical, Degraded, sequence

BOUGHT = "cart_was_bought"


@sequence
async def fetch_orders(ctx: Shopping) -> str | None:
    """Read the orders that are new or have changed status. Returns the newest one's id."""
    summaries = await _list_orders(ctx)
    kept = {order.id: order.status for order in ctx.deps.memory.orders()}
    for summary in summaries:
        if kept.get(summary.id) in (summary.status, "cancelled"):
            continue
        try:
            order = await ctx.call(tools.read_order, order_id=summary.id)
        except Degraded as failure:
            ctx.flag(failure.code, failure.message)
        else:
            await ctx.call(tools.keep_order, order=order)
    return last_order(summaries)


async def _list_orders(ctx: Shopping) -> list[OrderSummary]:
    summaries = await ctx.call(tools.list_orders)
    if (newest := last_order(summaries)) != ctx.deps.memory.cycle().last_order:
        await ctx.call(tools.keep_last_order, order_id=newest)
    ctx.deps.read.add("orders")
    return summaries


async def refuse_if_bought(
    ctx: Shopping, drafted_after: str | None, *, ask_again: bool = False
) -> None:
    """Stop the run if there is a newer order. By default, asks once for each start or resume."""
    if ask_again or "orders" not in ctx.deps.read:
        await _list_orders(ctx)
    if ctx.deps.memory.cycle().last_order != drafted_after:
        raise Critical(BOUGHT, "A newer order shows that this cart was bought. Start a new run.")


def known_product(line: OrderLine, seen: Product | None) -> Product | None:
    """Return the product of an order line, as far as it is known without asking the shop."""
    if seen and line.pid in (None, seen.pid):
        price = line.price if line.pid and line.price else seen.price
        return seen.but(price=price, list_price=None, promotion=None, available=True)
    if line.pid is None:
        return None
    return Product(
        pid=line.pid,
        name=line.name,
        category=line.category,
        url=line.url,
        image=line.image,
        price=line.price,
        weighed=line.measure != "un",
    )


async def product_of(ctx: Shopping, line: OrderLine) -> Product | None:
    """Return an order line's product, asking the shop once for an imported line or piece weight."""
    name = fold(line.name)
    product = known_product(line, ctx.deps.memory.products.get(name))
    if product and (line.measure != "piece" or product.step):
        return product
    try:
        found = await find(ctx, line.name, line.pid)
    except Degraded as failure:
        ctx.flag(failure.code, failure.message)
        return product
    if found is None:
        return product
    await ctx.call(tools.keep_product, name=name, product=found)
    return known_product(line, found)


@sequence
async def find(ctx: Shopping, name: str, pid: str | None) -> Product | None:
    """One product as the shop lists it today."""
    for product in await ctx.call(tools.search, query=name):
        if product.pid == pid or (pid is None and fold(product.name) == fold(name)):
            return product
    return await ctx.call(tools.read_product, pid=pid) if pid else None
