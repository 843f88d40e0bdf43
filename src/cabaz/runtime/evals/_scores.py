"""What a run of a suite came to, and whether that is good enough."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from math import ceil
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError

from cabaz.runtime._codec import explain
from cabaz.runtime._failures import Refused
from cabaz.runtime._values import Spend, Value
from cabaz.runtime.evals._suite import Suite

STEP_BANDS = (5, 10, 20, 50, 100, 200, 500, 1000)
BUDGET_BANDS = (25, 50, 75, 100)
"""The upper end of each group of cases: in steps, and in percent of the budget."""


class CaseResult(Value):
    """How one case went.

    Attributes:
        id: The case's id.
        slices: The case's slices.
        misses: Each way in which it fell short of its own predicate and budget.
        breaches: Each way in which it broke the suite's `always`.
        spend: What it used. The seconds are the wall clock's, with the set-up.
        tools: The tools that its runs called.
        budget_used: The largest share that it used of any limit of its budget.
    """

    id: str
    slices: tuple[str, ...]
    misses: tuple[str, ...]
    breaches: tuple[str, ...]
    spend: Spend
    tools: tuple[str, ...] = ()
    budget_used: float | None = None

    @property
    def success(self) -> bool:
        """Whether it has no miss and no breach."""
        return not self.misses and not self.breaches


class Score(Value):
    """The figures for a group of cases.

    Attributes:
        cases: How many there are.
        successes: How many succeeded.
        success_rate: The share that succeeded.
        mean_steps: Steps for each case, whether or not it succeeded.
        money: What they all spent.
        p95_seconds: The 95th percentile of their seconds.
        mean_money: Money for each case, whether or not it succeeded.
        steps_to_success: Steps for each case that succeeded, or None if none did.
    """

    cases: int
    successes: int
    success_rate: float
    mean_steps: float
    money: Decimal
    p95_seconds: float
    mean_money: Decimal = Decimal(0)
    steps_to_success: float | None = None


class Results(Value):
    """The results of one run of a suite. Saved, they are a baseline.

    Attributes:
        format: The version of the saved file.
        suite: The suite's name.
        version: The suite's version.
        hash: The suite's hash, which a baseline must share.
        cases: The result of each case.
    """

    format: Literal[1] = 1
    suite: str
    version: int
    hash: str
    cases: tuple[CaseResult, ...] = Field(min_length=1)

    @property
    def overall(self) -> Score:
        """The score of all the cases."""
        return _score(self.cases)

    @property
    def slices(self) -> dict[str, Score]:
        """The score of each slice that the suite names."""
        return dict(sorted(_scores(self.cases, lambda case: case.slices).items()))

    @property
    def by_tool(self) -> dict[str, Score]:
        """For each tool, the score of the cases that called it."""
        return dict(sorted(_scores(self.cases, lambda case: case.tools).items()))

    @property
    def by_steps(self) -> dict[str, Score]:
        """The cases' scores by how many steps they took, under names such as `6-10`."""
        cases = sorted(self.cases, key=lambda case: case.spend.steps)
        return _scores(cases, lambda case: [_band(case.spend.steps, STEP_BANDS)])

    @property
    def by_budget(self) -> dict[str, Score]:
        """The cases' scores by how much of their budget they used, under names such as `26-50%`."""

        def percent(case: CaseResult) -> int:
            return ceil(round(100 * (case.budget_used or 0), 6))

        cases = sorted((case for case in self.cases if case.budget_used is not None), key=percent)
        return _scores(cases, lambda case: [f"{_band(percent(case), BUDGET_BANDS)}%"])

    def matching(self, other: "Results | Suite") -> Self:
        """Return only the cases of `other`, so that the two compare. Refuses if they cannot."""
        wanted = {case.id for case in other.cases}
        shared = tuple(case for case in self.cases if case.id in wanted)
        if self.hash != other.hash or len(shared) != len(wanted):
            raise Refused(
                "other_suite",
                f"The baseline does not cover these cases (version {other.version}, hash "
                f"{other.hash}). Save a new one from the code that you compare with.",
            )
        return self.model_copy(update={"cases": shared})

    def save(self, path: Path | str) -> None:
        """Write the results to `path` as JSON, to be a baseline."""
        Path(path).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read the results that were saved at `path`. Raises `Refused` for any other file."""
        try:
            return cls.model_validate_json(Path(path).read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise Refused("bad_baseline", f"{path} is not a baseline: {cause}") from error


class Gates(Value):
    """What results must reach to pass. A limit of None is not checked.

    Attributes:
        success: The least share of all cases that must succeed.
        slice_success: The same, in each slice that the suite names.
        money: The most that all the cases may spend together.
        p95_seconds: The most for the 95th percentile of a case's seconds.
        mean_money: The most that a case may spend on average.
        steps_to_success: The most steps that a successful case may take on average.
    """

    success: float = Field(default=0.95, ge=0, le=1, allow_inf_nan=False)
    slice_success: float = Field(default=0.85, ge=0, le=1, allow_inf_nan=False)
    money: Decimal | None = Field(default=None, ge=0, allow_inf_nan=False)
    p95_seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    mean_money: Decimal | None = Field(default=None, ge=0, allow_inf_nan=False)
    steps_to_success: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    def failures(self, results: Results, baseline: Results | None = None) -> list[str]:
        """List the gates that `results` fail. No case that succeeded in `baseline` may fail."""
        failed = list(self._failures(results))
        if baseline:
            fine = {case.id for case in baseline.matching(results).cases if case.success}
            worse = [case.id for case in results.cases if case.id in fine and not case.success]
            failed += [f"{id} succeeded in the baseline" for id in worse]
        return failed

    def _failures(self, results: Results) -> Iterator[str]:
        overall = results.overall
        if overall.success_rate < self.success:
            yield f"success {overall.success_rate:.3f} < {self.success}"
        for name, score in results.slices.items():
            if score.success_rate < self.slice_success:
                yield f"success in {name} {score.success_rate:.3f} < {self.slice_success}"
        if self.money is not None and overall.money > self.money:
            yield f"money {overall.money} > {self.money}"
        if self.mean_money is not None and overall.mean_money > self.mean_money:
            yield f"mean money {overall.mean_money:.6f} > {self.mean_money}"
        if (most := self.steps_to_success) is not None:
            if overall.steps_to_success is None:
                yield "no case succeeded, so there are no steps to success"
            elif overall.steps_to_success > most:
                yield f"steps to success {overall.steps_to_success:.2f} > {most}"
        if self.p95_seconds is not None and overall.p95_seconds > self.p95_seconds:
            yield f"p95 {overall.p95_seconds:.3f} s > {self.p95_seconds} s"
        for case in results.cases:
            if case.breaches:
                yield f"{case.id} broke what must always hold"


def _band(number: int, ends: Sequence[int]) -> str:
    starts = (0, *(end + 1 for end in ends))
    bands = (f"{start}-{end}" for start, end in zip(starts, ends, strict=False) if number <= end)
    return next(bands, f">{ends[-1]}")


def _scores(
    cases: Iterable[CaseResult], groups_of: Callable[[CaseResult], Iterable[str]]
) -> dict[str, Score]:
    groups = defaultdict(list)
    for case in cases:
        for name in dict.fromkeys(groups_of(case)):
            groups[name].append(case)
    return {name: _score(members) for name, members in groups.items()}


def _score(cases: Sequence[CaseResult]) -> Score:
    seconds = sorted(case.spend.seconds for case in cases)
    successes = sum(case.success for case in cases)
    money = sum((case.spend.money for case in cases), Decimal(0))
    steps_of_successes = sum(case.spend.steps for case in cases if case.success)
    return Score(
        cases=len(cases),
        successes=successes,
        success_rate=successes / len(cases),
        mean_steps=sum(case.spend.steps for case in cases) / len(cases),
        money=money,
        mean_money=money / len(cases),
        steps_to_success=steps_of_successes / successes if successes else None,
        p95_seconds=seconds[ceil(len(cases) * 95 / 100) - 1],
    )
