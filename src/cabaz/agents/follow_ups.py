"""The short runs that a person's verdict starts: approve or refresh the pack, or undo the draft."""

from typing import Literal

from cabaz.agents import briefing, cart_builder, history, slot_scout, substitution, tools
from cabaz.agents.cart_builder import Scanned
from cabaz.agents.coordinator import BROWSER
from cabaz.agents.state import Shopping
from cabaz.grocery.ownership import amount_to_restore
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.comparing import price_rises, surprises, total_changes
from cabaz.grocery.review.edits import Edit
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
    """How many lines are not as they were seen, and so need the person again."""


class Withdrawal(Value):
    pack: Pack
    by: str
    ends_as: str
    scope: Literal["all", "draft", "nothing"] = "all"
    """What to take back: all that we did, or only what came after the last approval."""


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
    return await cart_builder.scan(ctx, pack, seen.edits, write=seen.write, approving=True)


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
    log = cart_builder.as_checked(ctx, seen.edits)
    news = surprises(seen.pack, scanned.pack, seen.edits, log)
    before = reviewed(seen.pack, seen.edits)
    asked = [
        *ctx.result_or(substitute, map(substitution.unsearched, scanned.sold_out)),
        *price_rises(before, reviewed(scanned.pack, log)),
    ]
    pack = scanned.pack.with_choices(each.but(asked_after=len(seen.edits)) for each in asked).but(
        slots=slots, notes=tuple(note for note in seen.pack.notes if note.code != "review.dry_run")
    )
    changes = total_changes(before, reviewed(pack, log)) if seen.write else ()
    pack = pack.but(changes_since_seen=tuple(changes)).warn(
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
    given: Withdrawal = ctx.input
    await ctx.call(tools.check_sign_in)
    if given.pack.lines or ctx.deps.memory.claims():  # or there was no draft to buy
        await history.refuse_if_bought(ctx, given.pack.last_order)
    if given.scope == "nothing":
        return ()
    return await cart_builder.take_back(ctx, given.pack, keep_approved=given.scope == "draft")


@undo.task(after=[take_back], role="cart_builder", uses=BROWSER)
async def confirm_undone(ctx: Shopping) -> Pack:
    """Return the pack as the cart now stands, warning of each line that was not taken back."""
    given: Withdrawal = ctx.input
    cart = await ctx.call(tools.read_cart)
    claims = ctx.deps.memory.claims()
    pack = read_back(given.pack.but(warnings=()), cart, claims, ctx.now(), edits=0)
    pack = pack.but(choices=()).with_lines(
        line.but(quantity=line.in_cart if line.product.available else ZERO) for line in pack.lines
    )
    not_undone = [
        reason("review.not_undone", name=claim.product.name, found=claim.left, wanted=wanted)
        for claim in claims.values()
        if given.scope != "nothing"
        and claim.left != (wanted := amount_to_restore(claim, keep_approved=given.scope == "draft"))
    ]
    unrecorded = [
        reason("review.unrecorded", name=line.product.name)
        for line in given.pack.lines
        if line.pid not in claims and line.theirs < line.in_cart == cart.quantity(line.pid)
    ]
    still_ours = [pid for pid, claim in claims.items() if claim.left != claim.theirs]
    await ctx.call(tools.release_claims, but=still_ours)
    return pack.warn(*ctx.result(take_back), *not_undone, *unrecorded, *briefing.gaps(ctx))


def left_something(undone: Pack) -> bool:
    """True if an undo with this result did not take back all that it should have."""
    return any(w.code in ("review.not_undone", "review.unrecorded") for w in undone.warnings)
