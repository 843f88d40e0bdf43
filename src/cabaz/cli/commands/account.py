"""Signing in, settings, and forgetting a household."""

from typing import Annotated

import typer

from cabaz.cli.terminal import (
    BAD_INPUT,
    HOUSEHOLD,
    SETUP,
    Json,
    choices,
    confirmed,
    console,
    print_json,
    say,
    voice,
)

commands = typer.Typer()


@commands.command(rich_help_panel=SETUP)
def login(
    save_password: Annotated[
        bool, typer.Option("--save-password", help="Keep it in the system keyring instead.")
    ] = False,
) -> None:
    """Sign in on the shop's own page."""
    from cabaz.app.credentials import save_credentials
    from cabaz.app.settings import load_settings
    from cabaz.basket import runs
    from cabaz.cli.opening import with_home

    if save_password:
        email = typer.prompt(voice()("show.email"))
        password = typer.prompt(voice()("show.password"), hide_input=True)
        save_credentials(load_settings(), email, password)
        say("show.password_saved")
    else:
        say("show.opening_window")
        with_home(runs.sign_in)
        say("show.signed_in")


@commands.command(rich_help_panel=SETUP)
def config(
    name: Annotated[str | None, typer.Argument(help="A setting.")] = None,
    value: Annotated[str | None, typer.Argument(help='Its new value; "" resets it.')] = None,
    as_json: Json = False,
) -> None:
    """Show the settings, or change one."""
    from rich.table import Table
    from rich.text import Text

    from cabaz.app import settings
    from cabaz.messages import plain

    if name and value is not None:
        settings.save_setting(name, value or None)
        if not as_json:
            return say("show.setting_saved", path=settings.settings_file())
    shown = settings.shown(settings.load_settings(), name)
    if as_json:
        return print_json({"file": settings.settings_file(), "settings": shown})
    table = Table.grid(padding=(0, 2))
    for key, current in shown.items():
        about = voice()(f"settings.about_{key}")
        table.add_row(key, plain("" if current is None else str(current)), Text(about, "dim"))
    console().print(table, f"\n{settings.settings_file()}", sep="")
    return None


@commands.command(rich_help_panel=HOUSEHOLD)
def forget(yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete everything that cabaz keeps about the household."""
    from cabaz.app import schedule
    from cabaz.app.delete_household import erase_records, remove_files
    from cabaz.app.settings import load_settings
    from cabaz.cli.opening import with_home
    from cabaz.grocery.values import Declined

    if not yes:
        try:
            agreed = confirmed("show.forget_question", household=load_settings().household)
        except EOFError:
            say("show.forget_needs_yes")
            raise typer.Exit(BAD_INPUT) from None
        if not agreed:
            return say("show.kept")
    if not choices.demo and schedule.job_file(load_settings()).exists():
        schedule.remove(load_settings())
    settings = with_home(erase_records)
    if left := remove_files(settings):
        names = ", ".join(path.name for path in left[:8])
        raise Declined("show.forgotten_but_files", folder=str(settings.folder), names=names)
    return say("show.forgotten")
