"""Listing and steering runs, in this process or any other."""

from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import FAILED, RUNS, Json, Run, console, print_json, say, voice

if TYPE_CHECKING:
    from cabaz import runtime

commands = typer.Typer()
BY = "terminal"


@commands.command(rich_help_panel=RUNS)
def runs(
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20, as_json: Json = False
) -> None:
    """List runs, newest first."""
    from cabaz.cli.opening import with_home
    from cabaz.display.journal import runs_table

    found = with_home(lambda home: home.runtime.runs(limit=limit))
    if as_json:
        print_json({"runs": [_summary(run) for run in found]})
    elif found:
        console().print(runs_table(found, voice()))
    else:
        say("run.none_yet")


@commands.command(rich_help_panel=RUNS)
def answer(
    text: Annotated[str | None, typer.Argument(help="Without it, shows the question.")] = None,
    run: Annotated[str | None, typer.Option(help="By default, the latest shopping run.")] = None,
    question: Annotated[str | None, typer.Option(help="Its id, when several are open.")] = None,
    as_json: Json = False,
) -> None:
    """Answer a run's question."""
    from cabaz.basket import control
    from cabaz.cli.opening import with_home
    from cabaz.messages import plain

    if text is not None:
        _report(with_home(lambda home: control.answer(home, run, question, text, by=BY)), as_json)
        return
    waiting = with_home(lambda home: control.active_run(home, run))
    if as_json:
        print_json(_summary(waiting))
        return
    for asked in waiting.questions:
        options = f" ({' / '.join(asked.options)})" if asked.options else ""
        console().print(plain(f"{asked.id}  {control.question_in_words(voice(), asked)}{options}"))
    if not waiting.questions:
        say("run.no_question", run=waiting.id)


@commands.command(rich_help_panel=RUNS)
def pause(run: Run = None, as_json: Json = False) -> None:
    """Stop a run before its next step, until you resume it."""
    from cabaz.basket import control
    from cabaz.cli.opening import with_home

    _report(with_home(lambda home: control.halted(home, control.pause(home, run, by=BY))), as_json)


@commands.command(rich_help_panel=RUNS)
def cancel(run: Run = None, as_json: Json = False) -> None:
    """Stop a run for good. What it wrote stays until you undo it."""
    from cabaz.basket import control
    from cabaz.cli.opening import with_home

    _report(with_home(lambda home: control.halted(home, control.cancel(home, run, by=BY))), as_json)


@commands.command(rich_help_panel=RUNS)
def rollback(
    run: Run = None,
    to: Annotated[int, typer.Option(metavar="STEP", help="A step from cabaz trace.")] = 0,
    reason: Annotated[str | None, typer.Option(help="What went wrong, for the record.")] = None,
    as_json: Json = False,
) -> None:
    """Return a run to an earlier step, taking its later writes back."""
    from cabaz.basket import control
    from cabaz.cli.opening import with_home

    rolled = with_home(lambda home: control.rollback(home, run, to, why=reason, by=BY))
    _report(rolled, as_json)
    if rolled.status == "failed":
        raise typer.Exit(FAILED)


@commands.command(rich_help_panel=RUNS)
def stop(
    release: Annotated[bool, typer.Option("--release", help="Let runs go on again.")] = False,
    as_json: Json = False,
) -> None:
    """The kill switch: halt every run, in any process, before its next effect."""
    from cabaz.cli.opening import with_home

    with_home(lambda home: home.runtime.release(by=BY) if release else home.runtime.stop(by=BY))
    if as_json:
        print_json({"stopped": not release})
    else:
        say("journal.released" if release else "journal.stopped")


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


def _summary(run: "runtime.Run") -> dict[str, object]:
    fields = {"graph", "status", "created_at", "updated_at", "step", "spend", "questions", "error"}
    return {"run_id": run.id, **run.model_dump(include=fields)}


def _report(run: "runtime.Run", as_json: bool) -> None:
    if as_json:
        print_json(_summary(run))
        return
    say("show.status", run=run.id, status=f"status.{run.status}")
    if run.error and run.status == "failed":
        say("journal.error", message=voice().failure(run.error.code, run.error.message))
    if run.status in ("waiting", "paused", "cancelled", "awaiting-user-approval"):
        say(f"journal.next_{run.status}")
