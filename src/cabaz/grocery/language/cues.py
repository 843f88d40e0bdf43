"""Takes the cues off both ends of a clause, leaving the thing that it speaks of.

A cue is a word or phrase that says what to do: "tira", "não", "para a próxima". Cues are looked
for only at the ends, because the middle is a product's name, where "sem" and "para" mean nothing.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from cabaz.grocery.language.amounts import is_amount, shadow, split_amount
from cabaz.grocery.language.english import with_shop_amount
from cabaz.grocery.vocabulary import vocabulary

_LONGEST_AMOUNT = 4  # words


class Clause(NamedTuple):
    cues: frozenset[str]
    thing: str
    """As typed, without an amount that stood apart from it."""
    amount: str = ""

    @property
    def words(self) -> str:
        return f"{self.amount} {self.thing}".strip()

    @property
    def is_counted(self) -> bool:
        return bool(self.amount) or count_in(self.thing) is not None


def count_in(words: str) -> Decimal | None:
    """Return the amount in "duas", "2 latas de atum" or "a dozen eggs"."""
    words = words.lower()
    return split_amount(
        with_shop_amount(f"{words} coisas" if is_only_an_amount(words) else words)
    ).quantity


def readings(text: str) -> Iterator[Clause]:
    """Yield the ways to read a clause, from the one that takes the most cues off its end."""
    opening = _take_opening(text.split())
    words, cues, amount = opening.thing.split(), opening.cues, opening.amount
    found = [opening]
    while words:
        if cue := _closing_cue(words):
            words, cues = words[: -cue[1]], cues | {cue[0]}
        elif not amount and (length := _closing_amount(words)):
            words, amount = words[:-length], " ".join(words[-length:])
            if len(words) > 1 and re.fullmatch(_source()["to"], _letters(words[-1:])):
                words, cues = words[:-1], cues | {"to"}
        else:
            break
        found.append(Clause(cues, " ".join(words).strip(" ,:"), amount))
    for clause in reversed(found):
        if is_only_an_amount(clause.thing) and not clause.amount:
            clause = Clause(clause.cues, "", clause.thing)
        yield clause


def hides_a_cue(thing: str) -> bool:
    """Whether a verb or a negation stands inside what was taken for a product's name."""
    words = re.sub(_source()["product_names"], "", _letters([thing])).replace(",", "").split()
    inner = (" ".join(words[start:]) for start in range(1, len(words)))
    return any(
        _patterns()[cue].match(rest) for rest in inner for cue in _source()["verbs"]
    ) or bool(re.search(rf"\b(?:{_source()['negation']})\b", " ".join(words)))


def _take_opening(words: list[str]) -> Clause:
    cues, amount = set[str](), ""
    someone = re.match(_source()["someone"], _letters(words))
    if someone and not _opening_cue(someone[0].split()[-1:]):
        words = words[len(someone[0].split()) :]
    while words and not re.match(_source()["product_names"], _letters(words)):
        if words[0].lower() == "a" and count_in(" ".join(words)):  # "a can of tuna"
            break
        # After "o" comes a noun, even if it reads like a verb: "tira o Skip".
        if cue := _opening_cue(words, verbs="article" not in cues):
            # After a verb, "no" is Portuguese: "aumenta no leite".
            in_the = _letters(words[: cue[1]]) == "no" and cues & set(_source()["take_no"].split())
            cues.add("article" if in_the else cue[0])
            words = words[cue[1] :]
        elif not amount and (length := _opening_amount(words)):
            amount, words = " ".join(words[:length]), words[length:]
        else:
            break
    rest = " ".join(words[1:])
    if re.fullmatch(_source()["to"], _letters(words[:1])) and is_only_an_amount(rest):
        return Clause(frozenset({*cues, "to"}), rest, amount)  # "muda para 3"
    return Clause(frozenset(cues), " ".join(words), amount)


def _opening_cue(words: list[str], *, verbs: bool = True) -> tuple[str, int] | None:
    """Return the longest cue that the words begin with, and its length in words."""
    for length in range(min(len(words), _source()["longest_cue"]), 0, -1):
        cue = _cue(_letters(words[:length]))
        if cue and (verbs or cue not in _source()["verbs"] or len(words) > length):
            return cue, length
    return None


def _closing_cue(words: list[str]) -> tuple[str, int] | None:
    for length in range(min(len(words), _source()["longest_cue"]), 0, -1):
        in_a_name = re.fullmatch(_source()["never_last"], " ".join(words[-length:]).lower())
        if not in_a_name and (cue := _cue(_letters(words[-length:]))):
            return cue, length
    return None


def _opening_amount(words: list[str]) -> int:
    """Return the length of the amount in "one less honey", which a cue parts from its thing."""
    for length in range(min(len(words) - 1, _LONGEST_AMOUNT), 0, -1):
        following = _opening_cue(words[length:])
        if (
            following
            and following[0] in ("more", "less")
            and is_only_an_amount(" ".join(words[:length]))
        ):
            return length
    return 0


def _closing_amount(words: list[str]) -> int:
    """Return the length of the amount in "leite só 4" or "os ovos para 12"."""
    for length in range(min(len(words) - 1, _LONGEST_AMOUNT), 0, -1):
        before = words[:-length]
        parted = re.fullmatch(_source()["to"], _letters(before[-1:])) or _closing_cue(before)
        if parted and is_only_an_amount(" ".join(words[-length:])):
            return length
    return 0


def is_only_an_amount(words: str) -> bool:
    """Whether the words are an amount in either language, and name no product."""
    return is_amount(
        with_shop_amount(f"{words.lower()} of ").removesuffix(" of ").removesuffix(" de ")
    )


def _cue(phrase: str) -> str | None:
    return next((cue for cue, pattern in _patterns().items() if pattern.fullmatch(phrase)), None)


def _letters(words: list[str]) -> str:
    return shadow(" ".join(words)).lower().strip(",:")


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    parts = _source()["parts"]

    def expanded(pattern: str) -> str:
        return re.sub(r"<(\w+)>", lambda name: f"(?:{parts[name[1]]})", pattern)

    return {
        cue: re.compile(rf"(?:{expanded(pattern)})(?:-(?:me|nos|te|se|l?[oa]s?))?(?![\w'-])")
        for cue, pattern in _source()["cues"].items()
    }


def _source() -> dict[str, Any]:
    return vocabulary("sentences")
