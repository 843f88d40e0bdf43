"""`cabaz learned`."""

from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import HOUSEHOLD, Json, console, print_json, say, voice

if TYPE_CHECKING:
    from cabaz.grocery.learning.comparison import Comparison

commands = typer.Typer()
learned = typer.Typer()
commands.add_typer(learned, name="learned", rich_help_panel=HOUSEHOLD)

_NUMBERS = typer.Argument(help="From the list that cabaz learned shows.")


@learned.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """Compare the last draft with its order, and confirm or refuse what that taught."""
    if context.invoked_subcommand:
        return
    from rich.console import Group

    from cabaz.cli.opening import with_home
    from cabaz.display.learning import comparison_report

    last = with_home(lambda home: home.memory.last_comparison())
    if as_json:
        print_json(_as_json(last))
    elif last:
        console().print(Group(*comparison_report(last, voice())))
    else:
        say("learning.none")


@learned.command()
def confirm(numbers: Annotated[list[int] | None, _NUMBERS] = None) -> None:
    """Confirm lessons. With no number, all those that hold already."""
    _answer(numbers or [], confirm=True)


@learned.command()
def refuse(numbers: Annotated[list[int], _NUMBERS]) -> None:
    """Refuse lessons, which undoes them."""
    _answer(numbers, confirm=False)


def _answer(numbers: list[int], *, confirm: bool) -> None:
    from cabaz.basket.learning import answer
    from cabaz.cli.opening import with_home

    for lesson in with_home(lambda home: answer(home, numbers, confirm=confirm)):
        say(lesson.in_words.code, **lesson.in_words.args)


def _as_json(last: "Comparison | None") -> dict[str, object]:
    if not last:
        return {"ordered_on": None, "kept": [], "removed": [], "added": [], "lessons": []}
    lessons = [
        {
            "number": number,
            "kind": lesson.rule.kind,
            "subject": lesson.rule.subject,
            "state": lesson.state,
            "text": voice().say(lesson.in_words),
        }
        for number, lesson in enumerate(last.lessons, 1)
    ]
    return {"ordered_on": last.on, **dict(last.score), "lessons": lessons}
