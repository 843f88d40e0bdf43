"""The amounts that the review offers for a line, so that one tap sets any likely one."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from cabaz.basket.editing import MOST_KILOS, MOST_PACKS
from cabaz.grocery.forecast import is_purchase
from cabaz.grocery.orders import Order
from cabaz.grocery.review.pack import Line, amount_of, in_whole_steps, one_step

PACK_AMOUNTS, WEIGHTS = 7, 5
"""How many fit in one row on a phone."""


def likely_amounts(line: Line, orders: Sequence[Order]) -> list[Decimal]:
    """Return, smallest first, the line's amount, those bought most often and the nearest others."""
    product, now = line.product, line.quantity or line.usual
    offered, most = (WEIGHTS, MOST_KILOS) if product.weighed else (PACK_AMOUNTS, MOST_PACKS)
    past = (each for order in reversed(orders) for each in order.lines if each.pid == line.pid)
    bought = Counter(amount_of(each, product) for each in past if is_purchase(each))
    near = [now + way * n * one_step(product) for n in range(offered) for way in (1, -1)]
    likeliest = (*near[:4], *(amount for amount, _ in bought.most_common()), *near)
    sold = (in_whole_steps(amount, product) for amount in likeliest if 0 < amount <= most)
    return sorted(list(dict.fromkeys(sold))[:offered])
