"""`cabaz serve`."""

import signal
import sys
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from cabaz.cli.terminal import SHOPPING, console, voice

commands = typer.Typer()


@commands.command(rich_help_panel=SHOPPING)
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="By default, any free port.")
    ] = 0,
    lan: Annotated[
        bool, typer.Option("--lan", help="Let a phone on the same network in, by a QR code.")
    ] = False,
    journal: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Trace the runs in another program's database."),
    ] = None,
) -> None:
    """Open the page: start a run, review the cart together, and approve it."""
    import asyncio

    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(port, lan, journal))


async def _serve(port: int, lan: bool, file: Path | None) -> None:
    import asyncio

    import segno

    from cabaz.app.journal.other_programs import open_journal
    from cabaz.cli.opening import open_in_browser, opened
    from cabaz.web.server import serving

    say, aside, stopped = voice(), console(stderr=True), asyncio.Event()
    with suppress(NotImplementedError):  # on Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with opened() as home, AsyncExitStack() as stack:
        journal = None
        if file:
            journal = await stack.enter_async_context(open_journal(file, home.settings.household))
        served = await stack.enter_async_context(serving(home, port=port, lan=lan, journal=journal))
        print(served.link, flush=True)
        if served.lan_link:
            print(served.lan_link)
            segno.make(served.lan_link).terminal(compact=True, border=2)
            sys.stdout.flush()
            aside.print(say("web.scan"))
        aside.print(say("web.serving"))
        if sys.stdin.isatty() and sys.stdout.isatty():
            await open_in_browser(served.link)
        await stopped.wait()
