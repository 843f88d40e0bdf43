"""Whether one product can stand in for another, whatever either costs."""

from collections.abc import Iterator
from typing import NamedTuple

from cabaz.grocery.terms import entries
from cabaz.grocery.traits import Traits, Verdict, facets, kind_set
from cabaz.grocery.vocabulary import vocabulary

# With two differences that each need a person's word, it is simply another product.
_MOST_DOUBTS = 2


class Likeness(NamedTuple):
    doubts: tuple[str, ...]
    """What a person should look at first: names of traits, "shelf" or "wording"."""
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
    doubts = [feature for feature, verdict in differences.items() if verdict == "ask"]
    same = set(original.words) == set(other.words)
    ours, theirs = original.unexplained - brands, other.unexplained - brands
    if not same:
        if _far_apart(original, other):
            return None
        if not _wording_agrees(original, other, ours, theirs):
            doubts.append("wording")
    if len(doubts) > _MOST_DOUBTS:
        return None
    score = (
        0.5 * _overlap(ours, theirs)
        + 0.2 * _overlap(frozenset(original.words), frozenset(other.words))
        + 0.2 / (1 + len(differences))
        + 0.1 * (original.shelf[-1:] == other.shelf[-1:])
    )
    return Likeness(tuple(doubts), score, same)


def _differences(original: Traits, other: Traits) -> Iterator[tuple[str, Verdict]]:
    for feature, facet in facets().items():
        ours = original.features.get(feature, frozenset())
        theirs = other.features.get(feature, frozenset())
        if ours == theirs:
            continue
        if not (ours and theirs) and original.kind in facet.strict:
            yield feature, "never"
        elif not theirs:
            yield feature, facet.lost
        else:
            yield feature, facet.changed if ours else facet.gained


def _wording_agrees(
    original: Traits, other: Traits, ours: frozenset[str], theirs: frozenset[str]
) -> bool:
    """Whether the words we cannot explain leave room to believe that the two are alike."""
    kinds = vocabulary("kinds")
    if original.kind in kind_set(kinds["personal"]):
        return False
    if original.kind in kind_set(kinds["ranges"]) or ours == theirs:
        return True
    if "goods" in (original.realm, other.realm):
        return False
    if ours and theirs:
        return _overlap(ours, theirs) >= 0.5
    # One name merely says more. A brand or a boast is a word or two; more is a recipe.
    return len(ours | theirs) <= 2


def _far_apart(original: Traits, other: Traits) -> bool:
    """One noun in unrelated aisles is two things, like the sweets and the tablets "pastilhas"."""
    broad = {word for (word,) in entries(vocabulary("kinds")["shelves"]["broad"])}
    ours, theirs = (
        {word for segment in traits.shelf[1:] for word in segment} - broad
        for traits in (original, other)
    )
    if not ours or not theirs or ours & theirs:
        return False
    known = original.kind in vocabulary("kinds")["spellings"]
    return not known and "organic" not in original.features | other.features


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0
