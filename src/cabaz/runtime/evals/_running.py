"""Runs an agent on each case, and judges what came of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from cabaz.runtime._values import Run, Spend
from cabaz.runtime.evals._predicate import misses
from cabaz.runtime.evals._scores import CaseResult, Results
from cabaz.runtime.evals._suite import Case, Suite


@dataclass(frozen=True)
class Outcome:
    facts: object
    """The state of the world afterwards, as JSON-like data. The predicates see nothing else."""
    runs: Sequence[Run] = ()
    """Their steps, tokens and money count against the case's budget."""


Attempt = Callable[[Case], Awaitable[Outcome]]


async def evaluate(
    suite: Suite, attempt: Attempt, on_result: Callable[[CaseResult], None] | None = None
) -> Results:
    """One case at a time, so that their times compare. `attempt` is not shown what is expected."""
    results = []
    for case in suite.cases:
        results.append(await _judged(case, suite, attempt))
        if on_result:
            on_result(results[-1])
    return Results(suite=suite.name, version=suite.version, hash=suite.hash, cases=tuple(results))


async def _judged(case: Case, suite: Suite, attempt: Attempt) -> CaseResult:
    started, runs, breaches = time.perf_counter(), list[Run](), []
    try:
        async with asyncio.timeout(case.budget.seconds) as limit:
            outcome = await attempt(case.model_copy(update={"expect": {}}, deep=True))
        runs += outcome.runs
        missed = misses(case.expect, outcome.facts)
        breaches = misses(suite.always, outcome.facts) if suite.always else []
    except Exception as error:  # a crash fails its own case, and the rest still run
        missed = [] if limit.expired() else [f"raised {type(error).__name__}: {error}"]
    spend = Spend(
        steps=sum(run.spend.steps for run in runs),
        tokens=sum(run.spend.tokens for run in runs),
        money=sum((run.spend.money for run in runs), Decimal(0)),
        seconds=time.perf_counter() - started,
    )
    missed += [
        f"over its budget of {most} {name}"
        for name, most in case.budget
        if getattr(spend, name) > most or (name == "seconds" and limit.expired())
    ]
    return CaseResult(
        id=case.id, slices=case.slices, misses=tuple(missed), breaches=tuple(breaches), spend=spend
    )
