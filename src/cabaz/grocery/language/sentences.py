"""Reads an everyday sentence about the shopping, in Portuguese or English, as typed intents.

It is pure: which product the words name is for the caller to find out. What it cannot read for
certain comes back as `unclear` or `unused`, and never as a guess.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import get_args

from cabaz.grocery.language.clauses import Clause, read_clauses
from cabaz.grocery.language.cues import cue_set, letters, spelled_out
from cabaz.grocery.language.frames import CIRCUMSTANCES, fixed_phrase, read_clause
from cabaz.grocery.language.intents import Act, Intent, Plan, Question, Sentence
from cabaz.grocery.language.joining import ADDING, WISHES, Reading, Unclear, join
from cabaz.grocery.language.words import read_words

LONGEST_SENTENCE = 300
_CORRECTING = re.compile(r"(?:nao|no|enganei-me)[,.!:]+ |nao (?=eram? \d+$|queria dizer )")
_COURTESIES = ("fine", "thanks", "help")
_OPINIONS = (*CIRCUMSTANCES, "stop", "stop_this", "cheaper")
_REASONS = ("because", "that")


def read_sentence(text: str, products: Iterable[str] = ()) -> Sentence:
    """Return what a line asks for. Longer lines than `LONGEST_SENTENCE` are `unclear`.

    `products` are the names of the household's products, which tell a brand from chatter.
    """
    text = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    try:
        if len(text) <= LONGEST_SENTENCE:
            return _read(spelled_out(text), products)
    except Unclear:
        pass
    return Sentence((Intent("unclear", text),))


def _read(text: str, products: Iterable[str]) -> Sentence:
    if correcting := _CORRECTING.match(letters(text)):
        text = f"afinal {text[correcting.end() :]}"
    bare = re.sub(r"[^\w%€)\"»”]+$", "", text) or text
    if whole := fixed_phrase(bare, "commands") or fixed_phrase(bare, "sentences"):
        return Sentence((whole,))
    clauses = read_clauses(text, products)
    readings = [_reading(clause) for clause in clauses]
    if _is_hedged(readings):
        raise Unclear
    # "Está bom, aprova" asks for one thing.
    said = [each for each in readings if each.act not in _COURTESIES]
    if not any(each.act or "name" in each.clause.kinds for each in said):
        said = readings
    readings = join(_idle(each) if _is_an_aside(each, said) else each for each in said)
    readings = _one_wish_for_each_thing(readings)
    intents = [_intent(each, each.act, bool(correcting)) for each in readings if each.act]
    if not intents:
        return Sentence((_without_a_verb(readings, correcting=bool(correcting)),))
    if all(each.act in _COURTESIES for each in intents):
        intents = intents[-1:]
    return Sentence(tuple(intents), tuple(_unused(clauses, readings)))


def _reading(clause: Clause) -> Reading:
    if intent := read_clause(clause):
        return Reading(clause, intent.act, intent.words, intent.other, clause.name)
    return Reading(clause, None, clause.words, "", clause.name)


def _idle(reading: Reading) -> Reading:
    return replace(reading, act=None, other="")


def _is_hedged(readings: Sequence[Reading]) -> bool:
    """Whether a wish has a condition, or is denied or withdrawn in another clause."""
    wished = [at for at, each in enumerate(readings) if each.act in WISHES]
    for at, reading in enumerate(readings if wished else ()):
        clause = reading.clause
        is_withdrawn = "wait" in clause.cues or (clause.joint == "but" and "doubt" in clause.cues)
        # "Não acho que falte arroz"
        is_denied = at + 1 in wished and readings[at + 1].clause.joint == "that" and not reading.act
        if (
            ("if" in clause.cues and reading.act not in get_args(Question))
            or (is_withdrawn and wished[0] < at)
            or (is_denied and clause.cues & {"not", "doubt"})
        ):
            return True
    return False


def _is_an_aside(reading: Reading, readings: Sequence[Reading]) -> bool:
    """Whether a clause only explains another: "tira o leite, vamos de férias" plans nothing."""
    clause, act = reading.clause, reading.act
    earlier = readings[: readings.index(reading)]
    if clause.joint in _REASONS and any(each.act for each in earlier):
        return act != "never" and not (act == "still_have" and not reading.name)
    if act in CIRCUMSTANCES and any(each.act == "why" and not each.name for each in readings):
        return True  # "não há ovos, porquê?"
    others = [each for each in readings if each.act in WISHES and each is not reading]
    if not others or act in ("slots", "total"):
        return False
    if act in get_args(Question):
        return not (clause.asked or clause.kinds[0] in cue_set("asking") or "show" in clause.cues)
    if act in (*get_args(Plan), "take_back"):
        return True
    if not reading.name or clause.cues & cue_set("orders"):
        return False
    if not any(thing.is_known or thing.is_a_kind for thing in clause.things):
        return True  # "junta cerveja, acabou a greve"
    after = readings[len(earlier) + 1 : len(earlier) + 2]
    is_joined = any(each.clause.joint in ("and", "but") for each in (reading, *after))
    if clause.opens_with_its_thing or is_joined:
        return False
    # "Tira a cerveja, ainda temos vinho", "junta fiambre, os miúdos querem tostas"
    acts = {each.act for each in others if each.name not in ("", reading.name)}
    if act in ("still_have", "ran_out", "stop", "stop_this"):
        return bool(acts & {"remove", "less", "swap"})
    return "who" in clause.cues and not acts.isdisjoint(ADDING)


def _one_wish_for_each_thing(readings: list[Reading]) -> list[Reading]:
    """Make one wish of several clauses about a thing: "ainda temos café, podes tirar"."""
    result: list[Reading] = []
    for at, reading in enumerate(readings):
        reading = _with_its_thing(reading, result, readings[at + 1 :])
        name = read_words(reading.name)
        same = [
            place
            for place, each in enumerate(result)
            if each.act in WISHES and reading.act in WISHES and read_words(each.name) == name
        ]
        if same:
            result[same[-1]] = _stronger(result[same[-1]], reading)
        else:
            result.append(reading)
    return result


def _with_its_thing(
    reading: Reading, earlier: Sequence[Reading], later: Sequence[Reading]
) -> Reading:
    """Give "it" the thing of another clause, and "o pão também" the wish of one."""
    clause, act = reading.clause, reading.act
    if reading.is_bare and "also" in clause.cues and any(each.act in WISHES for each in earlier):
        return replace(reading, act="likewise")
    is_about_it = act in (*WISHES, "why", "has", "last_bought") and not reading.name
    if act == "swap" and not reading.words:
        is_about_it = any(each.name and not each.act for each in earlier)
    if not is_about_it:
        return reading
    if not (name := _topic(earlier, later)):  # it is that of the last sentence
        return _idle(reading) if clause.chatter and act in CIRCUMSTANCES else reading
    if act == "put" and any(each.is_bare or "counted" in each.clause.cues for each in earlier):
        act = "set"  # "seis é de loucos, põe 2"
    if "others" in clause.cues:
        return replace(reading, words=name.split()[0], other=name)
    if act == "remove" and "all" in clause.cues:
        act = "remove_all"
    return replace(reading, act=act, words=f"{reading.words} {name}".strip(), name=name)


def _topic(earlier: Sequence[Reading], later: Sequence[Reading]) -> str:
    main = [each for each in earlier if each.clause.joint not in _REASONS]
    for each in (*reversed(main), *reversed(earlier), *later):
        if each.name and (each.act or each.is_bare or "name" in each.clause.kinds):
            if len(each.clause.things) > 1 and not each.act:
                raise Unclear
            return each.other if each.act == "swap" and each.other else each.name
    if any({"word", "purpose"} & {*each.clause.kinds} and not each.act for each in earlier):
        raise Unclear  # it may be something in the words that were not read
    return ""


def _stronger(first: Reading, second: Reading) -> Reading:
    """Return the wish that counts: an order before an opinion, and otherwise the later."""
    acts, is_counted = {first.act, second.act}, "counted" in second.clause.cues
    order = second if first.act in _OPINIONS else first
    if "counted" not in order.clause.cues:  # the reason teaches the forecast
        if acts == {"remove", "still_have"}:
            return replace(order, act="still_have")
        if "ran_out" in acts and acts & {"add", "put"}:
            return replace(order, act="ran_out")
    if acts in ({"remove", "note"}, {"remove", "postpone"}):
        return replace(second, act="postpone")
    if first.act in ("never", "never_this"):
        return first
    if second.act in _OPINIONS and first.act not in CIRCUMSTANCES:
        return first
    if second.act == "keep" and first.act not in (*_OPINIONS, "remove"):
        return first
    if second.clause.cues == {"actually", "counted"} and "counted" in first.clause.cues:
        return replace(first, words=second.words)  # "junta 2 leites, aliás 3"
    if second.act in ("put", "correct") and is_counted:  # "8 é muito, põe 4"
        return replace(second, act="add" if first.act == "ran_out" else "set")
    return second


def _intent(reading: Reading, act: Act, correcting: bool) -> Intent:
    """Take "afinal 2" and "make it 3", which name no product, to be about the last change."""
    if act == "set" and not reading.name:
        return Intent("correct", reading.words)
    if act == "more" and reading.clause.joint == "and" and not reading.words:
        return Intent("likewise")  # "e outro" may follow "tira um"
    if correcting and act == "swap" and not reading.words:
        return Intent("correct", reading.other)
    return Intent(act, reading.words, reading.other)


def _without_a_verb(readings: Sequence[Reading], *, correcting: bool) -> Intent:
    """Read "2 leites", "e o gin também", "ovos, por favor", and after "não", any thing."""
    said = [each for each in readings if each.words or each.clause.telling]
    if len(said) != 1 or not said[0].is_bare or said[0].clause.asked:
        raise Unclear
    clause, words = said[0].clause, said[0].words
    if correcting or not clause.things:
        return Intent("correct", words)
    if "name" in clause.kinds:
        if clause.joint == "and" or "also" in clause.cues:
            return Intent("likewise", words)
        if "counted" in clause.cues:
            return Intent("set" if "topic" in clause.cues else "put", words)
        if any("please" in each.clause.cues for each in readings):
            return Intent("add", words)
    raise Unclear


def _is_read_whole(clause: Clause, act: Act | None) -> bool:
    """Whether all its words count: a fixed phrase, a time, a plan, or a swap's "não branco"."""
    kinds = [noun.is_a_kind for noun in clause.nouns]
    is_a_contrast = not act and clause.kinds[0] == "not" and kinds == [True]
    is_a_mention = act in ("slots", *get_args(Plan)) and "name" not in clause.kinds
    return is_a_contrast or is_a_mention or bool(fixed_phrase(clause.text, "commands"))


def _unused(clauses: Sequence[Clause], readings: Sequence[Reading]) -> Iterator[str]:
    """Yield each clause that asks for nothing, and from the others, the words that play no part."""
    used = " ".join(f"{each.words} {each.other}" for each in readings if each.act)
    acts = {each.clause: each.act for each in readings}  # a joined clause is not among them
    for clause in clauses:
        idle = [noun.at for noun in clause.nouns if noun.name not in used]
        if clause in acts and not acts[clause]:
            if clause.telling or clause.chatter or idle or clause.words not in used:
                yield clause.text
        elif not _is_read_whole(clause, acts.get(clause)):
            chatter = (at for at in clause.chatter if clause.between(at, at) not in used)
            is_a_question = acts.get(clause) in get_args(Question)  # its verbs are no cues
            chatter = (at for at in chatter if not is_a_question or clause.kinds[at] == "purpose")
            idle = sorted({*idle, *chatter})
            starts = [at for at in idle if at - 1 not in idle]
            ends = [at for at in idle if at + 1 not in idle]
            yield from map(clause.between, starts, ends)
