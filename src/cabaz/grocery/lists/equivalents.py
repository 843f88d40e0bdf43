"""Finds this shop's equivalent of a product that is known only by another shop's name for it."""

from collections.abc import Sequence

from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.product_names import read_name
from cabaz.grocery.language.words import lexicon, read_words
from cabaz.grocery.lists.searching import Search, find_in_shop
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import Size, read_size, without_size
from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary

_LARGEST_RATIO = 2


async def find_equivalent(name: str, search: Search) -> Product | None:
    """The same kind of thing in a like size, of the same brand if the shop has it.

    The household's amount is kept, so a carton never becomes a pack of six.
    """
    size, seen = read_size(name), set[str]()

    async def of_like_size(query: str) -> Sequence[Product]:
        results = await search(query)
        seen.update(word for product in results for word in read_name(product).words)
        return [product for product in results if _like_size(size, read_size(product.name))]

    words = _without_other_shops(without_size(name).lower()).split()
    if not words:
        return None
    found = await find_in_shop(_line(words), of_like_size)
    if not found.fitting:
        # Leave out a brand that the shop lacks. A word that nobody knows is taken for one.
        known = seen | lexicon().spelling.keys() - lexicon().brands | lexicon().ignored
        kept = words[:1] + [word for word in words[1:] if known.issuperset(read_words(word))]
        if kept != words:
            found = await find_in_shop(_line(kept), of_like_size)
    return found.product or (found.options[0] if found.reason.code == "list.which_one" else None)


def _line(words: list[str]) -> ListLine:
    return ListLine(text=" ".join(words), item=" ".join(words))


def _without_other_shops(name: str) -> str:
    padded = f" {fold(name)} "
    for brand in vocabulary("list_words")["other_shops"].split(","):
        padded = padded.replace(f" {fold(brand)} ", " ")
    return padded.strip()


def _like_size(theirs: Size | None, ours: Size | None) -> bool:
    if theirs is None:
        return ours is None or ours.packs == 1 or ours.unit != "l"
    if ours is None or ours.unit != theirs.unit:
        return ours is None
    return max(ours.amount, theirs.amount) <= _LARGEST_RATIO * min(ours.amount, theirs.amount)
