"""Orders the search results that fit a line, the likeliest to be meant first.

The evidence comes from the results themselves, so it holds for products that no vocabulary knows:
where the shop ranked each, which aisle most of them are in, which words most of them share, and
what they usually cost. Each sign against a product adds to its penalty.
"""

from collections import Counter
from collections.abc import Sequence
from math import log
from statistics import median
from typing import NamedTuple

from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.naming import Fit, Wish, missing_words
from cabaz.grocery.language.product_names import Name
from cabaz.grocery.language.words import lexicon, with_other_names
from cabaz.grocery.lists.quantities import quantity_for
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import unit_price
from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary

# Penalties. One unit is roughly "a third as likely to be meant".
_SPECIAL = 4.0
_OTHER_CONTAINER = 4.0
_NOT_GROCERY = 3.0
_LACKS_PREFERRED = 2.5
_NOT_FRESH = 2.0
_DEEP_IN_NAME = 1.5
_VARIANT = 1.5
_NOT_PLAIN_KIND = 1.5
_FLAVOUR = 1.3
_OTHER_BRAND = 0.6
_OTHER_WORD = 0.2
# These multiply a logarithm.
_PLACE, _MINOR_AISLE, _COST, _UNIT_PRICE, _OTHER_AMOUNT = 0.55, 0.6, 1.3, 0.7, 2.5

_NEARLY_ALL, _FEWEST = 0.7, 3
_FRESH_IS_MEANT = 0.12  # of the results: a tuna steak among tins does not make "atum" fresh
_STATES = frozenset({"congelado", "conserva", "lata", "frasco", "seco", "moido"})
_TELLING_UNITS = frozenset(
    {"lata", "frasco", "garrafa", "boiao", "saqueta", "pacotinho", "pack", "posta", "fatia"}
)


class Candidate(NamedTuple):
    product: Product
    name: Name
    fit: Fit


