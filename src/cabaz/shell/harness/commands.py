"""From what the person meant to the function that does it."""

from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from functools import partial

from cabaz.grocery.values import BadInput, reason
from cabaz.shell.classify import understand
from cabaz.shell.events import Listed
from cabaz.shell.harness import asking, draft, records, runs
from cabaz.shell.harness.turn import Turn

Command = Callable[[Turn, str], Awaitable[None]]


async def take_turn(turn: Turn) -> None:
    text = turn.ticket.text.strip()
    intent = understand(text)
    begun = [name for name in COMMANDS if name.startswith(intent.name)]
    if not text.startswith("/") and asking.is_for_the_assistant(turn, intent):
        await asking.ask(turn, text)
    elif not text.startswith("/"):
        await (COMMANDS | _PHRASES)[intent.name](turn, intent.words)
    elif len(begun) == 1:
        await COMMANDS[begun[0]](turn, intent.words)
    else:
        nearest = get_close_matches(intent.name, COMMANDS, n=1) or ["help"]
        raise BadInput("shell.unknown_command", name=intent.name[:40], nearest=nearest[0])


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


async def _stray_answer(turn: Turn, _: str) -> None:
    turn.say("shell.no_question")


COMMANDS: dict[str, Command] = {
    "run": runs.run,
    "list": draft.show_list,
    "review": runs.review,
    "decide": draft.decide,
    "approve": runs.approve,
    "undo": runs.undo,
    "rules": records.rules,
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

_PHRASES: dict[str, Command] = {
    "add": partial(draft.wish, verb="add"),
    "remove": partial(draft.wish, verb="remove"),
    "set": partial(draft.wish, verb="set"),
    "ran_out": partial(draft.wish, verb="add", why="ran_out"),
    "still_have": partial(draft.wish, verb="remove", why="still_have"),
    "never": partial(draft.wish, verb="remove", why="never"),
    "correct": draft.correct,
    "take_back": draft.take_back,
    "why": draft.explain,
    "total": draft.total,
    "paste": draft.paste,
    "watch_slot": records.watch_slot,
    "watch_product": records.watch_product,
    "checkout": _checkout,
    "yes": _stray_answer,
    "no": _stray_answer,
    "unknown": asking.ask,
}
