"""The `cabaz` command. Command modules import their heavy parts only when they run."""

import importlib
import pkgutil
import sys

import typer

from cabaz.cli import commands
from cabaz.cli.terminal import BAD_INPUT, FAILED, PANELS, console, voice


def build() -> typer.Typer:
    cli = typer.Typer(pretty_exceptions_enable=False)
    for module in pkgutil.iter_modules(commands.__path__):
        family = importlib.import_module(f"{commands.__name__}.{module.name}").commands
        cli.registered_commands += family.registered_commands
        cli.registered_groups += family.registered_groups
    cli.registered_commands.sort(key=lambda command: PANELS.index(command.rich_help_panel))

    @cli.callback()
    def root() -> None:
        """Prepares your Auchan.pt cart and stops for approval. It cannot order."""

    return cli


def main() -> None:
    try:
        build()()
    except Exception as error:
        from cabaz.grocery.values import BadInput
        from cabaz.messages import plain
        from cabaz.runtime import Failure

        if isinstance(error, BadInput):
            console(stderr=True).print(plain(voice().say(error.reason)), soft_wrap=True)
            sys.exit(BAD_INPUT)
        if isinstance(error, Failure):
            console(stderr=True).print(plain(error.message), soft_wrap=True)
            sys.exit(FAILED)
        raise
