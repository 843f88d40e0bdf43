"""Starts the shell, and hands it the household and the page."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import typer

from cabaz.cli.terminal import BAD_INPUT, FAILED, WAITING, choices, is_attended, program
from cabaz.shell import ShellDependencies, converse, replay

if TYPE_CHECKING:
    from cabaz.app.home import Home

EXIT_CODES = {"done": 0, "not understood": BAD_INPUT, "waiting": WAITING}


def start_shell(*, command: str | None, resume: bool) -> None:
    dependencies = ShellDependencies(_home, _page, is_demo=choices.demo, program=program())
    if command is None and is_attended():
        return asyncio.run(converse(dependencies, resume=resume))
    raise typer.Exit(
        EXIT_CODES.get(asyncio.run(replay(dependencies, command, resume=resume)), FAILED)
    )


@asynccontextmanager
async def _home() -> AsyncIterator["Home"]:
    from cabaz.cli.opening import opened

    async with opened() as home:
        if choices.demo:
            _give_sample_list(home)
        yield home


def _give_sample_list(home: "Home") -> None:
    from cabaz.app.conversations import exchanges
    from cabaz.basket.standing_list import replace_list
    from cabaz.demo.household import SHOPPING_LIST
    from cabaz.grocery.lists import parse_list

    if not exchanges(home) and not home.runtime.runs(limit=1):
        replace_list(home, parse_list(SHOPPING_LIST))


@asynccontextmanager
async def _page(home: "Home") -> AsyncIterator[str]:
    from cabaz.cli.opening import open_in_browser
    from cabaz.web.server import serving

    async with serving(home) as server:
        await open_in_browser(server.link)
        yield server.link
