"""Groups products by what they are for, so that a new brand or pack size is not a new habit."""

import re
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from cabaz.grocery.vocabulary import vocabulary
from cabaz.grocery.words import stem, unabbreviated

# Short nouns differ by one letter and mean it: cereja, cerveja.
_LETTERS_PER_TYPO = 5
_SHORTEST_MISSPELT = 9


@lru_cache(maxsize=16384)
def need_of(name: str) -> str:
    """A key that equivalent products share, like `queijo flamengo` or `leite meio sem-lactose`."""
    known = vocabulary("needs")
    # Broken accents leave control characters.
    text = "".join(filter(str.isprintable, unabbreviated(name)))
    written = re.findall(r"\b[^\W\d]+\b", text)
    words = [_plain(word) for word in written if word not in _fillers()]
    if not words:
        return text
    noun = _respelt(words[0])
    if noun in known["kinds"]:
        kinds = (kind.split("=") for kind in known["kinds"][noun].split())
        kind = next((same[0] for same in kinds if any(word in words[1:] for word in same)), "")
    else:
        kind = words[1] if words[1:] and written[1] in ("de", "para") else ""
    markers = [marker for marker, pattern in known["markers"].items() if re.search(pattern, text)]
    return " ".join(filter(None, (noun, kind, *markers)))


@cache
def _fillers() -> frozenset[str]:
    return frozenset(vocabulary("needs")["fillers"].split())


def _plain(word: str) -> str:
    return str(vocabulary("needs")["interchangeable"].get(stem(word), stem(word)))


def _respelt(noun: str) -> str:
    if len(noun) < _SHORTEST_MISSPELT:
        return noun
    nouns: list[str] = list(vocabulary("needs")["kinds"])
    typos = len(noun) // _LETTERS_PER_TYPO
    nearest = process.extractOne(noun, nouns, scorer=Levenshtein.distance, score_cutoff=typos)
    return nearest[0] if nearest else noun
