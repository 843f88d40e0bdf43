"""Routes a typed line to the function that carries it out."""

from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from functools import partial
from typing import get_args

from cabaz.basket.report import report
from cabaz.basket.swaps import Preference
from cabaz.basket.text_edits import Verb
from cabaz.grocery.language.intents import Act, Intent, Question
from cabaz.grocery.language.sentences import read_sentence
from cabaz.grocery.values import BadInput, reason
from cabaz.shell.classify import says
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness import (
    asking,
    doubts,
    draft,
    learning,
    lists,
    questions,
    records,
    runs,
    swapping,
    teaching,
)
from cabaz.shell.harness.turn import Turn

Command = Callable[[Turn, str], Awaitable[None]]


Handler = Callable[[Turn, Intent], Awaitable[None]]


async def take_turn(turn: Turn) -> None:
    text = turn.ticket.text.strip()
    if "\n" in text and not text.startswith("/"):
        await lists.paste(turn, text)
    elif says("leave", text):
        await _exit(turn, "")
    elif text.startswith("/"):
        await _run_command(turn, text)
    elif says("cancel", text):
        await runs.cancel(turn, "")
    elif not (says("yes", text) or says("no", text)):
        await _carry_out(turn, text)
    elif asking.has_just_spoken(turn):
        await asking.ask(turn, text)
    else:
        turn.say("shell.no_question")


async def _run_command(turn: Turn, text: str) -> None:
    first, *words = text.split(maxsplit=1)
    name = "exit" if says("leave", first) else first[1:].lower()
    if len(begun := [each for each in COMMANDS if each.startswith(name)]) != 1:
        nearest = get_close_matches(name, COMMANDS, n=1) or ["help"]
        raise BadInput("shell.unknown_command", name=name[:40], nearest=nearest[0])
    await COMMANDS[begun[0]](turn, "".join(words))


async def _carry_out(turn: Turn, text: str) -> None:
    pack = report(turn.home).pack if turn.has_draft else None
    sentence = read_sentence(text, [line.product.name for line in pack.lines] if pack else ())
    if asking.is_for_the_assistant(turn, sentence):
        return await asking.ask(turn, text)
    for words in sentence.unused:
        turn.say("wish.not_used", "warning", words=words)
    *earlier, last = sentence.intents
    for intent in earlier:
        try:
            await _handle(turn, intent)
        except BadInput as error:  # the other clauses still stand
            turn.emit(Said(error.reason, "warning"))
    return await _handle(turn, last)


async def _handle(turn: Turn, intent: Intent) -> None:
    if intent.act in HANDLERS:
        await HANDLERS[intent.act](turn, intent)
    else:
        await (COMMANDS | _SPOKEN_COMMANDS)[intent.act](turn, intent.words)


async def _clarify(turn: Turn, intent: Intent) -> None:
    if picked := await doubts.clarify(turn, intent):
        await _handle(turn, picked)


async def _reply(turn: Turn, _: Intent, *, code: str) -> None:
    turn.say(code)


async def _help(turn: Turn, _: str) -> None:
    turn.say("shell.help_phrases", "title")
    turn.emit(Listed([("·", each) for each in turn.session.voice("shell.examples").split(" | ")]))
    turn.say("shell.help_commands", "title")
    turn.emit(Listed([(f"/{name}", reason(f"shell.about_{name}")) for name in COMMANDS]))
    turn.say("shell.help_keys", "hint")


async def _exit(turn: Turn, _: str) -> None:
    turn.session.leave()


async def _checkout(turn: Turn, _: str) -> None:
    turn.say("shell.cannot_order", "link", url=turn.home.shop.cart_url)


COMMANDS: dict[str, Command] = {
    "run": runs.run,
    "list": lists.show_list,
    "review": runs.review,
    "decide": swapping.decide,
    "approve": runs.approve,
    "undo": runs.undo,
    "rules": teaching.rules_command,
    "learned": learning.learned,
    "tasks": records.tasks,
    "cancel": runs.cancel,
    "resume": runs.resume,
    "trace": records.trace,
    "cost": records.cost,
    "alerts": records.show_alerts,
    "login": runs.login,
    "help": _help,
    "exit": _exit,
}
"""Typed with a slash. Most also have an everyday phrase."""

_SPOKEN_COMMANDS: dict[str, Command] = {
    "watch_slot": records.watch_slot,
    "watch_product": records.watch_product,
    "checkout": _checkout,
}

HANDLERS: dict[Act, Handler] = {
    **{verb: partial(draft.change, verb=verb) for verb in get_args(Verb)},
    "ran_out": partial(draft.change, verb="add", why="ran_out"),
    "still_have": partial(draft.change, verb="remove", why="still_have"),
    "remove_all": draft.remove_all,
    "likewise": draft.likewise,
    "correct": draft.correct,
    "take_back": draft.take_back,
    "note": draft.note,
    "postpone": draft.postpone,
    "swap": swapping.swap,
    **{wish: partial(swapping.prefer, preference=wish) for wish in get_args(Preference)},
    "budget": swapping.meet_budget,
    "accept_substitutes": partial(swapping.answer_substitutes, accept=True),
    "refuse_substitutes": partial(swapping.answer_substitutes, accept=False),
    "never": teaching.never,
    "never_this": teaching.never_this,
    "stop": teaching.stop,
    "stop_this": partial(teaching.stop, whole_kind=False),
    "always": partial(teaching.standing_amount, kind="always"),
    "amount": partial(teaching.standing_amount, kind="amount"),
    "means": teaching.means,
    **dict.fromkeys(get_args(Question), questions.answer),
    **dict.fromkeys(("unclear", "too_much", "too_little"), _clarify),
    **dict.fromkeys(("top_up", "for_weeks", "away"), runs.draft_for_plan),
    "guests": partial(_reply, code="wish.guests"),
    "thanks": partial(_reply, code="wish.welcome"),
    "fine": partial(_reply, code="wish.fine"),
}
"""For what a sentence asks. Any other act has a command of its name."""
