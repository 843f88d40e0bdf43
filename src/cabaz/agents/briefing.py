"""What the person is told beside the lines: what failed, and what is worth knowing."""

from collections.abc import Iterator, Sequence

from cabaz.agents.state import Shopping
from cabaz.grocery.forecast import habits, predict, prune, score
from cabaz.grocery.forecast.ledger import real_orders
from cabaz.grocery.orders import Order
from cabaz.grocery.values import Reason, reason
from cabaz.household.memory import Memory

TRIAL_ORDERS = 3


def gaps(ctx: Shopping) -> list[Reason]:
    """Return warnings for the tasks that failed, damaged records, and fallbacks at the shop."""
    failed = [reason(f"gap.{gap.task}", error=gap.code) for gap in ctx.gaps]
    damaged = [row.reason for row in ctx.deps.memory.shelves.damaged()]
    return [*failed, *damaged, *ctx.deps.memory.notices(ctx.run_id)]


def notes(memory: Memory) -> Iterator[Reason]:
    orders = memory.orders()
    if not orders:
        yield reason("review.no_orders")
    for order in {order.day: order for order in orders if order.status == "on_its_way"}.values():
        yield reason("review.on_its_way", on=order.placed_at.isoformat())
    if last := memory.last_comparison():
        yield reason("review.score", **last.counts)
    else:
        yield from _first_impressions(orders)


def _first_impressions(orders: Sequence[Order]) -> Iterator[Reason]:
    """Yield notes on the household's habits, and on how its last orders would have been drafted."""
    usual, real = habits(orders), real_orders(orders)
    if usual.days_between:
        yield reason("review.habits", orders=len(orders), days=usual.days_between)
    if usual.store_brand_share:
        yield reason("review.store_brands", share=f"{usual.store_brand_share:.2f}")
    if len(real) >= 2 * TRIAL_ORDERS:
        trials = [
            score([p.line for p in prune(predict(real[:n], real[n].day)).draft], real[n])
            for n in range(-TRIAL_ORDERS, 0)
        ]
        yield reason(
            "review.trial",
            orders=TRIAL_ORDERS,
            kept=sum(len(trial.kept) for trial in trials),
            bought=sum(len(trial.kept) + len(trial.added) for trial in trials),
            removed=sum(len(trial.removed) for trial in trials),
        )
