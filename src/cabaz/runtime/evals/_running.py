"""Runs an agent on each case, and judges what came of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from cabaz.runtime._host import driven_runs
from cabaz.runtime._insight import TURN
from cabaz.runtime._log import Log
from cabaz.runtime._values import Run, Spend
from cabaz.runtime.evals._predicate import misses
from cabaz.runtime.evals._scores import CaseResult, Results
from cabaz.runtime.evals._suite import Case, Suite


@dataclass(frozen=True)
class Outcome:
    """What came of one attempt at a case.

    Args:
        facts: The state of the world afterwards, as JSON-like data. Predicates see nothing else.
        runs: The runs whose steps, tokens and money count against the case's budget.
    """

    facts: object
    runs: Sequence[Run] = ()


Attempt = Callable[[Case], Awaitable[Outcome]]


async def evaluate(
    suite: Suite, attempt: Attempt, on_result: Callable[[CaseResult], None] | None = None
) -> Results:
    """Run and judge every case, one at a time so that their times compare.

    Args:
        suite: The cases.
        attempt: Sets a case up, runs the agent and returns an `Outcome`. It is not shown what is
            expected. If it raises or runs out of time, the runs that it drove still count.
        on_result: Called with each case's result, as it ends.
    """
    results = []
    for case in suite.cases:
        results.append(await _judged(case, suite, attempt))
        if on_result:
            on_result(results[-1])
    return Results(suite=suite.name, version=suite.version, hash=suite.hash, cases=tuple(results))


async def _judged(case: Case, suite: Suite, attempt: Attempt) -> CaseResult:
    started, breaches = time.perf_counter(), []
    driven: dict[object, Log] = {}
    token = driven_runs.set(driven)
    try:
        async with asyncio.timeout(case.budget.seconds) as limit:
            outcome = await attempt(case.model_copy(update={"expect": {}}, deep=True))
        spent = [run.spend for run in outcome.runs]
        missed = misses(case.expect, outcome.facts)
        breaches = misses(suite.always, outcome.facts) if suite.always else []
    except Exception as error:  # a crash fails its own case, and the rest still run
        spent = [log.history.spent.spend() for log in driven.values()]
        missed = [] if limit.expired() else [f"raised {type(error).__name__}: {error}"]
    finally:
        driven_runs.reset(token)
    spend = Spend(
        steps=sum(each.steps for each in spent),
        tokens=sum(each.tokens for each in spent),
        money=sum((each.money for each in spent), Decimal(0)),
        seconds=time.perf_counter() - started,
    )
    missed += [
        f"over its budget of {most} {name}"
        for name, most in case.budget
        if getattr(spend, name) > most or (name == "seconds" and limit.expired())
    ]
    entries = (entry for log in driven.values() for entry in log.history.entries)
    tools = {entry.data["tool"] for entry in entries if entry.kind in ("intent", "call")}
    return CaseResult(
        id=case.id,
        slices=case.slices,
        misses=tuple(missed),
        breaches=tuple(breaches),
        spend=spend,
        tools=tuple(sorted(tools - {TURN})),
        budget_used=max(float(getattr(spend, name) / most) for name, most in case.budget if most),
    )
