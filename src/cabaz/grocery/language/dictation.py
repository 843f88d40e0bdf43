"""Finds where one thing ends and the next begins, in words with no commas between them."""

import re
from itertools import pairwise

from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.items import read_item
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.words import lexicon, read_words, stems
from cabaz.grocery.vocabulary import vocabulary

_LOOK_AHEAD = 6  # words, as in "dois quilos e meio de batatas"


def split_run_on(words: str) -> list[str]:
    """Splits "leite 6 ovos pão de forma" before each new thing or its amount."""
    remark = pattern(r"[(,;:]| -+ | <aside>\b").search(shadow(words.lower()))
    found = list(re.finditer(r"\S+", words[: remark.start()] if remark else words))
    tokens = [token[0].lower() for token in found]
    starts, first, head = [0], 0, None
    for place, token in enumerate(tokens):
        if head and _begins_a_thing(head, tokens[first:place], tokens[place : place + _LOOK_AHEAD]):
            starts.append(found[place].start())
            first, head = place, None
        if head is None and _stem(token) in lexicon().starters:
            head = _stem(token)
    return [words[start:end].strip() for start, end in pairwise([*starts, len(words)])]


def describes(head: str, word: str) -> bool:
    """Whether a thing named after another is its flavour or filling: "iogurte morango"."""
    known = lexicon()
    return (head in known.flavoured and word in known.flavours) or (
        head in known.filled and word in known.fillings
    )


def _stem(token: str) -> str:
    return "".join(stems(token)[:1])


def _begins_a_thing(head: str, before: list[str], following: list[str]) -> bool:
    known, previous = lexicon(), shadow(before[-1])
    if previous in {*known.ignored, *known.links, "sem", "ou"} or previous.endswith("/"):
        return False
    numbered = vocabulary("list_lines")["numbered"]
    if _opens_with_amount(following):
        filling = describes(head, _stem(following[1])) and _stem(previous) == head
        return previous not in numbered and not filling  # "tamanho 4", "pizza 4 queijos"
    if previous.isdecimal() and shadow("".join(before[-2:-1])) not in numbered:
        return False
    word = _stem(following[0])
    if word not in known.starters:
        return False
    beside_head = _stem(previous) == head
    if word in known.qualifiers and (
        following[1:2] != ["de"] or (beside_head and head in known.flavoured)
    ):
        return False
    together = f"{_stem(previous)} {word}"
    if together in known.synonyms or together in known.compounds:
        return False
    if (
        not beside_head
        and len(before) > 2
        and ("de" in before or _stem(previous) not in known.things)
    ):
        return True  # the thing before has been described in full
    return not (
        describes(head, word)
        or word in known.other_things.get(head, frozenset()) - known.staples
        or (beside_head and head in known.forms - known.things)
    )


def _opens_with_amount(tokens: list[str]) -> bool:
    if len(tokens) < 2 or not pattern(r"\d|<number_word> |\w+ e mei[oa] de ").match(
        shadow(" ".join(tokens))
    ):
        return False
    read = read_item(" ".join(tokens))
    leads = read.quantity is not None and not read.item.startswith(tokens[0])
    return leads and not lexicon().starters.isdisjoint(read_words(read.item)[:1])
