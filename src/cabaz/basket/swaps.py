"""Finds what may replace a line of the draft: a named product, another size, or a cheaper one."""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Literal, NamedTuple

from cabaz.agents import substitution
from cabaz.agents.state import Shopping
from cabaz.basket.basket import Basket
from cabaz.basket.finding import Found, find_to_buy, known_products
from cabaz.basket.search import LONGEST_QUERY, search_shop
from cabaz.grocery.diet import objection
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.things import read_things
from cabaz.grocery.language.words import lexicon, read_words, starts_with_product
from cabaz.grocery.lists import ListLine, names, quantity_for, search_query
from cabaz.grocery.packs import convert, measures
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Choice, Line, Option, Pack
from cabaz.grocery.substitutes import Ranking, as_listed, queries, rank
from cabaz.grocery.terms import terms
from cabaz.grocery.text import fold
from cabaz.grocery.traits import facets, is_store_brand, read_traits
from cabaz.grocery.values import BadInput, Declined
from cabaz.grocery.words import singular
from cabaz.runtime import Budget, Graph

Preference = Literal["smaller", "bigger", "cheaper", "own_brand"]
MOST_OPTIONS = 5


class Saving(NamedTuple):
    line: Line
    instead: Option | None
    """None when the line would go."""
    euros: Decimal


def in_full(words: str, old: Product) -> list[ListLine]:
    """Return the readings of what should replace a product: "de bebé" is "toalhitas de bebé"."""
    if not (lines := read_things(words)):
        raise BadInput("wish.which_product")
    line = lines[0].but(item=" e ".join(each.item or "" for each in lines))
    describes = words.lower().split()[0] in ("de", "do", "da", "em", "sem", "com")
    item = fold(line.item or "")
    # "Laranja" for an apple juice is orange juice, if the shop has any. "Laranjas" is fruit.
    flavoured = len(lexicon().things.intersection(read_words(old.name))) > 1
    is_a_flavour = (
        flavoured
        and " " not in item
        and singular(item) == item
        and item != fold(old.name).split()[0]
    )
    if starts_with_product(in_shop_words(item)) and not (describes or is_a_flavour):
        return [line]
    kind = line.but(
        item=f"{old.name.split()[0].lower()} {words.lower() if describes else line.item}"
    )
    return [kind] if describes else [kind, line]


async def find_replacement(basket: Basket, pack: Pack, old: Line, words: str) -> Found:
    """Return the products in stock that the words may mean in place of a line."""
    rules, outcomes = basket.memory.rules(), list[Found]()
    ours = {product.pid for product in known_products(basket, pack)}
    for line in in_full(words, old.product):
        query = search_query(line)
        same_kind = names(line.but(item=query.split()[0]), old.product)
        alike = [" ".join([query, *queries(old.product)[-2:][0].split()[1:]])] if same_kind else []
        results = await _search(basket, dict.fromkeys([query, *alike]))
        listed = as_listed(old.product, results)
        if same_kind and listed.brand:
            results |= await _search(basket, [f"{query} {listed.brand.lower()}"])
        named = [p for p in results.values() if names(line, p) and not objection(p, rules)]
        for candidates in (_changing_least(listed, line, named), named):
            # "Leite Mimosa" for a lactose-free milk is Mimosa's lactose-free one.
            if like := rank(listed, old.quantity, candidates).pick:
                return Found([like.product])
        try:
            unlisted = ours - results.keys()  # sold out, as far as the search can tell
            found = await find_to_buy(basket, pack, line, other_than={old.pid, *unlisted})
        except Declined as declined:
            failure = declined
            continue
        if names(line, found.products[0]) or not found.doubt:
            return found
        outcomes.insert(0, found)
    if not outcomes:
        raise failure
    return outcomes[0]


def _changing_least(old: Product, line: ListLine, named: list[Product]) -> list[Product]:
    """Return those of the old product's brand that bring no word, or flavour, beyond the line's."""
    before, flavours = read_traits(old), facets()["flavour"].words.meanings
    asked = terms(line.item or "")
    expected = {*asked, *(w for w in before.content if not (flavours(asked) and flavours((w,))))}
    traits = ((product, read_traits(product)) for product in named)
    return [p for p, its in traits if its.brand == before.brand and expected >= {*its.content}]


async def stand_ins(basket: Basket, product: Product, quantity: Decimal) -> Ranking:
    """Rank the shop's substitutes for a sold-out product."""
    found = await _search(basket, queries(product))
    return rank(as_listed(product, found), quantity, found.values(), basket.memory.rules())


