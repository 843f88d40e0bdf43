"""Takes a product's name, brand, badges and category apart into words."""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from cabaz.grocery.language.spelling import as_the_shop_meant
from cabaz.grocery.language.words import join_without, lexicon, read_words, stems, with_other_names
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import read_size, without_size

_WEARER = re.compile(r"\d+ ?[-/] ?\d+ ?kg\b", re.IGNORECASE)  # "3-6KG" is no size 3
_SMALLEST_JUG, _LARGEST_MINI = Decimal(3), Decimal("0.25")  # litres


class Name(NamedTuple):
    """What the shop says of a product, as stems."""

    heads: frozenset[str]
    """What the thing is."""
    behind_form: frozenset[str]
    """What it is a cut or form of: "frango" in "peito de frango"."""
    own: frozenset[str]
    """The words of its name and brand."""
    ingredients: frozenset[str]
    uses: frozenset[str]
    """What it says that it is for: "bater" in "natas para bater"."""
    brand: frozenset[str]
    implied: frozenset[str]
    """What its department and size say: "congelado", "fresco", "lata", "garrafão"."""
    shelf: frozenset[str]
    """The words of its shelf and aisle, which may name its neighbours too."""
    words: frozenset[str]
    """All that is true of it: its own words, the implied ones, its badges and shelf."""
    for_pets: bool
    grocery: bool
    """False for appliances, toys, stationery and the like."""


def read_name(product: Product) -> Name:
    return _read_name(product.name, product.brand or "", product.category, product.labels)


@lru_cache(maxsize=16384)
def _read_name(name: str, brand: str, category: str, labels: tuple[str, ...]) -> Name:
    known = lexicon()
    maker = frozenset(read_words(brand)) - known.ignored
    written = _brand_last(name, maker)
    words = [word for word in written if word not in known.ignored]
    heads = words[:2] if words[:1] and words[0] in known.wrappers else words[:1]
    things = [word for word in words[1:] if word in known.things and word not in maker]
    badges = {word for label in labels for word in join_without(read_words(label))}
    implied = with_other_names(_implied(name, category, {*words, *badges}))
    own = with_other_names({*words, *maker})
    segments = category.split("/")[1:][-2:] or [category]
    # A shelf like "couves, brócolos e espinafres" names its neighbours too.
    alone = [segment for segment in segments[-1:] if not re.search(r",|\be\b", segment)]
    said = {*join_without(read_words(" ".join(alone))), *badges} - known.things - {"fresco"}
    joined = {first + second for first, second in pairwise(words)}  # "anti calcário"
    return Name(
        heads=with_other_names({*heads, *(implied & known.things)}),
        behind_form=with_other_names(set(things[:1] if known.forms.intersection(heads) else ())),
        own=own,
        ingredients=frozenset(b for a, b in pairwise(written) if a in known.links) - maker,
        uses=frozenset(b for a, b in pairwise(written) if a == "para" and b.endswith("r")),
        brand=maker,
        implied=implied,
        shelf=with_other_names(set(join_without(read_words(" ".join(segments))))),
        words=own | implied | said | joined,
        for_pets=category.startswith("animais") or is_for_pets([*words, *sorted(implied)], maker),
        grocery=known.shelves["good"].isdisjoint(stems(" ".join(category.split("/")[:2])))
        or "cozinha" in category
        or "limpeza" in category,
    )


def is_for_pets(words: Sequence[str], brand: frozenset[str] = frozenset()) -> bool:
    """Whether the words speak of a pet. "Cola Cao" and "línguas de gato" do not."""
    pets = lexicon().pets - brand
    pairs = pairwise(["", *words])
    return any(word in pets and before not in ("cola", "lingua") for before, word in pairs)


def _brand_last(name: str, maker: frozenset[str]) -> list[str]:
    """The shop puts the brand anywhere, even inside a phrase: "gel auchan de banho"."""
    bare = _WEARER.sub(" ", without_size(name))
    written = [as_the_shop_meant(word) for word in read_words(bare)]
    brand = (maker | lexicon().store_brands.intersection(written)) - lexicon().ignored
    rest = written[:1] + [word for word in written[1:] if word not in brand]
    return join_without(read_words(" ".join(rest))) + sorted(brand)


def _implied(name: str, category: str, words: set[str]) -> set[str]:
    known, path, size = lexicon(), set(stems(category)), read_size(name)
    implied = {word for part in path for word in known.departments.get(part, ())}
    if "congelado" in words:
        implied.add("congelado")
    if "fresco" in path and path & known.shelves["fresh"]:
        implied.add("fresco")
    if "congelado" in implied:
        implied.discard("fresco")
    if size and size.drained and not implied & {"congelado", "fresco"}:
        implied.add("conserva")
    if "conserva" in implied and "seco" not in words and "frasco" not in words:
        implied.add("lata")
    if size and size.packs > 1:
        implied.add("pack")
    if size and size.unit == "l":
        each = size.amount / size.packs
        if each >= _SMALLEST_JUG:
            implied.add("garrafao")
        elif words.isdisjoint({"lata", "brick", "pacote"}):
            implied.add("garrafa")
        implied |= {"pacotinho"} if each <= _LARGEST_MINI and size.packs > 1 else set()
        implied |= {"mini"} if each <= _LARGEST_MINI and "cerveja" in words else set()
    return implied
