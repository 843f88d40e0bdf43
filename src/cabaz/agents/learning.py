"""Keeps each draft, and learns from the order that follows it."""

from cabaz.agents.state import Shopping
from cabaz.agents.stock_pruner import period_of
from cabaz.grocery.learning.comparison import (
    Corrections,
    bought_since,
    compare,
    order_from,
    with_unusual,
)
from cabaz.grocery.learning.proposal import Proposal, proposal_of, with_top_up
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.values import LISBON
from cabaz.household.memory import Memory
from cabaz.runtime import tool


def proposal(ctx: Shopping, pack: Pack) -> Proposal:
    """Return what this cart's drafts have proposed, now that there is one more."""
    memory, request = ctx.deps.memory, ctx.input
    earlier = memory.cycle().proposal
    if request.top_up:
        approved = any(claim.approved for claim in memory.claims().values())
        return with_top_up(earlier if approved else None, pack)
    lines = request.shopping_list.lines if request.shopping_list else ()
    counted = {part.item or "" for line in lines for part in (line, *line.split()) if part.quantity}
    on, period = (earlier and earlier.on) or ctx.now().astimezone(LISBON).date(), period_of(ctx)
    return proposal_of(pack, earlier, counted=counted, written=not request.dry_run).but(
        usual_period=period.days_at_home == period.usual_days and not period.days_away,
        on=on,
        earlier_orders=tuple(order.id for order in memory.orders() if order.day >= on),
    )


@tool(effect="mutate_local", idempotent=True)
async def learn_from_orders(ctx: Shopping) -> None:
    """Compare the last draft with the order that followed it, once, and save the rules drawn."""
    memory = ctx.deps.memory
    with memory.transaction():
        _end_rules_for_what_was_bought(memory)
        _compare_last_draft(memory)
        _end_rules_for_what_was_bought(memory)  # A later order may already hold it again.


def _compare_last_draft(memory: Memory) -> None:
    cycle, orders = memory.cycle(), memory.orders()
    newest = next((order for order in orders if order.id == cycle.last_order), None)
    if not (draft := cycle.previous) or draft.compared or not newest:
        return  # An order that could not be read is compared by a later run.
    memory.note_compared()
    if order := order_from(draft, orders):
        _save(memory, compare(draft, order, memory.rules(), memory.corrections()))
    memory.keep_corrections(with_unusual(memory.corrections(), draft, order or newest, orders))


def _save(memory: Memory, corrections: Corrections) -> None:
    assert corrections.last
    lessons = []
    for lesson in corrections.last.lessons:
        replaced = memory.rule_replaced_by(lesson.rule)
        lessons.append(lesson.but(replaced=None if replaced == lesson.rule else replaced))
    memory.learn(lesson.rule for lesson in lessons if lesson.holds)
    memory.keep_corrections(corrections.but(last=corrections.last.but(lessons=tuple(lessons))))


def _end_rules_for_what_was_bought(memory: Memory) -> None:
    orders, corrections = memory.orders(), memory.corrections()
    for rule in memory.rules():
        if rule.kind == "stays_out" and bought_since(rule.pid, rule.on, orders):
            memory.unlearn(rule)
    removed = {p: on for p, on in corrections.removed.items() if not bought_since(p, on, orders)}
    memory.keep_corrections(corrections.but(removed=removed))
