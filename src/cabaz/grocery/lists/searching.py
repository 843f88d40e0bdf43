"""Searches the shop for a line, in other words too when the first search settles nothing."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import chain, islice

from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.naming import read_wish, split_purpose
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


async def find_in_shop(line: ListLine, search: Search, rules: Sequence[Rule] = ()) -> Match:
    """Matches the line against the pooled results of at most `MAX_SEARCHES` searches."""
    results: dict[str, Product] = {}
    asked: set[str] = set()
    found = match(line, (), usual=False, rules=rules)
    queries = _queries(in_taught_words(line, rules))
    if (meaning := taught_meaning(line, rules)) and meaning.other_pid and meaning.other:
        queries = chain([(meaning.other, False)], queries)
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


def _queries(line: ListLine) -> Iterator[tuple[str, bool]]:
    """Each with whether it is worth a search only while nothing fits."""
    known, typed = lexicon(), _words(line)
    words = _corrected(typed)
    # As typed comes first: a word that the shop has is no typo, whatever it resembles.
    yield _spelled(line, typed), False
    yield _spelled(line, words), False
    if brand := next((word for word in words if word in known.brand_nouns), None):
        others = [word for word in words if word != brand]
        thing = [] if known.things.intersection(others[:1]) else [known.brand_nouns[brand]]
        words = read_words(" ".join(thing + others))
        yield _spelled(line, words), True
    if "fralda" in words:  # the shop writes a size in two ways
        yield re.sub(r"\bt(?=\d\b)", "tamanho ", _spelled(line, words)), False
    phrase = f" {' '.join(words)} "
    for ours, other in islice(
        (w for w in known.other_wordings.items() if f" {w[0]} " in phrase), 1
    ):
        yield _spelled(line, phrase.replace(f" {ours} ", f" {fold(other)} ").split()), False
    thing, _ = split_purpose(words)
    if words[:1] == ["carne"] and words[2:]:  # the butcher's names give the animal and the cut
        yield _spelled(line, [word for word in words[1:] if word != "de"]), True
    if known.produce.issuperset(thing):  # yoghurts of that flavour may fill the first page
        yield f"{_spelled(line, thing)} kg", False
    yield _spelled(line, thing), False
    unknown = [word for word in thing if word.isalpha() and word not in known.spelling]
    yield _spelled(line, [without_diminutive(w) if w in unknown else w for w in thing]), True
    if len(content := [word for word in thing if word not in known.ignored]) > 1:
        yield _spelled(line, content[:1] if content[0] in known.things else content[:-1]), True
    elif unknown and len(unknown[0]) > _PREFIX + 1:
        yield unknown[0][:_PREFIX], True  # the results' own words may then correct the typo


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
    typed = {"".join(stems(word)): word for word in re.findall(r"[^\s/-]+", item)}
    feminine = {known.masculine[word]: typed[word] for word in typed if word in known.masculine}
    spelled = (
        feminine.get(word) or known.spelling.get(word) or typed.get(word, word)
        for word in words
        if word not in known.ignored or word in ("com", "de")
    )
    query = " ".join(spelled)
    return (re.sub(r" (?=\d\b)", " t", query) if "fralda" in words else query) or item
