"""Finds the product that a person's words mean: in the draft, in past orders, then in the shop."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cabaz.basket.basket import Basket
from cabaz.basket.search import our_products, search_ours, search_shop
from cabaz.grocery.diet import covers, objection
from cabaz.grocery.language.naming import Fit, fit, read_wish
from cabaz.grocery.language.product_names import read_name
from cabaz.grocery.language.words import lexicon, read_words, starts_with_product
from cabaz.grocery.lists import ListLine, match, names
from cabaz.grocery.lists.matching import in_taught_words, taught_meaning
from cabaz.grocery.lists.searching import find_in_shop
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Option, Pack
from cabaz.grocery.substances import group_named
from cabaz.grocery.text import fold
from cabaz.grocery.values import Declined, Reason, reason

_LONGEST_NAME = 4  # words


class Found(NamedTuple):
    products: list[Product]
    """Best first."""
    doubt: Reason | None = None
    """The question to ask. Without one, the first product is the one."""
    note: Reason | None = None
    """Which of the words are not known to be true of it."""


def drafted_products(pack: Pack | None) -> list[Product]:
    return [line.product for line in pack.wanted] if pack else []


def known_products(basket: Basket, pack: Pack | None) -> list[Product]:
    """Return the household's products, at today's price and stock where the pack has them."""
    today = {line.pid: line.product for line in (pack.lines if pack else ())}
    ours = {o.product.pid: today.get(o.product.pid, o.product) for o in our_products(basket)}
    return list((ours | today).values())


def find_among(basket: Basket, line: ListLine, products: Sequence[Product]) -> Found:
    """Return those of the products that the line names, or failing that, might be meant for."""
    rules = basket.memory.rules()
    taught = taught_meaning(line, rules)
    if meant := [p for p in products if taught and p.pid == taught.other_pid]:
        return Found(meant)
    line = in_taught_words(line, rules)
    item = line.item or ""
    which = reason("wish.which_one", item=item)
    if named := [product for product in products if names(line, product)]:
        named = [product for product in named if _is_exactly(item, product)] or named
        if line.unit and line.unit not in ("un", "kg", "g", "l"):  # "um garrafão de água"
            named = [p for p in named if fold(line.unit) in fold(p.name).split()] or named
        return Found(named, which if len(named) > 1 or line.ask else None)
    options = [Option(product=product, quantity=ZERO) for product in products]
    having = [product for product in products if covers(item, product)]
    # "O descafeinado" can only be that coffee, but "o chocolate" is not the chocolate biscuits.
    if len(having) == 1 and not starts_with_product(item) and not group_named(item):
        return Found(having)
    alike = having or [option.product for option in search_ours(options, item)]
    return Found(alike or find_mentioned(item, products)[1], which)


def made_of(item: str, products: Sequence[Product]) -> list[Product]:
    """Return those that people call by what they are made of: "a soja" for a soya drink."""
    words, generic = set(read_words(item)), lexicon().vague | lexicon().forms
    read = ((product, read_name(product)) for product in products)
    return [product for product, name in read if words <= name.own and name.heads & generic]


def find_group(words: str, products: Sequence[Product]) -> list[Product]:
    """Return every product that words like "os doces" or "todos os iogurtes" cover."""
    named = [p for p in products if names(ListLine(text=words, item=words), p)]
    covered = [product for product in products if covers(words, product)]
    return covered if group_named(words) else named or covered


async def find_to_buy(
    basket: Basket, pack: Pack | None, line: ListLine, *, other_than: Collection[str] = ()
) -> Found:
    """Return what to buy for the line. Raises `Declined` when nothing allowed and in stock fits."""
    rules = basket.memory.rules()
    drafted = [p for p in drafted_products(pack) if p.pid not in other_than]
    in_draft = find_among(basket, line, drafted)
    if in_draft.products and (not in_draft.doubt or names(line, in_draft.products[0])):
        return in_draft
    known = [p for p in known_products(basket, pack) if p.available and p.pid not in other_than]
    line = in_taught_words(line, rules)
    found = match(line, known, usual=True, rules=rules)
    if found.options:
        alike = search_ours([Option(product=p, quantity=ZERO) for p in known], line.item or "")
        more = (o.product for o in alike if not objection(o.product, rules))
        return Found(list(dict.fromkeys([*found.options, *more])), found.reason)
    if not found.product:

        async def search(query: str) -> list[Product]:
            results = await search_shop(basket, query)
            return [option.product for option in results if option.product.pid not in other_than]

        found = await find_in_shop(line, search, rules)
    if found.product and _is_a_coincidence(line.item or "", found.product):
        return Found([found.product], reason("wish.which_one", item=line.item or ""))
    if found.product:
        unchecked = found.reason.code in ("list.other_brand", "list.purpose_unchecked")
        return Found([found.product], note=found.reason if unchecked else None)
    if found.options:
        near = in_draft.products if found.reason.code == "list.only_near" else []
        return Found(list({p.pid: p for p in (*found.options, *near)}.values()), found.reason)
    if found.reason.code.startswith("diet."):
        raise Declined(found.reason.code, **found.reason.args)
    raise Declined("wish.not_found", item=line.item or "")


def find_mentioned(text: str, products: Sequence[Product]) -> tuple[str, list[Product]]:
    """Return the longest run of words in a sentence that names products, and those products."""
    words = [word.strip(",.;:!?") for word in text.split()]
    for length in range(min(len(words), _LONGEST_NAME), 0, -1):
        for start in range(len(words) - length + 1):
            run = " ".join(words[start : start + length]).lower()
            stems = read_words(run)
            if not stems or {stems[0], stems[-1]} & lexicon().ignored:
                continue
            if named := [product for product in products if _is_exactly(run, product)]:
                return run, named
    return "", []


def _is_a_coincidence(words: str, product: Product) -> bool:
    """Whether an unknown word only occurs in a name: "I need a break" asks for no "Nuts&Break"."""
    stems, name = read_words(words), read_name(product)
    is_lone = len(stems) == 1 and stems[0] in name.own - name.heads - name.brand
    return is_lone and stems[0] not in lexicon().spelling


def _is_exactly(words: str, product: Product) -> bool:
    name = read_name(product)
    wish = read_wish(words, None, [name])
    return wish.sure and fit(wish, name) == Fit.EXACT
