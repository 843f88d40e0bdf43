"""Reads one clause of a sentence: a fixed phrase, a plan, a swap, or cues around a thing."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import cast

from cabaz.grocery.language.clauses import Clause
from cabaz.grocery.language.cues import count_in, cue_set, letters
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.intents import Act, Intent
from cabaz.grocery.language.plans import read_plan
from cabaz.grocery.language.replacing import read_swap, wanted_instead
from cabaz.grocery.language.rules import dislikes_in, tells_of_a_diet, tells_of_an_allergy
from cabaz.grocery.language.words import lexicon, read_words
from cabaz.grocery.slots.preference import read_preference
from cabaz.grocery.values import BadInput
from cabaz.grocery.vocabulary import vocabulary

_SMALLEST_BUDGET = 50  # euros, when "baixa para 150" does not say of what
_NEED_NO_THING = ("cheaper", "own_brand")
CIRCUMSTANCES = ("still_have", "ran_out", "too_much", "too_little")


def read_clause(clause: Clause) -> Intent | None:
    """Return what a clause asks for, if anything."""
    return (
        fixed_phrase(clause.text, "commands")
        or _restriction(clause)
        or _mention(clause)
        or read_swap(clause)
        or _framed(clause)
        or _question(clause)
        or _time(clause)
    )


def fixed_phrase(text: str, table: str) -> Intent | None:
    """Return the intent of a phrase in one table of `phrases.toml`."""
    phrases = vocabulary("phrases")
    around = f"(?:(?:{phrases['opening']}),? )*?(?:%s)(?:,? (?:{phrases['closing']}))*"
    for act, patterns in phrases[table].items():
        for pattern in patterns:
            if found := re.fullmatch(around % pattern, letters(text)):
                parts = {
                    name: text[slice(*found.span(name))].strip(" ,\"'«»“”")
                    for name, said in found.groupdict().items()
                    if said
                }
                return Intent(act, **parts)
    return None


def _restriction(clause: Clause) -> Intent | None:
    """Read an allergy or a diet. A dislike is left to the frames, where it can be."""
    text = clause.text
    is_denied = any(a == "not" and b in ("are", "have", "there") for a, b in pairwise(clause.kinds))
    if clause.asked or "if" in clause.cues or is_denied:  # "já não é alérgico"
        return None
    if tells_of_an_allergy(text) and "dislike" not in clause.cues:
        disliked = dislikes_in(text)  # a dislike may pass, so it is asked about
        return Intent("stop", " nem ".join(disliked)) if disliked else Intent("never", text)
    # After a comma, "sem lactose" tells of the thing before it.
    is_passing = letters(text).startswith("sem ") and (clause.joint or "this_time" in clause.cues)
    is_lasting = not is_passing and not clause.cues & cue_set("orders")
    is_a_diet = is_lasting and tells_of_a_diet(text) and len(clause.nouns) <= 2
    return Intent("never", text) if is_a_diet and not _names_a_grocery(clause) else None


def _names_a_grocery(clause: Clause) -> bool:
    if len(clause.nouns) > 1 and clause.nouns[0].is_known:  # "a Maizena é sem glúten"
        return True
    words = (in_shop_words(thing.name) for thing in clause.things)
    return any(lexicon().things.intersection(read_words(each)[:1]) for each in words)


def _mention(clause: Clause) -> Intent | None:
    """Return the intent of a clause that speaks of money, delivery, guests or a plan."""
    text = clause.text
    patterns, bare = vocabulary("phrases")["mentions"], letters(text)
    if "name" in clause.kinds:
        return None
    if re.search(patterns["delivery"], bare) and not clause.cues & {"total", "with", "last"}:
        when = " ".join(
            word
            for word in text.split()
            if not re.fullmatch(patterns["delivery_filler"], letters(word))
        )
        return Intent("slots", when)
    if euros := re.search(patterns["euros"], bare):
        if clause.asked and not clause.cues & {"polite", "less", "keep", "set", "remove"}:
            return Intent("total")  # "já passámos dos 100 euros?"
        return Intent("budget", euros[euros.lastindex or 0])
    if clause.cues >= {"less", "to"} and (count_in(clause.words) or 0) >= _SMALLEST_BUDGET:
        return Intent("budget", clause.words)
    plan, _ = read_plan(text)
    if (plan.away or plan.days or plan.top_up) and not clause.cues & {"have", "plenty", "spent"}:
        return Intent("away" if plan.away else "for_weeks" if plan.days else "top_up", text)
    return Intent("guests", text) if re.search(patterns["guests"], bare) else None


def _time(clause: Clause) -> Intent | None:
    try:
        preference = read_preference(clause.text)
    except BadInput:
        return None
    has_days = any(each.days for each in preference.wanted)
    is_plain = not preference.unread or (clause.asked and has_days)
    is_a_count = re.search(r"^(?:\w+ )*\d+$", clause.text) and not has_days
    is_a_time = preference.wanted and is_plain and not is_a_count and "name" not in clause.kinds
    return Intent("slots", clause.text) if is_a_time else None


def _framed(clause: Clause) -> Intent | None:
    """Return the change that a clause's cues ask for, if they fit a frame."""
    if len(clause.things) > 1 or len(clause.amounts) > 1:
        return None
    cues = clause.cues
    if "elsewhere" not in cues and _has_a_subject(clause):
        return None
    for act in _acts(cues):
        if not clause.things:
            is_led = any(clause.kinds[at - 1] in ("article", "this") for at in clause.chatter if at)
            is_led = is_led or clause.kinds[-1] == "who"
            if is_led and act not in (*_NEED_NO_THING, *CIRCUMSTANCES):
                return None  # "tira a ideia": the noun is no product, so this is not about "it"
        if act in CIRCUMSTANCES:
            return Intent(act, clause.name)
        if act == "remove" and "all" in cues and clause.things:
            return Intent("remove_all", clause.name)
        if act == "swap" and "prefer" in cues and clause.things:
            return Intent(act, "", wanted_instead(clause, clause.things[0]))
        return Intent(act, clause.words)
    return None


