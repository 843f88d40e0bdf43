"""The commands that show, read and replace the standing list."""

from pathlib import Path

from cabaz.basket.standing_list import add_lines, replace_list, standing_list
from cabaz.grocery.lists import ShoppingList, parse_list
from cabaz.grocery.values import BadInput
from cabaz.household.importing.lists import read_list
from cabaz.shell.events import Listed
from cabaz.shell.harness import runs
from cabaz.shell.harness.turn import Turn

_CLEAR = ("clear", "limpa", "limpar")


async def show_list(turn: Turn, words: str) -> None:
    """With words: `clear`, a file to read, or the list itself."""
    if words:
        turn.session.last_change = None
    if words.lower() in _CLEAR:
        replace_list(turn.home, None)
    elif "\n" in words:
        _replace_list(turn, parse_list(words))
    elif words:
        # A file dragged onto a terminal comes quoted, or with its spaces escaped.
        path = Path(words.strip("'\"").replace("\\ ", " ")).expanduser().absolute()
        _replace_list(turn, read_list(path))
    if not (kept := standing_list(turn.home)).open_lines:
        turn.say("shell.no_list")
        return
    turn.emit(Listed([("·" if x.quantity != 0 else "✗", x.text.strip()) for x in kept.open_lines]))
    turn.say("shell.list_kept", lines=len(kept.open_lines))


async def paste(turn: Turn, text: str) -> None:
    pasted, turn.session.last_change = parse_list(text), None
    if (kept := standing_list(turn.home)).open_lines and not pasted.lost_ticks:
        if await turn.confirm("shell.replace_list", lines=len(kept.open_lines)):
            _replace_list(turn, pasted)
        else:
            add_lines(turn.home, pasted.open_lines)
    else:
        _replace_list(turn, pasted)
    turn.say("shell.list_kept", lines=len(standing_list(turn.home).open_lines))
    if await turn.confirm("shell.run_now"):
        await runs.run(turn, "")


def _replace_list(turn: Turn, shopping_list: ShoppingList) -> None:
    if not any(line.item for line in shopping_list.lines):
        raise BadInput("shell.empty_list")
    replace_list(turn.home, shopping_list)
