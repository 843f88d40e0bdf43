"""Searches the shop for a line, in other words too when the first search settles nothing."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.naming import read_wish, root_of, split_purpose, without_brand_noun
from cabaz.grocery.language.spelling import correct, without_diminutive
from cabaz.grocery.language.words import lexicon, read_words, stems
from cabaz.grocery.lists.matching import Match, in_taught_words, match, taught_meaning
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.text import fold

Search = Callable[[str], Awaitable[Sequence[Product]]]

MAX_SEARCHES = 3
_ENOUGH_TO_CHOOSE_FROM = 3
_PREFIX = 4  # letters
_AS_THE_SHOP_SAYS = {"posta": "posta", "fatia": "fatias", "boião": "boião", "pacotinho": "200ml"}


class _Query(NamedTuple):
    text: str
    last_resort: bool = False
    """Worth a search only while nothing fits."""


async def find_in_shop(line: ListLine, search: Search, rules: Sequence[Rule] = ()) -> Match:
    """Matches the line against the pooled results of at most `MAX_SEARCHES` searches."""
    results: dict[str, Product] = {}
    asked: set[str] = set()
    found = match(line, (), usual=False, rules=rules)
    queries = _queries(in_taught_words(line, rules))
    if (meaning := taught_meaning(line, rules)) and meaning.other_pid and meaning.other:
        queries = chain([_Query(meaning.other)], queries)
    for query, last_resort in queries:
        if query in asked or (last_resort and found.fitting):
            continue
        asked.add(query)
        for product in await search(query):
            results.setdefault(product.pid, product)
        found = match(line, list(results.values()), usual=False, rules=rules)
        settled = found.product and found.fitting >= _ENOUGH_TO_CHOOSE_FROM
        if settled or found.reason.code == "list.as_taught" or len(asked) == MAX_SEARCHES:
            break
    return found


def search_query(line: ListLine) -> str:
    """The item in the shop's own words, with the typos that we are sure of put right."""
    return _spelled(line, _corrected(_words(line)))


def _queries(line: ListLine) -> Iterator[_Query]:
    known, typed = lexicon(), _words(line)
    uses = read_wish(line.item or "", line.remark, ()).purpose - known.occasions - set(typed)
    if uses:  # "café p/ a dolce gusto"
        yield _Query(_spelled(line, typed + sorted(uses)))
    # As typed comes first: a word that the shop has is no typo, whatever it resembles.
    yield _Query(_spelled(line, typed))
    words = _corrected(typed)
    yield _Query(_spelled(line, words))
    if (generic := without_brand_noun(words)) != words:
        words = generic
        yield _Query(_spelled(line, words), last_resort=True)
    yield from map(_Query, _other_wordings(line, words))
    yield from (_Query(text, last_resort=True) for text in _looser_wordings(line, words))


def _other_wordings(line: ListLine, words: list[str]) -> Iterator[str]:
    known, phrase = lexicon(), f" {' '.join(words)} "
    if "fralda" in words:  # the shop writes a size in two ways
        yield re.sub(r"\bt(?=\d\b)", "tamanho ", _spelled(line, words))
    if ours := next((ours for ours in known.other_wordings if f" {ours} " in phrase), None):
        other = fold(known.other_wordings[ours])
        yield _spelled(line, phrase.replace(f" {ours} ", f" {other} ").split())
    thing, _ = split_purpose(words)
    if known.produce.issuperset(thing):  # yoghurts of that flavour may fill the first page
        yield f"{_spelled(line, thing)} kg"
    yield _spelled(line, thing)


def _looser_wordings(line: ListLine, words: list[str]) -> Iterator[str]:
    known = lexicon()
    if in_shop_words(line.item or "") != line.item:
        yield line.item or ""  # the shop may use the English name
    first, *rest = [word for word in words if word not in known.ignored | known.soft] or [""]
    if first == "carne" and len(rest) > 1:  # the butcher's names give the animal and the cut
        yield _spelled(line, rest)
    if first.isalpha() and first not in known.spelling:
        yield _spelled(line, [without_diminutive(first), *rest])
        if len(first) > _PREFIX + 1:  # the results' own words may then correct the typo
            yield _spelled(line, [first[:_PREFIX], *rest])
    if rest:
        yield _spelled(line, [first, *map(root_of, rest)])
        yield _spelled(line, [first] if first in known.things else [first, *rest[:-1]])


def _words(line: ListLine) -> list[str]:
    item = in_shop_words(line.item or "")
    binding = sorted(read_wish(item, line.remark, ()).liked & lexicon().special)
    form = _AS_THE_SHOP_SAYS.get(line.unit or "", "")
    return read_words(" ".join([item, form, *binding]).replace("_", " "))


def _corrected(words: list[str]) -> list[str]:
    fixes = map(correct, words)
    fixed = (fix.word if fix.sure else word for word, fix in zip(words, fixes, strict=True))
    return read_words(" ".join(fixed))


def _spelled(line: ListLine, words: list[str]) -> str:
    """Stems as words again. The shop's search may know neither genders nor our stems."""
    known, item = lexicon(), in_shop_words(line.item or "")
    written = re.findall(r"[^\s/-]+", f"{item} {line.remark or ''}")
    typed = {"".join(stems(word)): word for word in written}
    feminine = {known.masculine[word]: typed[word] for word in typed if word in known.masculine}
    spelled = (
        feminine.get(word) or known.spelling.get(word) or typed.get(word, word)
        for word in words
        if word not in known.ignored | known.soft or word in ("com", "de")
    )
    query = " ".join(spelled)
    return (re.sub(r" (?=\d\b)", " t", query) if "fralda" in words else query) or item
