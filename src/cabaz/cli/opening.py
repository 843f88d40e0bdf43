"""Opens the household that the command line names, or the demo."""

import asyncio
import logging
import os
import sys
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar, overload

from cabaz.app.damage import skipped_damage
from cabaz.app.home import Home, open_home
from cabaz.app.settings import load_settings
from cabaz.cli.terminal import choices, warn

T = TypeVar("T")


@asynccontextmanager
async def opened() -> AsyncIterator[Home]:
    for name in choices.debug:
        logger = logging.getLogger(f"cabaz.trace.{name}")
        logger.setLevel(logging.DEBUG)
        logger.handlers = [logging.StreamHandler()]
    if choices.demo:
        from cabaz.demo.session import open_demo

        opening = open_demo(load_settings())
    else:
        opening = open_home(load_settings())
    async with opening as home:
        try:
            yield home
        finally:
            for damage in skipped_damage(home):
                warn(damage)


@overload
def with_home(work: Callable[[Home], Awaitable[T]]) -> T: ...
@overload
def with_home(work: Callable[[Home], T]) -> T: ...
def with_home(work: Callable[[Home], Any]) -> Any:
    """Do one command's work, with the household open for as long as it takes."""

    async def main() -> Any:
        async with opened() as home:
            result = work(home)
            return await result if isinstance(result, Awaitable) else result

    return asyncio.run(main())


async def open_in_browser(link: str) -> None:
    # Without a screen, `webbrowser` would start a text browser in this very terminal.
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
        await asyncio.to_thread(webbrowser.open, link)
