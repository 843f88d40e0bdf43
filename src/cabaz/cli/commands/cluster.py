"""Many households, on PostgreSQL and Temporal."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import PROGRAMMERS, Json, Run, console, print_json, say, voice

if TYPE_CHECKING:
    from cabaz.app.home import Home
    from cabaz.basket.report import Report
    from cabaz.basket.verdicts import Watcher
    from cabaz.runtime import Failure
    from cabaz.runtime.temporal import Turn

commands = typer.Typer()
cluster = typer.Typer(help="Hand runs to workers, or move into PostgreSQL.", no_args_is_help=True)
commands.add_typer(cluster, name="cluster", rich_help_panel=PROGRAMMERS)

Wait = Annotated[bool, typer.Option("--wait", help="Stay until the review, and show it.")]


@commands.command(rich_help_panel=PROGRAMMERS)
def worker(
    at_once: Annotated[
        int, typer.Option(min=1, max=500, help="Runs at a time, each with its own browser.")
    ] = 4,
) -> None:
    """Drive the runs that any household hands over, until stopped."""
    import asyncio
    import signal
    from contextlib import suppress

    from cabaz.app.cluster.workers import connect, drive
    from cabaz.app.settings import load_settings

    async def work() -> None:
        settings, stopped = load_settings(), asyncio.Event()
        workers = await connect(settings)
        with suppress(NotImplementedError):  # Windows has only Ctrl-C.
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        async with workers.working(lambda turn: drive(turn, _tell), at_once=at_once):
            say("cluster.working", address=settings.temporal)
            await stopped.wait()

    asyncio.run(work())


def _tell(turn: "Turn", news: "str | Failure") -> None:
    from cabaz.messages import plain

    words = voice()(f"status.{news}") if isinstance(news, str) else news.message
    console().print(plain(f"{turn.household} {turn.run}: {words}"), soft_wrap=True)


@cluster.command()
def run(
    list_file: Annotated[
        Path | None, typer.Option("--list", metavar="FILE", help="As in `cabaz run`.")
    ] = None,
    slot: Annotated[str | None, typer.Option(help="As in `cabaz run`.")] = None,
    budget: Annotated[str | None, typer.Option(metavar="EUR", help="With delivery.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing to the cart.")] = False,
    wait: Wait = False,
    as_json: Json = False,
) -> None:
    """Have a worker draft the household's cart."""
    from cabaz.app.cluster.workers import hand_over
    from cabaz.app.home import make_request
    from cabaz.app.settings import euros
    from cabaz.household.importing.lists import read_list

    wanted = read_list(list_file) if list_file else None
    limit = None if budget is None else euros(budget)

    async def hand(home: "Home") -> "Report":
        request = make_request(home, wanted, slot=slot, budget=limit, dry_run=dry_run)
        return await hand_over(home, request)

    _hand(hand, wait=wait, as_json=as_json)


@cluster.command()
def resume(run: Run = None, wait: Wait = False, as_json: Json = False) -> None:
    """Have a worker carry on with a run that was interrupted, paused or waiting."""
    from cabaz.app.cluster.workers import hand_back

    _hand(lambda home: hand_back(home, run), wait=wait, as_json=as_json)


def _hand(hand: Callable[["Home"], Awaitable["Report"]], *, wait: bool, as_json: bool) -> None:
    from cabaz.app.cluster.workers import wait_for_workers
    from cabaz.basket.status import RESUMABLE
    from cabaz.cli.interactive import run_interactively
    from cabaz.cli.opening import with_home

    handed = with_home(hand)

    async def follow(home: "Home", watch: "Watcher") -> "Report":
        return await wait_for_workers(home, handed, watch)

    if wait or handed.status not in RESUMABLE:
        run_interactively(follow, as_json=as_json)
    elif as_json:
        print_json({"run_id": handed.run_id, "status": handed.status})
    else:
        say("cluster.handed_over", run=handed.run_id)


@cluster.command()
def move(as_json: Json = False) -> None:
    """Copy the household's local runs and memory into the PostgreSQL database."""
    import asyncio

    from cabaz.app.cluster.move_to_postgres import move_to_postgres
    from cabaz.app.settings import load_settings

    settings = load_settings()
    runs = asyncio.run(move_to_postgres(settings))
    if as_json:
        print_json({"household": settings.household, "runs": runs})
    else:
        say("cluster.moved", runs=runs, path=str(settings.folder))
