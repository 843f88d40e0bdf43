"""Changing the draft by words: our own products first, then the shop's. A doubt is a question."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from cabaz.basket.basket import Basket
from cabaz.basket.editing import check_prices, set_amount, take_back
from cabaz.basket.report import Report, report
from cabaz.basket.search import our_products, search_ours, search_shop
from cabaz.grocery.diet import objection
from cabaz.grocery.language.amounts import is_amount
from cabaz.grocery.language.english import in_shop_words, with_shop_amount
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.lists import (
    ListLine,
    ShoppingList,
    match,
    names,
    parse_list,
    quantity_for,
    search_query,
)
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import Why
from cabaz.grocery.review.pack import ZERO, Option
from cabaz.grocery.values import BadInput, Declined, Reason, Value, reason

Verb = Literal["add", "remove", "set"]
MOST_OPTIONS = 6
_PLAIN_WORDS = 5
_ARTICLE = re.compile(r"^(?:the|some|os?|as?|uns|umas) +", re.IGNORECASE)
_TWO_FLAVOURS = re.compile(r"^(?:(?! e ).)+ (?:de|com) \w+ e [^\W\d]+$")
_AND = re.compile(r",? (?:e|and) |, ", re.IGNORECASE)


class Wish(Value):
    """`add` and `remove` count from what the draft holds. With no amount, `remove` takes it all."""

    verb: Verb
    line: ListLine
    why: Why | None = None
    product: Product | None = None
    """When it is already known which one the line means."""


@dataclass(frozen=True)
class Changed:
    product: Product
    before: Decimal
    after: Decimal
    note: Reason | None
    """How the amount was converted or estimated."""
    edit_id: str | None
    """None when the draft already was as wished."""


@dataclass(frozen=True)
class Unsure:
    """Nothing was changed. Hand the option that the person picks to `grant`."""

    question: Reason
    options: tuple[Option, ...]
    """Each with the amount that the draft would then hold."""


def read_wishes(verb: Verb, words: str, why: Why | None = None) -> list[Wish]:
    """One for each thing in words like "2 leites" or "o arroz e as bananas"."""
    lines = [line for part in _AND.split(words) for line in _lines(part)]
    # "leite, o do costume" is one thing, and so is "pizza de queijo e fiambre".
    if not all(starts_with_product(line.item or "") for line in lines) or (
        len(whole := _lines(words)) == 1 and _TWO_FLAVOURS.search(whole[0].item or "")
    ):
        lines = _lines(words)
    if not lines or is_amount(words.lower()):
        raise BadInput("wish.which_product")
    return [Wish(verb=verb, line=line, why=why) for line in lines]


def is_plain(words: str) -> bool:
    """Whether the words are short names of products, with no more to work out than amounts."""
    if is_amount(words.lower()):
        return True
    items = [wish.line.item or "" for wish in read_wishes("add", words)]
    return all(starts_with_product(item) and len(item.split()) <= _PLAIN_WORDS for item in items)


async def change(basket: Basket, wish: Wish, *, by: str) -> Changed | Unsure:
    """Edit the latest draft. As with every edit, the cart itself changes only on approval."""
    shown = report(basket)
    shown.require_editable()
    ours = our_products(basket)
    doubt: Reason | None = None
    if wish.product:
        products = [wish.product]
    elif wish.verb == "remove":
        products, doubt = _to_remove(shown, ours, wish)
    else:
        products, doubt = await _to_add(basket, shown, ours, wish.line)
    shown = report(basket, shown.run_id)  # someone may have edited it during the search
    usual = {option.product.pid: option.quantity for option in ours}
    options = []
    for product in products[:MOST_OPTIONS]:
        amount = quantity_for(wish.line, product, usual.get(product.pid))
        quantity = _target(wish, _held(shown, product), amount.quantity)
        options.append(Option(product=product, quantity=quantity, reason=amount.reason))
        if amount.doubtful and wish.verb != "remove":
            doubt = doubt or reason("wish.so_much")
    return Unsure(doubt, tuple(options)) if doubt else await grant(basket, wish, options[0], by=by)


async def grant(basket: Basket, wish: Wish, option: Option, *, by: str) -> Changed:
    shown, product = report(basket), option.product
    before = _held(shown, product)
    if shown.pack and option.quantity == before and not wish.why:
        return Changed(product, before, before, None, None)
    edited = set_amount(basket, shown.run_id, product, option.quantity, by=by, why=wish.why)
    checked = await check_prices(basket, shown.run_id, by=by)
    line = checked.pack.line(product.pid) if checked.pack else None
    if line and option.quantity and not line.product.available:
        take_back(basket, shown.run_id, edited.edits[-1].id, by=by)
        raise Declined("edit.sold_out", name=product.name)
    product, after = (line.product, line.quantity) if line else (product, option.quantity)
    return Changed(product, before, after, option.reason, edited.edits[-1].id)


def as_list_line(wish: Wish, shopping_list: ShoppingList) -> ListLine:
    """What the wish makes of its item's line on a list, for when there is no draft to edit."""
    line = wish.line
    alike = (x for x in shopping_list.lines if x.item == line.item and not x.ticked)
    held = next((x.quantity for x in alike if x.unit == line.unit and x.quantity), ZERO)
    if wish.verb != "remove" and not held:
        return line
    if not (quantity := _target(wish, held, line.quantity or ZERO)):
        return line.but(text=line.item, quantity=ZERO, unit=None)
    unit = "" if line.unit in (None, "un") else f" {line.unit}"
    return line.but(text=f"{quantity.normalize():f}{unit} {line.item}", quantity=quantity)


