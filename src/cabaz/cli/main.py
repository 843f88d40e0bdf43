"""The `cabaz` command. Command modules import their heavy parts only when they run."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from itertools import pairwise
from typing import Annotated

import typer

from cabaz import __version__
from cabaz.cli import commands
from cabaz.cli.terminal import PANELS, choices
from cabaz.cli.usage import use_for_every_command


def root(
    context: typer.Context,
    command: Annotated[
        str | None, typer.Option("-c", metavar="TEXT", help="Say this to the shell, and leave.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Reopen the last conversation.")] = False,
    household: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another household, with its own data.")
    ] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Work on the last demo.")] = False,
    debug: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Trace one agent or tool in detail.")
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Prepares your Auchan.pt cart and stops for approval. It cannot order.

    With no command, it opens a shell to talk to. New here? Try: cabaz demo
    """
    if version:
        print(f"cabaz {__version__}")
        raise typer.Exit
    choices.demo, choices.household, choices.debug = demo, household, debug or []
    if household is not None:
        os.environ["CABAZ_HOUSEHOLD"] = household
    if context.invoked_subcommand is None:
        from cabaz.cli.shell import start_shell

        start_shell(command=command, resume=resume)


def build() -> typer.Typer:
    cli = typer.Typer(pretty_exceptions_enable=False)
    cli.callback(invoke_without_command=True)(root)
    for module in pkgutil.iter_modules(commands.__path__):
        family = importlib.import_module(f"{commands.__name__}.{module.name}").commands
        cli.registered_commands += family.registered_commands
        cli.registered_groups += family.registered_groups
    cli.registered_commands.sort(
        key=lambda c: (PANELS.index(c.rich_help_panel), c.callback.__module__ != _FIRST)
    )
    use_for_every_command(cli)
    return cli


_FIRST = f"{commands.__name__}.shopping"


def _root_options_first(words: list[str]) -> list[str]:
    """Move `--household`, `--debug` and `--demo` before the command, so they work anywhere."""
    first, rest, remaining = [], [], iter(words)
    for word in remaining:
        if word in ("--household", "--debug"):
            first += [word, next(remaining, "")]
        elif word == "--demo" or word.startswith(("--household=", "--debug=")):
            first.append(word)
        else:
            rest += [word, *remaining] if word == "--" else [word]
    return first + rest


def _require_utf8(words: list[str]) -> None:
    """Refuse an argument in another encoding, unless it names a file or is for the shell."""
    for option, word in pairwise(["", *words]):
        readable = word.encode(errors="replace").decode()
        if readable != word and option != "-c" and not os.path.lexists(word):
            from cabaz.grocery.values import BadInput

            raise BadInput("usage.not_utf8", text=readable[:80])


def main() -> None:
    # Imports make many objects and little garbage, and at exit none is worth a search.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # An ASCII terminal cannot show "pão", and Windows would give a pipe its old code page.
    use_utf8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if use_utf8 else None, errors=errors)
    try:
        _require_utf8(sys.argv[1:])
        build()(args=_root_options_first(sys.argv[1:]), prog_name="cabaz")
    except Exception as error:
        from cabaz.cli.errors import explain

        sys.exit(explain(error, as_json="--json" in sys.argv))
