"""Reads an everyday sentence about the shopping, in Portuguese or English, as typed intents.

It is pure, and knows no draft: which product the words name is for the caller to find out. What it
cannot read for certain comes back as `unclear` or `unused`, and never as a guess.
"""

import re
import unicodedata
from dataclasses import replace
from typing import get_args

from cabaz.grocery.language.clauses import (
    fixed_phrase,
    framed,
    grocery_in,
    letters,
    mention,
    telling_cues,
    typed,
)
from cabaz.grocery.language.cues import Clause, count_in, hides_a_cue, readings
from cabaz.grocery.language.intents import Change, Intent, Sentence, Swap
from cabaz.grocery.language.rules import tells_of_a_diet
from cabaz.grocery.language.things import read_things
from cabaz.grocery.slots.preference import read_preference
from cabaz.grocery.values import BadInput
from cabaz.grocery.vocabulary import vocabulary

LONGEST_SENTENCE = 300
_LONGEST_NAME = 4  # words, when none of them is a known grocery
_BREAK = re.compile(
    r" ?(?:(?<!\d),|,(?!\d)|;|(?<=\w\w\w)[.!?]+(?= )| - ) ?(?:(?:e|mas|and|but|so|que|porque) )?"
    r"| (?:e|mas|porque|pq|pois|por isso|and|but|because|as|since) "
    r"| (?<!\bo )(?<!\be )(?<!acho )que "
    r"(?=(?:ainda|ja|temos|nao (?:e|sao|precis\w+|faz)|acab\w+)\b)"
)
_CORRECTING = re.compile(r"(?:nao|no)[,.!:]+ |nao (?=eram? |queria dizer )")
_ALSO = re.compile(r"(?:(?:ah|oh),? )?(?:e|tambem|and|also) ")
_CIRCUMSTANCES = ("too_much", "too_little", "still_have", "ran_out")


def read_sentence(text: str) -> Sentence:
    """Return what a line asks for. Longer lines than `LONGEST_SENTENCE` are `unclear`."""
    text = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    unclear = Sentence((Intent("unclear", text),))
    if len(text) > LONGEST_SENTENCE:
        return unclear
    bare = re.sub(r"[^\w%€)\"»”]+$", "", text) or text
    asked = "?" in text[len(bare) :]
    if correcting := _CORRECTING.match(letters(bare)):
        bare = f"afinal {bare[correcting.end() :]}"
    if whole := fixed_phrase(bare, "commands") or fixed_phrase(bare, "sentences"):
        return Sentence((whole,))
    if two_things := _swap(bare) or _all_but(bare):
        return Sentence((two_things,))
    intents, unused = _read_clauses(bare, asked=asked)
    intents = [_as_correction(each, bool(correcting)) for each in intents]
    if not intents:
        clause = next(readings(re.sub(r"(?i)^e ", "", bare)))
        is_bare = clause.words and not telling_cues(clause) and not asked
        if is_bare and (correcting or not clause.thing):
            return Sentence((Intent("correct", clause.words),))
        if is_bare and clause.is_counted and grocery_in(clause.thing):
            return Sentence((Intent("put", clause.words),))
        if is_bare and _ALSO.match(letters(bare)) and grocery_in(clause.thing):
            return Sentence((Intent("add", clause.words),))
        return unclear
    # "Está bom, aprova" asks for one thing.
    wishes = [each for each in intents if each.act not in ("fine", "thanks")]
    return Sentence(tuple(wishes or intents[-1:]), tuple(unused))


def _read_clauses(text: str, *, asked: bool) -> tuple[list[Intent], list[str]]:
    intents: list[Intent] = []
    unused: list[str] = []
    things: list[str] = []
    clauses = _clauses(text)
    for clause in clauses:
        is_question = "?" in clause or (asked and clause is clauses[-1])
        clause = clause.strip(" ?!.")
        intent = fixed_phrase(clause, "commands") or mention(clause, asked=is_question)
        if intent := intent or _swap(clause):
            intents.append(intent)
            things.append(intent.words if intent.act == "stop" else "")
        elif found := framed(clause, asked=is_question):
            if intents and telling_cues(found[1]) == {"not"}:
                return [], []  # "tira o arroz, o basmati não" could go either way
            intents.append(found[0])
            things.append(found[1].thing)
        elif not is_question and tells_of_a_diet(clause) and not grocery_in(clause):
            intents.append(Intent("never", clause))
            things.append("")
        elif trimmed := _without_afterthought(clause, asked=is_question):
            intents.append(trimmed[0])
            things.append(trimmed[0].words)
            unused.append(trimmed[1])
        elif _is_a_time(clause, asked=is_question):
            intents.append(Intent("slots", clause))
            things.append("")
        else:
            unused.append(clause)
    if unused and not any(things) and any(each.act in get_args(Change) for each in intents):
        # "It" is something in the words that were not read.
        groceries = {word for each in unused for word in each.split() if grocery_in(word)}
        if len(groceries) != 1 or len(intents) != 1:
            return [], []
        return [replace(intents[0], words=f"{intents[0].words} {groceries.pop()}".strip())], unused
    return _share_things(intents, things), unused


