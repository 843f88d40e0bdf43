"""Whether a product holds a substance, such as gluten, or is in a group, such as sweets."""

from collections.abc import Iterable
from functools import cache

from cabaz.grocery.products import Product
from cabaz.grocery.terms import Phrases, Terms, entries, terms, word_set
from cabaz.grocery.text import fold
from cabaz.grocery.traits import Traits, kind_set, read_traits
from cabaz.grocery.vocabulary import vocabulary

# A "Vegan" badge on one of these is the shop's mistake.
_FROM_ANIMALS = "leite, iogurte, queijo, natas, manteiga, carne, ovo"


def substance_named(words: str) -> str | None:
    """Return the key in `diets.toml` of the substance or group that these very words name."""
    if fold(words) in vocabulary("diets")["not_in_the_singular"]:
        return None
    return _names().get(terms(words))


def group_named(words: str) -> bool:
    """Whether the words name many kinds of product, as "doces" does and "ovos" does not."""
    substance = substance_named(words)
    return substance is not None and substance not in vocabulary("diets")["also_products"]


def contains(product: Product, substance: str) -> bool:
    """Whether the product's name, shelf or badges show the substance."""
    substances = vocabulary("diets")["substances"]
    table = substances.get(substances[substance].get("like"), {}) | substances[substance]
    traits = read_traits(product)
    if realm := table.get("realm"):
        return bool(traits.realm == realm)
    if not is_food(product) or traits.kind in kind_set(table.get("except", "")):
        return False
    if any(contains(product, other) for other in table.get("apart_from", ())):
        return False
    if any(contains(product, other) for other in table.get("includes", ())):
        return True
    unless = set(table.get("unless", ()))
    if traits.kind in kind_set(table.get("recipes", "")):
        unless.discard("plant.plant")
    if _has_any(traits, unless) or ("badge.vegan" in unless and _is_vegan(product, traits)):
        return False
    unbranded = tuple(word for word in traits.words if word not in traits.brand)
    spared, telling = _listed(table.get("spared", "")), _listed(table.get("words", ""))
    if _has_any(traits, table.get("features", "").replace(",", " ").split()) or any(
        telling.meanings(spared.remove(words)) for words in (traits.words, unbranded)
    ):
        return True
    shelved, apart = (_is_on(traits, table.get(key, "")) for key in ("shelves", "other_shelves"))
    usually = (
        (shelved and not apart)
        or traits.kind in kind_set(table.get("kinds", ""))
        or bool(_listed(table.get("hints", "")).meanings(traits.words))
    )
    return usually and not spared.meanings(unbranded)


def is_food(product: Product) -> bool:
    """Whether people eat or drink it. In doubt they do, so that a diet still applies."""
    traits = read_traits(product)
    if traits.realm is None:
        return word_set("diets", "makers_of_goods").isdisjoint(traits.words)
    return traits.realm == "food"


def _is_on(traits: Traits, shelves: str) -> bool:
    """Only a shelf's first words count: "caldo de carne, peixe e legumes" proves no fish."""
    return any(part[: len(shelf)] == shelf for part in traits.shelf for shelf in _shelves(shelves))


def _has_any(traits: Traits, features: Iterable[str]) -> bool:
    return any(traits.has(*feature.split(".")) for feature in features)


def _is_vegan(product: Product, traits: Traits) -> bool:
    if {"vegan", "vegano", "vegana"} & set(traits.words):
        return True
    badged = ("vegan",) in map(terms, product.labels) or ("vegan",) in traits.shelf
    return badged and traits.kind not in kind_set(_FROM_ANIMALS)


@cache
def _names() -> dict[Terms, str]:
    substances = vocabulary("diets")["substances"]
    return {name: key for key, it in substances.items() for name in entries(it.get("names", ""))}


@cache
def _listed(listed: str) -> Phrases:
    return Phrases({"listed": listed})


@cache
def _shelves(listed: str) -> tuple[Terms, ...]:
    return tuple(entries(listed))
