"""Whether a few words name a product, and how closely."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cabaz.grocery.language.words import (
    as_the_shop_meant,
    correct,
    join_without,
    lexicon,
    read_words,
)
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import Size, read_size, without_size

_NOT_THIS = re.compile(r"\b(?:n[ãa]o|menos|exceto|excepto|nada de)\b([^,;]*)")


class Fit(IntEnum):
    NONE = 0
    NEAR = 1
    """The right thing, but not all that the line says."""
    FORM = 2
    """All that it says, as a cut or deep in the name: "frango" in "peito de frango"."""
    EXACT = 3


class Name(NamedTuple):
    """A product's name, taken apart."""

    heads: frozenset[str]
    """What the thing is."""
    behind_form: frozenset[str]
    own: frozenset[str]
    ingredients: frozenset[str]
    brand: frozenset[str]
    words: frozenset[str]
    """Its own, with those of its brand, badges and shelf."""
    for_pets: bool


class Wish(NamedTuple):
    """A line, taken apart."""

    words: tuple[str, ...]
    size: Size | None
    liked: frozenset[str]
    unwanted: frozenset[str]
    sure: bool
    """False when a typo could be read in more than one way."""


def read_name(product: Product) -> Name:
    return _read_name(product.name, product.brand or "", product.category, product.labels)


@lru_cache(maxsize=8192)
def _read_name(name: str, brand: str, category: str, labels: tuple[str, ...]) -> Name:
    known = lexicon()
    maker = frozenset(read_words(brand)) - known.ignored
    written = join_without([as_the_shop_meant(word) for word in read_words(without_size(name))])
    if maker or "auchan" in written:  # "gel auchan de banho", "rolo renova cozinha"
        unbranded = [word for word in written[1:] if word not in maker and word != "auchan"]
        written = join_without(read_words(" ".join(written[:1] + unbranded))) + sorted(
            maker | ({"auchan"} & set(written))
        )
    words = [word for word in written if word not in known.ignored]
    heads = words[:2] if words[:1] and words[0] in known.wrappers else words[:1]
    heads += [known.also[head] for head in heads if head in known.also]
    things = [word for word in words[1:] if word in known.things and word not in maker]
    own = frozenset(words) | {known.also[word] for word in words if word in known.also}
    # A shelf like "couves, brócolos e espinafres" names its neighbours too.
    shelf = category.rpartition("/")[2]
    shelved = [] if re.search(r",|\be\b", shelf) else join_without(read_words(shelf))
    badges = [word for label in labels for word in join_without(read_words(label))]
    return Name(
        heads=frozenset(heads),
        behind_form=frozenset(things[:1] if known.forms.intersection(heads) else ()),
        own=own,
        ingredients=frozenset(b for a, b in pairwise(written) if a in known.links),
        brand=maker,
        words=own | (frozenset(shelved + badges) - known.things),
        for_pets=bool(known.pets & {*words, *read_words(category.partition("/")[0])} - maker),
    )


def read_wish(item: str, remark: str | None, among: Sequence[Name]) -> Wish:
    """Typos are read against our vocabulary and the words of the products at hand."""
    known = lexicon()
    size = read_size(item)
    words = read_words(without_size(item) if size else item)
    sure = True
    if not all(word in known.spelling or word in known.ignored for word in words):
        seen = frozenset[str]().union(*(name.words for name in among))
        corrections = [correct(word, seen) for word in words]
        words = read_words(" ".join(found.word for found in corrections))
        sure = all(found.sure for found in corrections)
    unwanted = join_without(read_words(" ".join(_NOT_THIS.findall(remark or ""))))
    liked = join_without(read_words(_NOT_THIS.sub("", remark or "")))
    # "leite (sem lactose)" is as binding as "leite sem lactose".
    words = join_without(words) + [word for word in liked if word in known.special]
    return Wish(
        words=tuple(word for word in words if word not in known.ignored),
        size=size,
        liked=frozenset(liked) - known.ignored,
        unwanted=frozenset(unwanted) - known.ignored - set(words),
        sure=sure,
    )


def fit(wish: Wish, name: Name) -> Fit:
    if not wish.words or name.words.isdisjoint(wish.words):
        return Fit.NONE
    known, first, said = lexicon(), wish.words[0], frozenset(wish.words)
    missing = said - name.words
    # A bare brand, like "whiskas", need not say whom it feeds.
    if name.for_pets != bool(said & known.pets) and said & (known.things | known.pets):
        return Fit.NONE
    if any(word.startswith("sem_") or f"sem_{word}" in name.words for word in missing):
        return Fit.NONE
    for thing in (name.heads | name.behind_form) & said:
        others = known.other_things.get(thing, frozenset())
        if bool(others & name.own - name.brand) != bool(others & said):
            return Fit.NONE

    if first in name.heads or (name.heads & said and first not in known.things):
        closeness = Fit.EXACT
    elif first in name.behind_form or (name.heads & said and not missing and first in known.forms):
        closeness = Fit.FORM
    elif first in name.brand:
        closeness = Fit.EXACT if first not in known.things else Fit.FORM
    elif first in known.things or first not in name.own:
        return Fit.NEAR if not missing and name.heads & said else Fit.NONE
    elif first in name.ingredients:
        return Fit.NONE if missing else Fit.NEAR
    else:
        closeness = Fit.EXACT if name.heads & known.families else Fit.FORM
    return Fit.NEAR if missing or wish.unwanted & name.own else closeness
