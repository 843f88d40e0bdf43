"""A product's name as a row of comparable terms, and the lookup of phrases in it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary
from cabaz.grocery.words import singular, stem, unabbreviated

Terms = tuple[str, ...]

_SHORTEST_MISSPELLING = 6


def spelled_out(text: str) -> str:
    """Unabbreviated, and with what it implies put in words: "0,0%" is "sem alcool"."""
    text = unabbreviated(text)
    for pattern, replacement in vocabulary("terms")["rewrite"]:
        text = re.sub(pattern, replacement, text)
    return text


@lru_cache(maxsize=16384)
def terms(text: str) -> Terms:
    """Singular, respelled words without links. "Sem glúten" is one term, so it is not "glúten"."""
    return _join(map(_respell, _words(spelled_out(text))))


def entries(listed: str) -> Iterator[Terms]:
    """The phrases of one list in a vocabulary file."""
    for entry in listed.split(","):
        stem, gendered, _ = entry.strip().partition("o/a")
        for phrase in (f"{stem}o", f"{stem}a") if gendered else (stem,):
            if found := _join(_words(fold(phrase))):
                yield found


@cache
def word_set(file: str, key: str) -> frozenset[str]:
    """A list of single words in a vocabulary file."""
    return frozenset(word for phrase in entries(vocabulary(file)[key]) for word in phrase)


class Phrases:
    """Finds listed phrases in a name. The longest wins: "meio gordo" is not also "gordo"."""

    def __init__(self, meanings: Mapping[str, str]) -> None:
        self._meaning = {
            phrase: meaning for meaning, listed in meanings.items() for phrase in entries(listed)
        }
        self._longest = max(map(len, self._meaning), default=0)

    def find(self, words: Terms) -> Iterator[tuple[str, range]]:
        """Each meaning, with the positions of the words that gave it."""
        start = 0
        while start < len(words):
            for end in range(min(start + self._longest, len(words)), start, -1):
                if meaning := self._meaning.get(words[start:end]):
                    yield meaning, range(start, end)
                    start = end - 1
                    break
            start += 1

    def meanings(self, words: Terms) -> set[str]:
        return {meaning for meaning, _ in self.find(words)}

    def remove(self, words: Terms) -> Terms:
        found = {position for _, span in self.find(words) for position in span}
        return tuple(word for position, word in enumerate(words) if position not in found)


@cache
def phrases(file: str, key: str) -> Phrases:
    """One list, or one table of lists, in a vocabulary file."""
    listed = vocabulary(file)[key]
    return Phrases({key: listed} if isinstance(listed, str) else listed)


def names_a_store_brand(text: str) -> bool:
    return bool(phrases("terms", "store_brands").meanings(terms(text)))


def _words(folded: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", folded)


@lru_cache(maxsize=16384)
def _respell(word: str) -> str:
    if len(word) < _SHORTEST_MISSPELLING:
        return word
    known = _words(vocabulary("terms")["spellings"])
    match = process.extractOne(singular(word), known, scorer=OSA.distance, score_cutoff=1)
    return match[0] if match else word


def _join(words: Iterable[str]) -> Terms:
    joined: list[str] = []
    for word in words:
        if word in _links():
            continue
        if joined and joined[-1] == "sem":
            joined[-1] = f"sem-{stem(word)}"
        else:
            joined.append(stem(word))
    return tuple(joined)


@cache
def _links() -> frozenset[str]:
    return frozenset(_words(vocabulary("terms")["links"]))