def _without_afterthought(clause: str, *, asked: bool) -> tuple[Intent, str] | None:
    """Read "o arroz já comprámos noutro lado" without its last words, and return those too."""
    words = clause.split()
    for length in range(1, min(len(words) - 1, _LONGEST_NAME + 1)):
        said, rest = " ".join(words[:-length]), " ".join(words[-length:])
        if (
            hides_a_cue(f"x {rest}")
            or grocery_in(rest)
            or re.search(r"\d|\b(?:se|if|sem|s[oó])\b", rest)
        ):
            return None
        found = framed(said, asked=asked)
        if found and found[1].thing and not said.endswith(found[1].thing):
            # Only a circumstance is safe to cut short: "o arroz não presta" is not "o arroz não".
            return (found[0], rest) if found[0].act in _CIRCUMSTANCES else None
    return None


def _is_a_time(text: str, *, asked: bool) -> bool:
    try:
        preference = read_preference(text)
    except BadInput:
        return False
    is_plain = not preference.unread or (asked and any(each.days for each in preference.wanted))
    is_a_count = re.search(r"^(?:\w+ )?\d+$", text)
    return bool(preference.wanted and is_plain and not is_a_count and not grocery_in(text))


def _clauses(text: str) -> list[str]:
    """Split at commas and conjunctions, except between the items of one list."""
    breaks = [
        gap
        for gap in _BREAK.finditer(letters(text))
        # Without its accent "é" reads as "e", and "só" as "so"; "as" is also an article.
        if not re.search(r"\b(?:é|só|às)\b", text[gap.start() : gap.end()], re.IGNORECASE)
        and (gap[0] != " as " or re.match("we|i ", letters(text[gap.end() :])))
    ]
    ends = [re.match(r"[.!?]*", gap[0]) for gap in breaks]
    starts = [0, *(gap.end() for gap in breaks)]
    stops = [
        gap.start() + len(end[0] if end else "") for gap, end in zip(breaks, ends, strict=True)
    ]
    spans: list[list[int]] = []
    waiting = False  # for a verb, as "o mel" is in "o mel e o azeite ainda temos"
    for start, stop in zip(starts, [*stops, len(text)], strict=True):
        piece = text[start:stop].strip(" ?!.")
        is_item = _is_only_a_thing(piece)
        if spans and (waiting or is_item):
            spans[-1][1] = stop
        else:
            spans.append([start, stop])
        is_a_noun = grocery_in(piece) or re.match("(?i)(?:[oa]s?|the) ", piece) or " " not in piece
        waiting = bool(is_item and is_a_noun and (waiting or start == 0))
    return [text[start:stop] for start, stop in spans if text[start:stop].strip(" ?!.")]


def _is_only_a_thing(piece: str) -> bool:
    if fixed_phrase(piece, "commands"):
        return False
    if re.match(vocabulary("sentences")["product_names"], letters(piece)):
        return True
    clause = next(readings(piece))
    if telling_cues(clause) - {"next_time", "always"} or hides_a_cue(clause.thing):
        return False
    if not clause.thing or mention(piece, asked=False):
        return not clause.thing  # "por favor" belongs with its neighbour
    is_short = len(clause.thing.split()) <= _LONGEST_NAME and not clause.cues & {"filler", "polite"}
    return is_short or (
        bool(grocery_in(" ".join(clause.thing.split()[:_LONGEST_NAME])))
        and (not re.search(r"\b(?:vou|vamos|fazer|making|going)\b", letters(piece)))
    )


