"""Whether a few words name a product, and how closely."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.product_names import Name, is_for_pets, read_name
from cabaz.grocery.language.spelling import correct
from cabaz.grocery.language.words import join_without, lexicon, read_words
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import Size, read_size, without_size

_NOT_THIS = re.compile(r"\b(?:n[ãa]o|menos|exceto|excepto|nada de)\b([^,;]*)")
ROOT = 6  # letters, at least
_VERB = re.compile(r"\w{3,}[aei]r")


class Fit(IntEnum):
    NONE = 0
    NEAR = 1
    """The right thing, but not all that the line says."""
    FORM = 2
    """All that it says, as a cut or deep in the name: "frango" in "peito de frango"."""
    EXACT = 3


class Wish(NamedTuple):
    """What a person's words ask for, as stems."""

    words: tuple[str, ...]
    """A product must have them all. The first usually says what the thing is."""
    size: Size | None
    liked: frozenset[str]
    """From a remark. A product that has them is preferred."""
    unwanted: frozenset[str]
    sure: bool
    """False when a typo could be read in more than one way."""
    purpose: frozenset[str] = frozenset()
    """What it is wanted for, like "assar", which few names state."""
    brand: str | None = None
    """A brand that was said for the thing itself, when no product at hand has it."""


def names(words: str, product: Product) -> bool:
    """Whether the words speak of this product: "arroz" names every rice, and no rice cake."""
    name = read_name(product)
    wishes = (read_wish(either, None, [name]) for either in words.split(" ou "))
    return any(w.sure and fit(w, name) >= Fit.FORM and has_size(product, w) for w in wishes)


def read_wish(item: str, remark: str | None, among: Sequence[Name]) -> Wish:
    """Typos are read against our vocabulary and the words of the products at hand."""
    known, seen = lexicon(), frozenset[str]().union(*(name.words for name in among))
    as_typed = frozenset(read_words(item))
    if len(as_typed) < 2 or not any(as_typed <= name.own for name in among):  # "red fish"
        item = in_shop_words(item)
    size = read_size(item)
    words, purpose = split_purpose(read_words(without_size(item) if size else item))
    corrections = [correct(word, seen) for word in words]
    words = read_words(" ".join(found.word for found in corrections).replace("_", " "))
    brand = next((word for word in words if word in known.brand_nouns and word not in seen), None)
    words = without_brand_noun(words) if brand else words
    words = join_without(words)
    unwanted = join_without(read_words(" ".join(_NOT_THIS.findall(remark or ""))))
    liked = join_without(read_words(_NOT_THIS.sub("", remark or "")))
    if liked[:1] == ["para"]:
        purpose, liked = purpose + liked, []
    # "Sacos para congelar" are no bin bags: these things are told by what they are for.
    if words[:1] and words[0] in known.vague | known.forms - known.things:
        words += [word for word in purpose if word not in known.occasions | known.cooking]
    liked += [word for word in words if word in known.soft and len(words) > 1]
    words = [word for word in words if word not in known.soft or word not in liked]
    # "leite (sem lactose)" is as binding as "leite sem lactose".
    words += [word for word in liked + purpose if word in known.special or word == "congelado"]
    return Wish(
        words=tuple(dict.fromkeys(word for word in words if word not in known.ignored)),
        size=size,
        liked=frozenset(liked) - known.ignored,
        unwanted=frozenset(unwanted) - known.ignored - set(words),
        sure=all(found.sure for found in corrections),
        purpose=frozenset(purpose) - known.ignored,
        brand=brand,
    )


def without_brand_noun(words: list[str]) -> list[str]:
    """Turns "dodot 4" into "fraldas 4". Other words stay as they are."""
    known = lexicon()
    others = [word for word in words if word not in known.brand_nouns]
    if others == words or known.things.intersection(others[:1]):
        return others
    brand = next(word for word in words if word in known.brand_nouns)
    return read_words(known.brand_nouns[brand]) + others


def split_purpose(words: list[str]) -> tuple[list[str], list[str]]:
    """Parts "frango para assar" into the thing and its use. "Comida para gato" stays whole."""
    known = lexicon()
    for place, word in enumerate(words[1:], start=1):
        if word not in ("para", "pra", "da", "do", "dos"):
            continue
        rest = [word for word in words[place + 1 :] if word not in known.ignored]
        verb = word.startswith("p") and rest and _VERB.fullmatch(rest[0])
        if rest and (verb or rest[0] in known.occasions):
            rest = join_without(rest)
            binding = [word for word in rest if word in known.special | known.pets]
            return words[:place] + binding, [word for word in rest if word not in binding]
    return words, []


