"""Whether one product can stand in for another, whatever either costs."""

from collections.abc import Iterator
from typing import NamedTuple

from cabaz.grocery.terms import entries
from cabaz.grocery.traits import Facet, Traits, Verdict, facets, kind_set
from cabaz.grocery.vocabulary import vocabulary

_MOST_COMPROMISES = 2


class Likeness(NamedTuple):
    doubts: tuple[str, ...]
    """What a person must look at before it is chosen: names of traits, or "wording"."""
    compromises: tuple[str, ...]
    """Differences that make it second best."""
    score: float
    """From 0 to 1."""
    same: bool
    """The same product, perhaps in another pack."""


def unsafe(original: Traits, other: Traits) -> bool:
    """True when the swap could harm or upset. No score outvotes this."""
    if (original.realm == "pet") != (other.realm == "pet"):
        return True
    if original.realm and other.realm and (original.realm == "food") != (other.realm == "food"):
        return True
    return any(verdict == "never" for _, verdict in _differences(original, other))


def compare(original: Traits, other: Traits, brands: frozenset[str]) -> Likeness | None:
    """None when `other` must not be offered. `brands` are words known to name a maker."""
    if not original.kind or original.kind != other.kind or unsafe(original, other):
        return None
    differences = dict(_differences(original, other))
    eased = [f for f in differences if differences[f] == "ask" and _is_eased(f, original, other)]
    differences.update(dict.fromkeys(eased, "mild"))
    same = original.identity == other.identity and not differences
    ours, theirs = original.unexplained - brands, other.unexplained - brands
    if not same:
        if _far_apart(original, other):
            return None
        differences["wording"] = _wording(original, other, ours, theirs)
    doubts, compromises = (
        tuple(feature for feature, verdict in differences.items() if verdict == wanted)
        for wanted in ("ask", "mild")
    )
    same_shelf = _share_a_shelf(original, other)
    # With more to explain than this, it is simply another product.
    if len(doubts) + len(eased) > (2 if same_shelf else 1):
        return None
    # What differs in a way that we know may also differ in one that we do not.
    strange = theirs - ours and differences.get("wording", "fine") != "fine"
    elsewhere = original.shelf and other.shelf and not same_shelf
    if strange and doubts and (elsewhere or doubts != ("wording",)):
        return None
    if len(compromises) > _MOST_COMPROMISES:
        doubts, compromises = doubts + compromises, ()
    score = (
        0.4 * _overlap(ours, theirs)
        + 0.3 * _overlap(frozenset(original.words), frozenset(other.words))
        + 0.2 * (original.features == other.features)
        + 0.1 * same_shelf
    ) / (1 + len(eased))
    return Likeness(doubts, compromises, score, same)


def _differences(original: Traits, other: Traits) -> Iterator[tuple[str, Verdict]]:
    for feature, facet in facets().items():
        ours = original.features.get(feature, frozenset())
        theirs = other.features.get(feature, frozenset())
        if ours == theirs:
            continue
        if ours and theirs:
            yield feature, _change(facet, ours, theirs)
        elif original.kind in facet.strict:
            yield feature, "never"
        elif ours:
            yield feature, facet.lost
        # Many products wear a "sem glúten" badge without being made for that diet.
        elif not (feature in other.badged and theirs == {"free"} and facet.gained == "ask"):
            yield feature, facet.gained


def _change(facet: Facet, ours: frozenset[str], theirs: frozenset[str]) -> Verdict:
    if theirs == {facet.best}:
        return "fine"
    swapped = ours ^ theirs if ours - theirs and theirs - ours else ours | theirs
    if any(swapped <= family for family in facet.families):
        return "mild"
    return "ask" if any(swapped <= group for group in facet.kin) else facet.changed


def _is_eased(feature: str, original: Traits, other: Traits) -> bool:
    """One flavour of yoghurt will do for another, though one of its own family does better."""
    both = feature in original.features and feature in other.features
    return both and original.kind in facets()[feature].lenient


def _wording(
    original: Traits, other: Traits, ours: frozenset[str], theirs: frozenset[str]
) -> Verdict:
    """How far the words that we cannot explain leave room to believe that the two are alike."""
    kinds = vocabulary("kinds")
    baby_food = original.realm == "food" and original.has("age", "child")
    if original.kind in kind_set(kinds["personal"]) or baby_food:
        return "ask"
    if ours == theirs or original.kind in kind_set(kinds["ranges"]):
        return "fine"
    shared = original.features.keys() & other.features.keys()
    if original.realm != "goods" and any(facets()[feature].defining for feature in shared):
        return "mild"
    if original.kind in kind_set(kinds["varied"]):
        return "ask" if ours - theirs or len(theirs) > 2 else "mild"
    # The same noun on the same shelf is nearly always the same thing, except among remedies.
    if original.realm in ("food", "home", "pet") and _share_a_shelf(original, other):
        return "mild"
    if {"goods", "care"} & {original.realm, other.realm}:
        return "ask"
    if ours and theirs:
        return "mild" if _overlap(ours, theirs) >= 0.5 else "ask"
    # One name merely says more. A brand or a boast is a word or two; more is a recipe.
    return "mild" if len(ours | theirs) <= 2 else "ask"


def _far_apart(original: Traits, other: Traits) -> bool:
    """One noun in unrelated aisles is two things, like the sweets and the tablets "pastilhas"."""
    one_frozen = ("frozen" in original.features) != ("frozen" in other.features)
    if original.shelf and other.shelf and (one_frozen or original.realm != other.realm):
        return True
    broad = {word for (word,) in entries(vocabulary("kinds")["shelves"]["broad"])}
    ours, theirs = (
        {word for segment in traits.shelf[1:] for word in segment} - broad
        for traits in (original, other)
    )
    if not ours or not theirs or ours & theirs:
        return False
    known = original.kind in vocabulary("kinds")["spellings"]
    return not known and "organic" not in original.features | other.features


def _share_a_shelf(original: Traits, other: Traits) -> bool:
    return bool(original.shelf) and original.shelf[-1:] == other.shelf[-1:]


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0
