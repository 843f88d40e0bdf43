"""What can be measured about a candidate beside the original: the inputs of the model.

Most measures hold for any product. Those that name a kind, an aisle or a trait count for nothing
where the examples were too few to give them a weight.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import takewhile

from cabaz.grocery.packs import Conversion, convert, size_beside
from cabaz.grocery.products import Product
from cabaz.grocery.substitutes.differences import differences, missing
from cabaz.grocery.terms import Terms, terms
from cabaz.grocery.traits import Traits, Verdict, facets, is_store_brand, read_traits

Evidence = dict[str, float]


@dataclass(frozen=True)
class Comparison:
    """One candidate beside the original."""

    product: Product
    same: bool
    """The same product, perhaps in another pack."""
    differences: Mapping[str, Verdict]
    conversion: Conversion
    evidence: Evidence

    @property
    def unsafe(self) -> bool:
        return "never" in self.differences.values()


def compare(original: Product, quantity: Decimal, found: Sequence[Product]) -> list[Comparison]:
    """Compare each product of a search with the original, and with the others found."""
    brands = {terms(each.brand): each.brand for each in (original, *found) if each.brand}
    ours, *all_theirs = (read_traits(_branded(each, brands)) for each in (original, *found))
    peers = [t for t in all_theirs if t.kind == ours.kind or t.shelf[-1:] == ours.shelf[-1:]]
    usage = Counter(word for peer in peers for word in set(peer.words))
    compared = []
    for product, theirs in zip(found, all_theirs, strict=True):
        differing, conversion = differences(ours, theirs), convert(quantity, original, product)
        evidence = (
            _names(ours, theirs)
            | _usage(ours, theirs, usage, len(peers))
            | _shelves(ours, theirs)
            | _traits(ours, theirs, differing)
            | _packs(original, product)
            | _prices(original, product)
        )
        same = ours.identity == theirs.identity and not differing
        compared.append(Comparison(product, same, differing, conversion, evidence))
    best = max((each.evidence["words_kept"] for each in compared if not each.unsafe), default=0)
    for each in compared:
        each.evidence["another_keeps_more"] = best - each.evidence["words_kept"]
    return compared


def _branded(product: Product, brands: Mapping[Terms, str]) -> Product:
    """A product from an old order has no brand, but its neighbours show which words are one."""
    words = set(terms(product.name))
    named = [brand for brand in brands if brand and words.issuperset(brand)]
    if product.brand or not named:
        return product
    return product.but(brand=brands[max(sorted(named), key=len)])


def _names(ours: Traits, theirs: Traits) -> Evidence:
    lost, new = missing(ours.content, theirs), missing(theirs.content, ours)
    unknown_lost, unknown_new = ours.unexplained & set(lost), theirs.unexplained & set(new)
    unknown = math.log1p(len(unknown_lost)) + math.log1p(len(unknown_new))
    return {
        "same_kind": ours.kind == theirs.kind,
        "other_kind_shares_words": ours.kind != theirs.kind and len(ours.content) - len(lost) > 1,
        "second_word_new": bool(set(theirs.content[1:2]) & set(new)),
        "words_shared": math.log1p(len(ours.content) - len(lost)),
        "words_kept": 1 - len(lost) / max(1, len(ours.content)),
        "nothing_lost": not lost,
        "nothing_new": not new,
        "unknown_lost": math.log1p(len(unknown_lost)),
        "unknown_new": math.log1p(len(unknown_new)),
        # Where the brand is not known, an unknown word may be the brand.
        "unknown_lost_beside_brand": bool(unknown_lost and ours.brand),
        "unknown_new_beside_brand": bool(unknown_new and theirs.brand),
        "same_brand": bool(ours.brand) and ours.brand == theirs.brand,
        **_kind_and_aisle(ours, unknown),
    }


def _kind_and_aisle(ours: Traits, unknown: float) -> Evidence:
    """One sausage is much like another whatever it is called, and one cut of meat is not."""
    aisle = "_".join(ours.shelf[1]) if len(ours.shelf) > 1 else "none"
    return {
        f"kind_{ours.kind.replace(' ', '_')}": 1,
        f"aisle_{aisle}": 1,
        f"aisle_{aisle}_unknown_words": unknown,
        "unknown_in_non_food": unknown * (ours.realm not in ("food", None)),
    }


def _usage(ours: Traits, theirs: Traits, usage: Mapping[str, int], peers: int) -> Evidence:
    """A word that several similar products use marks a type; one used once is a maker's own."""
    others = max(2, peers - 1)
    lost = missing(ours.content, theirs)
    kept = set(ours.content).difference(lost)
    return {
        "lost_word_is_common": min(1, max((usage[word] for word in lost), default=0) / others),
        "kept_word_is_rare": max([0, *(1 - max(0, usage[word] - 1) / others for word in kept)]),
    }


