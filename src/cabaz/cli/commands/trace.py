"""Reading the journal: traces, statistics and alerts."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.commands.runs import Journal
from cabaz.cli.terminal import RUNS, Json, Run, console, print_json, say

if TYPE_CHECKING:
    from cabaz.runtime import Event, Runtime

commands = typer.Typer()


@commands.command(rich_help_panel=RUNS)
def trace(
    run: Run = None,
    every_run: Annotated[bool, typer.Option("--all", help="Look in every run.")] = False,
    tool: Annotated[str | None, typer.Option(help="Only this tool's steps.")] = None,
    error_code: Annotated[str | None, typer.Option(help="Only steps with this error.")] = None,
    role: Annotated[str | None, typer.Option(help="Only this agent's steps.")] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Print JSON Lines.")] = False,
    otel: Annotated[
        bool, typer.Option("--otel", help="Send spans to OTEL_EXPORTER_OTLP_ENDPOINT.")
    ] = False,
    as_json: Json = False,
    journal: Journal = None,
) -> None:
    """Show a run step by step."""
    from cabaz.basket.control import run_and_follow_ups
    from cabaz.cli.journals import with_run, with_runtime
    from cabaz.cli.opening import with_home
    from cabaz.display.journal import trace_lines
    from cabaz.runtime import export_spans

    def read(runtime: "Runtime", ids: Sequence[str | None]) -> list["Event"]:
        traces = (runtime.trace(id, tool=tool, error_code=error_code, role=role) for id in ids)
        return [event for events in traces for event in events]

    if every_run:
        events = with_runtime(journal, lambda runtime: read(runtime, [None]))
    elif journal:
        events = with_run(journal, run, lambda runtime, found: read(runtime, [found.id]))
    else:
        events = with_home(lambda home: read(home.runtime, run_and_follow_ups(home, run)))
    if otel:
        spans = export_spans(events)
        print_json({"spans": spans}) if as_json else say("journal.spans_sent", spans=spans)
    elif jsonl:
        sys.stdout.buffer.writelines(event.model_dump_json().encode() + b"\n" for event in events)
    elif as_json:
        print_json({"events": events})
    elif events:
        console().print(trace_lines(events))
    else:
        say("journal.no_steps")


@commands.command(rich_help_panel=RUNS)
def stats(as_json: Json = False, journal: Journal = None) -> None:
    """Durations, calls, errors, alerts, and what is often out of stock."""
    from cabaz.app.journal.stats import household_stats, journal_stats
    from cabaz.cli.journals import say_for, voice_for, with_runtime
    from cabaz.cli.opening import with_home
    from cabaz.display.journal import stats_tables

    found = with_runtime(journal, journal_stats) if journal else with_home(household_stats)
    if as_json:
        rest = found.model_dump(include=found.model_fields_set - {"stats"})
        print_json(found.stats.model_dump() | rest)
    elif found.stats.statuses:
        console().print(stats_tables(found, voice_for(journal)))
    else:
        say_for(journal, "run.none_yet")
