"""Listing and steering runs, in this process or any other."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import FAILED, RUNS, Json, Run, console, print_json, say

if TYPE_CHECKING:
    from cabaz import runtime

commands = typer.Typer()
BY = "terminal"
Journal = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Another program's journal. Its newest run is the default."),
]
RunOption = Annotated[str | None, typer.Option(help="By default, the latest shopping run.")]


@commands.command(rich_help_panel=RUNS)
def runs(
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20,
    as_json: Json = False,
    journal: Journal = None,
) -> None:
    """List runs, newest first."""
    from cabaz.cli.journals import say_for, summary, voice_for, with_runtime
    from cabaz.display.journal import runs_table

    found = with_runtime(journal, lambda runtime: runtime.runs(limit=limit))
    if as_json:
        print_json({"runs": [summary(run) for run in found]})
    elif found:
        console().print(runs_table(found, voice_for(journal)))
    else:
        say_for(journal, "run.none_yet")


@commands.command(rich_help_panel=RUNS)
def answer(
    text: Annotated[str | None, typer.Argument(help="Without it, shows the question.")] = None,
    run: RunOption = None,
    question: Annotated[str | None, typer.Option(help="Its id, when several are open.")] = None,
    as_json: Json = False,
    journal: Journal = None,
) -> None:
    """Answer a run's question."""
    from cabaz.cli.journals import list_questions, report, say_for, summary, with_run
    from cabaz.grocery.values import BadInput, Declined

    def asks(each: "runtime.Run") -> bool:
        return any(question in (None, asked.id) for asked in each.questions)

    def give(opened: "runtime.Runtime", waiting: "runtime.Run") -> "runtime.Run":
        if text is None:
            return waiting
        if not (question or waiting.questions):
            raise Declined("program.no_question" if journal else "run.no_question", run=waiting.id)
        # A yes that was meant for one of several calls must not approve another.
        if journal and not question:
            runs = [waiting] if run else opened.runs()
            if (count := sum(len(each.questions) for each in runs)) > 1:
                raise BadInput("program.which_question", count=count, file=str(journal))
        return opened.answer(waiting.id, question or waiting.questions[0].id, text, by=BY)

    shown = with_run(journal, run, give, asks)
    if text is not None:
        report(journal, shown, as_json=as_json)
    elif as_json:
        print_json(summary(shown))
    elif not shown.questions:
        say_for(journal, "run.no_question", run=shown.id)
    elif journal and not run:
        for each in with_run(journal, None, lambda opened, _: filter(asks, opened.runs())):
            say_for(journal, "program.asks", run=each.id)
            list_questions(journal, each)
    else:
        list_questions(journal, shown)


@commands.command(rich_help_panel=RUNS)
def signal(
    name: Annotated[str, typer.Argument(help="The name that the run waits for.")],
    value: Annotated[str, typer.Argument(help="Its value, as JSON.")] = "null",
    run: Annotated[
        str | None, typer.Option(help="By default, the one run that waits for this signal.")
    ] = None,
    key: Annotated[str | None, typer.Option(help="A second signal with it is dropped.")] = None,
    as_json: Json = False,
    journal: Journal = None,
) -> None:
    """Send a run a signal. It is kept until the run waits for it."""
    from pydantic_core import from_json

    from cabaz.cli.journals import report, with_runtime
    from cabaz.grocery.values import BadInput

    try:
        data = from_json(value, allow_inf_nan=False)
    except (ValueError, TypeError):
        raise BadInput("program.not_json") from None

    def send(opened: "runtime.Runtime") -> "runtime.Run":
        ids = [run] if run else [each.id for each in opened.runs() if name in each.signals]
        if len(ids) != 1:
            raise BadInput("program.which_run", count=len(ids), signal=name)
        return opened.signal(ids[0], name, data, by=BY, key=key)

    report(journal, with_runtime(journal, send), as_json=as_json)


@commands.command(rich_help_panel=RUNS)
def pause(run: Run = None, as_json: Json = False, journal: Journal = None) -> None:
    """Stop a run before its next step, until you resume it."""
    from cabaz.basket.control import halted
    from cabaz.cli.journals import report, with_run

    paused = with_run(journal, run, lambda opened, it: halted(opened, opened.pause(it.id, by=BY)))
    report(journal, paused, as_json=as_json)


@commands.command(rich_help_panel=RUNS)
def cancel(run: Run = None, as_json: Json = False, journal: Journal = None) -> None:
    """Stop a run for good. What it wrote stays until you undo it."""
    from cabaz.basket.control import halted
    from cabaz.cli.journals import report, with_run

    ended = with_run(journal, run, lambda opened, it: halted(opened, opened.cancel(it.id, by=BY)))
    report(journal, ended, as_json=as_json)


@commands.command(rich_help_panel=RUNS)
def rollback(
    run: Run = None,
    to: Annotated[int, typer.Option(metavar="STEP", help="A step from cabaz trace.")] = 0,
    reason: Annotated[str | None, typer.Option(help="What went wrong, for the record.")] = None,
    as_json: Json = False,
) -> None:
    """Return a run to an earlier step, taking its later writes back."""
    from cabaz.basket import control
    from cabaz.cli.journals import report
    from cabaz.cli.opening import with_home

    rolled = with_home(lambda home: control.rollback(home, run, to, why=reason, by=BY))
    report(None, rolled, as_json=as_json)
    if rolled.status == "failed":
        raise typer.Exit(FAILED)


@commands.command(rich_help_panel=RUNS)
def stop(
    release: Annotated[bool, typer.Option("--release", help="Let runs go on again.")] = False,
    as_json: Json = False,
    journal: Journal = None,
) -> None:
    """The kill switch: halt every run, in any process, before its next effect."""
    from cabaz.cli.journals import say_for, with_runtime

    with_runtime(journal, lambda opened: opened.release(by=BY) if release else opened.stop(by=BY))
    if as_json:
        print_json({"stopped": not release})
    else:
        say_for(journal, "journal.released" if release else "journal.stopped")


@commands.command(rich_help_panel=RUNS)
def prune(
    days: Annotated[int, typer.Option(min=0, max=36500, help="Keep this many days.")] = 90,
    as_json: Json = False,
) -> None:
    """Delete old runs that have ended. Orders and rules stay."""
    from cabaz.cli.opening import with_home

    deleted = with_home(lambda home: home.runtime.prune(timedelta(days)))
    if as_json:
        print_json({"deleted": deleted})
    else:
        say("journal.pruned", runs=len(deleted))
