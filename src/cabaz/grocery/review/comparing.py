"""Compares the pack that a person saw with the same pack after the shop was read again."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from cabaz.grocery.review.applying import overruled, reviewed
from cabaz.grocery.review.choices import keep_or_drop
from cabaz.grocery.review.edits import Edit
from cabaz.grocery.review.pack import ZERO, Choice, Line, Pack, cost
from cabaz.grocery.values import Reason, reason


def promised(pack: Pack) -> dict[str, tuple[Decimal, Decimal | None]]:
    """Return the amount and price of each wanted product: what an approval agrees to."""
    return {line.pid: (line.quantity, line.product.price) for line in pack.wanted}


def price_rises(seen: Pack, now: Pack) -> list[Choice]:
    """Return a question for each line that costs more than the person saw."""
    rises = []
    for line in now.wanted:
        before, price = seen.line(line.pid), line.product.price
        if before and before.quantity and price and price > (was := before.product.price or ZERO):
            question = reason("choice.dearer", was=was, price=price)
            rises.append(
                keep_or_drop(
                    "dearer", line, question if was else reason("choice.priced", price=price)
                )
            )
    return rises


def surprises(seen: Pack, now: Pack, edits: Sequence[Edit], log: Sequence[Edit]) -> list[Reason]:
    """Return what needs the person again before the cart can count as approved.

    Both packs are as drafted: `seen` goes with `edits`, and `now` with the longer `log`.
    """
    before, after = reviewed(seen, edits), reviewed(now, log)
    earlier = overruled(seen, edits)
    conflicts = {pid for edit, pid in overruled(now, log).items() if edit not in earlier}
    found = []
    for old in before.lines:
        new = after.line(old.pid) or now.line(old.pid)
        if new and (why := _surprise(old, new, conflict=old.pid in conflicts)):
            found.append(why)
    rises = price_rises(before, after)
    return found + [reason("review.dearer", name=rise.options[0].product.name) for rise in rises]


def _surprise(old: Line, new: Line, *, conflict: bool) -> Reason | None:
    name = new.product.name
    if old.quantity and not new.product.available:
        return reason("review.sold_out", name=name)
    if new.quantity == old.quantity:
        return None
    if conflict:
        return reason("review.conflict", name=name, wanted=old.quantity, found=new.quantity)
    if (new.theirs, new.moved_at) == (old.theirs, old.moved_at) and new.product.weighed:
        return reason("review.rounded", name=name, wanted=old.quantity, found=new.quantity)
    return None


def total_changes(seen: Pack, now: Pack) -> Iterator[Reason]:
    """Account for every cent by which the cart, with delivery, differs from the total seen."""
    difference = now.cart_total + now.delivery_fee - seen.total_with_delivery
    if difference:
        yield reason("review.total_changed", seen=seen.total_with_delivery)
    for line in now.lines:
        old = seen.line(line.pid)
        counted = old and old.product.available
        was = cost(old.product, old.target) if old and counted else ZERO
        costs = cost(line.product, line.in_cart) if line.product.available else ZERO
        if costs != was:
            yield reason("review.line_cost", name=line.product.name, was=was, now=costs)
            difference -= costs - was
    if now.delivery_fee != seen.delivery_fee:
        yield reason("review.delivery_cost", was=seen.delivery_fee, now=now.delivery_fee)
        difference -= now.delivery_fee - seen.delivery_fee
    if difference:
        code = "review.extras_more" if difference > 0 else "review.extras_less"
        yield reason(code, amount=abs(difference))