def missing_words(wish: Wish, name: Name) -> frozenset[str]:
    """The wish's words that are not true of the product."""
    return frozenset(
        word
        for place, word in enumerate(wish.words)
        if word not in name.words and not (place and _said_otherwise(word, name))
    )


def _said_otherwise(word: str, name: Name) -> bool:
    """Whether a qualifier is on the shelf, or in another form: "sanita" in "sanitário"."""
    known = lexicon()
    if word in known.things:
        return word in name.shelf and "carne" in name.implied and word in known.also
    other_gender = word[:-1] + {"a": "o", "o": "a"}.get(word[-1], word[-1])
    on_shelf = word in name.shelf and word not in known.spelling.keys() - known.uses
    related = len(word) >= ROOT and any(own.startswith(root_of(word)) for own in name.own)
    return on_shelf or related or (other_gender in name.own and other_gender not in known.things)


def root_of(word: str) -> str:
    """What "congelar" shares with "congelação", and "proteico" with "proteína"."""
    return word[: max(ROOT, len(word) - 2)]


def fit(wish: Wish, name: Name) -> Fit:
    if not wish.words or name.words.isdisjoint(wish.words):
        return Fit.NONE
    missing = missing_words(wish, name)
    if _is_another_thing(wish, name, missing):
        return Fit.NONE
    closeness = _closeness(wish, name, missing)
    return min(closeness, Fit.NEAR) if missing or wish.unwanted & name.own else closeness


def _is_another_thing(wish: Wish, name: Name, missing: frozenset[str]) -> bool:
    known, said = lexicon(), frozenset(wish.words)
    # Litter, or a bare brand of pet food, need not say whom it is for.
    for_pets = is_for_pets(wish.words)
    if name.for_pets != for_pets and (for_pets or said & known.things - {"areia"}):
        return True
    if wish.words[0] in known.vague and missing and missing == set(wish.words[1:]):
        return True  # any "papel" is no answer to "papel crepe"
    if any(word.startswith("sem_") or f"sem_{word}" in name.words for word in missing):
        return True
    for thing in (name.heads | name.behind_form) & said:
        others = known.other_things.get(thing, frozenset())
        asked, stated = others & said, others & (name.own - name.brand)
        if bool(asked - missing) != bool(asked) or (stated and not asked | (others & wish.purpose)):
            return True
    return False


def _closeness(wish: Wish, name: Name, missing: frozenset[str]) -> Fit:
    known, first, said = lexicon(), wish.words[0], frozenset(wish.words)
    if first in name.heads or (name.heads & said and first not in known.things):
        return Fit.EXACT
    if first in name.brand:
        whole_brand = len(name.brand) > 1 and name.brand <= said
        return Fit.EXACT if first not in known.things or whole_brand else Fit.FORM
    borne_out = first not in missing and len(said - missing) > 1
    if first in name.behind_form or (first in known.forms and borne_out):
        return Fit.FORM
    if first not in name.own:
        # On the shelf of that thing, with the rest of the words: "natas de soja", as a "creme".
        shelved = first in name.shelf and missing == {first} and len(said) > 1
        return Fit.NEAR if shelved or (not missing and name.heads & said) else Fit.NONE
    if first in known.things:
        # The shelf vouches for a name that begins with something else: "spray desengordurante".
        if first in name.shelf and not name.heads & known.things - known.forms:
            return Fit.FORM
        return Fit.NEAR if not missing and name.heads & said else Fit.NONE
    if first in name.ingredients:
        return Fit.NONE if missing else Fit.NEAR
    if missing and not borne_out:  # "batata palha" is nowhere near "palha de aço"
        return Fit.NONE
    return Fit.EXACT if name.heads & known.families else Fit.FORM


def has_size(product: Product, wish: Wish) -> bool:
    """Whether the product has the size that the wish names, if it names one."""
    if wish.size is None:
        return True
    size = read_size(product.name)
    if size is None:
        return False
    if wish.size.unit == "un":
        return wish.size.amount in (size.pieces, size.packs)
    # "águas 1,5l" may be one bottle or six.
    amounts = (size.amount, size.amount / size.packs) if wish.size.packs == 1 else (size.amount,)
    return size.unit == wish.size.unit and wish.size.amount in amounts
