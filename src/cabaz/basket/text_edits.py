"""Changes the draft's amounts from words like "2 leites". A doubt comes back as a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from cabaz.basket.basket import Basket
from cabaz.basket.editing import amount_edit, check_prices, make_edits, take_back
from cabaz.basket.finding import (
    Found,
    drafted_products,
    find_among,
    find_to_buy,
    known_products,
    made_of,
)
from cabaz.basket.report import Report, report
from cabaz.basket.search import our_products
from cabaz.basket.swaps import stand_ins
from cabaz.grocery.language.cues import is_only_an_amount
from cabaz.grocery.language.things import read_things
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.lists import ListLine, ShoppingList, names, quantity_for
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import Why
from cabaz.grocery.review.pack import ZERO, Option, Pack, one_step
from cabaz.grocery.rules import fixed_amount
from cabaz.grocery.sizes import read_size
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, Declined, Reason, Value, reason
from cabaz.grocery.words import singular

Verb = Literal["add", "more", "put", "set", "less", "remove", "keep", "double", "triple", "halve"]
"""As in `grocery.language.intents`."""
MOST_OPTIONS = 6
_PLAIN_WORDS = 5
_FEW = Decimal(3)
_FACTORS = {"double": Decimal(2), "triple": Decimal(3), "halve": Decimal("0.5")}
_OF_THE_DRAFT = ("less", "remove", *_FACTORS)


class Wish(Value):
    """A change to one thing's amount."""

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
    note: Reason | None = None
    """How the amount was converted or estimated."""
    edit_id: str | None = None
    """None when the draft already was as wished."""


@dataclass(frozen=True)
class Unsure:
    """Nothing was changed. Hand the options that the person picks to `set_amounts`."""

    question: Reason
    options: tuple[Option, ...]
    """Each with the amount that the draft would then hold."""


class SoldOut(Declined):
    def __init__(self, product: Product) -> None:
        super().__init__("edit.sold_out", name=product.name)
        self.product = product


def read_wishes(verb: Verb, words: str, why: Why | None = None) -> list[Wish]:
    """Return a wish for each thing in words like "2 leites" or "o arroz e as bananas"."""
    if is_only_an_amount(words) or not (lines := read_things(words)):
        raise BadInput("wish.which_product")
    if verb in ("remove", "keep"):
        lines = [line if _has_a_number(line) else line.but(quantity=None) for line in lines]
    return [Wish(verb=verb, line=line, why=why) for line in lines]


def _has_a_number(line: ListLine) -> bool:
    """On a list "rolo de cozinha" is one roll, but "tira o rolo de cozinha" means them all."""
    return any(word[0].isdigit() or is_only_an_amount(word) for word in line.text.split())


def is_plain(words: str) -> bool:
    """Whether the words are short names of products, with no more to work out than amounts."""
    if is_only_an_amount(words):
        return True
    items = [line.item or "" for line in read_things(words)]
    return all(starts_with_product(item) and len(item.split()) <= _PLAIN_WORDS for item in items)


