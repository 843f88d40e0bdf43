"""Parts a sentence into pieces: cues, amounts, names of products, and chatter.

A cue is a word or phrase that says what to do: "tira", "não", "para a próxima". A name runs on
until a cue or an everyday word ends it, so an unknown brand stays in the name that it narrows.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from cabaz.grocery.language.amounts import is_amount, shadow, split_amount
from cabaz.grocery.language.english import in_shop_words, with_shop_amount
from cabaz.grocery.language.spelling import correct
from cabaz.grocery.language.words import lexicon, read_words
from cabaz.grocery.vocabulary import vocabulary

_LONGEST_CUE, _LONGEST_AMOUNT, _LONGEST_FIXED_NAME = 7, 5, 3  # words
_SHORTEST_MISTYPED, _LONG_WORD = 4, 7  # letters
_WORD = re.compile(r"\w(?:[\w'&/+%-]|(?<=\d)[.,](?=\d))*|€|[,;:.!?()…]+|(?<= )[-–—](?= )")


class Piece(NamedTuple):
    kind: str
    """A cue's name, `amount`, `chatter`, `name`, or `word` for what may be an unknown product."""
    start: int
    end: int


def letters(text: str) -> str:
    """Return the text in lower case and without accents, so that positions carry over."""
    return shadow(text).lower()


def cue_set(name: str) -> frozenset[str]:
    """Return one of the sets of cues in `sentences.toml`."""
    return _word_set(_source()["sets"][name])


def count_in(words: str) -> Decimal | None:
    """Return the amount in "duas", "2 latas de atum" or "a dozen eggs"."""
    words = words.lower()
    return split_amount(
        with_shop_amount(f"{words} coisas" if is_only_an_amount(words) else words)
    ).quantity


def is_only_an_amount(words: str) -> bool:
    """Whether the words are an amount in either language, and name no product."""
    counted = with_shop_amount(f"{words.lower()} of ")
    return is_amount(re.sub(r"(?: of| de)? $", "", counted))


def spelled_out(text: str) -> str:
    """Return the text with its abbreviations written out, and slips in common cues put right."""

    def mended(found: re.Match[str]) -> str:
        word = letters(found[0])
        if word in _source()["short"]:
            return str(_source()["short"][word])
        near = (each for each in _word_set(_source()["mistyped"]) if _is_a_slip(word, each))
        meant = min(near, default=None)
        return meant if meant and not (_cue(word) or _is_known(word)) else found[0]

    for pattern, words in _source()["signs"].items():
        text = re.sub(pattern, words, text)
    return re.sub(r"(?<![\w'&/-])[^\W\d]+(?![\w'&/.-]\w|[\w/])", mended, text)


def scan(text: str, products: Iterable[str]) -> list[Piece]:
    """Return the pieces of a sentence. `products` are the names of those that it may speak of."""
    scanner, at = _Scanner(text, products), 0
    while at < len(scanner.words):
        kind, length = scanner.piece_at(at)
        scanner.pieces.append(Piece(kind, scanner.spans[at][0], scanner.spans[at + length - 1][1]))
        at += length
    return scanner.pieces