async def _search(basket: Basket, searches: Iterable[str]) -> dict[str, Product]:
    return {
        o.product.pid: o.product
        for query in searches
        for o in await search_shop(basket, query[:LONGEST_QUERY])
    }


def in_place_of(old: Line, product: Product, words: str = "") -> Option:
    """Return the product in the amount that the words give, or else as much as the line has."""
    said = next(iter(read_things(words)), None)
    if said and said.quantity:
        amount = quantity_for(said, product, None)
        return Option(product=product, quantity=amount.quantity, reason=amount.reason)
    converted = convert(old.quantity or old.usual, old.product, product)
    return Option(
        product=product, quantity=converted.quantity, cost_difference=converted.cost_difference
    )


def as_amounts(pack: Pack, old: Line, new: Option | None) -> list[Option]:
    """Return the amounts that make a swap. What the draft already holds of the new one stays."""
    gone = Option(product=old.product, quantity=ZERO)
    if new is None:
        return [gone]
    return [gone, new.but(quantity=new.quantity + pack.quantity(new.product.pid))]


async def alternatives(basket: Basket, old: Line, preference: Preference | None) -> list[Option]:
    """Return similar products that are smaller, bigger, cheaper or own-brand, best first."""
    found = await _search(basket, queries(old.product))
    original, rules = as_listed(old.product, found), basket.memory.rules()
    suits = _suits(original, preference) if preference else bool
    candidates = [p for p in found.values() if suits(p) and not objection(p, rules)]
    offers = rank(original, old.quantity or old.usual, candidates).offers[:MOST_OPTIONS]
    if preference in ("smaller", "bigger"):
        packs = Decimal(1) if original.weighed else old.quantity or old.usual
        return [
            Option(product=o.product, quantity=o.quantity if o.product.weighed else packs)
            for o in offers
        ]
    options = [in_place_of(old, offer.product) for offer in offers]
    return [o for o in options if preference != "cheaper" or (o.cost_difference or ZERO) < 0]


async def on_sale(basket: Basket, thing: ListLine, preference: Preference) -> list[Option]:
    """Return the shop's products for a thing that is not in the draft, as preferred."""
    rules, results = basket.memory.rules(), await search_shop(basket, search_query(thing))
    found = [o for o in results if names(thing, o.product) and not objection(o.product, rules)]
    if preference == "own_brand":
        found = [option for option in found if is_store_brand(option.product)]
    elif preference == "cheaper":
        found.sort(key=lambda option: option.product.price or ZERO)
    else:
        found.sort(
            key=lambda o: next(iter(measures(o.product).values()), ZERO),
            reverse=preference == "bigger",
        )
    if not found:
        raise Declined("wish.not_found", item=thing.item or "")
    return found[:MOST_OPTIONS]


def _suits(original: Product, preference: Preference) -> Callable[[Product], bool]:
    def size_ratio(other: Product) -> Decimal:
        ours, theirs = measures(original), measures(other)
        return next((theirs[unit] / ours[unit] for unit in ours if unit in theirs), Decimal(1))

    def is_cheaper(other: Product) -> bool:
        return (convert(Decimal(1), original, other).price_ratio or 1) < 1

    tests: dict[Preference, Callable[[Product], bool]] = {
        "smaller": lambda other: size_ratio(other) < 1,
        "bigger": lambda other: size_ratio(other) > 1,
        "cheaper": is_cheaper,
        "own_brand": is_store_brand,
    }
    return tests[preference]


saving_search = Graph("savings", input=Pack, budget=Budget(steps=100, seconds=300))


@saving_search.task(timeout=240)
async def look_for_savings(ctx: Shopping) -> tuple[Choice, ...]:
    return await substitution.economise(ctx, ctx.input)


async def savings(basket: Basket, pack: Pack, budget: Decimal | None) -> list[Saving]:
    """Return cheaper equivalents of the costliest lines. With a budget, just enough to meet it.

    When those fall short, the lines least likely to be needed go too.
    """
    pack = pack.but(budget=budget)
    async with basket.lock_cart("run.doing_search") as deps:
        run = await basket.run_once(saving_search, pack, deps)
    if run.status != "success":
        code = run.error.error_code if run.error else None
        raise Declined("edit.search_failed", error=code or run.status)
    found: list[Saving] = []
    for choice in basket.runtime.result(run.id, look_for_savings):
        if budget and sum(each.euros for each in found) >= pack.over_budget:
            break
        if line := pack.line(choice.subject):
            instead = next((o for o in choice.options if o.product.pid != line.pid), None)
            euros = -(instead.cost_difference or ZERO) if instead else line.cost
            found.append(Saving(line, instead, euros))
    return found
