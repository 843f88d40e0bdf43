"""Joins a clause to the one that it continues: as a list, a contrast or an exception."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import get_args

from cabaz.grocery.language.clauses import Clause
from cabaz.grocery.language.cues import count_in
from cabaz.grocery.language.intents import Act, Change, Lesson, Swap
from cabaz.grocery.language.splitting import is_product

WISHES = (*get_args(Change), *get_args(Swap), *get_args(Lesson))
ADDING = ("add", "put", "more")
_DROPPING = ("remove", "stop", "stop_this")
_WITH_AN_AMOUNT: dict[Act | None, Act] = {
    None: "set",
    "ran_out": "add",
    "too_much": "set",
    "too_little": "set",
}


class Unclear(Exception):
    """The sentence could go more than one way."""


@dataclass(frozen=True)
class Reading:
    """A clause, and the parts of its `Intent`. With no `act`, it asks for nothing."""

    clause: Clause
    act: Act | None
    words: str
    other: str
    name: str
    """What it speaks of, without any amount."""

    @property
    def is_bare(self) -> bool:
        """Whether it is only a thing or an amount."""
        return not self.act and bool(self.words) and self.clause.telling <= {"asked"}

    @property
    def is_refused(self) -> bool:
        """Whether it ends in a "não" that what follows may put right: "chá não, café"."""
        return self.act == "remove" and self.clause.kinds[-1] == "not"


def join(readings: Iterable[Reading]) -> list[Reading]:
    """Return the readings with each continuation made part of what it continues."""
    joined: list[Reading] = []
    for reading in readings:
        if joined and joined[-1].act in _DROPPING and reading.is_bare:
            reading = _after_a_removal(reading)
        if joined and (both := _join(joined[-1], reading)):
            joined[-1] = both
        else:
            joined.append(reading)
    return joined


def _after_a_removal(reading: Reading) -> Reading:
    """Tell what is wanted from what goes: "sem gin mas com vinho", "tira o gin, vinho 3"."""
    clause = reading.clause
    is_with = clause.kinds[0] == "with" and clause.joint in ("and", "but")
    if clause.things and (is_with or "topic" in clause.cues):
        return replace(reading, act="set" if "counted" in clause.cues else "add")
    return reading


def _join(first: Reading, second: Reading) -> Reading | None:
    clause = second.clause
    if first.act in WISHES:
        if clause.joint == "except" or (clause.joint == "but" and clause.kinds[0] == "not"):
            return _excepted(first, second)
        if "not" in clause.cues and clause.telling <= {"not", "are", "was", "tail"}:
            return _contrasted(first, second)
    if clause.joint == "and" and {first.act, second.act} == {"never", None}:
        # "Alérgica a ovos e a kiwi", and "a Ana e celíaca" without its accent.
        start = first.words if first.act else first.clause.text
        return replace(first, act="never", words=f"{start} e {clause.text}")
    if clause.joint in ("because", "that"):
        return None
    if swap := _swapped(first, second):
        return swap
    if first.name and second.is_bare:
        return _listed(first, second) if clause.things else _counted(first, second)
    is_shared = second.act not in (None, "swap") and clause.joint == "and" and not clause.amounts
    if first.is_bare and is_shared and clause.opens_with_its_thing:  # "o mel e o sal ainda temos"
        names = f"{first.name} e {second.name}"
        return replace(second, words=f"{first.words} e {second.words}", name=names)
    return None


def _swapped(first: Reading, second: Reading) -> Reading | None:
    """Join what goes and what comes: "em vez do arroz, massa", "atum não, prefiro sardinha"."""
    if not first.name or not (things := second.clause.things):
        return None
    new = things[0]
    is_a_flavour = new.link and second.act in ("put", "swap")  # "põe de pêssego"
    is_a_kind = is_a_flavour or (new.is_a_kind and second.act in ADDING)
    wanted = f"{new.link} {new.words}" if is_a_flavour else new.words
    is_open = first.act == "swap" and not first.other
    is_preferred = second.act == "swap" and not second.words
    if (
        (is_open and (second.is_bare or second.act in (*ADDING, "set", "swap")))
        or (first.is_refused and second.is_bare and second.clause.joint == "comma")
        or (first.act in _DROPPING and (is_a_kind or is_preferred))
    ):
        return replace(first, act="swap", words=first.name, other=wanted)
    return None


def _counted(first: Reading, second: Reading) -> Reading | None:
    """Join a thing and its amount: "junta leite, 2 pacotes", "seis vinhos é de loucos. Dois"."""
    if first.act == "still_have":
        return first
    if first.is_refused or first.is_bare or (not first.act and "counted" in first.clause.cues):
        return replace(first, act="set", words=f"{second.words} {first.name}")
    if first.act not in WISHES:
        return None
    if count_in(first.other or first.words) is not None:
        raise Unclear
    if first.act == "swap":
        return replace(first, other=f"{second.words} {first.other}")
    act = _WITH_AN_AMOUNT.get(first.act, first.act)
    return replace(first, act=act, words=f"{second.words} {first.words}")


def _listed(first: Reading, second: Reading) -> Reading | None:
    """Join "junta leite" and the next thing, "e ovos", or the kind of it, "do magro"."""
    clause, thing = second.clause, second.clause.things[0]
    if not (first.act or first.is_bare):
        return None
    is_linked = thing.link and not any(each.link for each in first.clause.things)
    is_apart = clause.joint == "and" or "counted" in clause.cues
    if (is_linked or thing.is_a_kind) and not is_apart:
        joint = f" {thing.link} " if thing.link else " "
    elif clause.joint == "but":  # it sets things apart, and never lists them
        raise Unclear
    elif is_product(thing.name) or thing.name.startswith("sem "):
        joint = " e " if clause.joint == "and" else ", "
    elif thing.is_known or "article" in clause.cues:
        joint = " e o "  # by the article, `read_things` tells where an unknown thing begins
    elif is_apart:
        joint = " e "
    else:
        return None
    if first.act == "swap":
        return replace(first, other=f"{first.other}{joint}{second.words}")
    return replace(
        first, words=f"{first.words}{joint}{second.words}", name=f"{first.name}{joint}{second.name}"
    )


def _excepted(first: Reading, second: Reading) -> Reading | None:
    """Join "tira os iogurtes" and "menos o grego"."""
    is_a_thing = second.name and second.clause.telling <= {"not"}
    if is_a_thing and first.act in ("remove", "remove_all") and first.words:
        return replace(first, act="remove_all", other=second.name)
    if is_a_thing and first.act == "never":
        return replace(first, words=f"{first.words} exceto {second.name}")
    if is_a_thing and first.act in ADDING:
        return replace(first, words=f"{first.words} (não {second.name})")
    if second.act and second.name and not is_a_thing:
        return None  # "junta ovos, mas não tires o arroz"
    raise Unclear


def _contrasted(first: Reading, second: Reading) -> Reading | None:
    """Join "quero tinto" and "não branco"."""
    clause = second.clause
    if not clause.nouns:
        if clause.amounts or first.act in ("note", "postpone"):  # "são 4 e não 8", "agora não"
            return first
        raise Unclear
    refused = clause.nouns[0]
    if clause.kinds.index("not") < refused.at:
        if first.act in ("swap", "correct"):
            return first
        if first.act in (*ADDING, "set"):
            old = refused.name
            if first.name and (refused.link or refused.is_a_kind):  # "e não o da Auchan"
                old = f"{first.name.split()[0]} {old}"
            return replace(first, act="swap", words=old, other=first.words)
    if first.act in ("remove", "remove_all") or not is_product(clause.name):
        raise Unclear  # "tira o arroz, o basmati não" could go either way
    return None
