"""Stand-ins for a product that is out of stock or too dear.

`likeness` says what may be offered at all, and `packs` how much of it. This module adds the
household's rules and the price, and puts what is left in order.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from cabaz.grocery.diet import is_about, is_named, objection
from cabaz.grocery.likeness import Likeness, compare, unsafe
from cabaz.grocery.packs import Conversion, convert, measures
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.sizes import read_size, without_size
from cabaz.grocery.terms import Terms, terms
from cabaz.grocery.traits import is_store_brand, kind_set, read_traits
from cabaz.grocery.values import Reason, Value, reason
from cabaz.grocery.vocabulary import vocabulary

_MOST_OFFERS = 5
# Times the original's price, for equal amounts.
_SUSPECT_PRICE, _OWN_BRAND_PRICE = 0.15, 0.3
_FAIR_PRICE, _HIGH_PRICE, _LUXURY_PRICE = 1.5, 2.0, 2.5
_SMALL_PREMIUM = 2  # euros on a pack, which excuse a price between fair and high
_FAIR_SURPLUS = 1.6  # times the amount wanted
_SMALL_OUTLAY = 10  # euros on the line, which excuse a bigger surplus
_PORTION = Decimal("0.33")  # litres or kilos that one person finishes at once
_LEAST_SAVING = Decimal("0.10")  # euros, and share of the line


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
    conversion: Conversion
    accepted: bool = False
    doubts: int = 0
    compromises: int = 0
    merit: float = 0
    strange: bool = False


def queries(original: Product) -> list[str]:
    """At most three searches: this product in any size, its like from any maker, its kind."""
    traits = read_traits(original)
    name = without_size(original.name).lower().replace(":", " ").split()
    telling = traits.telling | {word.removeprefix("sem-") for word in traits.telling}
    like = [
        word
        for word, following in pairwise([*name, ""])
        if telling.intersection(terms(word))
        or (word == "sem" and telling.intersection(terms(f"sem {following}")))
    ]
    kind = [word for word in name if set(terms(word)) & set(terms(traits.kind))]
    searches = (name, like, kind or like[:1])
    return list(dict.fromkeys(" ".join(words) for words in searches if words))


def as_listed(product: Product, found: Mapping[str, Product]) -> Product:
    """The shop's listing has the brand and the diet badges, which an order line lacks."""
    listed = found.get(product.pid, product)
    return listed.but(price=listed.price or product.price, image=listed.image or product.image)


def rank(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule] = ()
) -> Ranking:
    """The stand-ins for `quantity` of `original`. "Nothing suitable" is a good answer."""
    if _is_irreplaceable(original, rules):
        return Ranking(reason=reason("substitute.never"))
    judged = _judge_all(original, quantity, candidates, rules)
    if not judged:
        return Ranking(reason=reason("substitute.nothing_suitable"))
    best, *others = judged
    # Beside a plain pick, neither a question nor a guess is worth showing.
    shown = [each for each in others if best.doubts or not (each.doubts or each.strange)]
    offers = tuple(each.offer for each in [best, *shown][:_MOST_OFFERS])
    if best.doubts:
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
        if not (each.doubts or each.compromises)
        and each.offer.cost_difference is not None
        and each.offer.cost_difference <= -least
        and (each.conversion.price_ratio or 1) <= 1 - _LEAST_SAVING
        and (each.conversion.amount_ratio or 0) >= 0.8
    ]
    return min(savings, key=lambda saving: saving[0])[1] if savings else None


def _is_irreplaceable(original: Product, rules: Sequence[Rule]) -> bool:
    return any(rule.kind == "never_substitute" and is_about(rule, original) for rule in rules)


def _judge_all(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule]
) -> list[_Judged]:
    found = {each.pid: each for each in candidates}
    brands = {terms(each.brand): each.brand for each in (original, *found.values()) if each.brand}
    ours = read_traits(_branded(original, brands))
    judged = []
    for candidate in found.values():
        if not candidate.available or candidate.pid == original.pid or objection(candidate, rules):
            continue
        theirs = read_traits(_branded(candidate, brands))
        answer = _last_answer(original, candidate, rules)
        conversion = convert(quantity, original, candidate)
        if answer == "accepted" and not unsafe(ours, theirs):
            offer = _offer(candidate, conversion, reason("substitute.accepted"))
            judged.append(_Judged(offer, conversion, accepted=True))
        elif answer is None:
            likeness = compare(ours, theirs, _are_like_packs(original, candidate, conversion))
            if likeness and (likeness.same or not _is_another_league(likeness, conversion)):
                each = _judge(original, candidate, likeness, conversion)
                # Strange words excuse one question at most: their own.
                if not (each.strange and each.doubts > len(likeness.doubts)):
                    judged.append(each)
    return sorted(
        judged,
        key=lambda each: (
            not each.accepted,
            each.doubts,
            (each.conversion.price_ratio or 1) > _FAIR_PRICE,
            each.compromises,
            -each.merit,
            each.offer.product.pid,
        ),
    )