class Ranking:
    """Statistics over the candidates that fit best. They come in the shop's order."""

    def __init__(self, line: ListLine, wish: Wish, candidates: Sequence[Candidate]) -> None:
        self._line, self._wish, self._all = line, wish, candidates
        self._asked = {*wish.words, *wish.liked, *wish.purpose}
        unit = "pack" if line.unit in vocabulary("list_lines")["bundles"] else fold(line.unit or "")
        self._container = unit if unit in _TELLING_UNITS else None
        self._asked |= {self._container} if self._container else set()
        plain_kinds = lexicon().plain_kinds
        self._plain = plain_kinds.get(" ".join(wish.words[:2])) or plain_kinds.get(
            wish.words[0] if wish.words else "", frozenset()
        )
        closest = max(one.fit for one in candidates)
        peers = [one for one in candidates if one.fit >= min(closest, Fit.FORM)]
        self._peers = peers
        self._having = Counter(word for one in peers for word in one.name.own | one.name.implied)
        self._aisles: dict[str, float] = {}
        for place, one in enumerate(peers):
            aisle = _aisle(one.product)
            self._aisles[aisle] = self._aisles.get(aisle, 0) + one.fit**2 / (2 + place)
        fresh = sum(1 / (2 + n) for n, one in enumerate(peers) if "fresco" in one.name.implied)
        total = sum(1 / (2 + n) for n in range(len(peers)))
        self._names_produce = set(wish.words) <= lexicon().produce and not self._asked & _STATES
        self._wants_fresh = not self._asked & _STATES and (
            self._names_produce
            or fresh >= _FRESH_IS_MEANT * total
            or (fresh > 0 and line.unit in ("molho", "ramo"))
        )
        self._usual_cost = median([cost for one in peers if (cost := self._cost(one))] or [0])
        values = [value for one in peers if (value := unit_price(one.product))]
        self._usual_value = {
            basis: median(price for price, other in values if other == basis) for _, basis in values
        }

    def best_first(self) -> list[Candidate]:
        def key(placed: tuple[int, Candidate]) -> tuple[bool, int, float]:
            place, one = placed
            lacking = len(missing_words(self._wish, one.name) - one.name.shelf)
            return one.fit == Fit.NEAR, lacking, _PLACE * log(1 + place) + self._penalty(one)

        return [one for _, one in sorted(enumerate(self._all), key=key)]

    def special_kinds(self, one: Candidate) -> set[str]:
        """What makes it a kind that nobody asked for, unless nearly all such things are that."""
        known = lexicon()
        kinds = (one.name.own | one.name.implied) & known.special - one.name.brand - self._plain
        alike = [other.name.words for other in self._peers if other.name.heads & one.name.heads]
        return {
            kind
            for kind in kinds - self._asked
            if self._asked.isdisjoint(with_other_names([kind]))
            and sum(kind in words for words in alike) < max(_FEWEST, _NEARLY_ALL * len(alike))
        }

    def agrees_with_the_rest(self, one: Candidate) -> bool:
        """Whether most results are in its aisle, and that is an aisle of groceries."""
        aisle = _aisle(one.product)
        known = sum(votes for other, votes in self._aisles.items() if other)
        most = bool(aisle) and self._aisles.get(aisle, 0) >= known / 2
        # One "patê de gambas" proves nothing, but one "achocolatado Suchard" is of that brand.
        enough = len(self._peers) > 1 or bool(one.name.brand & self._asked) or len(self._asked) > 1
        return one.name.grocery and most and (enough or not one.name.heads & lexicon().things)

    def is_too_broad(self, one: Candidate) -> bool:
        """Whether the line is one word like "queijo", with nothing else to bear this pick out."""
        known, words = lexicon(), self._wish.words
        borne_out = self._asked.difference(words, ["miudo"]) & one.name.own
        return len(words) == 1 and words[0] in known.vague | known.broad and not borne_out

    def is_not_fresh(self, one: Candidate) -> bool:
        """Whether it is a tin, a bag of frozen or the like, for plain fruit or vegetables."""
        known_otherwise = one.product.category or one.name.words & lexicon().variants
        return self._names_produce and "fresco" not in one.name.implied and bool(known_otherwise)

    def _penalty(self, one: Candidate) -> float:
        name, known = one.name, lexicon()
        votes = self._aisles.get(_aisle(one.product), 0)
        preferred = self._asked.difference(self._wish.words, [self._container])
        return (
            _SPECIAL * len(self.special_kinds(one))
            + _NOT_GROCERY * (not name.grocery)
            + _LACKS_PREFERRED * len(preferred - name.words)
            + _OTHER_CONTAINER * bool(self._container and self._container not in name.words)
            + _NOT_FRESH * (self._wants_fresh and "fresco" not in name.implied)
            + _DEEP_IN_NAME * (one.fit == Fit.FORM)
            + _NOT_PLAIN_KIND * bool(self._plain - name.words - name.shelf)
            + _OTHER_BRAND * known.store_brands.isdisjoint(name.own)
            + _MINOR_AISLE * log((max(self._aisles.values()) + 1) / (votes + 1))
            + self._unasked_words(name)
            + self._dearness(one)
        )

    def _unasked_words(self, name: Name) -> float:
        """Plain before special: a word counts against a product as far as its peers lack it."""
        known, penalty = lexicon(), 0.0
        expected = self._asked | self._plain | name.brand | known.store_brands
        for word in sorted((name.own | name.implied & known.variants) - expected):
            if word in known.variants or (self._wish.purpose and word in name.uses):
                penalty += _VARIANT * (1 - self._share(word))
            elif word in known.things and word not in name.heads | known.filler:
                penalty += _FLAVOUR * (1 - self._share(word))
            elif word not in known.filler:
                penalty += _OTHER_WORD * (1 - self._share(word))
        return penalty

    def _dearness(self, one: Candidate) -> float:
        """Counts any surplus, and compares the cost and the unit price with those of its peers."""
        cost, value = self._cost(one), unit_price(one.product)
        # Capped, or a recipe's 50 g of butter would be bought in hotel portions.
        of_asked = min(quantity_for(self._line, one.product, None).of_asked, 2)
        penalty = _OTHER_AMOUNT * abs(log(of_asked))
        if cost and self._usual_cost:
            penalty += _COST * max(-0.2, log(cost / self._usual_cost))
        if value and value[0] and (usual := self._usual_value.get(value[1])):
            penalty += _UNIT_PRICE * max(-0.5, log(value[0] / usual))
        return penalty

    def _cost(self, one: Candidate) -> float:
        amount = quantity_for(self._line, one.product, None)
        return float(amount.quantity * (one.product.price or 0))

    def _share(self, word: str) -> float:
        return self._having[word] / len(self._peers)


def _aisle(product: Product) -> str:
    """The category down to the level that tells one kind of product from another."""
    levels = product.category.split("/")
    return "/".join(levels[: 3 if len(levels) > 2 and levels[0].startswith("alimenta") else 2])
