"""Hands the assistant, when a model is set, what the shell's own reader cannot do well."""

from typing import get_args

from cabaz.app import assistant, conversations
from cabaz.basket import text_edits
from cabaz.grocery.language.intents import Change, Intent, Sentence
from cabaz.shell.events import Said
from cabaz.shell.harness.turn import BY, LastChange, Turn


def is_for_the_assistant(turn: Turn, sentence: Sentence) -> bool:
    """Whether it takes a model. "Junta 2 leites" does not; "junta o que falta" does."""
    if not assistant.available(turn.home):
        return False
    return bool(sentence.unused) or any(_needs_a_model(turn, each) for each in sentence.intents)


def has_just_spoken(turn: Turn) -> bool:
    """Whether the last change was the assistant's, so that a "sim" or a correction is for it."""
    last = turn.session.last_change
    return assistant.available(turn.home) and bool(last and last.by_assistant)


def _needs_a_model(turn: Turn, intent: Intent) -> bool:
    if intent.act in ("correct", "fine"):
        return has_just_spoken(turn)
    if intent.act in ("unclear", "guests") or (intent.act == "own_brand" and not intent.words):
        return True
    is_a_change = intent.act in get_args(Change) and intent.act != "remove_all"
    return is_a_change and turn.has_draft and not text_edits.is_plain(intent.words)


async def ask(turn: Turn, text: str) -> None:
    home = turn.home
    earlier = conversations.exchanges(home, turn.session.conversation)
    history = [(each.text, each.summary) for each in earlier if each.summary]
    before = home.runtime.runs(assistant.assisting, limit=1)
    try:
        answer = await assistant.ask(home, text, by=BY, history=history)
    finally:  # read from the journal, since a cancelled request was paid for too
        for run in home.runtime.runs(assistant.assisting, limit=1):
            if run.id not in (old.id for old in before):
                turn.tokens, turn.money = run.spend.tokens, run.spend.money
    turn.session.last_change = LastChange(None, edits=answer.edits, by_assistant=True)
    turn.emit(Said(answer.text))
