"""Runs a suite against its gates, and a baseline if there is one."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from cabaz.app.journal.other_programs import load
from cabaz.grocery.values import BadInput
from cabaz.runtime import Refused
from cabaz.runtime.evals import Case, CaseResult, Gates, Outcome, Results, Suite, evaluate


@dataclass(frozen=True)
class Verdict:
    results: Results
    baseline: Results | None
    failures: list[str]


Attempt = Callable[[Case], Awaitable[Outcome]]


def load_suite(suite: str, attempt: str | None) -> tuple[Suite, Attempt]:
    """Load another program's suite, with the function that attempts a case.

    By default that is `attempt` in the suite's module. A suite in a TOML file has no module.
    """
    if suite.endswith(".toml"):
        if not attempt:
            raise BadInput("eval.needs_attempt")
        try:
            cases = Suite.load(suite)
        except Refused as refusal:
            raise BadInput("journal.error", message=refusal.message) from None
    else:
        cases = load(suite, Suite)
    return cases, load(attempt or f"{suite.rpartition(':')[0]}:attempt", Callable)


def run_suite(
    suite: Suite,
    attempt: Attempt,
    *,
    slices: Sequence[str],
    limits: Mapping[str, float | None],
    baseline: Path | None,
    save: Path | None,
    on_result: Callable[[CaseResult], None],
) -> Verdict:
    """Run a suite and check its gates. Bad arguments are refused before the first case."""
    try:
        gates = Gates.model_validate(limits)
        suite = suite.only(*slices) if slices else suite
        before = Results.load(baseline).matching(suite) if baseline else None
    except ValidationError:
        raise BadInput("eval.bad_gate") from None
    except Refused as refusal:
        names = sorted({name for case in suite.cases for name in case.slices})
        raise BadInput(
            f"eval.{refusal.code}", path=str(baseline), slices=", ".join(names)
        ) from None
    if save and (save.is_dir() or not save.parent.is_dir()):
        raise BadInput("eval.cannot_save", path=str(save))
    results = asyncio.run(evaluate(suite, attempt, on_result))
    if save:
        results.save(save)
    return Verdict(results, before, gates.failures(results, before))
