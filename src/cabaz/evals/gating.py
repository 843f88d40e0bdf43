"""Runs the shopping suite against its gates, and a baseline if there is one."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from cabaz.evals.shopping import SUITE, attempt
from cabaz.grocery.values import BadInput
from cabaz.runtime import Refused
from cabaz.runtime.evals import CaseResult, Gates, Results, Suite, evaluate


@dataclass(frozen=True)
class Verdict:
    results: Results
    baseline: Results | None
    failures: list[str]


def run_suite(
    *,
    slices: Sequence[str],
    limits: Mapping[str, float | None],
    baseline: Path | None,
    save: Path | None,
    browser: str | None,
    on_result: Callable[[CaseResult], None],
) -> Verdict:
    """Whatever is wrong with the arguments is refused before the first case."""
    suite = Suite.load(SUITE)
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
    results = asyncio.run(evaluate(suite, partial(attempt, browser=browser), on_result))
    if save:
        results.save(save)
    return Verdict(results, before, gates.failures(results, before))
