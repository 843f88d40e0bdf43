"""Reads one clause of a sentence: a fixed phrase, a plan, or cues around a thing."""

import re
from collections.abc import Iterator
from typing import cast

from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.cues import Clause, hides_a_cue, readings
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.intents import Act, Intent
from cabaz.grocery.language.plans import read_plan
from cabaz.grocery.language.rules import dislikes_in, tells_of_an_allergy
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.vocabulary import vocabulary

_NEED_NO_THING = ("cheaper", "own_brand")


def letters(text: str) -> str:
    """Return the text in lower case and without accents, so that positions carry over."""
    return shadow(text).lower()


def fixed_phrase(text: str, table: str) -> Intent | None:
    """Return the intent of a phrase in one table of `phrases.toml`."""
    phrases = vocabulary("phrases")
    around = f"(?:(?:{phrases['opening']}),? )*?(?:%s)(?:,? (?:{phrases['closing']}))*"
    for act, patterns in phrases[table].items():
        for pattern in patterns:
            if found := re.fullmatch(around % pattern, letters(text)):
                parts = {name: typed(text, found, name) for name in found.groupdict()}
                return Intent(act, **parts)
    return None


def typed(text: str, found: re.Match[str], group: str) -> str:
    """Return a group of a match on `letters(text)`, with its accents and case."""
    return text[slice(*found.span(group))].strip(" ,\"'«»“”") if found[group] else ""


def mention(text: str, *, asked: bool) -> Intent | None:
    """Return the intent of a clause that speaks of money, delivery, guests, a plan or a diet."""
    patterns, bare = vocabulary("phrases")["mentions"], letters(text)
    pointed = re.search(r"\b(?:des[st][ea]s?|daquel[ea]s?|this|that|these|those)\b", bare)
    if not asked and not pointed and tells_of_an_allergy(text):
        disliked = dislikes_in(text)  # a dislike may pass, so it is asked about
        return Intent("stop", " nem ".join(disliked)) if disliked else Intent("never", text)
    if grocery_in(text):
        return None
    if re.search(patterns["delivery"], bare):
        when = " ".join(
            word
            for word in text.split()
            if not re.fullmatch(patterns["delivery_filler"], letters(word))
        )
        return Intent("slots", when)
    if euros := re.search(patterns["euros"], bare):
        return Intent("budget", euros[euros.lastindex or 0])
    plan, _ = read_plan(text)
    if plan.away or plan.days or plan.top_up:
        return Intent("away" if plan.away else "for_weeks" if plan.days else "top_up", text)
    return Intent("guests", text) if re.search(patterns["guests"], bare) else None


def framed(text: str, *, asked: bool) -> tuple[Intent, Clause] | None:
    """Return what a clause's cues ask for, if they fit a frame and its thing is only a name."""
    for clause in readings(text):
        if hides_a_cue(clause.thing):
            continue
        cues = clause.cues | ({"counted"} if clause.is_counted else set())
        if asked and "polite" not in cues:
            cues |= {"asked"}
        for act in _acts(cues):
            if intent := _intent(act, clause._replace(cues=cues), text):
                return intent, clause
    return None


def telling_cues(clause: Clause) -> frozenset[str]:
    """Return the cues that say what to do, without those that may stand beside any."""
    return clause.cues - set(vocabulary("sentences")["neutral"].split())


def grocery_in(text: str) -> str:
    """Return the first word that is a known grocery, or nothing."""
    words = re.findall(r"[^\W\d]+", text)
    return next((word for word in words if starts_with_product(in_shop_words(word))), "")


def _acts(cues: frozenset[str]) -> Iterator[Act]:
    source = vocabulary("sentences")
    telling = cues - set(source["neutral"].split())

    def has_all(needed: str) -> bool:
        return all(cues.intersection(either.split("/")) for either in needed.split())

    for act, frame in source["frames"]:
        needed, _, allowed = frame.partition("|")
        if has_all(needed) and telling <= {*re.split("[ /]", needed), *allowed.split()}:
            yield cast(Act, act)
    is_an_order = cues.intersection(source["orders"].split()) and not cues & {
        "asked",
        "past",
        "why",
    }
    if cues.intersection(source["asking"].split()) and not is_an_order:
        yield from (act for act, needed in source["questions"] if has_all(needed))


def _intent(act: Act, clause: Clause, text: str) -> Intent | None:
    cues, thing = clause.cues, clause.thing
    if act == "spent":
        periods = vocabulary("phrases")["mentions"]["periods"].items()
        period = next((name for name, words in periods if re.search(words, letters(text))), "")
        if thing and re.search(r"\b(?:estamos a|estou a|vamos|spending)\b", letters(text)):
            return Intent("price", thing)
        return Intent(act, thing, period)
    if not thing:
        if act == "price" or (act == "has" and cues & {"how_much", "how_many"}):
            return Intent("total")
        if act == "has":
            return Intent("review") if cues & {"what", "show"} else None
        if "article" in cues and not cues & {"asked", "what", "show", "counted", "it"}:
            # The article's noun was taken for a cue.
            return Intent(act) if act in _NEED_NO_THING else None
    if act == "remove" and "all" in cues and thing:
        return Intent("remove_all", thing)
    if act == "swap":
        return Intent(act, "", clause.words) if "prefer" in cues else Intent(act, clause.words)
    return Intent(act, clause.words)
