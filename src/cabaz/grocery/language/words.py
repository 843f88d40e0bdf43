"""Reduces a line or a product's name to words that can be compared."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary
from cabaz.grocery.words import stem, unabbreviated

_WORD = re.compile(r"\d+(?:[.,x]\d+)*[a-z%]*|[a-z_]+")
_SOUNDS = (
    (r"ch|sh", "x"),
    (r"qu|k|c(?![ei])", "q"),
    (r"[cz]", "s"),
    (r"g(?=[ei])", "j"),
    (r"[ey]", "i"),
    (r"o", "u"),
    (r"m", "n"),
    (r"h", ""),
    (r"(.)\1", r"\1"),
)
_LONG_WORD = 8


class Correction(NamedTuple):
    word: str
    sure: bool


def stems(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(fold(text))]


class Lexicon:
    def __init__(self) -> None:
        source = vocabulary("list_words")

        def group(name: str) -> frozenset[str]:
            return frozenset(stems(source[name]))

        self.things, self.ignored, self.links = group("things"), group("ignored"), group("links")
        self.wrappers, self.forms = group("wrappers"), group("forms")
        self.families, self.vague, self.broad = group("families"), group("vague"), group("broad")
        self.special, self.pets, self.counted = group("special"), group("pets"), group("counted")
        self.other_things = {
            stem(fold(thing)): frozenset(stems(words))
            for thing, words in source["other_things"].items()
        }
        self.also = {stem(fold(shops)): stem(fold(ours)) for ours, shops in source["also"].items()}
        self.piece_grams: dict[tuple[str, ...], int] = {
            tuple(stems(name)): grams for name, grams in source["piece_grams"].items()
        }
        self.synonyms = {
            " ".join(stems(other)): " ".join(stems(shops))
            for shops, others in source["synonyms"].items()
            for other in others
        }
        longest_first = sorted(self.synonyms, key=len, reverse=True)
        self.synonym = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})(?!\S)")

        groups = [source[name] for name in ("things", "words", "forms", "special", "pets")]
        groups += vocabulary("terms")["same_words"]
        spelled = " ".join([*source["synonyms"], *source["other_things"].values(), *groups])
        self.spelling = {stem(fold(word)): word for word in re.findall(r"[^\W\d_]+", spelled)}
        self.masculine = {
            feminine: word
            for word in self.spelling.keys() - self.things - self.forms
            if word.endswith("o") and (feminine := word[:-1] + "a") not in self.spelling
        }


lexicon = cache(Lexicon)


def read_words(text: str) -> list[str]:
    """Stems in the shop's terms, in order, with the little words still in place."""
    known = lexicon()
    text = re.sub(r"(?<=\d) (?=(?:k?g|gr|[mc]?l|lt|un)\b)", "", unabbreviated(text))
    text = known.synonym.sub(lambda found: known.synonyms[found[0]], " ".join(stems(text)))
    return [known.masculine.get(word, word) for word in text.split()]


def join_without(words: list[str]) -> list[str]:
    """Make one word of "sem sal", so that it never counts as "sal"."""
    return re.sub(r"\bsem (?=\S)", "sem_", " ".join(words)).split()


def starts_with_product(item: str) -> bool:
    return any(word in lexicon().things for word in read_words(item)[:1])


def correct(word: str, also: Collection[str] = ()) -> Correction:
    """The known word that was probably meant. Another letter may make another word, so ask."""
    known = lexicon().spelling
    if word in known or word in also or word in lexicon().ignored or not word.isalpha():
        return Correction(word, True)
    found = _closest(word, known)
    if (found is None or not found.sure) and also:
        other = _closest(word, also)
        found = other if other and (other.sure or found is None) else found
    return found or Correction(word, True)


def _closest(word: str, known: Collection[str]) -> Correction | None:
    if len(word) < 4:
        return None
    near = process.extract(word, list(known), scorer=OSA.distance, score_cutoff=2, limit=12)
    ranked = []
    for other, distance, _ in near:
        if _sound(other) == _sound(word):
            ranked.append((0, distance, other))
        elif other[0] == word[0] and (distance == 1 or len(word) >= _LONG_WORD):
            slipped = sorted(other) == sorted(word) or len(other) > len(word)
            sure = distance == 1 and (slipped or len(word) >= _LONG_WORD - 1)
            ranked.append((1 if sure else 2, distance, other))
    if not ranked:
        return None
    best, *rivals = sorted(ranked)
    return Correction(best[2], best[0] < 2 and not (rivals and rivals[0][:2] == best[:2]))


@lru_cache(maxsize=16384)
def _sound(word: str) -> str:
    for letters, sound in _SOUNDS:
        word = re.sub(letters, sound, word)
    return word


@lru_cache(maxsize=16384)
def as_the_shop_meant(word: str) -> str:
    """The shop misspells too. Short words are left alone, since many are brands."""
    found = correct(word) if len(word) >= _LONG_WORD else None
    return found.word if found and found.sure else word
