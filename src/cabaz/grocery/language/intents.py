"""What a sentence can ask for."""

from dataclasses import dataclass
from typing import Literal

Change = Literal[
    "add",  # on top of what the draft holds; with no amount, make sure that it is there
    "more",  # the same, but with no amount it is one more
    "put",  # "põe 6 leites": six in all, or six more
    "set",  # this amount in all
    "less",
    "remove",  # all of it, or the amount given
    "remove_all",  # everything that the words cover, except `other`
    "keep",
    "double",
    "triple",
    "halve",
    "too_much",
    "too_little",
    "still_have",
    "ran_out",
    "stop",  # "no more pork": for this draft, and perhaps for good
    "stop_this",  # "não gosto deste iogurte": the same, for one product and not its kind
    "likewise",  # "e o gin também": the last wish, for another thing
    "correct",  # the last change was meant to be these words
    "note",  # for the next run's list, and not for this draft
    "postpone",  # out of this draft, and onto that list
]
Swap = Literal[
    "swap",  # `words` go, and `other` comes; either may be left for the draft to tell
    "smaller",
    "bigger",
    "cheaper",
    "own_brand",
]
Lesson = Literal[
    "never",  # `words` are a rule, for `rules.read_restrictions`
    "never_this",  # "este iogurte" is the one in the draft, and not all yoghurt
    "always",
    "amount",
    "means",  # `words` mean `other`
]
Question = Literal[
    "total",
    "has",
    "price",
    "in_stock",
    "sold_out",
    "promotions",
    "dearest",
    "left_out",
    "last_bought",
    "last_order",
    "spent",  # `other` is the period: this_month, last_month, this_year, this_week or none
    "slots",  # `words` say when, if anything
    "why",
]
Plan = Literal[
    "budget",  # `words` are the euros
    "guests",
    "top_up",  # for these three, `plans.read_plan(words)` has the details
    "for_weeks",
    "away",
]
Command = Literal[
    "run",
    "review",
    "decide",
    "approve",
    "undo",
    "take_back",
    "checkout",
    "resume",
    "list",
    "rules",
    "tasks",
    "cost",
    "login",
    "help",
    "alerts",
    "watch_slot",
    "watch_product",
    "accept_substitutes",
    "refuse_substitutes",
]
Chat = Literal["thanks", "fine", "unclear"]
Act = Change | Swap | Lesson | Question | Plan | Command | Chat


@dataclass(frozen=True)
class Intent:
    act: Act
    words: str = ""
    """What it is about, as typed, with any amount first. Empty for "it", or for the whole draft."""
    other: str = ""


@dataclass(frozen=True)
class Sentence:
    intents: tuple[Intent, ...]
    """In the order said. There is always one; what could not be read is `unclear`."""
    unused: tuple[str, ...] = ()
    """The parts of the sentence that no intent accounts for."""
