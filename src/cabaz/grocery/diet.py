"""The household's diets and "never" rules, which bind every automatic choice."""

from collections.abc import Iterable
from functools import lru_cache

from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.rules import Ban, Diet, read_restrictions
from cabaz.grocery.language.spelling import correct
from cabaz.grocery.language.words import join_without, lexicon, read_words
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.sizes import read_size, without_size
from cabaz.grocery.substances import contains, group_named, is_food, substance_named
from cabaz.grocery.terms import terms, word_set
from cabaz.grocery.traits import is_store_brand, read_traits
from cabaz.grocery.values import Reason, reason
from cabaz.grocery.vocabulary import vocabulary

_OWN_BRAND = {("marca", "branca"), ("marca", "propria"), ("own", "brand"), ("store", "brand")}


def restrictions(rule: Rule) -> tuple[Diet | Ban, ...]:
    """Return what a rule forbids, read from its words. A rule with a pid has only that product."""
    if rule.kind not in ("never", "diet") or rule.pid:
        return ()
    return read_restrictions(rule.subject, as_diet=rule.kind == "diet").parts


def diet_labels(rules: Iterable[Rule]) -> list[str]:
    """Return what the shop writes on products made for these diets, such as "sem gluten"."""
    diets = (part for rule in rules for part in restrictions(rule) if isinstance(part, Diet))
    return [label for diet in diets if (label := _table(diet).get("label"))]


def objection(product: Product, rules: Iterable[Rule]) -> Reason | None:
    """Return the rule that forbids choosing this product automatically, as a sentence."""
    for rule in rules:
        if rule.kind == "never" and rule.pid and is_named(product, rule.pid, rule.subject):
            return reason("diet.never", subject=rule.subject)
        for part in restrictions(rule):
            if isinstance(part, Diet):
                if _breaks(part, product):
                    return reason("diet.unsuitable", diet=f"diet.{part.key}")
            elif covers(part.words, product) and not any(
                covers(words, product) for words in part.exceptions
            ):
                return reason("diet.never", subject=part.subject)
    return None


def _breaks(diet: Diet, product: Product) -> bool:
    """In "vegan exceto mel" honey is no longer avoided, but a honey yoghurt is still dairy."""
    avoided, others = set(_table(diet)["avoids"]), []
    for words in diet.exceptions:
        if (substance := _substance(words)) in avoided:
            avoided.discard(substance)
        else:
            others.append(words)
    breaks = any(contains(product, substance) for substance in avoided)
    return breaks and not any(covers(words, product) for words in others)


def is_named(product: Product, pid: str | None, name: str | None) -> bool:
    """Whether a rule's pid or name is this product's, in any pack size."""
    if pid and pid == product.pid:
        return True
    words = set(terms(without_size(name or "")))
    return bool(words) and words == set(terms(without_size(product.name)))


def is_about(rule: Rule, product: Product) -> bool:
    """A rule with a pid is about that product; one without, about all that its words name."""
    return is_named(product, rule.pid, rule.subject) if rule.pid else covers(rule.subject, product)


def covers(words: str, product: Product) -> bool:
    """Whether the words name the product, its brand, its shelf or one of its ingredients."""
    if substance := _substance(words):
        return contains(product, substance)
    if terms(words) in _OWN_BRAND:
        return is_store_brand(product)
    if is_named(product, None, words):
        return True
    traits = read_traits(product)
    own = _words(f"{product.name} {product.brand or ''} {' '.join(product.labels)}")
    first, _, rest = in_shop_words(words).partition(" ")
    # "Peixe congelado" is any fish that is frozen, though few have "peixe" in their name.
    if rest and group_named(first) and covers(first, product) and covers(rest, product):
        return True
    for said in _readings(words):
        if len(said) == 1 and said <= word_set("diets", "only_as_kind"):
            kind = read_traits(Product(pid="", name=min(said))).kind
            return kind == traits.kind or (said == {"pao"} and traits.kind.startswith("pao de"))
        foods = (said & lexicon().things) - word_set("diets", "scents")
        if not is_food(product) and foods == said and not said & _words(traits.kind):
            return False
        if said <= own | _words(traits.kind) or any(said == set(shelf) for shelf in traits.shelf):
            return True
    return False


def _substance(words: str) -> str | None:
    return substance_named(words) or substance_named(in_shop_words(words))


@lru_cache(maxsize=1024)
def _readings(words: str) -> list[frozenset[str]]:
    """Return the words in the shop's terms: as typed, and with their sure typos corrected."""
    words = in_shop_words(without_size(words) if read_size(words) else words)
    typed = _words(words) - word_set("diets", "brand_words")
    corrected = frozenset(found.word if (found := correct(word)).sure else word for word in typed)
    return [each for each in dict.fromkeys((typed, corrected)) if each]


def _words(text: str) -> frozenset[str]:
    return frozenset(join_without(read_words(text))) - lexicon().ignored


def _table(diet: Diet) -> dict[str, str]:
    table: dict[str, str] = vocabulary("diets")["diets"][diet.key]
    return table
