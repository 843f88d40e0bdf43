"""Hands the assistant what the shell's own phrases do not cover."""

from cabaz.app import assistant, conversations
from cabaz.basket import text_edits
from cabaz.grocery.values import BadInput
from cabaz.shell.classify import Intent
from cabaz.shell.events import Said
from cabaz.shell.harness.draft import has_draft
from cabaz.shell.harness.turn import BY, Amendable, Turn

_ABOUT_A_PRODUCT = ("add", "remove", "set", "ran_out", "still_have", "never", "why")


def is_for_the_assistant(turn: Turn, intent: Intent) -> bool:
    """A wish like "junta 2 leites" needs no model; "junta o que falta para o jantar" does."""
    if not assistant.available(turn.home):
        return False
    if intent.name in ("yes", "no", "correct"):
        last = turn.session.last_wish
        return bool(last and not last.wish)
    if intent.name in _ABOUT_A_PRODUCT:
        return has_draft(turn) and not text_edits.is_plain(intent.words)
    return False


async def ask(turn: Turn, text: str) -> None:
    home = turn.home
    if not assistant.available(home):
        raise BadInput("shell.not_understood")
    earlier = conversations.exchanges(home, turn.session.conversation)
    history = [(each.text, each.summary) for each in earlier if each.summary]
    before = home.runtime.runs(assistant.assisting, limit=1)
    try:
        answer = await assistant.ask(home, text, by=BY, history=history)
    finally:  # read from the journal, since a cancelled request was paid for too
        for run in home.runtime.runs(assistant.assisting, limit=1):
            if run.id not in (old.id for old in before):
                turn.tokens, turn.money = run.spend.tokens, run.spend.money
    turn.session.last_wish = Amendable(None, edits=answer.edits)
    turn.emit(Said(answer.text))
