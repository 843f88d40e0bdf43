"""The one way to write a word, so that lists, needs and substitutes all read a name alike."""

import re
from functools import cache, lru_cache

from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary

_PLURALS = (
    ("oes", "ao"),
    ("aes", "ao"),
    ("ais", "al"),
    ("eis", "el"),
    ("ois", "ol"),
    ("zuis", "zul"),
    ("ns", "m"),
    ("ceses", "ce"),  # "francês" and "ananás" lose their own s as well
    ("nases", "na"),
)


@lru_cache(maxsize=16384)
def unabbreviated(text: str) -> str:
    """Folded, with abbreviations written in full: "S/ LACTOSE" is "sem lactose"."""
    text = fold(text)
    for pattern, replacement in vocabulary("terms")["abbreviations"]:
        text = re.sub(pattern, replacement, text)
    return text


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """The same for a folded word, its plural and its other spellings."""
    single = singular(word)
    return _same_words().get(single, single)


def singular(word: str) -> str:
    if len(word) <= 3 or not word[0].isalpha() or word.endswith("ss"):
        return word
    for plural, ending in _PLURALS:
        if word.endswith(plural):
            return word.removesuffix(plural) + ending
    return re.sub(r"(?<=[aeiou][rz])es$|s$", "", word)


@cache
def _same_words() -> dict[str, str]:
    return {
        singular(other): singular(fold(usual))
        for usual, others in vocabulary("terms")["same_words"].items()
        for other in fold(others).split()
    }
