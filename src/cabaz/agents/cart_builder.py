"""CartBuilder: writes the difference between the pack and the cart, and reads it back."""

from collections.abc import Sequence

from cabaz.agents import tools
from cabaz.agents.history import find, refuse_if_bought
from cabaz.agents.state import Shopping
from cabaz.grocery.claims import Claim, observe, undoing
from cabaz.grocery.review.choices import set_aside_sold_out
from cabaz.grocery.review.edits import Edit, reviewed
from cabaz.grocery.review.pack import Line, Pack
from cabaz.grocery.review.readback import differences, problems, read_back
from cabaz.grocery.shop import Cart, CartChange
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, Value, reason
from cabaz.runtime import sequence


class Scanned(Value):
    pack: Pack
    sold_out: tuple[Line, ...]
    """With the amounts that were wanted."""
    problems: tuple[Reason, ...]


async def settle(ctx: Shopping, cart: Cart) -> dict[str, Claim]:
    """Work out whose each line of a cart is, and remember it."""
    before = ctx.deps.memory.claims.all()
    claims = observe(before, cart, ctx.now())
    if changed := [claim for pid, claim in claims.items() if claim != before[pid]]:
        await ctx.call(tools.keep_claims, claims=changed)
    return claims


async def look(ctx: Shopping) -> tuple[Cart, dict[str, Claim]]:
    cart = await ctx.call(tools.read_cart)
    return cart, await settle(ctx, cart)


@sequence
async def fill(ctx: Shopping, pack: Pack, edits: Sequence[Edit]) -> tuple[Reason, ...]:
    """Write what the cart lacks. Returns what was lost on the way."""
    await refuse_if_bought(ctx, pack.last_order)
    await _recheck_stock(ctx, reviewed(pack, edits))
    cart, claims = await look(ctx)
    pack, _ = set_aside_sold_out(read_back(pack, cart, claims, ctx.now()), edits)
    return await _write(ctx, differences(reviewed(pack, edits), cart, claims))


async def _recheck_stock(ctx: Shopping, pack: Pack) -> None:
    """Ask about what was sold out last time, so as not to add it only to take it out again."""
    claims = ctx.deps.memory.claims.all()
    for line in pack.lines:  # One that is left out can still be added, or stand in for another.
        claim = claims.get(line.pid)
        if claim and not claim.product.available and line.product.available:
            today = await find(ctx, line.product.name, line.pid)
            if today and today.available:
                await ctx.call(tools.keep_claims, claims=[claim.but(product=today)])


@sequence
async def scan(ctx: Shopping, pack: Pack, edits: Sequence[Edit], *, write: bool) -> Scanned:
    """Read the cart back. Our sold-out lines come out again, since they block checkout."""
    await refuse_if_bought(ctx, pack.last_order)
    cart, claims = await look(ctx)
    await _note_weighed(ctx, pack, cart)
    pack = read_back(pack, cart, claims, ctx.now())
    pack, sold_out = set_aside_sold_out(pack, edits)
    changes = differences(reviewed(pack, edits), cart, claims)
    surplus = [change for change in changes if change.quantity < change.before]
    if write and surplus:
        lost = await _write(ctx, surplus)
        cart, claims = await look(ctx)
        pack = read_back(pack, cart, claims, ctx.now()).warn(*lost)
        pack, _ = set_aside_sold_out(pack, edits)
    found = problems(reviewed(pack, edits)) if write else []
    return Scanned(pack=pack, sold_out=tuple(sold_out), problems=tuple(found))


async def _note_weighed(ctx: Shopping, pack: Pack, cart: Cart) -> None:
    for found in cart.lines:
        line = pack.line(found.product.pid)
        if line and found.product.weighed and found.product.step != line.product.step:
            await ctx.call(tools.keep_product, name=fold(line.product.name), product=found.product)


@sequence
async def take_back(ctx: Shopping) -> tuple[Reason, ...]:
    cart, claims = await look(ctx)
    return await _write(ctx, undoing(claims, cart))


async def _write(ctx: Shopping, changes: Sequence[CartChange]) -> tuple[Reason, ...]:
    lost = []
    for change in changes:
        written = await ctx.call(tools.set_quantity, change=change)
        if written.note_lost:
            lost.append(reason("review.note_lost", name=change.product.name, note=change.note))
    return tuple(lost)
