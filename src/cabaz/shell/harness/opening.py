"""The first turn, which nobody types: the banner, the last conversation, and unfinished work."""

import asyncio

from cabaz.app import conversations
from cabaz.app.credentials import find_credentials
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.status import UNFINISHED
from cabaz.shell.events import Listed
from cabaz.shell.harness import runs
from cabaz.shell.harness.turn import Turn

RECALLED_TURNS = 5


async def open_shell(turn: Turn) -> None:
    home = turn.home
    turn.say("shell.banner", "hint")
    if earlier := conversations.exchanges(home, turn.session.conversation)[-RECALLED_TURNS:]:
        turn.say("shell.resumed", "title", at=earlier[-1].at.isoformat())
        gists = (f"{_first_line(each.text)}\n{_first_line(each.summary)}" for each in earlier)
        turn.emit(Listed([("›", gist) for gist in gists]))
    if latest_run_id(home):
        await _sweep(turn)
    elif await _is_first_launch(turn) and await turn.confirm("shell.first_sign_in"):
        await runs.login(turn)
    elif not home.memory.orders() and not turn.session.is_demo:
        turn.say("shell.try_demo", "hint")


async def _sweep(turn: Turn) -> None:
    shown = report(turn.home)
    status = shown.status.message
    if shown.status in UNFINISHED and not shown.run.driven:
        if await turn.confirm("shell.resume_it", run=shown.run_id, status=status):
            turn.ticket.text = "/resume"
            await runs.resume(turn, "")
    elif shown.editable:
        turn.say("shell.standing", run=shown.run_id, status=status)


async def _is_first_launch(turn: Turn) -> bool:
    home = turn.home
    if turn.session.is_demo or conversations.exchanges(home) or home.settings.shop_folder.exists():
        return False
    return not await asyncio.to_thread(find_credentials, home.settings)


def _first_line(text: str) -> str:
    first, _, rest = text.partition("\n")
    return f"{first} …" if rest else first
