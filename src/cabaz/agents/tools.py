"""Each tool is one interaction, with the shop or with the household's memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from cabaz.agents.state import Shopping
from cabaz.grocery.learning.proposal import Proposal
from cabaz.grocery.orders import Order, OrderSummary, last_order
from cabaz.grocery.ownership import Answered, Claim, NotApplied, Read, Released, Restocked, Sent
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Shop, Slot, Written
from cabaz.runtime import Failure, Happened, Retry, tool

SHOP_RETRY = Retry(attempts=6)
"""About twelve seconds in all, which outlasts a hiccup of the shop or the Wi-Fi."""

NEVER = (
    *("*checkout*", "*check_out*", "pay", "pay_*", "*_pay", "*payment*", "*purchase*", "buy*"),
    *("order", "order_now", "*reorder*", "*book*slot*", "*reserve*slot*"),
    *(
        pattern
        for verb in ("place", "confirm", "submit", "create", "complete", "send", "edit", "cancel")
        for pattern in (f"*{verb}*order*", f"*order*{verb}*")
    ),
)
"""Names of tools that the runtime must refuse to register or call."""


@contextmanager
def _shop(ctx: Shopping) -> Iterator[Shop]:
    """Yield the shop, then store the fallbacks it used, since another process may end the run."""
    try:
        yield ctx.deps.shop
    finally:
        ctx.deps.memory.keep_notices(ctx.run_id, ctx.deps.shop.take_notices())


@tool(effect="read", cost="network", retry=SHOP_RETRY, fresh=True)
async def check_sign_in(ctx: Shopping) -> None:
    """Make sure that the shop knows the household, signing in if that needs no person."""
    with _shop(ctx) as shop:
        await shop.sign_in()


@tool(effect="read", cost="network", retry=SHOP_RETRY, fresh=True)
async def list_orders(ctx: Shopping) -> list[OrderSummary]:
    """List the household's orders, newest first."""
    with _shop(ctx) as shop:
        return await shop.list_orders()


@tool(effect="read", cost="network", retry=SHOP_RETRY)
async def read_order(ctx: Shopping, order_id: str) -> Order:
    """Read the lines of one order. Use an id from list_orders."""
    with _shop(ctx) as shop:
        return await shop.read_order(order_id)


@tool(effect="read", cost="network", retry=SHOP_RETRY, fresh=True)
async def read_cart(ctx: Shopping) -> Cart:
    """Read the cart as it is now."""
    with _shop(ctx) as shop:
        cart = await shop.read_cart()
    ctx.deps.memory.record(Read(cart, ctx.now()))
    ctx.deps.read.add("cart")
    return cart


@tool(effect="read", cost="network", retry=SHOP_RETRY)
async def search(ctx: Shopping, query: str) -> list[Product]:
    """Search the shop. The results are loose, and include what is out of stock."""
    with _shop(ctx) as shop:
        return await shop.search(query)


@tool(effect="read", cost="network", retry=SHOP_RETRY)
async def read_product(ctx: Shopping, pid: str) -> Product | None:
    """Read one product's price and stock. Gives nothing when the shop has dropped it."""
    with _shop(ctx) as shop:
        return await shop.read_product(pid)


@tool(effect="read", cost="network", retry=SHOP_RETRY)
async def read_slots(ctx: Shopping) -> list[Slot]:
    """List the delivery slots, without booking any. The cart must not be empty."""
    with _shop(ctx) as shop:
        return await shop.read_slots()


async def _write(ctx: Shopping, change: CartChange) -> Written:
    memory, pid = ctx.deps.memory, change.product.pid
    memory.record(Sent(change))
    with _shop(ctx) as shop:
        try:
            written = await shop.set_quantity(change)
        except Failure:
            if (seen := shop.last_seen()) and seen.quantity(pid) == change.before:
                memory.record(NotApplied(pid))
            raise
    memory.record(Answered(pid, written, ctx.now()))
    return written


async def _cart_has(ctx: Shopping, change: CartChange) -> Happened[Written] | bool:
    with _shop(ctx) as shop:
        cart = await shop.read_cart()
    memory, pid = ctx.deps.memory, change.product.pid
    claim = memory.claims().get(pid)
    if not claim or change.quantity not in (claim.writing, claim.left):
        return False  # It was not sent, or it was refused.
    if cart.quantity(pid) != change.quantity:
        return False
    memory.record(Read(cart, ctx.now()))
    line = cart.line(pid)
    note_lost = bool(line and change.note and line.note != change.note)
    return Happened(Written(quantity=change.quantity, outcome="done", note_lost=note_lost))


async def _put_back(ctx: Shopping, change: CartChange, result: Written) -> None:
    if "orders" not in ctx.deps.read:  # After a checkout, nothing in the cart is ours.
        with _shop(ctx) as shop:
            ctx.deps.memory.note_last_order(last_order(await shop.list_orders()))
        ctx.deps.read.add("orders")
    claim = ctx.deps.memory.claims().get(change.product.pid)
    given_up = not claim or (claim.moved_at and claim.left == claim.theirs)
    if not given_up and result.outcome != "moved" and result.quantity != change.before:
        await _write(ctx, change.but(before=result.quantity, quantity=change.before))


@tool(
    effect="mutate_external",
    cost="network",
    retry=SHOP_RETRY,
    already_done=_cart_has,
    compensate=_put_back,
)
async def set_quantity(ctx: Shopping, change: CartChange) -> Written:
    """Set one cart line to an exact amount, noting what part of it is ours. Zero removes it."""
    return await _write(ctx, change)


@tool(effect="mutate_local", idempotent=True)
async def keep_order(ctx: Shopping, order: Order) -> None:
    """Remember an order, so that it need not be fetched again."""
    ctx.deps.memory.keep_order(order)


@tool(effect="mutate_local", idempotent=True)
async def keep_last_order(ctx: Shopping, order_id: str | None) -> None:
    """Remember the newest order. A new one means that the cart was bought."""
    ctx.deps.memory.note_last_order(order_id)


@tool(effect="mutate_local", idempotent=True)
async def keep_claims(ctx: Shopping, claims: list[Claim]) -> None:
    """Remember that the products of these lines, which had sold out, are in stock again."""
    ctx.deps.memory.record(*(Restocked(claim.product) for claim in claims))


@tool(effect="mutate_local", idempotent=True)
async def keep_product(ctx: Shopping, name: str, product: Product) -> None:
    """Remember which product a folded name stands for, and how it is sold."""
    ctx.deps.memory.products.put({name: product})


@tool(effect="mutate_local", idempotent=True)
async def keep_proposal(ctx: Shopping, proposal: Proposal) -> None:
    """Remember the draft, to compare it with the order that follows."""
    ctx.deps.memory.note_proposal(proposal)


@tool(effect="mutate_local", idempotent=True)
async def release_claims(ctx: Shopping, but: list[str]) -> None:
    """Forget whose the cart's lines are, except for these pids: the rest is the person's."""
    ctx.deps.memory.record(Released(kept=frozenset(but)))
