"""Runs one attempt at a task, and records how it ended."""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import AsyncExitStack, suppress
from typing import Any

from cabaz.runtime import _questions
from cabaz.runtime._calls import settle_unfinished
from cabaz.runtime._codec import explain
from cabaz.runtime._context import Context
from cabaz.runtime._errors import Critical, Degraded, Failure, NeedsUser, Transient
from cabaz.runtime._failures import Done, Halt, Signal, Suspend, as_failure, encode, fault
from cabaz.runtime._graph import Task
from cabaz.runtime._host import inside_task, inside_tool
from cabaz.runtime._scope import Attempt, Scope
from cabaz.runtime._session import Session


class Worker:
    def __init__(
        self, session: Session, task: Task[Any], resources: Mapping[str, asyncio.Semaphore]
    ) -> None:
        self.task, self._session, self._resources = task, session, resources
        self.attempt = Attempt(session, task.name)
        self._scope = Scope(self.attempt, task.role, task.name)
        self._began: float | None = None
        self._stopped = self._timed_out = False
        self.job = asyncio.create_task(self._work(), name=task.name)

    def stop(self) -> None:
        """Cancels once only, so that a tool's clean-up is not itself cut short."""
        self.attempt.over = True
        if not self._stopped:
            self._stopped = True
            self.job.cancel()

    def stop_if_late(self) -> None:
        if self._began is not None and not self._stopped and self._elapsed() >= self.task.timeout:
            self._timed_out = True
            self.stop()

    def _elapsed(self) -> float:
        return 0 if self._began is None else self._session.clock.monotonic() - self._began

    async def _work(self) -> None:
        inside_task.set(self._scope.violate)
        inside_tool.set(None)
        with suppress(Halt):
            async with AsyncExitStack() as held:
                try:
                    await self._run(held)
                except (Exception, Signal, BaseExceptionGroup, asyncio.CancelledError) as error:
                    cause = _cause(error)
                    await self._drain(cancel=not isinstance(cause, Suspend | Halt))
                    self._record_end(cause)

    async def _run(self, held: AsyncExitStack) -> None:
        task, session, progress = self.task, self._session, self.attempt.progress
        ctx: Context[Any] = Context(self._scope)
        for asked in session.history.waits_for(progress):
            expired = asked.reply and asked.reply.data.get("status") == "expired"
            if expired and asked.question.data.get("needs_user"):
                raise _questions.timed_out(session.log.question(asked).text)
        if not progress.attempts and task.when and not task.when(ctx):
            self._record("skipped")
            return
        if progress.state == "retry" and progress.last:
            wait = progress.last.data.get("not_before", 0) - session.now()
            await session.clock.sleep(max(0, wait))
        for name in task.uses:
            await held.enter_async_context(self._resources[name])
        self.attempt.gate()
        self._record("executing", begins=1)
        self._began = session.clock.monotonic()
        await settle_unfinished(self._scope, Context)
        value = await task.function(ctx)
        await self._refuse_unawaited()
        await self._drain(cancel=False)
        if self.attempt.awaited:
            raise Suspend  # The signal was swallowed, as `gather(return_exceptions=True)` does.
        if self._stopped or session.ending:
            raise Halt  # It may have been denied a step, and have swallowed that too.
        try:
            output = session.secrets.hide_in_json(task.result.encode(value))
        except ValueError as error:
            raise fault("bad_result", f"{task.name} returned: {explain(error)}") from None
        self._record("success", output, **({"outcome": task.ends_as} if task.ends_as else {}))

    async def _refuse_unawaited(self) -> None:
        """Or the task would succeed without an effect that its author takes for done."""
        if self.attempt.unawaited():
            await asyncio.sleep(0)  # One that was handed to `create_task` starts now.
        if forgotten := self.attempt.unawaited():
            for step in forgotten:
                step.close()
            message = f"{self.task.name} needs `await` before each ctx.call and ctx.ask."
            raise fault("not_awaited", message)

    async def _drain(self, *, cancel: bool) -> None:
        """Calls that the task started and left behind end before its resources are released."""
        self.attempt.over = True
        strays = set(self.attempt.callers)
        for stray in strays:
            if cancel and not stray.cancelling():
                stray.cancel()
        await wait_out(strays, relay=not cancel)

    def _record_end(self, cause: BaseException) -> None:
        if isinstance(cause, Done):
            self._record("success", outcome=cause.outcome)
        elif isinstance(cause, Suspend):
            self._record("blocked", questions=self.attempt.awaited)
        elif self._timed_out:
            message = f"{self.task.name} took longer than {self.task.timeout:g} seconds."
            self._record_failure(Transient("timeout", message))
        elif isinstance(cause, Exception):
            self._record_failure(as_failure(cause))
        elif self.attempt.awaited:
            self._record("blocked", questions=self.attempt.awaited)
        elif not (self._stopped or self._session.ending or self._session.death):
            self._record_failure(fault("unexpected", f"{self.task.name} cancelled itself."))

    def _record_failure(self, failure: Failure) -> None:
        task, session = self.task, self._session
        fields = encode(failure, session.secrets)
        failures = self.attempt.progress.failures + 1
        if isinstance(failure, NeedsUser):
            question = _questions.ask_for_help(self._scope, failure)
            self._record("blocked", questions=[question], **fields)
        elif (
            isinstance(failure, Transient)
            and failure not in self.attempt.given_up
            and failures < task.retry.attempts
        ):
            not_before = session.now() + task.retry.wait(failures, failure.retry_after)
            self._record("retry", failed=True, not_before=not_before, **fields)
        else:
            tolerated = task.optional or (isinstance(failure, Degraded) and not task.ends_as)
            gap = tolerated and not isinstance(failure, Critical)
            self._record("failed", failed=True, gap=gap, **fields)

    def _record(self, status: str, output: str | None = None, **fields: object) -> None:
        if self._began is not None:
            fields["seconds"] = round(self._elapsed(), 6)
        self._scope.record("task", {"status": status, **fields}, None, output)


async def wait_out(jobs: Collection[asyncio.Task[Any]], *, relay: bool = False) -> None:
    """Wait until every job has really ended. With `relay`, a cancel is passed on to them."""
    while pending := [job for job in jobs if not job.done()]:
        try:
            await asyncio.wait(pending)
        except asyncio.CancelledError:
            for job in pending if relay else ():
                job.cancel()
            relay = False


def _cause(error: BaseException) -> BaseException:
    """From a task group: a failure if there is one, and otherwise the first signal."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    causes = [_cause(each) for each in error.exceptions]
    return next((cause for cause in causes if isinstance(cause, Exception)), causes[0])
