"""Substitution: searches for a substitute or a cheaper equivalent, with ever broader queries."""

from collections.abc import Sequence
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.state import Shopping
from cabaz.grocery.products import Product
from cabaz.grocery.review.choices import economies, shortage
from cabaz.grocery.review.pack import Choice, Line, Pack
from cabaz.grocery.substitutes import Ranking, as_listed, cheaper_equivalents, queries, rank
from cabaz.grocery.text import fold
from cabaz.grocery.values import reason
from cabaz.runtime import Degraded, sequence

COSTLIEST_LINES = 8
"""Over budget, these are always searched for a cheaper equivalent."""
MOST_SEARCHED = 40
"""The rest are searched until the savings would reach the budget, before any is to be dropped."""


async def propose(ctx: Shopping, sold_out: Sequence[Line]) -> tuple[Choice, ...]:
    choices = []
    for line in sold_out:
        try:
            choices.append(await widen_search(ctx, line))
        except Degraded as failure:
            ctx.flag(failure.code, failure.message)
            choices.append(unsearched(line))
    return tuple(choices)


def unsearched(line: Line) -> Choice:
    return shortage(line, Ranking(pick=None, offers=(), reason=reason("choice.not_searched")))


@sequence
async def widen_search(ctx: Shopping, line: Line) -> Choice:
    rules = ctx.deps.memory.rules()
    found: dict[str, Product] = {}
    original = line.product
    accepted = [r.other for r in rules if r.kind == "accepted" and r.pid == line.pid and r.other]
    ranking = rank(original, line.quantity, [], rules)
    if ranking.reason and ranking.reason.code == "substitute.never":
        return shortage(line, ranking)
    past = [each for order in ctx.deps.memory.orders() for each in order.lines if each.quantity]
    # Imported orders have names and no pids.
    known = {each.pid or fold(each.name) for each in past}
    asked: set[str] = set()
    # The first search finds the product's brand, which the wider ones then leave out.
    while searches := [q for q in (*accepted[-1:], *queries(original)) if q not in asked]:
        query = searches[0]
        asked.add(query)
        found |= {product.pid: product for product in await ctx.call(tools.search, query=query)}
        original = as_listed(line.product, found)
        bought = {pid for pid, product in found.items() if known & {pid, fold(product.name)}}
        ranking = rank(original, line.quantity, found.values(), rules, bought)
        if ranking.pick and len(ranking.offers) > 1:
            break
    return shortage(line.but(product=original.but(available=False)), ranking)


@sequence
async def economise(ctx: Shopping, pack: Pack) -> tuple[Choice, ...]:
    rules = ctx.deps.memory.rules()
    ours = [line for line in pack.lines_from("usual", "list") if line.quantity and not line.theirs]
    offers, saved = {}, Decimal(0)
    for searched, line in enumerate(sorted(ours, key=lambda line: -line.cost)[:MOST_SEARCHED]):
        if searched >= COSTLIEST_LINES and saved >= pack.over_budget:
            break
        for query in queries(line.product)[-2:-1] or queries(line.product):
            found = await ctx.call(tools.search, query=query)
            original = as_listed(line.product, {product.pid: product for product in found})
            if cheaper := cheaper_equivalents(original, line.quantity, found, rules):
                offers[line.pid] = cheaper[0]
                saved -= cheaper[0].cost_difference or 0
    return tuple(economies(pack, offers))
