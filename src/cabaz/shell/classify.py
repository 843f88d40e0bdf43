"""What typed text means. Pure: text and phase in, a value out."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, Literal

from cabaz.grocery.vocabulary import vocabulary
from cabaz.shell.state import Phase, Question

LONGEST_PHRASE = 300
_CURSOR_REPLY = re.compile(r"(?:\x1b|\^\[)?\[\d{1,4};\d{1,4}R|\x9b\d{1,4};\d{1,4}R")


@dataclass(frozen=True)
class Action:
    """What to do with a line, at the moment that it is entered."""

    kind: Literal["queue", "answer", "cancel", "leave", "ignore"]
    answer: str | None = None
    """None is no."""


@dataclass(frozen=True)
class Intent:
    """What a turn is asked to do: a command's name, `correct`, `paste` or `unknown`."""

    name: str
    words: str = ""


def without_cursor_replies(text: str) -> str:
    return _CURSOR_REPLY.sub("", text)


def classify(text: str, phase: Phase, question: Question | None) -> Action:
    if phase is not Phase.IDLE and _says("cancel", text):
        return Action("cancel")
    if question is None:
        return Action("queue" if text.strip() else "ignore")
    if _says("leave", text):
        return Action("leave")
    typed = text.strip()
    if not typed or (question.expects != "text" and _says("no", text)):
        return Action("answer", None)
    if question.expects == "yes" and _says("yes", text):
        return Action("answer", "yes")
    if question.expects == "number" and re.fullmatch(r"[0-9]{1,3}", typed):
        return Action("answer", typed) if int(typed) <= question.options else Action("ignore")
    if question.expects == "text" and not typed.startswith("/"):
        return Action("answer", typed)
    return Action("queue")


def understand(text: str) -> Intent:
    text = text.strip()
    if text.startswith("/"):
        name, *words = text.split(maxsplit=1)
        return Intent("exit" if _says("leave", name) else name[1:].lower(), "".join(words))
    if "\n" in text:
        return Intent("paste", text)
    for name, phrase in (("exit", "leave"), ("cancel", "cancel"), ("yes", "yes"), ("no", "no")):
        if _says(phrase, text):
            return Intent(name)
    tried = {"correct": [_phrases()["correction"]], **_phrases()["commands"]}
    typed, bare = _phrase(text)
    opening = f"(?:(?:{_phrases()['second_thought']}),? )??"
    for name, patterns in tried.items():
        for pattern in patterns:
            if found := re.fullmatch(f"{opening}(?:{pattern})", bare):
                # The words keep their accents and case, and an amount goes before its product.
                groups = sorted(found.groupdict(), key=lambda group: group != "amount")
                parts = [typed[slice(*found.span(g))].strip() for g in groups if found[g]]
                return Intent(name, " ".join(parts))
    return Intent("unknown", text)


def _says(phrase: str, text: str) -> bool:
    # "sim?" is a doubt, not consent.
    doubtful = phrase == "yes" and "?" in text
    return not doubtful and bool(re.fullmatch(_phrases()[phrase], _phrase(text)[1]))


def _phrase(text: str) -> tuple[str, str]:
    """The text without courtesies, and the same, letter for letter, in bare lower case."""
    if len(text) > LONGEST_PHRASE:
        return "", ""
    typed = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    typed = typed.rstrip(".!?… ") or typed
    bare = "".join(unicodedata.normalize("NFD", letter)[0].lower() for letter in typed)
    courtesy = _phrases()["courtesy"]
    found = re.fullmatch(rf"(?:(?:{courtesy}),? )*(.*?)(?:,? (?:{courtesy}))?", bare)
    start, end = found.span(1) if found else (0, len(bare))
    return typed[start:end], bare[start:end]


def _phrases() -> dict[str, Any]:
    return vocabulary("phrases")
