"""Drive, wait, repeat. Temporal replays this code, so any change to its steps needs a new name."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

DRIVE = "cabaz.drive.v1"
SILENCE = timedelta(seconds=10)
"""A worker that sends no heartbeat for this long loses the run."""
LONGEST_WAIT = 60
"""Seconds. Whoever saves an answer need not tell Temporal, so a waiting run is looked at again."""
ROUNDS = 60
"""After this many, the workflow starts afresh, to keep its history short."""


@dataclass(frozen=True)
class Job:
    household: str
    run: str
    resume_after: int | None = None
    """The step that the run had reached when a person asked for it to be resumed."""


@dataclass(frozen=True)
class Outcome:
    status: str
    going: bool = False
    wake_at: float | None = None


@workflow.defn(name="cabaz.run.v1", sandboxed=False)
class RunWorkflow:
    @workflow.init
    def __init__(self, job: Job) -> None:
        self._job = job
        self._woken = False

    @workflow.signal
    def wake(self, resume_after: int | None) -> None:
        self._woken = True
        if resume_after is not None:
            self._job = replace(self._job, resume_after=resume_after)

    @workflow.run
    async def run(self, job: Job) -> str:
        for idle in range(ROUNDS):
            self._woken = False
            outcome: Outcome = await workflow.execute_activity(
                DRIVE,
                self._job,
                result_type=Outcome,
                heartbeat_timeout=SILENCE,
                start_to_close_timeout=timedelta(days=1),
                retry_policy=RetryPolicy(maximum_interval=timedelta(seconds=LONGEST_WAIT)),
            )
            if not (outcome.going or self._woken):
                return outcome.status
            wait: float = min(1 + idle, LONGEST_WAIT)
            if outcome.wake_at is not None:
                wait = min(wait, max(1, outcome.wake_at - workflow.time()))
            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: self._woken, timeout=wait)
        return workflow.continue_as_new(self._job)
