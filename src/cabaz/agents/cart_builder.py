"""CartBuilder: writes the difference between the pack and the cart, and reads it back."""

from collections.abc import Collection, Sequence
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.history import find, refuse_if_bought
from cabaz.agents.state import Shopping
from cabaz.grocery.orders import last_order
from cabaz.grocery.ownership import undoing
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.choices import set_aside_sold_out
from cabaz.grocery.review.edits import Edit, Rechecked
from cabaz.grocery.review.pack import Line, Pack
from cabaz.grocery.review.readback import differences, problems, read_back
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, Value, reason
from cabaz.runtime import sequence


class Scanned(Value):
    pack: Pack
    sold_out: tuple[Line, ...]
    """With the amounts that were wanted."""
    problems: tuple[Reason, ...]


@sequence
async def fill(ctx: Shopping, pack: Pack, edits: Sequence[Edit]) -> tuple[Reason, ...]:
    """Write what the cart lacks. Returns what was lost on the way."""
    ctx.replan()  # Writes follow from the cart and the memory as they are now.
    await refuse_if_bought(ctx, pack.last_order)
    await _recheck_stock(ctx, reviewed(pack, edits))
    cart = await read_cart(ctx, pack)
    pack, _ = _updated_pack(ctx, pack, cart, edits)
    return await _write(ctx, pack, cart, _needed(ctx, pack, cart, edits))


@sequence
async def scan(
    ctx: Shopping, pack: Pack, edits: Sequence[Edit], *, write: bool, approving: bool
) -> Scanned:
    """Read the cart back. Our sold-out lines come out again, since they block checkout."""
    ctx.replan()
    await refuse_if_bought(ctx, pack.last_order)
    cart = await read_cart(ctx, pack)
    await _note_weighed(ctx, pack, cart)
    pack, sold_out = _updated_pack(ctx, pack, cart, edits)
    surplus = [c for c in _needed(ctx, pack, cart, edits) if c.quantity < c.before]
    if write and surplus:
        lost = await _write(ctx, pack, cart, surplus)
        pack, more = _updated_pack(ctx, pack.warn(*lost), await read_cart(ctx, pack), edits)
        sold_out += [line for line in more if line.pid not in {each.pid for each in sold_out}]
    final = reviewed(pack, as_checked(ctx, edits))
    if not approving:  # An edit made while the draft was being written waits for the approval.
        final = final.with_lines(x.but(in_cart=x.target) for x in final.lines if x.edited_by)
    found = problems(final) if write else []
    return Scanned(pack=pack, sold_out=tuple(sold_out), problems=tuple(found))


@sequence
async def take_back(ctx: Shopping, pack: Pack, *, keep_approved: bool) -> tuple[Reason, ...]:
    ctx.replan()
    cart = await read_cart(ctx, pack)
    changes = undoing(ctx.deps.memory.claims(), cart, keep_approved=keep_approved)
    return await _write(ctx, pack, cart, changes)


async def read_cart(ctx: Shopping, pack: Pack) -> Cart:
    """Read the cart. If it has lost most of its lines, make sure that it was not bought."""
    held = {line.pid: line.in_cart for line in pack.lines}
    held |= {pid: claim.left for pid, claim in ctx.deps.memory.claims().items()}
    cart = await ctx.call(tools.read_cart)
    if _mostly_gone([pid for pid, amount in held.items() if amount], cart):
        await refuse_if_bought(ctx, pack.last_order, ask_again=True)
    return cart


def as_checked(ctx: Shopping, edits: Sequence[Edit]) -> Sequence[Edit]:
    """Return the log as it will be once this check is in it, and has outdated earlier prices."""
    return [*edits, Rechecked(id=ctx.run_id, by="", at=ctx.now())]


def _updated_pack(
    ctx: Shopping, pack: Pack, cart: Cart, edits: Sequence[Edit]
) -> tuple[Pack, list[Line]]:
    pack = read_back(pack, cart, ctx.deps.memory.claims(), ctx.now(), edits=len(edits))
    return set_aside_sold_out(pack, edits)


def _needed(ctx: Shopping, pack: Pack, cart: Cart, edits: Sequence[Edit]) -> list[CartChange]:
    return differences(reviewed(pack, as_checked(ctx, edits)), cart, ctx.deps.memory.claims())


async def _recheck_stock(ctx: Shopping, pack: Pack) -> None:
    """Check the stock of what was sold out last time, to avoid adding and then removing it."""
    claims = ctx.deps.memory.claims()
    for line in pack.lines:  # One that is left out can still be added, or stand in for another.
        claim = claims.get(line.pid)
        if claim and not claim.product.available and line.product.available:
            today = await find(ctx, line.product.name, line.pid)
            if today and today.available:
                await ctx.call(tools.keep_claims, claims=[claim.but(product=today)])


async def _note_weighed(ctx: Shopping, pack: Pack, cart: Cart) -> None:
    for found in cart.lines:
        line = pack.line(found.product.pid)
        if line and found.product.weighed and found.product.step != line.product.step:
            await ctx.call(tools.keep_product, name=fold(line.product.name), product=found.product)


async def _write(
    ctx: Shopping, pack: Pack, cart: Cart, changes: Sequence[CartChange]
) -> tuple[Reason, ...]:
    lost = []
    for change in changes:
        written = await ctx.call(tools.set_quantity, change=change)
        if written.note_lost:
            lost.append(reason("review.note_lost", name=change.product.name, note=change.note))
        before, cart = cart, ctx.deps.shop.last_seen() or cart
        others = [
            line.product.pid for line in before.lines if line.product.pid != change.product.pid
        ]
        only_line_changed = not others and change.before and written.outcome != "done"
        if only_line_changed or _mostly_gone(others, cart):
            await _stop_if_bought(ctx, pack, change, written, cart)
    return tuple(lost)


def _mostly_gone(pids: Collection[str], cart: Cart) -> bool:
    left = {line.product.pid for line in cart.lines}.intersection(pids)
    return bool(pids) and 2 * len(left) <= len(pids)


async def _stop_if_bought(
    ctx: Shopping, pack: Pack, change: CartChange, written: Written, cart: Cart
) -> None:
    """If the person has just checked out, take the last write out of their new cart, and stop."""
    if last_order(await ctx.call(tools.list_orders)) == pack.last_order:
        return
    held, added = cart.quantity(change.product.pid), change.quantity - change.before
    # An add that found the line gone leaves what it added, which the shop reports as a change.
    if held and (written.outcome != "moved" or (change.before and held == added)):
        await ctx.call(tools.set_quantity, change=change.but(before=held, quantity=Decimal(0)))
    await refuse_if_bought(ctx, pack.last_order, ask_again=True)
