"""What every command shares: help panels, the `--json` flag and safe output."""

import json
import sys
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from cabaz.grocery.values import Reason
    from cabaz.messages import Voice

SHOPPING, HOUSEHOLD, RUNS, SETUP, PROGRAMMERS = PANELS = (
    "Shopping",
    "Your household",
    "Runs",
    "Set-up and trouble",
    "For programmers",
)
FAILED, BAD_INPUT, WAITING = 1, 2, 3

Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and ask nothing.")]
Run = Annotated[str | None, typer.Argument(help="A run's id. By default, the latest shopping run.")]

choices = SimpleNamespace(demo=False, household=None, debug=[])
"""The options given before the command."""


@cache
def voice() -> "Voice":
    from cabaz.app.settings import load_settings
    from cabaz.messages import Voice

    return Voice(load_settings().language, program())


def program() -> str:
    """Return how a suggested command begins, so that it acts on this household's cart."""
    household = f" --household {choices.household}" if choices.household else ""
    return f"cabaz{household}{' --demo' * choices.demo}"


def console(*, stderr: bool = False) -> "Console":
    """Return a console with markup off, so that names stay text. Pass them through `plain` too."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(code: str, /, **args: object) -> None:
    from cabaz.messages import plain

    console().print(plain(voice()(code, **args)), soft_wrap=True)


def warn(reason: "Reason") -> None:
    """Say something on standard error, where it does not disturb `--json`."""
    from cabaz.messages import plain

    print(plain(voice().say(reason)), file=sys.stderr)


def is_attended() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def confirmed(code: str, /, **args: object) -> bool:
    """Ask at the terminal. Only a yes is a yes."""
    answer = input(f"{voice()(code, **args)} {voice()('show.yes_or_no')} ")
    return answer.strip().lower() in ("y", "yes", "s", "sim")


def print_json(document: object) -> None:
    """Print a JSON document, with amounts as numbers and dates as ISO text."""
    from decimal import Decimal

    from pydantic_core import to_jsonable_python

    def encode(value: object) -> object:
        if isinstance(value, Decimal):
            return int(value) if value == value.to_integral_value() else float(value)
        return to_jsonable_python(value)

    sys.stdout.write(json.dumps(document, default=encode, indent=2) + "\n")