async def change(basket: Basket, wish: Wish, *, by: str) -> list[Changed] | Unsure:
    """Edit the latest draft. As with every edit, the cart itself changes only on approval."""
    shown = report(basket)
    if not shown.can_add:
        shown.require_editable()
    found = await _find(basket, shown.pack, wish)
    shown = report(basket, shown.run_id)  # someone may have edited it during the search
    usual = {option.product.pid: option.quantity for option in our_products(basket)}
    doubt, options, rules = found.doubt, [], basket.memory.rules()
    for product in found.products[:MOST_OPTIONS]:
        held = _held(shown.pack, product)
        habit = _held(shown.drafted, product) if wish.verb == "keep" else None
        habit = habit or fixed_amount(product, rules) or usual.get(product.pid)
        amount = quantity_for(wish.line, product, habit)
        as_pieces = amount.quantity
        if held and _counts_packs(wish, product, held):
            amount = amount.but(quantity=wish.line.quantity, reason=None)
        quantity = _target(wish, held, amount.quantity, one_step(product))
        options.append(
            Option(product=product, quantity=quantity, reason=amount.reason or found.note)
        )
        if _may_be_pieces(wish, product, held) and amount.quantity != as_pieces and not doubt:
            options.append(options[0].but(quantity=as_pieces))
            doubt = reason("wish.packs_or_pieces")
        if amount.doubtful and quantity > held:
            doubt = doubt or reason("wish.so_much")
        if wish.verb == "put" and wish.line.quantity and held and not found.doubt:
            options.insert(0, options[0].but(quantity=amount.quantity))
            doubt = reason("wish.in_all_or_more", held=held)
    if doubt and not _means_all(wish, found):
        return Unsure(doubt, tuple(options))
    try:
        return await set_amounts(basket, options if doubt else options[:1], by=by, why=wish.why)
    except SoldOut as sold_out:
        return await _stand_in(basket, sold_out.product, options[0].quantity, by=by)


async def _stand_in(
    basket: Basket, product: Product, quantity: Decimal, *, by: str
) -> list[Changed] | Unsure:
    """Substitute a sold-out product if a safe substitute exists, and otherwise ask."""
    ranking = await stand_ins(basket, product, quantity)
    why, pack = reason("wish.stands_in", name=product.name), report(basket).pack
    options = [
        Option(product=o.product, quantity=o.quantity + _held(pack, o.product), reason=why)
        for o in ranking.offers
    ]
    if not options:
        raise SoldOut(product)
    if not ranking.pick:
        return Unsure(reason("wish.sold_out_which", name=product.name), tuple(options))
    return await set_amounts(basket, options[:1], by=by)


async def set_amounts(
    basket: Basket, options: Sequence[Option], *, by: str, why: Why | None = None
) -> list[Changed]:
    """Give each product its amount: all of them, or none if the shop has sold out of one."""
    shown = report(basket)
    edits = {
        option.product.pid: amount_edit(
            basket, shown.pack, option.product, option.quantity, by=by, why=why
        )
        for option in options
        if why or not shown.pack or option.quantity != _held(shown.pack, option.product)
    }
    if edits:
        make_edits(basket, shown, list(edits.values()))
    pack = (await check_prices(basket, shown.run_id, by=by)).pack if edits else shown.pack
    changes = []
    for option in options:
        line = pack.line(option.product.pid) if pack else None
        if line and option.quantity and not line.product.available:
            for made in reversed(edits.values()):
                take_back(basket, shown.run_id, made.id, by=by)
            raise SoldOut(line.product)
        product, after = (
            (line.product, line.quantity) if line else (option.product, option.quantity)
        )
        edit = edits.get(product.pid)
        note = option.reason if edit else None
        changes.append(
            Changed(product, _held(shown.pack, product), after, note, edit.id if edit else None)
        )
    return changes


def changes_between(before: Report, after: Report) -> list[Changed]:
    """Return how the amounts differ, as the work of the latest edit."""
    old, new = before.pack, after.pack
    if not (old and new):
        return []
    # A substitute that is no longer picked has no line at all.
    products = {line.pid: line.product for line in (*old.lines, *new.lines)}
    return [
        Changed(product, held, new.quantity(pid), None, after.edits[-1].id)
        for pid, product in products.items()
        if (held := _held(old, product)) != new.quantity(pid)
    ]


def as_list_line(wish: Wish, shopping_list: ShoppingList) -> ListLine:
    """Return what the wish makes of its item's line on a list, for when there is no draft."""
    line = wish.line
    alike = (x for x in shopping_list.lines if x.item == line.item and not x.ticked)
    held = next((x.quantity for x in alike if x.unit == line.unit and x.quantity), ZERO)
    if not held and wish.verb in ("less", *_FACTORS):
        raise Declined("wish.no_amount_yet", item=line.item or "")
    if not held and wish.verb != "remove":
        return line
    if not (quantity := _target(wish, held, line.quantity or ZERO, Decimal(1))):
        return line.but(text=line.item, quantity=ZERO, unit=None)
    unit = "" if line.unit in (None, "un") else f" {line.unit}"
    return line.but(text=f"{quantity.normalize():f}{unit} {line.item}", quantity=quantity)


