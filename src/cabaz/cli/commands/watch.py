"""`cabaz watch`: alerts without the shell."""

from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import SHOPPING, Json, print_json, say, voice

if TYPE_CHECKING:
    from cabaz.app.home import Home
    from cabaz.grocery.values import Reason

commands = typer.Typer()


@commands.command(rich_help_panel=SHOPPING)
def watch(
    slot: Annotated[
        str | None, typer.Option(metavar="TEXT", help='Watch for a slot, such as "sábado".')
    ] = None,
    product: Annotated[
        list[str] | None, typer.Option(metavar="WORDS", help="Watch for it to be back in stock.")
    ] = None,
    prepare: Annotated[
        bool, typer.Option("--prepare", help="Draft the cart when the next shop is due.")
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Check once, as from cron.")] = False,
    off: Annotated[bool, typer.Option("--off", help="End every watch.")] = False,
    as_json: Json = False,
) -> None:
    """Tell you when a slot opens, a product is back or the next shop is due."""
    from contextlib import suppress

    from cabaz.app import alerts
    from cabaz.app.alerts import watches
    from cabaz.cli.opening import with_home

    def tell(news: "list[Reason]") -> None:
        for each in news:
            say(each.code, **each.args)

    async def work(home: "Home") -> None:
        if off:
            watches.stop_watching(home)
        if slot is not None:
            watches.watch_slot(home, slot)
        for words in product or ():
            watches.watch_product(home, words)
        if as_json:
            return print_json(_document(home, await _check(home, prepare=prepare)))
        tell(alerts.outlook(home))
        if not (once or off):
            say("watch.listening")
        while not off:
            tell(await _check(home, prepare=prepare))
            if once:
                break
            await home.clock.sleep(alerts.POLL_SECONDS)
        return None

    with suppress(KeyboardInterrupt):
        with_home(work)


async def _check(home: "Home", *, prepare: bool) -> "list[Reason]":
    from cabaz.app import alerts

    raised = await alerts.check(home)
    raised += await alerts.prepare_if_due(home) if prepare else []
    return [notice.reason for notice in raised]


def _document(home: "Home", news: "list[Reason]") -> dict[str, object]:
    from cabaz.app import alerts
    from cabaz.app.alerts import watches

    return {
        "alerts": [{"code": each.code, "text": voice().say(each)} for each in news],
        "watches": [
            watch.model_dump(include={"kind", "subject", "pid", "until"})
            for watch in watches.watches(home)
        ],
        "next_shop": alerts.next_shop(home),
    }
