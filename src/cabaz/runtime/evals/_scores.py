"""What a run of a suite came to, and whether that is good enough."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import ceil
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError

from cabaz.runtime._codec import explain
from cabaz.runtime._failures import Refused
from cabaz.runtime._values import Spend, Value
from cabaz.runtime.evals._suite import Suite


class CaseResult(Value):
    id: str
    slices: tuple[str, ...]
    misses: tuple[str, ...]
    """Of its own predicate and budget."""
    breaches: tuple[str, ...]
    """Of the suite's `always`."""
    spend: Spend
    """Its seconds are the wall clock's, with the set-up."""

    @property
    def success(self) -> bool:
        return not self.misses and not self.breaches


class Score(Value):
    cases: int
    successes: int
    success_rate: float
    mean_steps: float
    money: Decimal
    p95_seconds: float


class Results(Value):
    """Saved, it is a baseline."""

    format: Literal[1] = 1
    suite: str
    version: int
    hash: str
    cases: tuple[CaseResult, ...] = Field(min_length=1)

    @property
    def overall(self) -> Score:
        return _score(self.cases)

    @property
    def slices(self) -> dict[str, Score]:
        names = sorted({name for case in self.cases for name in case.slices})
        return {name: _score([c for c in self.cases if name in c.slices]) for name in names}

    def matching(self, other: "Results | Suite") -> Self:
        """Cut down to the other's cases, so that the two compare. Refuses if they cannot."""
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
        Path(path).write_text(self.model_dump_json(indent=1) + "\n", "utf-8")

    @classmethod
    def load(cls, path: Path | str) -> Self:
        try:
            return cls.model_validate_json(Path(path).read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            cause = explain(error) if isinstance(error, ValidationError) else error
            raise Refused("bad_baseline", f"{path} is not a baseline: {cause}") from error


class Gates(Value):
    success: float = Field(default=0.95, ge=0, le=1, allow_inf_nan=False)
    slice_success: float = Field(default=0.85, ge=0, le=1, allow_inf_nan=False)
    money: Decimal | None = Field(default=None, ge=0, allow_inf_nan=False)
    """For all the cases together."""
    p95_seconds: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    def failures(self, results: Results, baseline: Results | None = None) -> list[str]:
        """Empty when the results pass. With a baseline, no case that succeeded there may fail."""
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
        if self.p95_seconds is not None and overall.p95_seconds > self.p95_seconds:
            yield f"p95 {overall.p95_seconds:.3f} s > {self.p95_seconds} s"
        for case in results.cases:
            if case.breaches:
                yield f"{case.id} broke what must always hold"


def _score(cases: Sequence[CaseResult]) -> Score:
    seconds = sorted(case.spend.seconds for case in cases)
    successes = sum(case.success for case in cases)
    return Score(
        cases=len(cases),
        successes=successes,
        success_rate=successes / len(cases),
        mean_steps=sum(case.spend.steps for case in cases) / len(cases),
        money=sum((case.spend.money for case in cases), Decimal(0)),
        p95_seconds=seconds[ceil(len(cases) * 95 / 100) - 1],
    )