def _lines(words: str) -> list[ListLine]:
    lines = parse_list(with_shop_amount(_ARTICLE.sub("", words.strip()))).lines
    return [line.but(item=in_shop_words(line.item)) for line in lines if line.item]


def _held(shown: Report, product: Product) -> Decimal:
    return shown.pack.quantity(product.pid) if shown.pack else ZERO


def _target(wish: Wish, held: Decimal, amount: Decimal) -> Decimal:
    if wish.line.quantity is None:
        return ZERO if wish.verb == "remove" else held or amount
    return {"add": held + amount, "remove": max(ZERO, held - amount), "set": amount}[wish.verb]


def _to_remove(
    shown: Report, ours: list[Option], wish: Wish
) -> tuple[list[Product], Reason | None]:
    line, item = wish.line, wish.line.item or ""
    drafted = _drafted(shown) if shown.pack else ours
    named = [option.product for option in drafted if names(line, option.product)]
    if len(named) == 1 and not line.ask:
        return named, None
    if alike := named or [option.product for option in search_ours(drafted, item)]:
        return alike, reason("wish.which_one", item=item)
    # What is said of a product teaches a rule, even when the draft does not hold it.
    if wish.why and (out := [o.product for o in ours if names(line, o.product)]):
        return out, None if len(out) == 1 else reason("wish.which_one", item=item)
    raise Declined("wish.not_in_draft", item=item)


async def _to_add(
    basket: Basket, shown: Report, ours: list[Option], line: ListLine
) -> tuple[list[Product], Reason | None]:
    item, rules = line.item or "", basket.memory.rules()
    drafted = [option.product for option in _drafted(shown)]
    if len(named := [product for product in drafted if names(line, product)]) > 1:
        return named, reason("wish.which_one", item=item)
    if named and not line.ask:
        return named, None
    # The pack knows today's price and stock, which past orders do not.
    today = {each.pid: each.product for each in (shown.pack.lines if shown.pack else ())}
    known = [today.get(option.product.pid, option.product) for option in ours]
    found = match(line, [p for p in known if p.available], usual=True, rules=rules)
    if found.options:
        alike = (today.get(o.product.pid, o.product) for o in search_ours(ours, item))
        more = (
            p for p in alike if p.available and p not in found.options and not objection(p, rules)
        )
        return [*found.options, *more], found.reason
    if not found.product:
        results = [option.product for option in await search_shop(basket, search_query(line))]
        found = match(line, results, usual=False, rules=rules)
    if found.product:
        return [found.product], None
    if found.options:
        return list(found.options), found.reason
    raise Declined("wish.not_found", item=item)


def _drafted(shown: Report) -> list[Option]:
    lines = shown.pack.wanted if shown.pack else ()
    return [Option(product=line.product, quantity=line.quantity) for line in lines]
