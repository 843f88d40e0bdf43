"""Tidies Typer's help, and words its complaints about a command line in the person's language."""

from typing import TYPE_CHECKING, Any

import typer
from typer.core import TyperCommand, TyperGroup

if TYPE_CHECKING:
    from cabaz.grocery.values import BadInput

_METAVARS = {"<bool>": "", "<str>": "TEXT", "<int>": "N", "<int range>": "N"}


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _replace_type_names(self, ctx)
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            raise _as_bad_input(error, ctx) from None


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _replace_type_names(self, ctx)
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args:  # Typer shows a bare group's help by raising an error.
            return super().parse_args(ctx, args)
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            raise _as_bad_input(error, ctx) from None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] not in self.commands and not ctx.resilient_parsing:
            from difflib import get_close_matches

            raise _unknown("command", args[0], get_close_matches(args[0], self.commands), ctx)
        return super().resolve_command(ctx, args)


def use_for_every_command(cli: typer.Typer) -> None:
    cli.info.cls = Group
    for command in cli.registered_commands:
        command.cls = Command
    for group in cli.registered_groups:
        if group.typer_instance:
            use_for_every_command(group.typer_instance)


def _replace_type_names(command: TyperCommand | TyperGroup, ctx: Any) -> None:
    params: list[Any] = command.get_params(ctx)
    for param in params:
        if param.param_type_name == "option" and param.metavar is None:
            param.metavar = _METAVARS.get(param.display_type(ctx))


def _as_bad_input(error: Any, ctx: Any) -> "BadInput":
    """Turn a Typer error into `BadInput`. Its classes are private, so its fields tell the kind."""
    from cabaz.grocery.values import BadInput

    command = ctx.command_path
    if hasattr(error, "possibilities"):
        return _unknown("option", error.option_name, error.possibilities or [], ctx)
    if hasattr(error, "option_name"):
        return BadInput("usage.option_value", name=error.option_name, command=command)
    if not (param := getattr(error, "param", None)):
        return BadInput("usage.extra_words", command=command)
    name = param.opts[0] if param.param_type_name == "option" else param.name.upper()
    if hasattr(error, "param_type"):
        return BadInput("usage.missing", name=name, command=command)
    if param.min is not None and param.max is not None:
        return BadInput("usage.out_of_range", name=name, least=param.min, most=param.max)
    return BadInput("usage.bad_value", name=name, command=command)


def _unknown(kind: str, name: str, near: list[str], ctx: Any) -> "BadInput":
    from cabaz.grocery.values import BadInput

    if near:
        return BadInput(f"usage.misspelt_{kind}", name=name, meant=near[0])
    return BadInput(f"usage.unknown_{kind}", name=name, command=ctx.command_path)
