"""The written rules: a verdict on each way in which two products differ. No score outvotes them."""

from collections.abc import Iterable, Iterator

from rapidfuzz.fuzz import ratio

from cabaz.grocery.traits import Facet, Traits, Verdict, facets, kind_set
from cabaz.grocery.vocabulary import vocabulary

_SHORTEST_STEM = 4  # letters, from which "choc" is "chocolate"
_SAME_SPELLING = 84  # per cent: one wrong letter in seven


def differences(original: Traits, other: Traits) -> dict[str, Verdict]:
    """The verdict on each trait that differs. "wording" stands for words that no trait explains."""
    found = dict(_trait_differences(original, other))
    if _are_for_other_uses(original, other):
        found["realm"] = "never"
    if "plant" in original.features and "plant" in other.features:
        found.pop("meat_free", None)
    if "age" in found and _is_baby_range_filed_apart(original, other):
        found["age"] = "ask"
    if original.kind != other.kind:
        found["kind"] = _kind_verdict(original, other)
    if "flavour" in found and ("flavour" in original.features) != ("flavour" in other.features):
        found["flavour"] = _unstated_flavour(original, other, found["flavour"])
    if _wording_needs_a_look(original, other):
        found["wording"] = "ask"
    return found


def _are_for_other_uses(original: Traits, other: Traits) -> bool:
    """True for pet against human, food against the rest, and body care against cleaning."""
    if (original.realm == "pet") != (other.realm == "pet"):
        return True
    realms = {original.realm, other.realm} - {None}
    return len(realms) == 2 and ("food" in realms or realms == {"care", "home"})


def _trait_differences(original: Traits, other: Traits) -> Iterator[tuple[str, Verdict]]:
    for feature, facet in facets().items():
        ours = original.features.get(feature, frozenset())
        theirs = other.features.get(feature, frozenset())
        if ours == theirs:
            continue
        if ours and theirs:
            yield feature, _change(facet, ours, theirs, original.kind)
        # A trait is read only for some kinds, but a name of another kind may state it too.
        elif ours | theirs == facet.words.meanings((other if ours else original).words):
            continue
        elif original.kind in facet.strict:
            yield feature, "never"
        # Without a category, a product cannot show a trait that only a shelf would.
        elif feature in original.shelved and not other.shelf and facet.lost != "never":
            continue
        elif ours:
            yield feature, facet.lost
        # Many products wear a "sem glúten" badge without being made for that diet.
        elif not (feature in other.badged and theirs == {"free"} and facet.gained == "ask"):
            yield feature, facet.gained


def _is_baby_range_filed_apart(original: Traits, other: Traits) -> bool:
    """The shop files one maker's purée under babies, and its next flavour under organic."""
    alike = (original.kind, original.brand) == (other.kind, other.brand)
    return "age" in original.shelved and alike and bool(original.unexplained & other.unexplained)


def _change(facet: Facet, ours: frozenset[str], theirs: frozenset[str], kind: str) -> Verdict:
    if theirs == {facet.best}:
        return "fine"
    swapped = ours ^ theirs if ours - theirs and theirs - ours else ours | theirs
    # Saying less, like chocolate for banana and chocolate, brings nothing new.
    if theirs < ours and facet.defining and facet.changed == "ask":
        return "mild"
    if theirs < ours and facet.changed == "never" and facet.lost == "ask":
        return "ask"
    if kind in facet.lenient or any(swapped <= family for family in facet.families):
        return "mild"
    return "ask" if any(swapped <= group for group in facet.kin) else facet.changed


def _kind_verdict(original: Traits, other: Traits) -> Verdict:
    """How far apart two different kinds are: "carpaccio de salmão" is near "salmão"."""
    if {original.kind, other.kind} <= vocabulary("kinds")["spellings"].keys():
        return "never"
    pairs = ((original, other), (other, original))
    named = [not missing(one.content[:1], two) for one, two in pairs]
    # The head of a hake names the hake, but the hake does not name its head.
    return "fine" if all(named) else "mild" if any(named) else "never"


def _wording_needs_a_look(original: Traits, other: Traits) -> bool:
    """True where a word that cabaz does not know could be an ingredient, a dose or a fit."""
    if original.identity == other.identity:
        return False
    kinds = vocabulary("kinds")
    lost, new = missing(original.unexplained, other), missing(other.unexplained, original)
    if original.kind in kind_set(kinds["personal"]):
        return True
    if any(kind_set(kinds["remedy_shelves"]).intersection(part) for part in original.shelf):
        return bool(lost or new)
    if lost and new and original.kind in kind_set(kinds["varied"]):
        return True
    # Two kinds of spray do two jobs, and two figures are two specifications. Nappies of one size
    # may state different weights.
    if original.realm not in ("food", None) and "nappy" not in original.features:
        akin = set(original.kind.split()) & set(other.kind.split())
        other_job = original.kind != other.kind and bool(akin)
        return other_job or all(any(word[0].isdigit() for word in words) for words in (lost, new))
    if original.realm == "food" and original.has("age", "child"):
        return original.brand != other.brand or bool(lost and new)
    return original.kind in kind_set(kinds["recipes"]) and bool(lost or new)


def _unstated_flavour(original: Traits, other: Traits, verdict: Verdict) -> Verdict:
    """The verdict when only one name has a known flavour, and the other may have an unknown one."""
    lenient = original.kind in facets()["flavour"].lenient
    if verdict == "never":
        return (
            "ask"
            if lenient and "unflavoured" not in original.features | other.features
            else verdict
        )
    if "flavour" in original.features:
        return "ask" if missing(other.unexplained, original) else verdict
    # A plain thing gains a flavour, unless a word that it loses was one.
    return verdict if missing(original.unexplained, other) and not lenient else "ask"


def missing(words: Iterable[str], other: Traits) -> list[str]:
    """Those of the words that the other name lacks, even abbreviated or misspelt."""
    return [word for word in words if not any(_alike(word, each) for each in other.identity)]


def _alike(one: str, other: str) -> bool:
    if min(len(one), len(other)) < _SHORTEST_STEM:
        return one == other
    return one.startswith(other) or other.startswith(one) or ratio(one, other) >= _SAME_SPELLING
