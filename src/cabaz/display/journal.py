"""Runs, traces and statistics, for a terminal."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cabaz.app.journal.stats import HouseholdStats
from cabaz.grocery.values import LISBON
from cabaz.messages import Voice, plain
from cabaz.runtime import Event, Run

SUMMARY_LENGTH = 200
_COLOURS = {"success": "green", "failed": "red", "retry": "yellow", "blocked": "yellow"}


def runs_table(runs: Sequence[Run], voice: Voice) -> Table:
    rows = (
        (
            run.id,
            run.graph,
            f"{run.created_at.astimezone(LISBON):%Y-%m-%d %H:%M}",
            status_in_words(run, voice),
        )
        for run in runs
    )
    return _table(voice, ("run", "graph", "started", "status"), rows)


def status_in_words(run: Run, voice: Voice) -> str:
    """Translate a status. An outcome that only its own graph knows stays as it is."""
    return voice(f"status.{run.status}") if voice.knows(f"status.{run.status}") else run.status


def trace_lines(events: Iterable[Event]) -> RenderableType:
    """One line a step, under a heading for each task or named sequence."""
    lines = []
    for (run, parent), steps in groupby(
        events, lambda event: (event.run, event.parent or event.task)
    ):
        lines.append(Text(plain(parent or run), "bold cyan" if parent else "bold"))
        lines += map(_step, steps)
    for line in lines:
        line.no_wrap, line.overflow = True, "ellipsis"
    return Group(*lines)


def _step(event: Event) -> Text:
    line = Text.assemble((f"{event.step:>5} ", "dim"), f"{event.kind:<7}")
    if event.tool:
        line.append(f" {plain(event.tool)}")
    if event.status:
        line.append(f" {plain(event.status)}", _COLOURS.get(event.status, ""))
    if event.seconds:
        line.append(f" {event.seconds * 1000:.0f} ms", "dim")
    if event.tokens:
        line.append(f" {event.tokens} tokens {event.money}", "dim")
    if event.by:
        line.append(f" ({plain(event.by)})")
    if event.error:
        line.append(plain(f" {event.error.code}: {event.error.message}"), "red")
    elif event.input and event.tool:
        line.append(f" {plain(_brief(event.input, nested=False))[:SUMMARY_LENGTH]}", "dim")
    return line


def _brief(value: object, *, nested: bool = True) -> str:
    """A nested record stands for itself by its name or id."""
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value))}]"
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if nested and (label := value.get("name") or value.get("id")):
        return _brief(label)
    return " ".join(f"{key}={_brief(each)}" for key, each in value.items() if each != "")


def stats_tables(found: HouseholdStats, voice: Voice) -> RenderableType:
    return Group(*_stats(found, voice))


def _stats(found: HouseholdStats, voice: Voice) -> Iterator[RenderableType]:
    stats, spend = found.stats, found.stats.spend
    runs = sum(stats.statuses.values())
    yield Text(voice("journal.spent", runs=runs, **spend.model_dump()))
    for name, timings in ("task", stats.tasks), ("tool", stats.tools), ("move", stats.transitions):
        rows = (
            (
                t.name,
                t.count,
                voice.percent(t.error_rate),
                *map(voice.number, (t.mean_seconds, t.p95_seconds)),
            )
            for t in timings
        )
        yield from ("", _table(voice, (name, "count", "errors", "mean", "p95"), rows))
    if errors := [(error.code, error.count, error.runs) for error in stats.repeated_errors]:
        yield from ("", _table(voice, ("repeating", "count", "runs"), errors))
    if found.often_out_of_stock:
        yield from ("", _table(voice, ("out_of_stock", "runs"), found.often_out_of_stock.items()))
    if alerts := [(alert.message, alert.run) for alert in found.alerts]:
        yield from ("", _table(voice, ("alert", "run"), alerts))


def _table(voice: Voice, headings: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(voice(f"journal.{heading}"), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(str(cell))) for cell in row))
    return table
