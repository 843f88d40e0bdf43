"""What a product is, read from its name, badges and category.

The words are data: see `kinds.toml`, `traits.toml` and `varieties.toml` in `vocabulary/`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

from cabaz.grocery.products import Product
from cabaz.grocery.sizes import read_size, without_size
from cabaz.grocery.terms import (
    Phrases,
    Terms,
    entries,
    names_a_store_brand,
    phrases,
    spelled_out,
    terms,
    word_set,
)
from cabaz.grocery.values import Value
from cabaz.grocery.vocabulary import vocabulary

Verdict = Literal["fine", "mild", "ask", "never"]


class Traits(Value):
    kind: str
    """The noun that says what it is: "leite", "leite de coco", "pao de leite"."""
    brand: Terms
    realm: str | None
    """food, pet, care, home or goods. None when neither category nor name tells."""
    features: dict[str, frozenset[str]]
    """Like `{"lactose": {"free"}, "species": {"pork"}}`. What is not stated is absent."""
    badged: frozenset[str]
    """The features that only a badge shows."""
    shelved: frozenset[str]
    """The features that only the category shows."""
    identity: frozenset[str]
    """The words that all packs of this very product share."""
    words: Terms
    """Of the name, without size and idioms."""
    content: Terms
    """The words of the name in order, without size, brand, packaging and praise."""
    unexplained: frozenset[str]
    """Words that are neither kind, feature, brand nor praise: a range, or something we miss."""
    shelf: tuple[Terms, ...]
    """The category, from department down. Empty when it says nothing."""

    def has(self, feature: str, value: str) -> bool:
        return value in self.features.get(feature, ())


@dataclass(frozen=True)
class Facet:
    """One table of `traits.toml`, whose head explains the fields."""

    lost: Verdict
    gained: Verdict
    changed: Verdict
    families: tuple[frozenset[str], ...]
    kin: tuple[frozenset[str], ...]
    best: str | None
    beyond_kind: bool
    defining: bool
    taste: bool
    strict: frozenset[str]
    lenient: frozenset[str]
    only: frozenset[str]
    exempt: frozenset[str]
    realms: tuple[str, ...]
    ignored: Phrases
    words: Phrases
    shelves: Phrases
    badges: Phrases
    patterns: tuple[str, ...]
    defaults: Mapping[str, set[str]]

    def covers(self, kind: str, realm: str | None) -> bool:
        if kind in self.exempt or (self.only and kind not in self.only):
            return False
        return not self.realms or (realm or "food") in self.realms


def read_traits(product: Product) -> Traits:
    return _read(product.name, product.brand or "", product.category, product.labels)


def is_store_brand(product: Product) -> bool:
    return names_a_store_brand(f"{product.brand or ''} {product.name}")


@cache
def kind_set(listed: str) -> frozenset[str]:
    """The kinds in one list of a vocabulary file."""
    return frozenset(_kind_named(phrase) for phrase in entries(listed))


@cache
def facets() -> dict[str, Facet]:
    tables = vocabulary("traits") | vocabulary("varieties")
    return {name: _facet(name, table) for name, table in tables.items()}


def _facet(name: str, table: dict[str, Any]) -> Facet:
    defaults = vocabulary("kinds")["defaults"].get(name, {})
    return Facet(
        lost=table.get("lost", "ask"),
        gained=table.get("gained", "ask"),
        changed=table.get("changed", "ask"),
        families=tuple(frozenset(family.split()) for family in table.get("families", ())),
        kin=tuple(frozenset(group.split()) for group in table.get("kin", ())),
        best=table.get("best"),
        beyond_kind=table.get("beyond_kind", False),
        defining=table.get("defining", False),
        taste=table.get("taste", False),
        strict=kind_set(table.get("strict", "")),
        lenient=kind_set(table.get("lenient", "")),
        only=kind_set(table.get("only", "")),
        exempt=kind_set(table.get("except", "")),
        realms=tuple(table.get("realms", ())),
        ignored=Phrases({"ignored": table.get("ignore", "")}),
        words=Phrases(table.get("words", {})),
        shelves=Phrases(table.get("shelves", {})),
        badges=Phrases(table.get("badges", {})),
        patterns=tuple(table.get("patterns", ())),
        defaults={kind: {value} for value, kinds in defaults.items() for kind in kind_set(kinds)},
    )


@lru_cache(maxsize=8192)
def _read(name: str, brand: str, category: str, labels: tuple[str, ...]) -> Traits:
    unsized = without_size(name)
    kind, kind_words = _kind(terms(unsized), terms(brand))
    words = phrases("terms", "idioms").remove(terms(unsized))
    shelf = _shelf(category)
    realm = _realm(terms(kind) + words, shelf)
    features: dict[str, frozenset[str]] = {}
    badged, shelved, explained = set(), set(), set(kind_words)
    for feature, facet in facets().items():
        if not facet.covers(kind, realm):
            continue
        found = _stated(facet, facet.ignored.remove(words), spelled_out(unsized), terms(kind))
        explained.update(word for _, phrase in found for word in phrase)
        # The name is the best witness: shelves are shared, and badges are sometimes wrong.
        stated = {value for value, _ in found}
        values = stated or _first(facet.shelves, shelf)
        if values and not stated:
            shelved.add(feature)
        if feature == "keeping":
            values = values or _keeping(name)
        values = values or facet.defaults.get(kind, set())
        if not values and (values := _first(facet.badges, tuple(map(terms, labels)))):
            badged.add(feature)
        if values:
            features[feature] = frozenset(values)
    content = tuple(dict.fromkeys(w for w in _plain(terms(unsized)) if w not in terms(brand)))
    unexplained = frozenset(content) - explained
    return Traits(
        kind=kind,
        brand=terms(brand),
        realm=realm,
        features=features,
        badged=frozenset(badged),
        shelved=frozenset(shelved),
        identity=frozenset(phrases("terms", "packaging").remove(terms(unsized))),
        words=words,
        content=content or words,
        unexplained=unexplained,
        shelf=shelf,
    )


def _keeping(name: str) -> set[str]:
    """What the size gives away: a drained weight is a tin or a jar, and loose goods are fresh."""
    if size := read_size(name):
        return {"preserved"} if size.drained else set()
    return {"fresh"} if "kg" in terms(name) else set()


def _plain(words: Terms) -> Terms:
    for listed in ("store_brands", "brands", "packaging", "filler"):
        words = phrases("terms", listed).remove(words)
    return words


def _stated(facet: Facet, words: Terms, name: str, kind: Terms) -> list[tuple[str, Terms]]:
    """The values that the name gives a facet, each with the words that gave it."""
    for pattern in facet.patterns:
        if hits := list(re.finditer(pattern, name)):
            return [("-".join(filter(None, hit.groups())), terms(hit[0])) for hit in hits]
    found = [(value, words[span.start : span.stop]) for value, span in facet.words.find(words)]
    if not facet.beyond_kind:
        return found
    own = facet.words.meanings(kind)
    return [(value, said) for value, said in found if value not in own and set(said) - set(kind)]


def _first(table: Phrases, shelf: tuple[Terms, ...]) -> set[str]:
    """What the widest segment that says anything says: frozen vegetables are frozen."""
    return next(filter(None, map(table.meanings, shelf)), set())


def _shelf(category: str) -> tuple[Terms, ...]:
    segments = tuple(filter(None, (terms(part.replace("-", " ")) for part in category.split("/"))))
    unsorted = {word for (word,) in entries(vocabulary("kinds")["unsorted_shelves"])}
    return () if segments and unsorted & set(segments[0]) else segments


def _realm(words: Terms, shelf: tuple[Terms, ...]) -> str | None:
    shelved = (realm for segment in shelf for realm, _ in phrases("kinds", "realms").find(segment))
    named = phrases("kinds", "realm_words").meanings(words)
    return next(shelved, None) or next((r for r in ("pet", "home", "care") if r in named), None)


def _kind(words: Terms, brand: Terms) -> tuple[str, Terms]:
    """The kind, and the words that told it."""
    unbranded = phrases("terms", "store_brands").remove(words)
    if unbranded[: len(brand)] == brand and unbranded[len(brand) :] and not _is_noun(brand):
        unbranded = unbranded[len(brand) :]
    while len(unbranded) > 1 and unbranded[0] in word_set("terms", "not_heads"):
        unbranded = unbranded[1:]
    if not unbranded:
        return "", ()
    head, *rest = unbranded
    fitting = [
        (kind, spelling)
        for kind, spelling in _spellings().get(head, ())
        if all(word in rest for word in spelling[1:])
    ]
    if fitting:
        # Between equals, the word nearest the head decides: "leite coco" before "… aveia".
        return max(fitting, key=lambda fit: (len(fit[1]), -unbranded.index(fit[1][-1])))
    telling = [word for word in _plain(tuple(rest)) if word not in brand]
    told: Terms = (head,)
    while told[-1] in word_set("kinds", "vague") and telling:
        told = (*told, telling.pop(0))
    return _kind_named(told), told


def _is_noun(brand: Terms) -> bool:
    """Some brands are all that a name says of its kind: "Coca-Cola zero"."""
    return bool(brand) and brand[0] in _spellings()


def _kind_named(phrase: Terms) -> str:
    return _kind_names().get(phrase, " ".join(phrase))


@cache
def _kind_names() -> dict[Terms, str]:
    return {next(entries(kind)): kind for kind in vocabulary("kinds")["spellings"]}


@cache
def _spellings() -> dict[str, list[tuple[str, Terms]]]:
    by_head: dict[str, list[tuple[str, Terms]]] = {}
    for kind, listed in vocabulary("kinds")["spellings"].items():
        for spelling in entries(listed):
            by_head.setdefault(spelling[0], []).append((kind, spelling))
    return by_head
