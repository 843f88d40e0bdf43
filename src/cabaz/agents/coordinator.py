"""Coordinator: the shopping run, from sign-in to a pack that waits for a person."""

import asyncio

from cabaz.agents import (
    advisor,
    briefing,
    cart_builder,
    history,
    learning,
    list_matcher,
    slot_scout,
    stock_pruner,
    substitution,
    tools,
)
from cabaz.agents.advisor import Advice
from cabaz.agents.cart_builder import Scanned
from cabaz.agents.state import (
    AWAITING_APPROVAL,
    Request,
    Review,
    Shopping,
    sold_out_lines_have_no_quantity,
)
from cabaz.agents.stock_pruner import Pruned
from cabaz.grocery.forecast import Forecast, habits, predict
from cabaz.grocery.review import reconcile as merging
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.choices import doubts
from cabaz.grocery.review.decisions import with_earlier_answers
from cabaz.grocery.review.pack import Choice, Pack
from cabaz.grocery.review.reconcile import Listed
from cabaz.grocery.shop import Cart
from cabaz.grocery.slots import SlotAdvice
from cabaz.grocery.values import LISBON, Reason, reason
from cabaz.runtime import Budget, Graph, Retry

shopping = Graph(
    "shopping",
    input=Request,
    state=Review,
    rules=[sold_out_lines_have_no_quantity],
    resources={"browser": 1},
    budget=Budget(steps=3000, seconds=3600),
)
BROWSER = ["browser"]


@shopping.task(role="coordinator", uses=BROWSER)
async def sign_in(ctx: Shopping) -> None:
    await ctx.call(tools.check_sign_in)


# The cart is read first, so that a checkout at any later moment shows as lines that are gone.
@shopping.task(after=[sign_in], role="cart_builder", uses=BROWSER)
async def read_cart(ctx: Shopping) -> Cart:
    return await ctx.call(tools.read_cart)


@shopping.task(after=[sign_in], role="cart_builder", uses=BROWSER)
async def load_orders(ctx: Shopping) -> str | None:
    return await history.fetch_orders(ctx)


@shopping.task(after=[load_orders, read_cart], role="cart_builder")
async def merge(ctx: Shopping) -> Forecast:
    memory, today = ctx.deps.memory, ctx.now().astimezone(LISBON).date()
    await ctx.call(learning.learn_from_orders)
    unusual = memory.corrections().unusual
    return await asyncio.to_thread(predict, memory.orders(), today, memory.rules(), unusual)


@shopping.task(
    after=[merge], when=lambda ctx: bool(ctx.input.shopping_list), role="cart_builder", uses=BROWSER
)
async def match_list(ctx: Shopping) -> Listed:
    return await list_matcher.propose(ctx, ctx.input.shopping_list, ctx.result(merge))


@shopping.task(after=[merge], role="stock_pruner", uses=BROWSER)
async def prune(ctx: Shopping) -> Pruned:
    return await stock_pruner.propose(ctx, ctx.result(merge), ctx.input.merge)


@shopping.task(after=[match_list, prune], role="coordinator", uses=BROWSER)
async def reconcile(ctx: Shopping) -> Pack:
    memory = ctx.deps.memory
    cart = ctx.result(read_cart) if "cart" in ctx.deps.read else await ctx.call(tools.read_cart)
    listed, pruned = ctx.result_or(match_list, Listed()), ctx.result(prune)
    claims, decisions = memory.claims(), memory.decisions()
    return Pack(
        lines=merging.reconcile(
            pruned.lines, listed, cart, claims, decisions, memory.rules(), top_up=ctx.input.top_up
        ),
        choices=listed.choices,
        entries=listed.entries,
        ticked=listed.ticked,
        warnings=(*listed.unused, *pruned.unlisted),
        notes=(*pruned.notes, *briefing.notes(memory)),
        budget=ctx.input.budget,
        usual_spend=habits(memory.orders()).usual_spend,
        checked_at=ctx.now(),
        last_order=ctx.result(load_orders),
    )


@shopping.task(
    after=[reconcile],
    when=lambda ctx: not ctx.input.dry_run,
    optional=True,
    role="cart_builder",
    uses=BROWSER,
)
async def fill_cart(ctx: Shopping) -> tuple[Reason, ...]:
    ctx.replan()  # A resumed run takes in the edits that were made meanwhile.
    return await cart_builder.fill(ctx, ctx.result(reconcile), ctx.state.edits)


@shopping.task(after=[fill_cart], role="cart_builder", uses=BROWSER)
async def scan_availability(ctx: Shopping) -> Scanned:
    ctx.replan()
    pack = ctx.result(reconcile).warn(*ctx.result_or(fill_cart, ()))
    edits, write = ctx.state.edits, not ctx.input.dry_run
    return await cart_builder.scan(ctx, pack, edits, write=write, approving=False)


@shopping.task(after=[scan_availability], optional=True, role="substitution", uses=BROWSER)
async def substitute(ctx: Shopping) -> tuple[Choice, ...]:
    return await substitution.propose(ctx, ctx.result(scan_availability).sold_out)


@shopping.task(
    after=[scan_availability],
    when=lambda ctx: slot_scout.can_scout(ctx.result(scan_availability).pack),
    optional=True,
    role="slot_scout",
    uses=BROWSER,
)
async def scout_slots(ctx: Shopping) -> SlotAdvice:
    return await slot_scout.scout(ctx, ctx.input.slot)


def _with_stand_ins(ctx: Shopping) -> Pack:
    scanned = ctx.result(scan_availability)
    stand_ins = ctx.result_or(substitute, map(substitution.unsearched, scanned.sold_out))
    return scanned.pack.with_choices(stand_ins)


def _hard_cases(ctx: Shopping) -> list[advisor.Case]:
    return advisor.hard_cases(ctx, _with_stand_ins(ctx), ctx.result(scan_availability).sold_out)


@shopping.task(
    after=[substitute],
    when=lambda ctx: bool(ctx.deps.model and _hard_cases(ctx)),
    optional=True,
    role="advisor",
    uses=BROWSER,
    timeout=240,
    retry=Retry(attempts=1),
)
async def advise(ctx: Shopping) -> Advice:
    return await advisor.advise(ctx, _hard_cases(ctx), shopping.budget)


def _assembled(ctx: Shopping) -> Pack:
    pack = ctx.result_or(advise, Advice()).applied_to(_with_stand_ins(ctx))
    pack = with_earlier_answers(pack, ctx.deps.memory.decisions())
    return pack.but(slots=ctx.result_or(scout_slots, None))


@shopping.task(
    after=[advise, scout_slots],
    when=lambda ctx: reviewed(_assembled(ctx), ()).over_budget > 0,
    optional=True,
    role="substitution",
    uses=BROWSER,
)
async def economise(ctx: Shopping) -> tuple[Choice, ...]:
    return await substitution.economise(ctx, reviewed(_assembled(ctx), ()))


@shopping.task(after=[economise], ends_as=AWAITING_APPROVAL, role="coordinator")
async def review_pack(ctx: Shopping) -> None:
    pack = _assembled(ctx).with_choices(ctx.result_or(economise, ()))
    pack = pack.with_choices(doubts(pack)).warn(
        *briefing.gaps(ctx), *ctx.result(scan_availability).problems
    )
    if ctx.input.dry_run:
        pack = pack.but(notes=(reason("review.dry_run"), *pack.notes))
    ctx.replan()  # The proposal builds on the one in the memory.
    await ctx.call(tools.keep_proposal, proposal=learning.proposal(ctx, pack))
    ctx.update(pack=pack)
