"""What the person is told beside the lines: what failed, and what is worth knowing."""

from collections.abc import Iterator

from cabaz.agents.state import Shopping
from cabaz.grocery.forecast import habits, score
from cabaz.grocery.orders import OrderLine
from cabaz.grocery.values import Reason, reason
from cabaz.household.memory import Memory


def gaps(ctx: Shopping) -> list[Reason]:
    """Every part of the run that failed, and every fallback that the shop needed."""
    failed = [reason(f"gap.{gap.task}", error=gap.code) for gap in ctx.gaps]
    return [*failed, *ctx.deps.memory.notices(ctx.run_id)]


def notes(memory: Memory) -> Iterator[Reason]:
    orders, cycle = memory.orders(), memory.cycle()
    if not orders:
        yield reason("review.no_orders")
    for order in orders:
        if order.status == "on_its_way":
            yield reason("review.on_its_way", on=order.placed_at.isoformat())
    placed = next((order for order in orders if order.id == cycle.last_order), None)
    if cycle.previous and placed:
        drafted = [OrderLine(name=p.name, pid=p.pid, quantity=1) for p in cycle.previous.products]
        result = score(drafted, placed)
        yield reason(
            "review.score", kept=len(result.kept), drafted=len(drafted), added=len(result.added)
        )
    elif days := habits(orders).days_between:
        yield reason("review.habits", orders=len(orders), days=days)
