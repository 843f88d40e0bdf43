"""Tells whether a typed line is an answer, a cancel or a new turn. It is pure."""

import re
from dataclasses import dataclass
from typing import Literal

from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary
from cabaz.shell.state import Phase, Question

LONGEST_PHRASE = 300
_CURSOR_REPLY = re.compile(r"(?:\x1b|\^\[)?\[\d{1,4};\d{1,4}R|\x9b\d{1,4};\d{1,4}R")


@dataclass(frozen=True)
class Action:
    """What to do with a line, at the moment that it is entered."""

    kind: Literal["queue", "answer", "cancel", "leave", "ignore", "hint"]
    """`hint` is for a near-yes: the question stays open."""
    answer: str | None = None
    """None is no."""


def without_cursor_replies(text: str) -> str:
    return _CURSOR_REPLY.sub("", text)


def classify(text: str, phase: Phase, question: Question | None) -> Action:
    if phase is not Phase.IDLE and says("cancel", text):
        return Action("cancel")
    if question is None:
        return Action("queue" if text.strip() else "ignore")
    if says("leave", text):
        return Action("leave")
    typed = text.strip()
    if not typed or (question.expects != "text" and says("no", text)):
        return Action("answer", None)
    if question.expects == "yes" and says("yes", text):
        return Action("answer", "yes")
    if question.expects == "yes" and says("near_yes", text):
        return Action("hint")
    if question.expects == "number" and re.fullmatch(r"[0-9]{1,3}", typed):
        return Action("answer", typed) if int(typed) <= question.options else Action("ignore")
    if question.expects == "text" and not typed.startswith("/"):
        return Action("answer", typed)
    return Action("queue")


def says(phrase: str, text: str) -> bool:
    """Whether the whole line is one of the phrases of that name in `phrases.toml`."""
    if len(text) > LONGEST_PHRASE or (phrase == "yes" and "?" in text):  # "sim?" is no consent
        return False
    phrases, bare = vocabulary("phrases"), fold(text.replace("’", "'")).rstrip(".!?… ")
    courtesy = phrases["courtesy"]
    return bool(
        re.fullmatch(rf"(?:(?:{courtesy}),? )*(?:{phrases[phrase]})(?:,? (?:{courtesy}))?", bare)
    )
