"""Answers questions about the draft, prices, stock, delivery slots and past orders.

An answer is a list of sentences: the first answers the question, and the rest are its rows.
"""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from decimal import Decimal

from cabaz.agents.lookout import Wanted, look_at_slots, lookout
from cabaz.basket.basket import Basket
from cabaz.basket.finding import (
    drafted_products,
    find_among,
    find_group,
    known_products,
)
from cabaz.basket.search import search_shop
from cabaz.basket.view import totals_of
from cabaz.grocery.forecast import is_purchase
from cabaz.grocery.language.naming import names
from cabaz.grocery.language.words import lexicon, read_words
from cabaz.grocery.lists import ListLine, search_query
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Line, Pack
from cabaz.grocery.slots import rank_slots
from cabaz.grocery.substances import group_named
from cabaz.grocery.values import LISBON, Declined, Reason, reason

Answer = list[Reason]
_ROWS = 5


def has(basket: Basket, pack: Pack, thing: ListLine) -> Answer:
    """Say how much of a thing the draft holds, or why it holds none."""
    item = thing.item or ""
    if lines := _lines(basket, pack, thing):
        return [reason("answer.has", item=item), *map(_row, lines)]
    left = [line for line in pack.lines if names(item, line.product)][:_ROWS]
    return [reason("answer.has_not", item=item), *map(_left_out, left)]


async def price(basket: Basket, pack: Pack | None, thing: ListLine) -> Answer:
    """Give today's price: the draft's own, or else the shop's for what the household buys."""
    item = thing.item or ""
    if pack and (lines := _lines(basket, pack, thing)):
        return [reason("answer.price_in_draft", item=item), *map(_row, lines)]
    if not (on_sale := await _on_sale(basket, pack, thing)):
        return [reason("answer.not_on_sale", item=item)]
    return [reason("answer.on_sale", item=item), *map(_price, on_sale[:_ROWS])]


async def promotions(basket: Basket, pack: Pack | None, thing: ListLine | None) -> Answer:
    """List what is reduced: in the draft, or for one thing, in the shop too."""
    if thing:
        item = thing.item or ""
        if not (reduced := list(filter(_is_reduced, await _on_sale(basket, pack, thing)))):
            return [reason("answer.not_reduced", item=item)]
        return [reason("answer.reduced", item=item), *map(_price, reduced[:_ROWS])]
    if not (reduced := list(filter(_is_reduced, drafted_products(pack)))):
        return [reason("answer.no_promotions")]
    return [reason("answer.promotions"), *map(_price, reduced)]


def sold_out(pack: Pack, thing: ListLine | None) -> Answer:
    """List what is sold out, each with its substitute, and the list's lines that found nothing."""
    rows = [
        reason("answer.replaced", name=choice.about.product.name, other=choice.picked.product.name)
        if choice.picked
        else reason("answer.not_replaced", name=choice.about.product.name)
        for choice in pack.choices_of("substitute")
        if choice.about and (thing is None or names(thing.item or "", choice.about.product))
    ]
    unfound = (entry for entry in pack.entries if entry.outcome == "not_found" and not thing)
    rows += [entry.reason for entry in unfound]
    return [reason("answer.sold_out"), *rows] if rows else [reason("answer.none_sold_out")]


def dearest(pack: Pack) -> Answer:
    costliest = sorted(pack.wanted, key=lambda line: -line.cost)[:_ROWS]
    return [reason("answer.dearest"), *map(_row, costliest)]


def left_out(pack: Pack) -> Answer:
    """List what was considered and not drafted, the likeliest to be needed first."""
    lines = [line for line in pack.lines if not line.quantity and line.source != "extra"]
    lines.sort(key=lambda line: (not line.edited_by, -(line.probability or 0)))
    rows = [entry.reason for entry in pack.entries if entry.outcome == "not_found"]
    rows += map(_left_out, lines[: 2 * _ROWS])
    return [reason("answer.left_out", count=len(lines)), *rows]


def total(pack: Pack) -> Answer:
    return [reason("shell.total", **totals_of(pack).in_words)]


def last_bought(basket: Basket, thing: ListLine) -> Answer:
    item = thing.item or ""
    purchases = list(_purchases(_orders(basket), item))
    if not purchases:
        return [reason("answer.never_bought", item=item)]
    times = len({order.id for order, _ in purchases})
    rows = [_purchase(order, line) for order, line in purchases[:_ROWS]]
    return [reason("answer.last_bought", item=item, on=purchases[0][0].day, times=times), *rows]


def last_order(basket: Basket) -> Answer:
    if not (orders := _orders(basket)):
        return [reason("answer.no_orders")]
    order, lines = orders[0], list(filter(is_purchase, orders[0].lines))
    summary = reason("answer.last_order", on=order.day, count=len(lines), total=_paid(order))
    return [summary, *(_purchase(order, line) for line in lines)]


