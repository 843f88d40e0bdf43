"""The household's diets and "never" rules, which bind every automatic choice."""

from collections.abc import Iterable
from functools import cache

from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.sizes import without_size
from cabaz.grocery.terms import Phrases, entries, terms, word_set
from cabaz.grocery.traits import Traits, kind_set, read_traits
from cabaz.grocery.values import Reason, reason
from cabaz.grocery.vocabulary import vocabulary

DIETS: tuple[str, ...] = tuple(vocabulary("diets")["diets"])
"""What `Rule.subject` holds for a diet. The message `diet.<key>` names each."""


def read_diet(words: str) -> str | None:
    """The diet that Portuguese or English words name. None for none, and for more than one."""
    found = _diet_names().meanings(terms(words))
    return found.pop() if len(found) == 1 else None


def diet_labels(rules: Iterable[Rule]) -> list[str]:
    """What the shop writes on a product made for each of these diets, such as "sem gluten"."""
    diets = (read_diet(rule.subject) for rule in rules if rule.kind == "diet")
    return [vocabulary("diets")["diets"][diet]["names"].partition(",")[0] for diet in diets if diet]


def objection(product: Product, rules: Iterable[Rule]) -> Reason | None:
    """Why this product must not be chosen automatically, if a rule says so."""
    for rule in rules:
        if rule.kind == "never" and _bans(rule, product):
            return reason("diet.never", subject=rule.subject)
        if rule.kind == "diet" and (diet := read_diet(rule.subject)):
            avoided = vocabulary("diets")["diets"][diet]["avoids"]
            if any(_contains(read_traits(product), substance) for substance in avoided):
                return reason("diet.unsuitable", diet=f"diet.{diet}")
    return None


def is_named(product: Product, pid: str | None, name: str | None) -> bool:
    """Whether a rule's pid or name is this product's, in any pack size."""
    if pid and pid == product.pid:
        return True
    words = set(terms(without_size(name or "")))
    return bool(words) and words == set(terms(without_size(product.name)))


def is_about(rule: Rule, product: Product) -> bool:
    """A rule with a pid is about that product; one without, about all that its words name."""
    if is_named(product, rule.pid, rule.subject):
        return True
    words = set(terms(without_size(rule.subject))) - word_set("diets", "brand_words")
    if rule.pid or not words:
        return False
    if len(words) == 1 and words <= word_set("diets", "only_as_kind"):
        return words == {read_traits(product).kind}
    return words <= set(terms(f"{product.name} {product.brand or ''}"))


def _bans(rule: Rule, product: Product) -> bool:
    return is_about(rule, product) or any(
        _contains(read_traits(product), substance)
        for substance, table in vocabulary("diets")["substances"].items()
        if terms(rule.subject) in entries(table.get("names", ""))
    )


def _contains(traits: Traits, substance: str) -> bool:
    substances = vocabulary("diets")["substances"]
    table = substances.get(substances[substance].get("like"), {}) | substances[substance]

    def has_any(features: Iterable[str]) -> bool:
        return any(traits.has(*feature.split(".")) for feature in features)

    if traits.realm not in ("food", None) or traits.kind in kind_set(table.get("except", "")):
        return False
    if has_any(table.get("unless", ())):
        return False
    # Only a shelf's first word counts: "caldo de carne, peixe e legumes" proves no fish.
    shelves = {segment[:1] for segment in traits.shelf}
    return (
        traits.kind in kind_set(table.get("kinds", ""))
        or has_any(table.get("features", "").replace(",", " ").split())
        or bool(_listed(table.get("words", "")).meanings(traits.words))
        or any(_listed(table.get("shelves", "")).meanings(shelf) for shelf in shelves)
    )


@cache
def _diet_names() -> Phrases:
    return Phrases({key: diet["names"] for key, diet in vocabulary("diets")["diets"].items()})


@cache
def _listed(listed: str) -> Phrases:
    return Phrases({"listed": listed})
