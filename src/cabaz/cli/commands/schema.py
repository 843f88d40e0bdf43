"""`cabaz schema` and `cabaz describe`."""

from typing import Literal

import typer

from cabaz.cli.terminal import PROGRAMMERS, print_json

commands = typer.Typer()


@commands.command(rich_help_panel=PROGRAMMERS)
def schema(record: Literal["graph", "state", "tool", "trace"]) -> None:
    """Print the JSON Schema of a record."""
    from cabaz.app.journal.schemas import schema

    print_json(schema(record))


@commands.command(rich_help_panel=PROGRAMMERS)
def describe() -> None:
    """Print the shopping graphs and their tools, as JSON."""
    from cabaz.app.journal.schemas import description

    print_json(description())