class _Scanner:
    def __init__(self, text: str, products: Iterable[str]) -> None:
        self.spans = [found.span() for found in _WORD.finditer(text)]
        self.typed = [text[start:end] for start, end in self.spans]
        self.words = [letters(word) for word in self.typed]
        self.names = [frozenset(read_words(name)) for name in products]
        self.named = frozenset[str]().union(*self.names) - lexicon().ignored
        english = not _word_set(_source()["english"]).isdisjoint(self.words)
        self.own_cues = _source()["in_english" if english else "in_portuguese"]
        self.pieces: list[Piece] = []

    def piece_at(self, at: int) -> tuple[str, int]:
        word = self.words[at]
        if not re.match(r"[\w€]", word):
            return "asked" if "?" in word else "comma", 1
        if not self._fixed_name(at):
            cue, length = self._cue(at)
            if (amount := self._amount(at)) > length:
                return "amount", amount
            if cue and not (length == 1 and self._is_a_noun(at, cue)):
                return cue, length
            if not cue and self._is_chatter(at):
                return "chatter", 1
        length = self._name(at)
        return "name" if self._is_a_product(self.typed[at : at + length]) else "word", length

    def _phrase(self, at: int, length: int) -> str:
        return " ".join(self.words[at : at + length])

    def _lengths(self, at: int, longest: int) -> range:
        return range(min(len(self.words) - at, longest), 0, -1)

    def _cue(self, at: int) -> tuple[str, int]:
        """Return the longest cue that begins here, and its length in words."""
        before = self.pieces[-1].kind if self.pieces else "comma"
        typed = self.typed[at].lower()
        is_a_joint = before in ("name", "word", "amount", "comma") and not _cue(self._phrase(at, 2))
        is_a_joint = is_a_joint or _cue(self._phrase(at + 1, 1)) in cue_set("orders")
        if typed == "e" and (before in ("name", "word") or is_a_joint):
            return "and", 1  # elsewhere it may be an "é" without its accent
        for length in self._lengths(at, _LONGEST_CUE):
            if length == 1 and typed in self.own_cues:
                return self.own_cues[typed], 1
            if cue := _cue(self._phrase(at, length)):
                return cue, length
        return "", 0

    def _amount(self, at: int) -> int:
        lengths = self._lengths(at, 0 if self.words[at] == "another" else _LONGEST_AMOUNT)
        length = next((n for n in lengths if is_only_an_amount(self._phrase(at, n))), 0)
        if length > 1 and length + at < len(self.words):  # "2 molhos de soja" are no bunches
            item = split_amount(self._phrase(at, length + 2)).item
            length -= item.startswith(f"{self.words[at + length - 1]} ")
        return length

    def _fixed_name(self, at: int) -> int:
        """Return the length of a name that holds a cue or an amount: "tira nódoas"."""
        for length in self._lengths(at, _LONGEST_FIXED_NAME):
            phrase = self._phrase(at, length)
            is_english = length > 1 and phrase.removesuffix("s") in vocabulary("english")["things"]
            if is_english or re.fullmatch(_source()["product_names"], phrase):
                return length
        return 0

    def _is_a_noun(self, at: int, cue: str) -> bool:
        """After "o" comes a noun, even if it reads like a verb: "tira o Skip"."""
        if not at or self.words[at - 1] not in ("o", "os", "as", "the"):
            return False
        is_named = self.typed[at].istitle() or not self.named.isdisjoint(read_words(self.words[at]))
        return cue in cue_set("orders") and is_named

    def _is_chatter(self, at: int) -> bool:
        word = self.words[at]
        if word in _word_set(_source()["chatter"]) or not word[0].isalnum():
            return True
        is_known = _is_known(word) or not self.named.isdisjoint(read_words(word))
        return not is_known and bool(re.fullmatch(_source()["chatter_endings"], word))

    def _name(self, start: int) -> int:
        """Return the length of the name that begins here."""
        end = start + (self._fixed_name(start) or 1)
        while end < len(self.words) and (more := self._more_of_a_name(start, end)):
            end += more
        return end - start

    def _more_of_a_name(self, start: int, at: int) -> int:
        if length := self._fixed_name(at):
            return length
        _, length = self._cue(at)
        for size in self._lengths(at, 4):
            if size >= length and re.fullmatch(_source()["name_endings"], self._phrase(at, size)):
                return size
        link = int(length <= 1 and bool(re.fullmatch(_source()["links"], self.typed[at].lower())))
        if self.typed[at] in ("à", "ao") and any(each.kind == "prefer" for each in self.pieces):
            return 0  # "prefiro chá ao café"
        if at + link == len(self.words) or not self.words[at + link][0].isalnum():
            return 0
        if link and (length := self._fixed_name(at + 1)):
            return length + 1
        if self._cue(at + link)[0] or self._amount(at + link):
            return 0
        stems = set(read_words(self._phrase(start, at + link + 1 - start))) - lexicon().ignored
        is_of_one_product = any(stems <= name for name in self.names)
        return link + 1 if is_of_one_product or not self._is_chatter(at + link) else 0

    def _is_a_product(self, words: list[str]) -> bool:
        known, phrase = lexicon(), " ".join(words)
        if in_shop_words(phrase) != phrase or " ".join(read_words(phrase)) in known.brands:
            return True
        stems = (stem for word in words for stem in read_words(in_shop_words(word)))
        return any(
            meant.sure and meant.word in known.starters | self.named | known.brand_nouns.keys()
            for meant in (correct(stem, self.named) for stem in stems)
        )


def _is_known(word: str) -> bool:
    return (
        word in _word_set(_source()["chatter"])
        or in_shop_words(word) != word
        or any(stem in lexicon().spelling for stem in read_words(word))
    )


def _is_a_slip(typed: str, word: str) -> bool:
    """Whether two letters changed places, one was doubled or, in a long word, one is wrong."""
    if len(typed) < _SHORTEST_MISTYPED or OSA.distance(typed, word, score_cutoff=1) != 1:
        return False
    is_doubled = re.sub(r"(.)\1", r"\1", typed) == word
    is_long = len(word) >= _LONG_WORD and typed[-2:] == word[-2:]  # another ending is another tense
    return sorted(typed) == sorted(word) or is_doubled or is_long


@lru_cache(maxsize=4096)
def _cue(phrase: str) -> str | None:
    found = _cue_pattern().fullmatch(phrase)
    return found.lastgroup if found else None


@cache
def _cue_pattern() -> re.Pattern[str]:
    parts = _source()["parts"]
    cues = "|".join(f"(?P<{cue}>{pattern})" for cue, pattern in _source()["cues"].items())
    cues = re.sub(r"(?<!P)<(\w+)>", lambda name: f"(?:{parts[name[1]]})", cues)
    return re.compile(rf"(?:{cues})(?:-(?:me|te|se|lhes?|[ln]?[oa]s?))?")


@cache
def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def _source() -> dict[str, Any]:
    return vocabulary("sentences")
