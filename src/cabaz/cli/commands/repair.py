"""`cabaz repair`: backs up and deletes damaged data."""

import typer

from cabaz.cli.terminal import SETUP, Json, print_json, say, voice

commands = typer.Typer()


@commands.command(rich_help_panel=SETUP)
def repair(as_json: Json = False) -> None:
    """Set damaged data aside, and keep the rest."""
    import asyncio

    from cabaz.app import damage
    from cabaz.app.settings import load_settings

    settings = load_settings()
    done = asyncio.run(damage.repair(settings))
    if as_json:
        print_json({"repairs": [{"code": r.code, "message": voice().say(r)} for r in done]})
        return
    for step in done:
        say(step.code, **step.args)
    if not done:
        say("damage.none")
    elif not settings.database_url:
        say("damage.backed_up", path=settings.folder)
