"""`cabaz serve`."""

import signal
import sys
from contextlib import suppress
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
) -> None:
    """Open the page: start a run, review the cart together, and approve it."""
    import asyncio

    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(port, lan))


async def _serve(port: int, lan: bool) -> None:
    import asyncio

    import segno

    from cabaz.cli.opening import open_in_browser, opened
    from cabaz.web.server import serving

    say, aside, stopped = voice(), console(stderr=True), asyncio.Event()
    with suppress(NotImplementedError):  # on Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with opened() as home, serving(home, port=port, lan=lan) as served:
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