def spent(basket: Basket, period: str, thing: ListLine | None) -> Answer:
    """Add up the orders of a period, or of the last 30 days. With a thing, only its lines."""
    if not (orders := _orders(basket)):
        return [reason("answer.no_orders")]
    first, last = _period(period, basket.clock.now().astimezone(LISBON).date())
    within = [order for order in orders if first <= order.day <= last]
    if thing:
        costs = (
            line.quantity * (line.price or 0) for _, line in _purchases(within, thing.item or "")
        )
        euros = sum(costs, Decimal(0))
        return [
            reason("answer.spent_on", item=thing.item or "", first=first, last=last, total=euros)
        ]
    euros = sum(map(_paid, within), Decimal(0))
    rows = (reason("answer.order", on=order.day, total=_paid(order)) for order in within[:_ROWS])
    return [reason("answer.spent", first=first, last=last, count=len(within), total=euros), *rows]


async def delivery_slots(basket: Basket, pack: Pack | None, when: str) -> Answer:
    """List the best slots: the review's own, or the shop's as they are now for another time."""
    advice = pack.slots if pack and not when else None
    if advice is None:
        async with basket.lock_cart("watch.doing") as deps:
            run = await basket.run_once(lookout, Wanted(slots=True, pids=()), deps)
        if not any(t.name == look_at_slots.name and t.state == "success" for t in run.tasks):
            raise Declined("answer.slots_unread")
        advice = rank_slots(basket.runtime.result(run.id, look_at_slots), when, basket.clock.now())
    rows = [
        reason(
            "answer.slot", start=slot.start.isoformat(), end=slot.end.isoformat(), fee=slot.price
        )
        for slot in (ranked.slot for ranked in advice.best)
    ]
    return [*([reason("answer.slots")] if rows else []), *rows, *filter(None, [advice.note])]


def _lines(basket: Basket, pack: Pack, thing: ListLine) -> list[Line]:
    drafted, item = drafted_products(pack), thing.item or ""
    found = find_among(basket, thing, drafted)
    # Chocolate biscuits are no answer to "tem chocolate?".
    sure = [p for p in found.products if not found.doubt or names(item, p)]
    is_a_group = group_named(item) or lexicon().vague.issuperset(read_words(item))
    products = find_group(item, drafted) if is_a_group else sure
    return [line for line in pack.wanted if line.product in products]


async def _on_sale(basket: Basket, pack: Pack | None, thing: ListLine) -> list[Product]:
    """Return what the shop has in stock under these words, the household's own products first."""
    item, ours = thing.item or "", {product.pid for product in known_products(basket, pack)}
    results = [option.product for option in await search_shop(basket, search_query(thing))]
    found = {p.pid: p for p in (*drafted_products(pack), *results) if names(item, p)}
    return sorted(found.values(), key=lambda product: product.pid not in ours)


def _is_reduced(product: Product) -> bool:
    return bool(product.list_price or product.promotion)


def _row(line: Line) -> Reason:
    code = "answer.kilos" if line.product.weighed else "answer.packs"
    each = line.product.price or 0
    return reason(code, quantity=line.quantity, name=line.product.name, each=each, cost=line.cost)


def _price(product: Product) -> Reason:
    code = "price_was" if product.list_price else "price_offer" if product.promotion else "price"
    return reason(
        f"answer.{code}",
        name=product.name,
        price=product.price or 0,
        per="/kg" if product.weighed else "",
        was=product.list_price or 0,
        offer=product.promotion or "",
    )


def _left_out(line: Line) -> Reason:
    if not line.product.available:
        return reason("answer.not_replaced", name=line.product.name)
    code = (
        "taken_out" if line.edited_by else "at_home" if line.source == "at_home" else "not_drafted"
    )
    return reason(f"answer.{code}", name=line.product.name)


def _orders(basket: Basket) -> list[Order]:
    """Return the orders that were not cancelled, newest first."""
    return [order for order in reversed(basket.memory.orders()) if order.status != "cancelled"]


def _purchases(orders: Sequence[Order], item: str) -> Iterable[tuple[Order, OrderLine]]:
    bought = [(order, line) for order in orders for line in filter(is_purchase, order.lines)]
    products = {
        line.name: Product(pid="", name=line.name, category=line.category) for _, line in bought
    }
    named = {product.name for product in find_group(item, list(products.values()))}
    return [(order, line) for order, line in bought if line.name in named]


def _purchase(order: Order, line: OrderLine) -> Reason:
    return reason(
        "answer.purchase_at" if line.price else "answer.purchase",
        on=order.day,
        quantity=line.quantity,
        unit="kg" if line.measure == "kg" else "×",
        name=line.name,
        price=line.price or 0,
    )


def _paid(order: Order) -> Decimal:
    lines = ((line.price or 0) * line.quantity for line in order.lines)
    return order.total if order.total is not None else sum(lines, Decimal(0))


def _period(name: str, today: date) -> tuple[date, date]:
    month = today.replace(day=1)
    return {
        "this_week": (today - timedelta(today.weekday()), today),
        "this_month": (month, today),
        "last_month": ((month - timedelta(1)).replace(day=1), month - timedelta(1)),
        "this_year": (month.replace(month=1), today),
    }.get(name, (today - timedelta(29), today))
