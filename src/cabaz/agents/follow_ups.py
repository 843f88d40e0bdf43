"""The short runs that a person's verdict starts: approve or refresh the pack, or undo the draft."""

from cabaz.agents import briefing, cart_builder, history, slot_scout, substitution, tools
from cabaz.agents.cart_builder import Scanned
from cabaz.agents.coordinator import BROWSER
from cabaz.agents.state import Shopping
from cabaz.grocery.review.choices import price_rises
from cabaz.grocery.review.edits import Edit, reviewed
from cabaz.grocery.review.pack import ZERO, Choice, Pack
from cabaz.grocery.review.readback import read_back
from cabaz.grocery.slots import SlotAdvice
from cabaz.grocery.values import Reason, Value, reason
from cabaz.runtime import Budget, Graph

BUDGET = Budget(steps=1000, seconds=1800)


class Verdict(Value):
    """The pack exactly as the person saw it."""

    pack: Pack
    edits: tuple[Edit, ...]
    version: int
    by: str
    slot: str
    write: bool
    """False only refreshes the pack."""


class Checked(Value):
    pack: Pack
    brought_back: int
    """Lines that sold out or grew dearer, and so need the person again."""


class Withdrawal(Value):
    pack: Pack
    by: str
    ends_as: str


approval = Graph("approval", input=Verdict, resources={"browser": 1}, budget=BUDGET)


@approval.task(role="coordinator", uses=BROWSER)
async def check_orders(ctx: Shopping) -> None:
    await ctx.call(tools.check_sign_in)
    await history.refuse_if_bought(ctx, ctx.input.pack.last_order)


@approval.task(
    after=[check_orders], when=lambda ctx: ctx.input.write, role="cart_builder", uses=BROWSER
)
async def write_edits(ctx: Shopping) -> tuple[Reason, ...]:
    ctx.result(check_orders)  # Nothing is written unless that check succeeded.
    return await cart_builder.fill(ctx, ctx.input.pack, ctx.input.edits)


@approval.task(after=[write_edits], role="cart_builder", uses=BROWSER)
async def confirm(ctx: Shopping) -> Scanned:
    seen: Verdict = ctx.input
    pack = seen.pack.but(warnings=ctx.result_or(write_edits, seen.pack.warnings))
    return await cart_builder.scan(ctx, pack, seen.edits, write=seen.write)


@approval.task(after=[confirm], optional=True, role="substitution", uses=BROWSER)
async def substitute(ctx: Shopping) -> tuple[Choice, ...]:
    return await substitution.propose(ctx, ctx.result(confirm).sold_out)


@approval.task(
    after=[confirm],
    when=lambda ctx: slot_scout.can_scout(ctx.result(confirm).pack),
    optional=True,
    role="slot_scout",
    uses=BROWSER,
)
async def scout_slots(ctx: Shopping) -> SlotAdvice:
    return await slot_scout.scout(ctx, ctx.input.slot)


@approval.task(after=[substitute, scout_slots], role="coordinator")
async def hand_over(ctx: Shopping) -> Checked:
    seen: Verdict = ctx.input
    scanned, slots = ctx.result(confirm), ctx.result_or(scout_slots, None)
    before, after = reviewed(seen.pack, seen.edits), reviewed(scanned.pack, seen.edits)
    rises = price_rises(before, after)
    stand_ins = ctx.result_or(substitute, map(substitution.unsearched, scanned.sold_out))
    gone = [after.line(line.pid) for line in before.wanted]
    news = [
        reason("review.sold_out", name=g.product.name)
        for g in gone
        if g and not g.product.available
    ]
    news += [reason("review.dearer", name=rise.options[0].product.name) for rise in rises]
    pack = scanned.pack.with_choices([*stand_ins, *rises]).but(
        slots=slots, notes=tuple(note for note in seen.pack.notes if note.code != "review.dry_run")
    )
    pack = pack.warn(
        *news, *_slot_gone(seen.pack.slots, slots), *briefing.gaps(ctx), *scanned.problems
    )
    return Checked(pack=pack, brought_back=len(news))


def _slot_gone(before: SlotAdvice | None, now: SlotAdvice | None) -> list[Reason]:
    if before and before.best and now:
        start = before.best[0].slot.start
        if all(ranked.slot.start != start for ranked in now.best):
            return [reason("review.slot_gone", start=start.isoformat())]
    return []


undo = Graph("undo", input=Withdrawal, resources={"browser": 1}, budget=BUDGET)


@undo.task(role="cart_builder", uses=BROWSER)
async def take_back(ctx: Shopping) -> tuple[Reason, ...]:
    await ctx.call(tools.check_sign_in)
    if ctx.input.pack.lines or ctx.deps.memory.claims.all():  # or there was no draft to buy
        await history.refuse_if_bought(ctx, ctx.input.pack.last_order)
    return await cart_builder.take_back(ctx)


@undo.task(after=[take_back], role="cart_builder", uses=BROWSER)
async def confirm_undone(ctx: Shopping) -> Pack:
    cart, claims = await cart_builder.look(ctx)
    left = [claim for claim in claims.values() if claim.left != claim.theirs]
    pack = read_back(ctx.input.pack, cart, claims, ctx.now()).but(choices=(), warnings=())
    pack = pack.with_lines(
        line.but(quantity=line.in_cart if line.product.available else ZERO) for line in pack.lines
    )
    not_undone = [
        reason("review.not_undone", name=c.product.name, found=c.left, wanted=c.theirs)
        for c in left
    ]
    await ctx.call(tools.release_claims, but=[claim.product.pid for claim in left])
    return pack.warn(*ctx.result(take_back), *not_undone, *briefing.gaps(ctx))
