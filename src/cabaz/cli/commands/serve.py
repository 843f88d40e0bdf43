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
        int,
        typer.Option(
            min=0, max=65535, metavar="N", help="By default a free one, which --lan and --url keep."
        ),
    ] = 0,
    lan: Annotated[
        bool, typer.Option("--lan", help="Let a phone on the same network in, by a QR code.")
    ] = False,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The address of your own HTTPS proxy in front."),
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Trace the runs in another program's database."),
    ] = None,
) -> None:
    """Open the page: start a run, review the cart together, and approve it."""
    import asyncio

    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(port, lan, url, journal))


async def _serve(port: int, lan: bool, url: str | None, file: Path | None) -> None:
    import asyncio

    import segno

    from cabaz.app.journal.other_programs import open_journal
    from cabaz.cli.opening import open_in_browser, opened
    from cabaz.grocery.values import BadInput
    from cabaz.household.devices import DeviceStore
    from cabaz.web.server import serving

    say, aside, stopped = voice(), console(stderr=True), asyncio.Event()
    with suppress(NotImplementedError):  # on Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopped.set)
    async with opened() as home, AsyncExitStack() as stack:
        journal = None
        if file:
            journal = await stack.enter_async_context(open_journal(file, home.settings.household))
        served = await stack.enter_async_context(
            serving(home, port=port, lan=lan, url=url, journal=journal)
        )
        invitations = [link for link in (served.lan_link, served.proxy_link) if link]
        print(served.link, *invitations, sep="\n", flush=True)
        if invitations:
            segno.make(invitations[-1]).terminal(compact=True, border=2)
            sys.stdout.flush()
            aside.print(say("devices.scan_proxy" if url else "devices.scan"))
        else:
            with suppress(
                BadInput
            ):  # This computer needs no pairing, and Share says what is wrong.
                if paired := DeviceStore(home.settings.folder).read().devices:
                    aside.print(say("devices.waiting", count=len(paired)))
        for notice in served.notices:
            aside.print(say.say(notice))
        aside.print(say("web.serving"))
        if sys.stdin.isatty() and sys.stdout.isatty():
            await open_in_browser(served.link)
        await stopped.wait()