def _share_things(intents: list[Intent], things: list[str]) -> list[Intent]:
    """Make one wish of two clauses about one thing: "ainda temos café, podes tirar"."""
    changes = (*get_args(Change), *get_args(Swap), "never")
    merged: list[Intent] = []
    last = ""
    for intent, thing in zip(intents, things, strict=True):
        if thing or not last or intent.act not in changes:
            merged.append(intent)
            last = thing
            continue
        name = _without_amount(last)
        wish = replace(intent, words=f"{intent.words} {name}".strip())
        earlier = merged[-1]
        if earlier.act not in changes:  # a question
            merged.append(wish)
        elif (earlier.act, wish.act) in (("remove", "still_have"), ("add", "ran_out")):
            merged[-1] = replace(wish, words=earlier.words)
        elif wish.act in _CIRCUMSTANCES:
            continue
        elif intent.words or (earlier.act, wish.act) not in (
            ("still_have", "remove"),
            ("ran_out", "add"),
            ("ran_out", "put"),
            ("ran_out", "more"),
        ):
            merged[-1] = wish
    return merged


def _without_amount(thing: str) -> str:
    counted = thing and count_in(thing) is not None
    return " e ".join(line.item or "" for line in read_things(thing)) if counted else thing


def _as_correction(intent: Intent, correcting: bool) -> Intent:
    """Take "afinal 2" and "make it 3", which name no product, to be about the last change."""
    clause = next(readings(intent.words))
    if intent.act == "set" and not clause.thing:
        return replace(intent, act="correct")
    if correcting and intent.act == "swap" and not intent.words:
        return Intent("correct", intent.other)
    return intent


def _swap(text: str) -> Intent | None:
    patterns = vocabulary("phrases")["swaps"]
    opening = list(readings(text))[-1]
    if telling_cues(opening) - {"want"} in ({"swap"}, {"set"}) and (
        found := re.fullmatch(patterns["forward"], letters(opening.thing))
    ):
        old, new = (typed(opening.thing, found, name) for name in found.groupdict() if found[name])
        return _swapping(old, new)
    for pattern in patterns["anywhere"]:
        if found := re.fullmatch(pattern, letters(text)):
            old, new = typed(text, found, "old"), typed(text, found, "new")
            if swap := _other_kind(new, contrasted=True) or _swapping(old, new):
                return swap
    return _other_kind(text)


def _swapping(old: str, new: str) -> Intent | None:
    before, after = _side(old), _side(new)
    if before is None or after is None:
        return None
    if not after.thing and after.amount:  # "6 em vez de 4 leites", "muda os ovos para 12"
        name = _without_amount(before.thing)
        return Intent("set" if name else "correct", f"{after.amount} {name}".strip())
    if not before.thing and before.amount:  # "6 leites em vez de 4"
        return Intent("set", after.words) if after.is_counted else None
    # The "de" of "traz de laranja" shows that it is the same thing in another flavour.
    kind = re.search(rf"(?i)\bde {re.escape(after.thing)}", new)
    wanted = (
        kind[0]
        if kind and not after.is_counted and not re.search("precis|gost", new)
        else after.words
    )
    return Intent("swap", before.thing, wanted) if after.thing else None


def _side(text: str) -> Clause | None:
    """Return one side of a swap, unless its cues ask for something else."""
    clause = next(readings(text))
    allowed = set(vocabulary("phrases")["swaps"]["beside_a_swap"].split())
    return clause if telling_cues(clause) <= allowed and not hides_a_cue(clause.thing) else None


def _other_kind(text: str, *, contrasted: bool = False) -> Intent | None:
    found = re.fullmatch(vocabulary("phrases")["swaps"]["kind"], letters(text))
    if not found or framed(text, asked=False):
        return None
    old, new = typed(text, found, "old"), typed(text, found, "new")
    if " e " in text.lower() and not re.match("(?:de|em|sem|com) ", letters(new)):
        return None  # "o mel e o azeite"
    is_kind = re.match(r"(?:d[eoa]s?|em|sem|com|[oa]s?) ", letters(new)) or re.search(
        r"\b(?:ser|be|quero|prefiro)\b", letters(text)
    )
    if (
        not (is_kind or contrasted)
        or hides_a_cue(f"{old} {new}")
        or count_in(new)
        or mention(text, asked=False)
    ):
        return None
    return Intent("swap", old, re.sub(r"(?i)^(?:[oa]s?|the) ", "", new))


def _all_but(text: str) -> Intent | None:
    """Read "tira os iogurtes, menos o grego"."""
    found = re.fullmatch(vocabulary("phrases")["swaps"]["except"], letters(text))
    first = framed(typed(text, found, "words"), asked=False) if found else None
    if not found or not first or first[0].act not in ("remove", "remove_all") or not first[0].words:
        return None
    return Intent("remove_all", first[0].words, typed(text, found, "other"))
