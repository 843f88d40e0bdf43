"""Formats a suite's results as text and as JSON."""

from typing import Any

from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from cabaz.evals.gating import Verdict
from cabaz.messages import Voice, plain
from cabaz.runtime.evals import CaseResult, Results, Score


def document(verdict: Verdict) -> dict[str, Any]:
    results = verdict.results
    return {
        "passed": not verdict.failures,
        **results.model_dump(include={"suite", "version", "hash"}),
        **_scores(results),
        "failed_gates": verdict.failures,
        "baseline": _scores(verdict.baseline) if verdict.baseline else None,
        "results": [{**case.model_dump(), "success": case.success} for case in results.cases],
    }


def _scores(results: Results) -> dict[str, Any]:
    groups = {
        grouping: {name: score.model_dump() for name, score in getattr(results, grouping).items()}
        for grouping in ("slices", "by_tool", "by_steps", "by_budget")
    }
    return {**results.overall.model_dump(), **groups}


def outcome_line(result: CaseResult) -> Text:
    line = Text.assemble(("✓ ", "green") if result.success else ("✗ ", "red"), result.id)
    for problem in (*result.misses, *result.breaches):
        line.append(f"\n    {plain(problem)}")
    return line


def summary(verdict: Verdict, say: Voice, by: str | None = None) -> Group:
    """Show the scores by slice, and then `by` tool, steps or budget, and the failed gates."""
    results, baseline = verdict.results, verdict.baseline
    names = ("cases", "success", "steps", "steps_to_success", "money", "mean_money", "p95")
    figures = (Column(say(f"eval.column_{name}"), justify="right") for name in names)
    first = Column(say("eval.column_slice"), no_wrap=True)
    table = Table(first, *figures, box=None, pad_edge=False, collapse_padding=True)

    def add_rows(grouping: str) -> None:
        before = getattr(baseline, grouping) if baseline else {}
        for name, score in getattr(results, grouping).items():
            table.add_row(Text(plain(name)), *_cells(score, before.get(name), say))

    add_rows("slices")
    overall = _cells(results.overall, baseline.overall if baseline else None, say)
    table.add_row(say("eval.overall"), *overall, style="bold")
    if by:
        table.add_row()
        table.add_row(say(f"eval.by_{by}"), style="bold")
        add_rows(f"by_{by}")
    title = say("eval.title", name=results.suite, version=results.version, hash=results.hash)
    failed = [Text(say("eval.failed", gate=gate), "red") for gate in verdict.failures]
    key = [say("eval.compared")] if baseline else []
    return Group(title, table, *key, *(failed or [Text(say("eval.passed"), "green")]))


def _cells(score: Score, before: Score | None, say: Voice) -> list[str]:
    def figures(of: Score) -> list[str]:
        return [
            f"{of.successes}/{of.cases}",
            say.percent(of.success_rate),
            say.number(round(of.mean_steps, 1)),
            "–" if of.steps_to_success is None else say.number(round(of.steps_to_success, 1)),
            say.number(of.money),
            say.number(of.mean_money),
            say.number(round(of.p95_seconds, 2)),
        ]

    pairs = zip(figures(score), figures(before or score), strict=True)
    return [now if now == then else f"{now} ({then})" for now, then in pairs]
