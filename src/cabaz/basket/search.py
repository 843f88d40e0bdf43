"""Searches for a product to add, among the household's own products or in the shop."""

from rapidfuzz import fuzz

from cabaz.agents import tools
from cabaz.agents.history import known_product
from cabaz.agents.state import Shopping
from cabaz.basket.basket import Basket
from cabaz.basket.rows import is_worth_suggesting
from cabaz.grocery.diet import objection
from cabaz.grocery.forecast import is_purchase
from cabaz.grocery.lists import ListLine, names
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Option, Pack, amount_of, one_step
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, Declined, Value
from cabaz.runtime import Budget, Graph

LONGEST_QUERY = 100
CLOSE_ENOUGH = 80


def our_products(basket: Basket) -> list[Option]:
    """Return all that the household has bought, most often first, each with its last amount."""
    seen = basket.memory.products.all()
    options: dict[str, Option] = {}
    weight: dict[str, float] = {}
    for orders_ago, order in enumerate(reversed(basket.memory.orders())):
        for line in filter(is_purchase, order.lines):
            if product := known_product(line, seen.get(fold(line.name))):
                option = Option(product=product, quantity=amount_of(line, product))
                options.setdefault(product.pid, option)
                weight[product.pid] = weight.get(product.pid, 0) + 0.85**orders_ago
    return [options[pid] for pid in sorted(options, key=lambda pid: -weight[pid])]


def not_drafted(basket: Basket, drafted: Pack | None) -> list[Option]:
    """Return the household's products that are neither drafted nor kept out, most bought first."""
    rules, lines = basket.memory.rules(), drafted.lines if drafted else ()
    settled = {line.pid for line in lines if line.quantity or not is_worth_suggesting(line)}
    entries = (e for e in drafted.entries if e.outcome == "kept_out") if drafted else ()
    kept_out = [ListLine(text=entry.text, item=entry.item) for entry in entries]
    return [
        option
        for option in our_products(basket)
        if option.product.pid not in settled
        and not objection(option.product, rules)
        and not any(names(line, option.product) for line in kept_out)
    ]


def search_ours(ours: list[Option], query: str) -> list[Option]:
    """Return the options whose name has every word of the query, even half typed or misspelt."""

    def has(name: list[str], word: str) -> bool:
        return any(w.startswith(word) or fuzz.ratio(w, word) >= CLOSE_ENOUGH for w in name)

    words = fold(query[:LONGEST_QUERY]).split()
    named = [(fold(option.product.name).split(), option) for option in ours]
    found = [(name, option) for name, option in named if all(has(name, word) for word in words)]
    found.sort(key=lambda pair: not has(pair[0][:1], words[0]) if words else False)
    return [option for _, option in found]


class Query(Value):
    words: str


shop_search = Graph("search", input=Query, budget=Budget(steps=20, seconds=120))


@shop_search.task(timeout=60)
async def look_up(ctx: Shopping) -> list[Product]:
    return await ctx.call(tools.search, query=ctx.input.words)


async def search_shop(basket: Basket, query: str) -> list[Option]:
    """Return what the shop has in stock for these words, each with the amount that one tap adds."""
    if not query.strip() or len(query) > LONGEST_QUERY:
        raise BadInput("edit.bad_query", most=LONGEST_QUERY)
    async with basket.lock_cart("run.doing_search") as deps:
        run = await basket.run_once(shop_search, Query(words=query), deps)
    if run.status != "success":
        code = (
            run.error.error_code if run.error else next((q.code for q in run.questions), run.status)
        )
        raise Declined("edit.search_failed", error=code or run.status)
    return [
        Option(product=product, quantity=product.rounded(one_step(product)))
        for product in basket.runtime.result(run.id, look_up)
        if product.available
    ]
