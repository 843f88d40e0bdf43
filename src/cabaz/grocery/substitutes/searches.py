"""What to ask the shop for, when a product needs a substitute."""

from collections.abc import Mapping
from itertools import pairwise

from cabaz.grocery.products import Product
from cabaz.grocery.sizes import without_size
from cabaz.grocery.terms import terms
from cabaz.grocery.traits import read_traits


def queries(original: Product) -> list[str]:
    """At most three searches: this product in any size, its like from any maker, its kind.

    The second is short, since the shop finds only names with every word: the kind, the first word
    that narrows it ("queijo manchego"), and what it is free of.
    """
    traits = read_traits(original)
    name = without_size(original.name).lower().replace(":", " ").split()
    kind = {*terms(traits.kind), *traits.content[:1]}
    free_of = {word for word in traits.content if word.startswith("sem-")}
    like = kind | free_of | set(traits.content[:2])
    searches = (name, _words_for(like, name), _words_for(kind, name))
    return list(dict.fromkeys(" ".join(words) for words in searches if words))


def _words_for(wanted: set[str], name: list[str]) -> list[str]:
    """The words of the name, as the shop spells them, that gave the wanted terms."""
    wanted = wanted | {term.removeprefix("sem-") for term in wanted}
    return [
        word
        for word, following in pairwise([*name, ""])
        if wanted.intersection(terms(f"sem {following}" if word == "sem" else word))
    ]


def as_listed(product: Product, found: Mapping[str, Product]) -> Product:
    """The shop's listing of a product, with the brand and diet badges that an order line lacks."""
    listed = found.get(product.pid, product)
    return listed.but(price=listed.price or product.price, image=listed.image or product.image)
