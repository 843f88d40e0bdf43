"""`cabaz schedule`: keep cabaz running in the background."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from cabaz.cli.terminal import SETUP, Json, choices, print_json, say

commands = typer.Typer()
group = typer.Typer()
commands.add_typer(group, name="schedule", rich_help_panel=SETUP)


@group.callback(invoke_without_command=True)
def status(context: typer.Context, as_json: Json = False) -> None:
    """Start the page when you sign in, and draft the cart when it is due."""
    from cabaz.app import schedule
    from cabaz.app.settings import load_settings
    from cabaz.grocery.values import BadInput

    if choices.demo:
        raise BadInput("schedule.not_for_demo")
    if context.invoked_subcommand:
        return
    settings = load_settings()
    installed, running = schedule.is_installed(settings), schedule.is_running(settings)
    page, log = schedule.shortcut_file(settings).as_uri(), schedule.log_file(settings)
    if as_json:
        print_json({"installed": installed, "running": running, "page": page, "log": log})
    elif not installed:
        say("schedule.not_installed")
    else:
        say("schedule.running" if running else "schedule.stopped", page=page, log=log)


@group.command()
def install(
    lan: Annotated[
        bool, typer.Option("--lan", help="Let paired phones on the same network in.")
    ] = False,
) -> None:
    """Add cabaz to this system's scheduler, and start it now."""
    from cabaz.app import schedule
    from cabaz.app.settings import load_settings

    settings = load_settings()
    schedule.install(settings, lan=lan)
    page = schedule.shortcut_file(settings).as_uri()
    say("schedule.installed", scheduler=schedule.scheduler(settings).name, page=page)
    if kept := schedule.settings_in_environment():
        say("schedule.keeps_variables", names=", ".join(kept))
    say("schedule.needs_password")
    if not settings.notify:
        say("schedule.no_alerts")


@group.command()
def remove() -> None:
    """Stop cabaz in the background, and take it out of the scheduler."""
    from cabaz.app import schedule
    from cabaz.app.settings import load_settings

    say("schedule.removed" if schedule.remove(load_settings()) else "schedule.not_installed")


@group.command(hidden=True)
def run(file: Path) -> None:
    """Do the scheduled job. The scheduler runs this."""
    import asyncio
    from contextlib import suppress

    from cabaz.app import schedule
    from cabaz.cli.background import serve_and_watch

    # First, so that even a failure to start is logged. Under pythonw there is no other output.
    log = file.with_suffix(".log")
    log.touch(0o600)
    sys.stdout = sys.stderr = log.open("w", buffering=1, encoding="utf-8")
    job = schedule.load_job(file)
    os.environ.update(job.environment)
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        asyncio.run(serve_and_watch(lan=job.lan))