def _held(pack: Pack | None, product: Product) -> Decimal:
    return pack.quantity(product.pid) if pack else ZERO


def _means_all(wish: Wish, found: Found) -> bool:
    """Whether a plural takes out all that it names: "tira os iogurtes"."""
    line, many = wish.line, 1 < len(found.products) <= MOST_OPTIONS
    first = fold(line.text).split()[0]
    plural = singular(first) != first
    is_plain_removal = wish.verb == "remove" and line.quantity is None and not line.ask
    return (
        many
        and plural
        and is_plain_removal
        and wish.why != "never"
        and names(line, found.products[0])
    )


def _counts_packs(wish: Wish, product: Product, held: Decimal) -> bool:
    """Whether a small number counts packs: beside "4 × NATAS 3X200ML", 2 means two packs."""
    count = wish.line.quantity
    if product.weighed or wish.line.unit != "un" or not count or count % 1:
        return False
    if wish.verb == "set":
        return count <= 2 * held + 1
    return count <= max(held, _FEW if wish.verb == "put" else _FEW - 1)


def _may_be_pieces(wish: Wish, product: Product, held: Decimal) -> bool:
    """Whether a number fills whole packs too: beside "4 × IOGURTE 4X125G", 8 may mean two."""
    count, size = wish.line.quantity or ZERO, read_size(product.name)
    pieces = max(size.pieces or 1, size.packs) if size else 1
    return wish.verb == "set" and count > max(held, _FEW) and not count % pieces


def _target(wish: Wish, held: Decimal, amount: Decimal, step: Decimal) -> Decimal:
    """Return the amount that the draft should hold. `amount` is the one said, or the usual one."""
    stated = wish.line.quantity is not None
    match wish.verb:
        case "double" | "triple" | "halve":
            steps = (held * _FACTORS[wish.verb] / step).to_integral_value(ROUND_HALF_UP)
            return steps * step if held else ZERO
        case "remove" | "less":
            return max(ZERO, held - (amount if stated else step if wish.verb == "less" else held))
        case "set" | "keep" if stated:
            return amount
        case "more" if held and not stated:
            return held + step
        case _:
            return held + amount if stated else held or amount


async def _find(basket: Basket, pack: Pack | None, wish: Wish) -> Found:
    line = wish.line
    if wish.product:
        return Found([wish.product])
    if wish.verb == "keep" and pack:  # perhaps it was taken out a moment ago
        edited = [each.product for each in pack.lines if each.quantity or each.edited_by]
        if (found := find_among(basket, line, edited)).products:
            return found
    alike = made_of(line.item or "", drafted_products(pack))
    if wish.verb not in _OF_THE_DRAFT:
        found = await find_to_buy(basket, pack, line)
        if alike and wish.verb in ("set", "more") and not _held(pack, found.products[0]):
            which = reason("wish.which_one", item=line.item or "")
            return Found(list({p.pid: p for p in (*alike, *found.products)}.values()), which)
        return found
    known = known_products(basket, pack)
    found = find_among(basket, line, drafted_products(pack) if pack else known)
    if found.products and (not found.doubt or names(line, found.products[0])):
        return found
    # What is said of a product teaches a rule, even when the draft does not hold it.
    if wish.why and (out := [product for product in known if names(line, product)]):
        return find_among(basket, line, out)
    if len(alike) == 1 and not wish.why:
        return Found(alike)
    if found.products:
        return found
    raise Declined("wish.not_in_draft", item=line.item or "")
