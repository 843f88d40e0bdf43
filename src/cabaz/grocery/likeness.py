"""Whether one product can stand in for another."""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.distance import Hamming

from cabaz.grocery.terms import entries
from cabaz.grocery.traits import Facet, Traits, Verdict, facets, kind_set
from cabaz.grocery.vocabulary import vocabulary

_MOST_COMPROMISES = 2
_LONG_WORD = 8  # letters, from which one wrong letter is a slip and not another noun
_LONG_STUB = 6


class Likeness(NamedTuple):
    doubts: tuple[str, ...]
    """What a person must look at before it is chosen: names of traits, or "wording"."""
    compromises: tuple[str, ...]
    """Differences that make it second best."""
    score: float
    """From 0 to 1."""
    same: bool
    """The same product, perhaps in another pack."""
    strange: bool
    """It brings words that may name another thing."""


def unsafe(original: Traits, other: Traits) -> bool:
    """True when the swap could harm or upset. No score outvotes this."""
    if (original.realm == "pet") != (other.realm == "pet"):
        return True
    if original.realm and other.realm and (original.realm == "food") != (other.realm == "food"):
        return True
    return any(verdict == "never" for _, verdict in _differences(original, other))


def compare(original: Traits, other: Traits, like_packs: bool) -> Likeness | None:
    """None when `other` must not be offered. `like_packs` says that size and price agree."""
    if not _same_kind(original, other) or unsafe(original, other):
        return None
    differences = dict(_differences(original, other))
    eased = [f for f in differences if differences[f] == "ask" and _is_eased(f, original, other)]
    differences.update(dict.fromkeys(eased, "mild"))
    same = original.identity == other.identity and not differences
    if not same:
        if _far_apart(original, other):
            return None
        differences["wording"] = _wording(original, other, like_packs)
    doubts, compromises = (
        tuple(feature for feature, verdict in differences.items() if verdict == wanted)
        for wanted in ("ask", "mild")
    )
    # With more to explain than this, it is simply another product.
    if differences.get("wording") == "never" or len(doubts) + len(eased) > 1:
        return None
    new = _unmatched(other, original)
    # What differs in a way that we know may also differ in one that we do not.
    if new and doubts and doubts != ("wording",):
        return None
    # A trait for which the shop files it elsewhere makes another product: dried fruit for fresh.
    brought = any(other.features.get(doubt, {"free"}) != {"free"} for doubt in doubts)
    if brought and _are_elsewhere(original, other):
        return None
    if len(compromises) > _MOST_COMPROMISES:
        doubts, compromises = doubts + compromises, ()
    score = (
        0.4 * _overlap(original.unexplained, other.unexplained)
        + 0.3 * _overlap(frozenset(original.words), frozenset(other.words))
        + 0.2 * (original.features == other.features)
        + 0.1 * _share_a_shelf(original, other)
    ) / (1 + len(eased))
    strange = bool(new) and differences.get("wording", "fine") != "fine"
    return Likeness(doubts, compromises, score, same, strange)


def _same_kind(original: Traits, other: Traits) -> bool:
    if original.kind == other.kind:
        return bool(original.kind)
    ours, theirs = original.kind.split(), other.kind.split()
    if len(ours) != len(theirs) or ours[:-1] != theirs[:-1] or _are_elsewhere(original, other):
        return False
    short, long = sorted((ours[-1], theirs[-1]), key=len)
    if len(short) == len(long) >= _LONG_WORD:
        # A slip, like "barbeque". A last letter is never one: "pimento", "pimenta".
        return short[-1] == long[-1] and Hamming.distance(short, long) == 1
    # Cut short, like "refrig.": the shelf must vouch for it.
    return len(short) >= _LONG_STUB and long.startswith(short) and _share_a_shelf(original, other)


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
    # Saying less, like chocolate for banana and chocolate, brings nothing new.
    if theirs < ours and facet.defining and facet.changed == "ask":
        return "mild"
    if any(swapped <= family for family in facet.families):
        return "mild"
    return "ask" if any(swapped <= group for group in facet.kin) else facet.changed


def _is_eased(feature: str, original: Traits, other: Traits) -> bool:
    """One flavour of yoghurt will do for another, though one of its own family does better."""
    both = feature in original.features and feature in other.features
    return both and original.kind in facets()[feature].lenient


def _unmatched(traits: Traits, other: Traits) -> frozenset[str]:
    """The unexplained words of one name that neither the other name nor its shelf has."""
    shelf = other.shelf[-1] if _share_a_shelf(traits, other) else ()
    return traits.unexplained.difference(other.words, shelf)


def _wording(original: Traits, other: Traits, like_packs: bool) -> Verdict:
    """Whether the words that we cannot explain are a maker's range, or name another thing."""
    kinds = vocabulary("kinds")
    lost, new = _unmatched(original, other), _unmatched(other, original)
    related = bool(original.unexplained & other.unexplained)
    same_shelf, elsewhere = _share_a_shelf(original, other), _are_elsewhere(original, other)
    one_maker = bool(original.brand) and original.brand == other.brand
    requalified = bool(new & other.qualifiers)
    # Even a question needs some sign that the two serve one purpose.
    unsure: Verdict = "never" if new and not related and (requalified or not same_shelf) else "ask"

    baby_food = original.realm == "food" and original.has("age", "child")
    if original.kind in kind_set(kinds["personal"]) or (
        baby_food and (lost or new or not one_maker)
    ):
        return unsure
    if not (lost or new):
        return "fine"
    if original.kind in kind_set(kinds["ranges"]):
        return "mild" if requalified or (new and elsewhere) else "fine"
    shared = original.features.keys() & other.features.keys()
    if original.realm != "goods" and any(facets()[feature].defining for feature in shared):
        return "mild"
    if _is_remedy(original) or (requalified and (lost or not like_packs)):
        return unsure
    if original.kind in kind_set(kinds["varied"]):
        return "mild" if related or not (lost or requalified or len(new) > 2) else unsure
    # A maker does not sell one thing under two names, and two figures are two specifications.
    if lost and new and (one_maker or (_has_figure(lost) and _has_figure(new))):
        return unsure
    if "goods" in (original.realm, other.realm):
        return "mild" if like_packs and (same_shelf or related) and not elsewhere else unsure
    # One name merely says more. A brand or a boast is a word or two; more is a recipe.
    terse = not (lost and new) and len(lost | new) <= 2 and original.realm != "care"
    return "mild" if same_shelf or terse or (like_packs and not elsewhere) else unsure


def _is_remedy(traits: Traits) -> bool:
    remedies = {word for (word,) in entries(vocabulary("kinds")["shelves"]["remedies"])}
    return any(remedies.intersection(segment) for segment in traits.shelf)


def _has_figure(words: frozenset[str]) -> bool:
    return any(word[0].isdigit() for word in words)


def _far_apart(original: Traits, other: Traits) -> bool:
    """One noun in unrelated aisles is two things, like the sweets and the tablets "pastilhas"."""
    one_frozen = ("frozen" in original.features) != ("frozen" in other.features)
    two_realms = len({original.realm, other.realm} - {None}) == 2
    if original.shelf and other.shelf and (one_frozen or two_realms):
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


def _are_elsewhere(original: Traits, other: Traits) -> bool:
    return bool(original.shelf and other.shelf) and not _share_a_shelf(original, other)


def _share_a_shelf(original: Traits, other: Traits) -> bool:
    return bool(original.shelf) and original.shelf[-1:] == other.shelf[-1:]


def _overlap(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 1.0