def _shelves(ours: Traits, theirs: Traits) -> Evidence:
    if not (ours.shelf and theirs.shelf):
        return {"their_shelf_unknown": bool(ours.shelf)}
    levels = list(zip(ours.shelf, theirs.shelf, strict=False))
    shared = len(list(takewhile(lambda level: level[0] == level[1], levels)))
    apart = shared < len(levels) and ours.shelf[-1] != theirs.shelf[-1]
    organic = "organic" in ours.features or "organic" in theirs.features
    return {
        "same_shelf": ours.shelf[-1] == theirs.shelf[-1],
        "other_aisle": apart and shared < 2,
        "other_section": apart and shared < 3,
        # Organic products have a department of their own, so their place says little.
        "apart_as_organic": apart and shared < 2 and organic,
        "our_shelf_names_theirs": bool(set(theirs.content[:1]) & set(ours.shelf[-1])),
    }


def _traits(ours: Traits, theirs: Traits, differing: Mapping[str, Verdict]) -> Evidence:
    verdicts = Counter(verdict for trait, verdict in differing.items() if trait != "flavour")
    flavours, other_flavours = (each.features.get("flavour", ()) for each in (ours, theirs))
    shared = [name for name, value in ours.features.items() if theirs.features.get(name) == value]
    return {
        **{f"trait_{trait}_{verdict}": 1 for trait, verdict in differing.items()},
        "questions": verdicts["ask"],
        "compromises": verdicts["mild"],
        "harmless_differences": verdicts["fine"],
        "flavour_lost": any(each not in other_flavours for each in flavours),
        "flavour_new": any(each not in flavours for each in other_flavours),
        "flavour_swapped": bool(flavours and other_flavours) and "flavour" in differing,
        "any_flavour_will_do": "flavour" in differing and ours.kind in facets()["flavour"].lenient,
        "same_variety": any(facets()[name].defining for name in shared),
        "traits_shared": math.log1p(len(shared)),
        "non_food": ours.realm not in ("food", None),
    }


def _packs(original: Product, other: Product) -> Evidence:
    ours, theirs = size_beside(original, other), size_beside(other, original)
    if not (ours and theirs):
        return {}
    if ours.unit != theirs.unit and {ours.unit, theirs.unit} != {"kg", "l"}:
        return {"other_unit": 1}
    gap = min(2, abs(math.log(ours.amount / ours.packs / (theirs.amount / theirs.packs))))
    return {
        "other_unit": ours.unit != theirs.unit,
        "portion_gap": gap,
        "same_portion": gap < 0.15,
        "portions_against_one_pack": gap * ((ours.packs > 1) != (theirs.packs > 1)),
    }


def _prices(original: Product, other: Product) -> Evidence:
    """Logarithms of ratios, capped so that one absurd price cannot decide alone."""
    one_pack = convert(Decimal(1), original, other)
    per_amount = math.log(one_pack.price_ratio or 1)
    per_pack = abs(math.log(other.price / original.price)) if original.price and other.price else 0
    return {
        "store_brand": is_store_brand(other),
        "dearer": min(max(per_amount, 0), 1.5),
        "much_dearer": min(max(per_amount - 0.35, 0), 0.4),
        "over_half_dearer": per_amount > math.log(1.55),
        "much_cheaper": min(max(-per_amount - 0.4, 0), 1.5),
        "pack_price_gap": min(per_pack, 1.5),
        "amounts_incomparable": one_pack.price_ratio is None,
    }
