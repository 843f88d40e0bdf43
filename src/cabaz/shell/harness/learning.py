"""The `/learned` command."""

from cabaz.basket import learning
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness.turn import Turn

_CONFIRMS = {"confirm": True, "confirmar": True, "refuse": False, "recusar": False}


async def learned(turn: Turn, words: str) -> None:
    if words:
        return _answer(turn, *fold(words).replace(",", " ").split() or [""])
    if not (last := turn.home.memory.last_comparison()):
        return turn.say("learning.none")
    turn.say("learning.title", "title", on=last.on)
    turn.say("review.score", **last.counts)
    if not last.lessons:
        return turn.say("learning.no_lessons")
    turn.emit(Listed([(str(n), lesson.in_words) for n, lesson in enumerate(last.lessons, 1)]))
    return turn.say("learning.shell_usage", "hint")


def _answer(turn: Turn, verb: str, *words: str) -> None:
    if verb not in _CONFIRMS or not all(word.isdecimal() and len(word) < 5 for word in words):
        raise BadInput("learning.shell_usage")
    numbers = [int(word) for word in words]
    for lesson in learning.answer(turn.home, numbers, confirm=_CONFIRMS[verb]):
        turn.emit(Said(lesson.in_words))
