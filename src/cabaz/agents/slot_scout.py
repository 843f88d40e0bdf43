"""SlotScout: ranks the delivery slots. It never books one."""

from cabaz.agents import tools
from cabaz.agents.state import Shopping
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.slots import SlotAdvice, rank_slots


def can_scout(pack: Pack) -> bool:
    """True if the cart holds something, since the shop shows no slots for an empty cart."""
    return any(line.in_cart for line in pack.lines)


async def scout(ctx: Shopping, preference: str) -> SlotAdvice:
    return rank_slots(await ctx.call(tools.read_slots), preference, ctx.now())
