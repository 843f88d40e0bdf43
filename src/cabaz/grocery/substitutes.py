"""Stand-ins for a product that is out of stock or too dear.

`likeness` says what may be offered at all. This module adds the household's rules, converts the
quantity and orders what is left by likeness and value.
"""

import math
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from cabaz.grocery.diet import is_about, is_named, objection
from cabaz.grocery.likeness import Likeness, compare, unsafe
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.sizes import Size, read_size, unit_price, without_size
from cabaz.grocery.terms import spelled_out, terms
from cabaz.grocery.traits import is_store_brand, read_traits
from cabaz.grocery.values import Reason, Value, reason

_MOST_OFFERS = 5
_FAIR_PRICE = 1.5  # times the original's, per kilo, litre or piece
_HIGHEST_PRICE = 2.0  # for the only like-for-like product
_FAIR_SURPLUS = 1.6  # times the amount wanted
_SMALL_CHANGE = Decimal(5)  # euros: below this, a bigger pack needs no question
_PORTION = Decimal("0.33")  # litres or kilos that one person finishes at once
_LEAST_SAVING = Decimal("0.10")  # euros, and share of the line
_CENT = Decimal("0.01")


class Offer(Value):
    product: Product
    quantity: Decimal
    """In the stand-in's own terms: packs, or kilos when it is weighed."""
    cost_difference: Decimal | None
    """For the whole line, negative when it saves. None when a price is unknown."""
    reason: Reason


class Ranking(Value):
    pick: Offer | None = None
    """Safe to preselect."""
    offers: tuple[Offer, ...] = ()
    """Best first, beginning with the pick."""
    reason: Reason | None = None
    """Why nothing is picked."""


class _Judged(NamedTuple):
    offer: Offer
    accepted: bool
    doubts: int
    price_ratio: float | None
    amount_ratio: float | None
    merit: float


def queries(original: Product) -> list[str]:
    """At most three searches: this product in any size, its like from any maker, its kind."""
    traits = read_traits(original)
    name = spelled_out(without_size(original.name)).replace(":", " ").split()
    telling = {word.removeprefix("sem-") for word in traits.telling}
    like = [word for word in name if word == "sem" or telling.intersection(terms(word))]
    kind = [word for word in name if set(terms(traits.kind)).intersection(terms(word))]
    searches = (name, like, kind or like[:1])
    return list(dict.fromkeys(" ".join(words) for words in searches if words))


def rank(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule] = ()
) -> Ranking:
    """The stand-ins for `quantity` of `original`. "Nothing suitable" is a good answer."""
    if _is_irreplaceable(original, rules):
        return Ranking(reason=reason("substitute.never"))
    judged = _judge_all(original, quantity, candidates, rules)
    if not judged:
        return Ranking(reason=reason("substitute.nothing_suitable"))
    offers = tuple(each.offer for each in judged[:_MOST_OFFERS])
    if judged[0].doubts:
        return Ranking(offers=offers, reason=reason("substitute.unsure"))
    return Ranking(pick=offers[0], offers=offers)


def cheaper(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule] = ()
) -> Offer | None:
    """The like-for-like product that saves most, through its price and not by being less."""
    if original.price is None or _is_irreplaceable(original, rules):
        return None
    least = max(_LEAST_SAVING, _LEAST_SAVING * original.price * quantity)
    savings = [
        (each.offer.cost_difference, each.offer)
        for each in _judge_all(original, quantity, candidates, rules)
        if not each.doubts
        and each.offer.cost_difference is not None
        and each.offer.cost_difference <= -least
        and (each.price_ratio or 1) <= 1 - _LEAST_SAVING
        and (each.amount_ratio or 0) >= 0.8
    ]
    return min(savings, key=lambda saving: saving[0])[1] if savings else None


def _is_irreplaceable(original: Product, rules: Sequence[Rule]) -> bool:
    return any(rule.kind == "never_substitute" and is_about(rule, original) for rule in rules)


def _judge_all(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule]
) -> list[_Judged]:
    found = {each.pid: each for each in candidates}
    # A product from an old order has no brand, but its neighbours show which words are brands.
    brands = frozenset(word for p in (original, *found.values()) for word in terms(p.brand or ""))
    ours = read_traits(original)
    judged = []
    for candidate in found.values():
        if not candidate.available or candidate.pid == original.pid or objection(candidate, rules):
            continue
        theirs, answer = read_traits(candidate), _last_answer(original, candidate, rules)
        if answer == "accepted" and not unsafe(ours, theirs):
            judged.append(_judge(original, quantity, candidate, None))
        elif answer is None and (likeness := compare(ours, theirs, brands)):
            judged.append(_judge(original, quantity, candidate, likeness))
    return sorted(
        judged,
        key=lambda each: (
            not each.accepted,
            each.doubts,
            (each.price_ratio or 1) > _FAIR_PRICE,
            -each.merit,
            each.offer.product.pid,
        ),
    )


def _last_answer(original: Product, candidate: Product, rules: Sequence[Rule]) -> str | None:
    """A household may change its mind, so only its latest word on this swap counts."""
    answers = [
        rule
        for rule in rules
        if rule.kind in ("accepted", "refused")
        and is_about(rule, original)
        and (
            rule.other_pid == candidate.pid
            if rule.other_pid
            else is_named(candidate, None, rule.other)
        )
    ]
    return max(reversed(answers), key=lambda rule: rule.on).kind if answers else None


