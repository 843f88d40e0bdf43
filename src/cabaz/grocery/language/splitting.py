"""Splits a line that names several things into a part for each."""

import re

from cabaz.grocery.language.amounts import is_amount, shadow
from cabaz.grocery.language.dictation import describes, split_run_on
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.items import read_item
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.spelling import correct
from cabaz.grocery.language.words import lexicon, read_words

_OUTSIDE_BRACKETS = r"(?![^(]*\))"
_COMMA = re.compile(rf"(?:(?<!\d),|,(?!\d)|;){_OUTSIDE_BRACKETS} ?")
_JOIN = (
    r"(?: <and>(?: <and>)* | [+&/] |(?<=[a-z]{3})[/+](?=[a-z]{3})|(?<=[a-z]{3})\. )"
    + _OUTSIDE_BRACKETS
)
_ONLY_AN_OPENING = "(?:(?:<wish>|<request>|<lead_in>|<greeting>)(?:,? |$))+"
_SURELY_SEVERAL = 3
_CONTEXT = 60  # characters read before a break, so that a long line takes linear time


def split_things(words: str) -> list[str]:
    """The part of the line for each thing. A remark stays with the thing before it.

    Two nouns side by side may well be one product, so they are left for `split_doubtful`.
    """
    if "://" in words:
        return [words]
    parts = [part for clause in _clauses(words.rstrip(",; ")) for part in _joined_things(clause)]
    finer = [thing for part in parts for thing in split_run_on(part)]
    if len(finer) >= _SURELY_SEVERAL or all(read_item(one).quantity is not None for one in finer):
        parts = finer
    return _share_opening(parts) if len(parts) > 1 else [words]


def split_doubtful(item: str) -> list[str]:
    """Splits "leite ovos" and "leite e kombucha", once the shop has shown no such product."""
    before, joined, after = item.partition(" e ")
    if joined and before.strip() and after.strip() and not _continues(before, after):
        return [before, after]
    return split_run_on(item)


def is_product(words: str) -> bool:
    """Whether the words ask for a thing or a brand that the vocabulary knows."""
    stems = _item_words(words)
    if not stems:
        return False
    first = correct(stems[0])
    return (first.sure and first.word in lexicon().starters) or _is_brand(stems)


def _item_words(words: str) -> list[str]:
    return read_words(in_shop_words(read_item(words).item))


def _is_brand(stems: list[str]) -> bool:
    known = lexicon()
    names = (" ".join(stems[:length]) for length in (1, 2, 3))
    return any(name in known.brands or name in known.brand_nouns for name in names)


def _clauses(words: str) -> list[str]:
    """The parts between commas, each with the remarks that follow it."""
    commas = list(_COMMA.finditer(words))
    ends = [*(comma.start() for comma in commas[1:]), len(words)]
    clauses, start = [], 0
    for comma, end in zip(commas, ends, strict=False):
        before, part = words[start : comma.start()], words[comma.end() : end]
        opening = before[:_CONTEXT]
        if not (_only_opens(opening) or _is_remark(part, opening, lone=len(commas) == 1)):
            clauses.append(before)
            start = comma.end()
    return [*clauses, words[start:]]


def _only_opens(words: str) -> bool:
    letters = shadow(words.lower())
    named = any(letter.isalpha() for letter in letters)
    return not named or is_amount(letters) or bool(pattern(_ONLY_AN_OPENING).fullmatch(letters))


def _is_remark(part: str, before: str, *, lone: bool) -> bool:
    """With `lone`, the part is all that follows the first thing on its line."""
    known, letters = lexicon(), shadow(part.lower()).strip(" .!?")
    if _only_opens(letters):
        return True
    stems = _item_words(part)
    if is_product(part):  # "leite, Mimosa"
        return lone and _is_brand(stems) and bool(known.things.intersection(_item_words(before)))
    return bool(
        any(word in known.spelling or word in known.filler for word in stems[:1])
        or pattern(r"(?:<remark>|<aside>|<refuse>|<bought>|<to_taste>|<prepared>)\b").match(letters)
        or re.match(r"\d+ ?\w*$|\w+[ai]d[oa]s?\b", letters)
        or (lone and not is_product(before))
    )


def _joined_things(clause: str) -> list[str]:
    """Splits at "e", "+" and "/", where a thing follows that is no flavour of the one before."""
    joins = list(pattern(_JOIN).finditer(shadow(clause.lower())))
    ends = [*(join.start() for join in joins[1:]), len(clause)]
    parts, start = [], 0
    for join, end in zip(joins, ends, strict=False):
        before, after = clause[start : join.start()], clause[join.end() : end]
        opening, ending = before[:_CONTEXT], before[-_CONTEXT:]
        is_a_verb = clause[join.start() : join.end()].lower() == " é "
        if is_a_verb or _only_opens(opening) or not after.strip():
            continue
        if join[0] in (" e ", " & "):
            # Unknown words after these may describe the thing before: "suave e resistente".
            counted = is_product(opening) and read_item(after).quantity is not None
            another = (is_product(after) or counted) and not _continues(ending, after)
        else:
            another = is_product(after) or (
                is_product(opening) and not _is_remark(after, opening, lone=False)
            )
        if another:
            parts.append(before)
            start = join.end()
    return [*parts, clause[start:]]


def _continues(before: str, after: str) -> bool:
    """Whether "e" is inside an amount or a name: "quilo e meio", "de morango e banana"."""
    last = shadow(before.lower()).split()[-1]
    half = pattern(r"mei[oa] de\b").match(shadow(after.lower()))
    if half or pattern("<number_word>").fullmatch(last):
        return True
    words, more = _item_words(split_run_on(before)[-1]), _item_words(after)
    if read_item(after).quantity is not None or not more or len(words) < 2:
        return False
    if words[-2] == "sem":
        return more[0] not in lexicon().things
    if before.lower().split()[-2:-1] == ["com"]:  # "pão com passas e nozes"
        ingredients = lexicon().flavours | lexicon().fillings
        return {words[-1], more[0]} <= ingredients
    return describes(words[0], words[-1]) and describes(words[0], more[0])


def _share_opening(things: list[str]) -> list[str]:
    """In "não comprar arroz, massa", the refusal holds for both. So does "já comprei"."""
    opening = pattern(r"(?:<lead_in>,? )*(?:(<wish>|<request>|<unsure>)|<refuse>|<bought>):? ")
    result, shared = [], ""
    for thing in things:
        if own := opening.match(shadow(thing.lower())):  # "já temos arroz, mas falta massa"
            shared = "" if own[1] else thing[: own.end()]
        result.append(thing if own else shared + thing)
    return result
