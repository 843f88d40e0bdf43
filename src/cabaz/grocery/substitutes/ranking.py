"""Decides which candidates are preselected, shown as a question or left out, and in what order."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from cabaz.grocery.diet import is_about, is_named, objection
from cabaz.grocery.packs import measures
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.sizes import read_size
from cabaz.grocery.substitutes.evidence import Comparison, compare
from cabaz.grocery.substitutes.model import Chances, estimate
from cabaz.grocery.traits import facets, kind_set, read_traits
from cabaz.grocery.values import Reason, Value, reason
from cabaz.grocery.vocabulary import vocabulary

_MOST_OFFERS = 5
# The model's chances that a candidate is acceptable.
_TO_PRESELECT, _TO_SHOW_BESIDE_A_PICK, _TO_SAVE_MONEY = 0.33, 0.25, 0.5
_TO_CHANGE_TASTE = 0.5  # from which another flavour, variety or colour is no longer a question
_ODDS_TO_PRESELECT = 4  # times the chance of being unsuitable
_SAME_PRODUCT_LEAD = 0.1
# Above this chance of being unsuitable, a candidate is shown only if it is likelier acceptable.
_SUSPECT = 0.2
# Times the original's price for equal amounts: the usual limit, and that for a small premium.
_DEAR, _LUXURY = (1.5, 2.0), (2.5, 4.0)
_SMALL_PREMIUM = 4  # euros on a pack
_FAIR_SURPLUS = 1.6  # times the amount wanted
_SMALL_OUTLAY = 10  # euros on the line, which excuse a bigger surplus
_PORTION = Decimal("0.33")  # litres or kilos that one person finishes at once
_LEAST_SAVING = Decimal("0.10")  # euros, and share of the line
_LARGER_TIN = 2  # times the original's size
_LEAST_AMOUNT = 0.8  # of the original's, in a cheaper equivalent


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
    comparison: Comparison
    chances: Chances
    doubts: tuple[Reason, ...] = ()
    """What a person must look at. With any, it is not preselected."""
    compromises: tuple[Reason, ...] = ()
    accepted: bool = False

    @property
    def offer(self) -> Offer:
        conversion = self.comparison.conversion
        why = [*self.doubts, *self.compromises, _praise(self.comparison)][0]
        return Offer(
            product=self.comparison.product,
            quantity=conversion.quantity,
            cost_difference=conversion.cost_difference,
            reason=reason("substitute.accepted") if self.accepted else why,
        )


def rank(
    original: Product,
    quantity: Decimal,
    candidates: Iterable[Product],
    rules: Sequence[Rule] = (),
    bought: Collection[str] = (),
) -> Ranking:
    """The substitutes for `quantity` of `original`. "Nothing suitable" is a good answer.

    Among those fit to preselect, one whose pid is in `bought` comes first.
    """
    if _is_irreplaceable(original, rules):
        return Ranking(reason=reason("substitute.never"))
    judged = sorted(
        _judge_all(original, quantity, candidates, rules),
        key=lambda each: (
            not each.accepted,
            bool(each.doubts),
            bool(each.doubts) or each.comparison.product.pid not in bought,
            -each.chances.acceptable - _SAME_PRODUCT_LEAD * each.comparison.same,
            each.comparison.product.pid,
        ),
    )
    if not judged:
        return Ranking(reason=reason("substitute.nothing_suitable"))
    best, *others = judged
    if best.doubts:
        offers = tuple(each.offer for each in judged[:_MOST_OFFERS])
        return Ranking(offers=offers, reason=reason("substitute.unsure"))
    alike = [each for each in others if each.chances.acceptable >= _TO_SHOW_BESIDE_A_PICK]
    offers = tuple(each.offer for each in [best, *alike][:_MOST_OFFERS])
    return Ranking(pick=offers[0], offers=offers)


def cheaper_equivalents(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule] = ()
) -> tuple[Offer, ...]:
    """The candidates that save money on `quantity` of `original`, biggest saving first.

    Each could be preselected as a substitute, makes no compromise, and saves through its price
    rather than by being less.
    """
    if original.price is None or _is_irreplaceable(original, rules):
        return ()
    least = max(_LEAST_SAVING, _LEAST_SAVING * original.price * quantity)
    savings = []
    for each in _judge_all(original, quantity, candidates, rules):
        conversion = each.comparison.conversion
        if (
            not (each.doubts or each.compromises)
            and (each.accepted or each.chances.acceptable >= _TO_SAVE_MONEY)
            and (conversion.cost_difference or 0) <= -least
            and (conversion.price_ratio or 1) <= 1 - _LEAST_SAVING
            and (conversion.amount_ratio or 0) >= _LEAST_AMOUNT
            and not _is_a_much_larger_tin(original, each.comparison.product)
        ):
            savings.append(each.offer)
    return tuple(sorted(savings, key=lambda offer: (offer.cost_difference, offer.product.pid)))


def _is_a_much_larger_tin(original: Product, candidate: Product) -> bool:
    """An open tin does not keep, so one large one saves nothing on three small ones."""
    ours, theirs = read_size(original.name), read_size(candidate.name)
    if not (ours and theirs and ours.unit == theirs.unit):
        return False
    tinned = ours.drained or read_traits(original).has("keeping", "preserved")
    return bool(tinned) and theirs.amount / theirs.packs > _LARGER_TIN * ours.amount / ours.packs


def _is_irreplaceable(original: Product, rules: Sequence[Rule]) -> bool:
    return any(rule.kind == "never_substitute" and is_about(rule, original) for rule in rules)


def _judge_all(
    original: Product, quantity: Decimal, candidates: Iterable[Product], rules: Sequence[Rule]
) -> list[_Judged]:
    """The candidates that may be shown at all."""
    found = {each.pid: each for each in candidates if each.pid != original.pid}
    judged = []
    for each in compare(original, quantity, list(found.values())):
        if each.unsafe or not each.product.available or objection(each.product, rules):
            continue
        answer, chances = _last_answer(original, each.product, rules), estimate(each.evidence)
        if answer == "accepted":
            judged.append(_Judged(each, chances, accepted=True))
        elif answer is None and (each.same or _is_worth_showing(original, each, chances)):
            judged.append(_judge(original, each, chances))
    return judged


def _is_worth_showing(original: Product, comparison: Comparison, chances: Chances) -> bool:
    return (
        chances.unsuitable < max(_SUSPECT, chances.acceptable)
        and not _exceeds(_LUXURY, original, comparison)
        # With two things to explain, it is simply another product.
        and (comparison.evidence["questions"] < 2 or chances.acceptable >= _TO_SHOW_BESIDE_A_PICK)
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


def _judge(original: Product, comparison: Comparison, chances: Chances) -> _Judged:
    candidate, conversion = comparison.product, comparison.conversion
    verdicts = dict(comparison.differences)
    # An unknown word may be what took the place of the flavour, and be far from it.
    explained = not comparison.evidence["unknown_new_beside_brand"]
    if explained and chances.acceptable >= _TO_CHANGE_TASTE:
        tastes = (trait for trait, facet in facets().items() if facet.taste)
        verdicts |= {trait: "mild" for trait in tastes if verdicts.get(trait) == "ask"}
    doubts, compromises = (
        [_check(trait) for trait, verdict in verdicts.items() if verdict == wanted]
        for wanted in ("ask", "mild")
    )
    if _exceeds(_DEAR, original, comparison):
        times = round(conversion.price_ratio or 1, 1)
        doubts.append(reason("substitute.much_dearer", times=times))
    if conversion.amount_ratio is None and not _is_one_for_one(original, candidate):
        doubts.append(reason("substitute.unknown_amount"))
    elif _loses_portions(original, candidate, comparison.same):
        doubts.append(reason("substitute.other_pack"))
    elif (conversion.amount_ratio or 1) > _FAIR_SURPLUS:
        extra = conversion.cost_difference
        cheap = extra is not None and extra <= _SMALL_OUTLAY
        (compromises if cheap else doubts).append(reason("substitute.other_pack"))
    likely = chances.acceptable >= max(_TO_PRESELECT, _ODDS_TO_PRESELECT * chances.unsuitable)
    if not (likely or comparison.same):
        # "Like for like, but dearer" would claim too much, so a trait or the description leads.
        traits = [each for each in (*doubts, *compromises) if each.code == "substitute.differs"]
        doubts = traits or [_check("wording")]
    return _Judged(comparison, chances, tuple(doubts), tuple(compromises))


def _check(trait: str) -> Reason:
    return reason("substitute.differs", trait=f"substitute.trait_{trait}")


def _praise(comparison: Comparison) -> Reason:
    price_ratio = comparison.conversion.price_ratio
    if comparison.same:
        return reason("substitute.same_product")
    if price_ratio is None or abs(price_ratio - 1) < 0.03:
        return reason("substitute.alike")
    code = "substitute.alike_cheaper" if price_ratio < 1 else "substitute.alike_dearer"
    return reason(code, share=round(abs(price_ratio - 1), 2))


def _exceeds(limits: tuple[float, float], original: Product, comparison: Comparison) -> bool:
    ratio = comparison.conversion.price_ratio or 1
    excused = comparison.same or float(original.price or 0) * (ratio - 1) <= _SMALL_PREMIUM
    usual, raised = limits
    return ratio > (raised if excused else usual)


def _is_one_for_one(original: Product, candidate: Product) -> bool:
    """Where a name states no size, packs at about the same price are taken to be alike."""
    if (measures(original) and measures(candidate)) or original.weighed or candidate.weighed:
        return False
    if not (original.price and candidate.price):
        return False
    return max(candidate.price, original.price) / min(candidate.price, original.price) <= _DEAR[0]


def _loses_portions(original: Product, candidate: Product, same: bool) -> bool:
    """A litre does not fit in a lunch box. One small bottle may become a big one of the same."""
    ours, theirs = read_size(original.name), read_size(candidate.name)
    portioned = read_traits(original).kind in kind_set(vocabulary("kinds")["portioned"])
    if not (portioned and ours and theirs and {ours.unit, theirs.unit} <= {"kg", "l"}):
        return False
    if same and ours.packs == 1:
        return False
    portion = ours.amount / ours.packs
    return portion <= _PORTION and theirs.amount / theirs.packs > Decimal("2.5") * portion