def _has_a_subject(clause: Clause) -> bool:
    """Whether someone else does what the verb says: "a avó traz ovos" is no order."""
    orders = (at for at, kind in enumerate(clause.kinds) if kind in cue_set("orders"))
    at = next(orders, None)
    if at is None:
        return False
    leading = [clause.kinds[place] for place in clause.chatter if place < at]
    is_plain = re.fullmatch(
        vocabulary("sentences")["plain_orders"], letters(clause.between(at, at))
    )
    subjects = ("who", "draft") if clause.asked else ("who",)
    is_told = clause.before(at) in subjects or bool({"going_to", "ongoing"} & {*clause.kinds[:at]})
    return is_told or (bool(set(leading) - {"purpose"}) and not is_plain)


def _acts(cues: frozenset[str]) -> Iterator[Act]:
    telling = cues - cue_set("neutral")
    if cues & cue_set("orders"):
        telling -= {"chatter", "tail", "apart"}
    for act, frame in vocabulary("sentences")["frames"]:
        needed, _, allowed = frame.partition("|")
        if _has_all(cues, needed) and telling <= {*re.split("[ /]", needed), *allowed.split()}:
            yield cast(Act, act)


def _has_all(cues: frozenset[str], needed: str) -> bool:
    return all(cues.intersection(either.split("/")) for either in needed.split())


def _question(clause: Clause) -> Intent | None:
    cues, thing = clause.cues, " e ".join(each.name for each in clause.things)
    if not (clause.asked or cues & cue_set("asking") or clause.kinds[0] in ("there", "are")):
        return None
    verb = next((kind for kind in clause.kinds if kind not in cue_set("neutral")), "")
    if verb in cue_set("orders") and not clause.asked:
        return None  # "junta o que falta"
    frames = vocabulary("sentences")["questions"]
    act = next((cast(Act, act) for act, needed in frames if _has_all(cues, needed)), None)
    if act == "spent":
        periods = vocabulary("phrases")["mentions"]["periods"].items()
        period = next((key for key, said in periods if re.search(said, letters(clause.text))), "")
        if period or not cues & {"going_to", "ongoing", "draft", "polite"}:
            return Intent(act, thing if "name" in clause.kinds else "", period)
        act = "price"
    if act == "last_bought" and not thing and not cues & {"bought", "last", "usually"}:
        return Intent("slots")  # "quando é que isto chega?"
    if act == "in_stock" and not thing and cues & {"all", "what"}:
        return Intent("sold_out")
    if thing or act not in ("price", "has"):
        is_general = act in ("sold_out", "promotions", "dearest", "left_out", "last_order")
        is_named = "name" in clause.kinds or not is_general
        return Intent(act, thing if is_named else "") if act else None
    is_the_whole = cues & {"all", "in_all", "total", "draft", "going_to"} or "isto" in clause.text
    if cues & {"it", "this"} and not is_the_whole:
        return Intent(act)
    if act == "price" or cues & {"how_much", "how_many"}:
        return Intent("total")
    if cues & {"what", "show"}:
        return Intent("review")
    return _time(clause) or (Intent("has") if clause.asked and not clause.chatter else None)