def _judge(
    original: Product, quantity: Decimal, candidate: Product, likeness: Likeness | None
) -> _Judged:
    """Without a `likeness`, the household has accepted this swap before."""
    contents = _contents(original, candidate)
    converted = _convert(quantity, original, candidate, contents)
    amount_ratio = price_ratio = difference = None
    if contents and quantity > 0:
        amount_ratio = float(converted * contents[1] / (quantity * contents[0]))
    if original.price and candidate.price:
        difference = (converted * candidate.price - quantity * original.price).quantize(_CENT)
        price_ratio = _price_ratio(original, candidate, contents)

    doubts = []
    if likeness:
        doubts = [reason("substitute.differs", trait=f"substitute.trait_{d}") for d in likeness.doubts]
        if (price_ratio or 1) > _HIGHEST_PRICE and not likeness.same:
            doubts.append(reason("substitute.much_dearer", times=round(price_ratio or 1, 1)))
        elif contents is None and (difference is None or _changes_terms(original, candidate)):
            doubts.append(reason("substitute.unknown_amount"))
        elif _is_awkward_pack(original, candidate, amount_ratio, difference):
            doubts.append(reason("substitute.other_pack"))
        elif contents is None and original.price and candidate.price:
            if not 1 / _FAIR_PRICE <= candidate.price / original.price <= _FAIR_PRICE:
                doubts.append(reason("substitute.unknown_amount"))

    merit = (
        (likeness.score + 0.3 * likeness.same if likeness else 1)
        + 0.05 * is_store_brand(candidate)
        - 0.8 * max(math.log(price_ratio or 1), -0.3)
        - 0.25 * abs(math.log(amount_ratio or 1))
    )
    offer = Offer(
        product=candidate,
        quantity=converted,
        cost_difference=difference,
        reason=doubts[0] if doubts else _praise(likeness, price_ratio),
    )
    return _Judged(offer, likeness is None, len(doubts), price_ratio, amount_ratio, merit)


def _changes_terms(original: Product, candidate: Product) -> bool:
    return original.weighed != candidate.weighed


def _praise(likeness: Likeness | None, price_ratio: float | None) -> Reason:
    if likeness is None:
        return reason("substitute.accepted")
    if likeness.same:
        return reason("substitute.same_product")
    if price_ratio is None or abs(price_ratio - 1) < 0.03:
        return reason("substitute.alike")
    code = "substitute.alike_cheaper" if price_ratio < 1 else "substitute.alike_dearer"
    return reason(code, share=round(abs(price_ratio - 1), 2))


def _measures(product: Product) -> dict[str, Decimal]:
    """What one unit of quantity holds, in each way that it can be told; the best way first."""
    if product.weighed:
        return {"bulk": Decimal(1)} | ({"un": 1 / product.step} if product.step else {})
    measures = {}
    if size := read_size(product.name):
        # A litre of yoghurt or sauce is near enough a kilo, and the shop mixes the two itself.
        unit = "bulk" if size.unit in ("kg", "l") else size.unit
        measures = {"drained": size.drained, unit: size.amount, "un": size.pieces}
    elif product.price and (stated := unit_price(product)):
        measures = {"bulk" if stated[1] in ("kg", "l") else stated[1]: product.price / stated[0]}
    return {unit: Decimal(amount) for unit, amount in measures.items() if amount}


def _contents(original: Product, candidate: Product) -> tuple[Decimal, Decimal] | None:
    """How much each holds, in a measure that they share. Pieces never compare with kilos."""
    ours, theirs = _measures(original), _measures(candidate)
    return next(((ours[unit], theirs[unit]) for unit in ours if unit in theirs), None)


def _convert(
    quantity: Decimal,
    original: Product,
    candidate: Product,
    contents: tuple[Decimal, Decimal] | None,
) -> Decimal:
    if contents:
        exact = quantity * contents[0] / contents[1]
    elif original.weighed:
        exact = quantity / original.step if original.step else Decimal(1)
    else:
        # Four packs of unknown weight are four steps of a weighed product, never four kilos.
        exact = quantity * (candidate.step or Decimal("0.25")) if candidate.weighed else quantity
    step = (candidate.step or Decimal("0.05")) if candidate.weighed else Decimal(1)
    return step * max(1, int((exact / step).to_integral_value(ROUND_HALF_UP)))


def _price_ratio(
    original: Product, candidate: Product, contents: tuple[Decimal, Decimal] | None
) -> float | None:
    if not (contents and original.price and candidate.price):
        return None
    return float(candidate.price / contents[1] / (original.price / contents[0]))


def _is_awkward_pack(
    original: Product, candidate: Product, amount_ratio: float | None, difference: Decimal | None
) -> bool:
    """Far more than was wanted, or a family bottle in place of lunch-box cartons."""
    if (amount_ratio or 1) > _FAIR_SURPLUS and (difference is None or difference > _SMALL_CHANGE):
        return True
    ours, theirs = read_size(original.name), read_size(candidate.name)
    if not (ours and theirs and _is_portions(ours)):
        return False
    return theirs.amount / theirs.packs > 3 * ours.amount / ours.packs


def _is_portions(size: Size) -> bool:
    if size.unit == "l" or (size.unit == "kg" and size.packs > 1):
        return size.amount / size.packs <= _PORTION
    return False
