"""Finds the word that was meant, among the vocabulary and the words of the products at hand."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from cabaz.grocery.language.words import lexicon
from cabaz.grocery.text import fold

_SOUNDS = (
    (r"ph", "f"),
    (r"ai(?=[sz]e)", "e"),
    (r"ch|sh|x", "s"),
    (r"qu|k|c(?![ei])", "q"),
    (r"[cz]", "s"),
    (r"g(?=[ei])", "j"),
    (r"m", "n"),
    (r"h", ""),
    (r"(.)\1", r"\1"),
    (r"[ey]", "i"),
    (r"o", "u"),
)
_SHORTEST_CORRECTED, _LONG_WORD = 4, 8
_SAME_SOUND, _SLIP, _GUESS = range(3)


class Correction(NamedTuple):
    word: str
    sure: bool


def correct(word: str, also: Collection[str] = ()) -> Correction:
    """The known word that was probably meant. Another letter may make another word, so ask.

    A word among `also`, such as one that the shop's own products have, is spelled right.
    """
    known = lexicon()
    if word in known.spelling or word in known.ignored or not word.isalpha():
        return Correction(word, True)
    found = _closest_known(word)
    if word in also:  # unless the shop has the same misspelling
        both = found and found.word in also and _sound(found.word) == _sound(word)
        return found if found and both else Correction(word, True)
    if (plain := without_diminutive(word)) in also:
        return Correction(plain, True)
    if (found is None or not found.sure) and also:
        other = _closest(word, also)
        found = other if other and (other.sure or found is None) else found
    return found or Correction(word, True)


def without_diminutive(word: str) -> str:
    """The stem "lacinho" gives "laco"."""
    return re.sub(r"(?<=\w{3})(?:inh|it)([oa])$", r"\1", word)


@lru_cache(maxsize=16384)
def as_the_shop_meant(word: str) -> str:
    """Corrects a long word of a product's name. Short ones are left alone, as many are brands."""
    found = correct(word) if len(word) >= _LONG_WORD else None
    return found.word if found and found.sure else word


@lru_cache(maxsize=16384)
def _closest_known(word: str) -> Correction | None:
    return _closest(word, lexicon().spelling)


def _closest(word: str, known: Collection[str]) -> Correction | None:
    if len(word) < _SHORTEST_CORRECTED:
        return None
    near = process.extract(word, list(known), scorer=OSA.distance, score_cutoff=4, limit=20)
    ranked = sorted(
        (kind, distance, other)
        for other, distance, _ in near
        if (kind := _kind_of_error(word, other, distance)) is not None
    )
    if not ranked:
        return None
    best, *rivals = ranked
    return Correction(best[2], best[0] < _GUESS and not (rivals and rivals[0][:2] == best[:2]))


def _kind_of_error(word: str, other: str, distance: float) -> int | None:
    # Folding loses the cedilla, which is what tells "açúcar" from "acucar" to the ear.
    spelled = lexicon().spelling.get(other, "")
    sounds = {_sound(other), _sound(fold(spelled.replace("ç", "s")).removesuffix("s"))}
    if _sound(word) in sounds:
        return _SAME_SOUND
    if other[0] != word[0] or word == f"{other}o":  # a "costeletão" is no "costeleta"
        return None
    long = len(word) >= _LONG_WORD
    if distance == 1:
        slipped = sorted(other) == sorted(word) or len(other) > len(word)
        return _SLIP if slipped or len(word) >= _LONG_WORD - 1 else _GUESS
    if distance == 2 and len(word) >= _LONG_WORD - 1 and sorted(other) == sorted(word):
        return _SLIP
    return _GUESS if distance == 2 and long else None


@lru_cache(maxsize=16384)
def _sound(word: str) -> str:
    for letters, sound in _SOUNDS:
        word = re.sub(letters, sound, word)
    return word
