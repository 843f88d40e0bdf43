"""A run of the suite, for people and for programs."""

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
    slices = {name: score.model_dump() for name, score in results.slices.items()}
    return {**results.overall.model_dump(), "slices": slices}


def outcome_line(result: CaseResult) -> Text:
    line = Text.assemble(("✓ ", "green") if result.success else ("✗ ", "red"), result.id)
    for problem in (*result.misses, *result.breaches):
        line.append(f"\n    {plain(problem)}")
    return line


def summary(verdict: Verdict, say: Voice) -> Group:
    results, baseline = verdict.results, verdict.baseline
    names = ("cases", "success", "steps", "money", "p95")
    figures = (Column(say(f"eval.column_{name}"), justify="right") for name in names)
    table = Table(say("eval.column_slice"), *figures, box=None, pad_edge=False)
    before = baseline.slices if baseline else {}
    for name, score in results.slices.items():
        table.add_row(name, *_cells(score, before.get(name), say))
    overall = _cells(results.overall, baseline.overall if baseline else None, say)
    table.add_row(say("eval.overall"), *overall, style="bold")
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
            say.number(of.money),
            say.number(round(of.p95_seconds, 2)),
        ]

    pairs = zip(figures(score), figures(before or score), strict=True)
    return [now if now == then else f"{now} ({then})" for now, then in pairs]