def _branded(product: Product, brands: Mapping[Terms, str]) -> Product:
    """A product from an old order has no brand, but its neighbours show which words are one."""
    words = set(terms(product.name))
    named = [brand for brand in brands if brand and words.issuperset(brand)]
    if product.brand or not named:
        return product
    return product.but(brand=brands[max(sorted(named), key=len)])


def _are_like_packs(original: Product, candidate: Product, conversion: Conversion) -> bool:
    if conversion.price_ratio is None or conversion.amount_ratio is None:
        return _is_one_for_one(original, candidate)
    fair = _OWN_BRAND_PRICE <= conversion.price_ratio <= _FAIR_PRICE
    return fair and conversion.amount_ratio <= _FAIR_SURPLUS


def _is_another_league(likeness: Likeness, conversion: Conversion) -> bool:
    """A price far above is a luxury. Far below, under other words, it is another thing."""
    ratio = conversion.price_ratio or 1
    return ratio > _LUXURY_PRICE or (likeness.strange and ratio < _SUSPECT_PRICE)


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
    original: Product, candidate: Product, likeness: Likeness, conversion: Conversion
) -> _Judged:
    doubts = [_check(trait) for trait in likeness.doubts]
    compromises = [_check(trait) for trait in likeness.compromises]
    if _is_too_dear(original, conversion, likeness.same):
        times = round(conversion.price_ratio or 1, 1)
        doubts.append(reason("substitute.much_dearer", times=times))
    if conversion.amount_ratio is None and not _is_one_for_one(original, candidate):
        doubts.append(reason("substitute.unknown_amount"))
    elif _loses_portions(original, candidate):
        doubts.append(reason("substitute.other_pack"))
    elif (conversion.amount_ratio or 1) > _FAIR_SURPLUS:
        cheap = (
            conversion.cost_difference is not None and conversion.cost_difference <= _SMALL_OUTLAY
        )
        (compromises if cheap else doubts).append(reason("substitute.other_pack"))
    merit = (
        likeness.score
        + 0.3 * likeness.same
        + 0.05 * is_store_brand(candidate)
        # A saving counts only so far: the cheapest is seldom the most alike.
        - 0.8 * max(math.log(conversion.price_ratio or 1), -0.3)
        - 0.25 * abs(math.log(conversion.amount_ratio or 1))
    )
    why = [*doubts, *compromises, _praise(likeness, conversion.price_ratio)][0]
    offer = _offer(candidate, conversion, why)
    return _Judged(offer, conversion, False, len(doubts), len(compromises), merit, likeness.strange)


def _offer(product: Product, conversion: Conversion, why: Reason) -> Offer:
    return Offer(
        product=product,
        quantity=conversion.quantity,
        cost_difference=conversion.cost_difference,
        reason=why,
    )


def _check(trait: str) -> Reason:
    return reason("substitute.differs", trait=f"substitute.trait_{trait}")


def _praise(likeness: Likeness, price_ratio: float | None) -> Reason:
    if likeness.same:
        return reason("substitute.same_product")
    if price_ratio is None or abs(price_ratio - 1) < 0.03:
        return reason("substitute.alike")
    code = "substitute.alike_cheaper" if price_ratio < 1 else "substitute.alike_dearer"
    return reason(code, share=round(abs(price_ratio - 1), 2))


def _is_too_dear(original: Product, conversion: Conversion, same: bool) -> bool:
    ratio = conversion.price_ratio or 1
    excused = same or float(original.price or 0) * (ratio - 1) <= _SMALL_PREMIUM
    return ratio > (_HIGH_PRICE if excused else _FAIR_PRICE)


def _is_one_for_one(original: Product, candidate: Product) -> bool:
    """Where a name states no size, packs at about the same price are taken to be alike."""
    if (measures(original) and measures(candidate)) or original.weighed or candidate.weighed:
        return False
    if not (original.price and candidate.price):
        return False
    return 1 / _FAIR_PRICE <= candidate.price / original.price <= _FAIR_PRICE


def _loses_portions(original: Product, candidate: Product) -> bool:
    """A litre does not fit in a lunch box."""
    ours, theirs = read_size(original.name), read_size(candidate.name)
    portioned = read_traits(original).kind in kind_set(vocabulary("kinds")["portioned"])
    if not (portioned and ours and theirs and {ours.unit, theirs.unit} <= {"kg", "l"}):
        return False
    portion = ours.amount / ours.packs
    return portion <= _PORTION and theirs.amount / theirs.packs > Decimal("2.5") * portion
