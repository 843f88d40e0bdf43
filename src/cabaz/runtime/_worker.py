"""Runs one attempt at a task, and records how it ended."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any

from cabaz.runtime import _event_loop, _lineage, _questions
from cabaz.runtime._calls import MakeContext
from cabaz.runtime._codec import explain
from cabaz.runtime._errors import Critical, Degraded, Failure, NeedsUser, Transient
from cabaz.runtime._failures import (
    BudgetExhausted,
    Diverged,
    Done,
    Halt,
    Signal,
    Suspend,
    as_failure,
    encode,
    fault,
)
from cabaz.runtime._graph import Task
from cabaz.runtime._host import inside_task, inside_tool
from cabaz.runtime._insight import FINAL_TASK_SKIPPED
from cabaz.runtime._journal import Entry
from cabaz.runtime._recording import errors_behind
from cabaz.runtime._recovery import settle_unfinished
from cabaz.runtime._scope import Attempt, GraphRun, Scope
from cabaz.runtime._threads import wait_out


class Worker:
    def __init__(
        self,
        graph: GraphRun,
        task: Task[Any],
        resources: Mapping[str, asyncio.Semaphore],
        make_context: MakeContext,
    ) -> None:
        self.task, self._session, self._resources = task, graph.session, resources
        self._make_context = make_context
        self.attempt = Attempt(graph, graph.name_of(task), self.stop)
        self._scope = Scope(self.attempt, task.role, task.name)
        if outer := graph.parent:
            role, path = task.role or outer.role, f"{outer.path}/{task.name}"
            self._scope = Scope(self.attempt, role, path, "", outer.subruns, outer.tools)
        self._cause: BaseException | None = None
        """Why the sequencer stopped the attempt, if it did."""
        self._began: float | None = None
        self._stopped = self._timed_out = False
        self.job = asyncio.create_task(self._work(), name=task.name)

    def stop(self, cause: BaseException | None = None) -> None:
        """Cancels once only, so that a tool's clean-up is not itself cut short."""
        self.attempt.over = True
        if not self._stopped:
            self._stopped, self._cause = True, cause
            self.job.cancel()
            self.attempt.sequencer.close()

    def stop_if_late(self) -> None:
        if self._began is not None and not self._stopped and self._elapsed() >= self.task.timeout:
            self._timed_out = True
            self.stop()

    def _elapsed(self) -> float:
        return 0 if self._began is None else self._session.clock.monotonic() - self._began

    async def _work(self) -> None:
        inside_task.set(self._scope.violate)
        inside_tool.set(None)
        _event_loop.owner.set(self.attempt.sequencer)
        _lineage.begin()
        with suppress(Halt):
            async with AsyncExitStack() as held:
                try:
                    await self._run(held)
                except (Exception, Signal, BaseExceptionGroup, asyncio.CancelledError) as error:
                    cause = self._cause or _cause(error)
                    await self._drain(cancel=self._stopped or not isinstance(cause, Halt))
                    self._record_end(cause)

    async def _run(self, held: AsyncExitStack) -> None:
        task, session, progress = self.task, self._session, self.attempt.progress
        for asked in session.history.waits_for(progress):
            expired = asked.reply and asked.reply.data.get("status") == "expired"
            if expired and asked.question.data.get("needs_user"):
                raise _questions.timed_out(session.log.question(asked).text)
        if not progress.attempts and not self._is_wanted():
            self._record("skipped")
            return
        if progress.state == "retry" and progress.last:
            wait = progress.last.data.get("not_before", 0) - session.now()
            await session.clock.sleep(max(0, wait))
        for name in task.uses:
            await held.enter_async_context(self._resources[name])
        self.attempt.gate()
        start = self.attempt.graph.progress.start
        self._record("executing", None, begins=1, **({"parent_step": start.step} if start else {}))
        self._began = session.clock.monotonic()
        await settle_unfinished(self._scope, self._make_context)
        self.attempt.begin_replay()
        value = await task.function(self._make_context(self._scope))
        if self.attempt.done:
            raise self.attempt.done
        await self._refuse_unawaited()
        await self._finish_strays()
        if self._stopped or session.ending:
            raise Halt  # It may have been denied a step, and have swallowed that.
        if self.attempt.unmatched():
            raise Diverged
        try:
            output = session.secrets.hide_in_json(task.result.encode(value))
        except ValueError as error:
            raise fault("bad_result", f"{task.name} returned: {explain(error)}") from None
        await self._drain(cancel=True)
        self._flag_clean_up()
        self._record("success", output, **({"outcome": task.ends_as} if task.ends_as else {}))

    def _is_wanted(self) -> bool:
        when = self.task.when
        return when is None or bool(when(self._make_context(replace(self._scope, prefix="when/"))))

    async def _refuse_unawaited(self) -> None:
        """Or the task would succeed without an effect that its author takes for done."""
        if self.attempt.unawaited():
            await asyncio.sleep(0)  # One that was handed to `create_task` starts now.
        if forgotten := self.attempt.unawaited():
            for step in forgotten:
                step.close()
            message = f"{self.task.name} needs `await` before each ctx.call, ctx.ask and the like."
            raise fault("not_awaited", message)

    async def _finish_strays(self) -> None:
        """Calls that the task started and did not await go on to their end."""
        self.attempt.returned = True
        self.attempt.sequencer.abandon_waits()
        await wait_out(set(self.attempt.callers), relay=True)

    async def _drain(self, *, cancel: bool) -> None:
        """Calls that the task left behind end before its resources are released."""
        self.attempt.over = True
        strays = set(self.attempt.callers)
        self.attempt.sequencer.close()
        try:
            self._session.flush()
        except Halt:  # Nothing more can be written, so nothing is worth waiting for.
            cancel = True
            raise
        finally:
            for stray in strays:
                if cancel and not stray.cancelling():
                    stray.cancel()
            await wait_out(strays, relay=not cancel)

    def _flag_clean_up(self) -> None:
        """Or a retry would succeed on a booking that its `except` block has cancelled."""
        if passed := self.attempt.sequencer.recording.clean_up_passed_by():
            name, step = passed[0].data.get("tool") or passed[0].data["graph"], passed[0].step
            message = (
                f"{self.task.name} called {name} at step {step}, when it had failed, and has since"
                " gone on. What that call undid was not done again: check it."
            )
            self._flag(Degraded("clean_up_stands", message, fixer="user"))

    def _flag(self, gap: Degraded) -> None:
        self._scope.record("flag", {"key": gap.code, **encode(gap, self._session.secrets)})

    def _record_end(self, cause: BaseException) -> None:
        if isinstance(cause, Done) and not self._stopped and not self.attempt.unmatched():
            self._record_done(cause.outcome)
        elif isinstance(cause, Diverged) or (isinstance(cause, Done) and not self._stopped):
            self._replay_with_old_errors_or_stop()
        elif isinstance(cause, Suspend):
            awaited = {name: value for name, value in cause.awaited._asdict().items() if value}
            self._record("blocked", **{"questions": [], **awaited})
        elif self._timed_out:
            message = f"{self.task.name} took longer than {self.task.timeout:g} seconds."
            self._record_failure(Transient("timeout", message), cause)
        elif isinstance(cause, Exception):
            self._record_failure(as_failure(cause), cause)
        elif not (self._stopped or self._session.ending or self._session.death):
            self._record_failure(fault("unexpected", f"{self.task.name} cancelled itself."), cause)

    def _record_done(self, outcome: str) -> None:
        final = self.attempt.graph.graph.outcome
        if final and not self.task.ends_as:
            message = f"{self.task.name} ended the run early, so it never reached {final}."
            self._flag(Degraded(FINAL_TASK_SKIPPED, message))
        self._record("success", outcome=outcome)

    def _replay_with_old_errors_or_stop(self) -> None:
        """A retry may have left its path only because a call that had failed went otherwise."""
        unmatched = self.attempt.unmatched()
        if errors := errors_behind(unmatched.values(), self.attempt.progress.replayable_errors()):
            keys = [error.data["key"] for error in errors]
            self._record("retry", old_errors=keys, unmatched=list(unmatched))
        else:
            self._record_divergence(unmatched)

    def _record_divergence(self, unmatched: dict[str, Entry], cause: Failure | None = None) -> None:
        """The task is blocked, and forgets nothing before its next replay unless it also failed."""
        question, failure = _questions.report_divergence(self._scope, unmatched, cause)
        fields = encode(failure, self._session.secrets) | ({"failed": True} if cause else {})
        self._record("blocked", None, questions=[question], **fields)
        self._session.end("failed", failure, at_once=False)

    def _record_failure(self, failure: Failure, cause: BaseException) -> None:
        task, session = self.task, self._session
        fields = encode(failure, session.secrets)
        if clean_up := self._clean_up_after(cause):
            fields["clean_up"] = clean_up
        failures = self.attempt.progress.failures + 1
        if isinstance(failure, NeedsUser):
            question = _questions.ask_for_help(self._scope, failure)
            self._record("blocked", questions=[question], needs_user=True, **fields)
        elif (
            isinstance(failure, Transient)
            and failure not in self.attempt.given_up
            and failures < task.retry.attempts
        ):
            not_before = session.now() + task.retry.wait(failures, failure.retry_after)
            self._record("retry", failed=True, not_before=not_before, **fields)
        else:
            degraded = isinstance(failure, Degraded) and not isinstance(failure, BudgetExhausted)
            tolerated = task.optional or (degraded and not task.ends_as)
            gap = tolerated and not isinstance(failure, Critical)
            if self.attempt.after_old_error and not gap:  # Or no resume would retry that call.
                self._record_divergence(self.attempt.after_old_error, failure)
            else:
                self._record("failed", failed=True, gap=gap, **fields)

    def _clean_up_after(self, cause: BaseException) -> list[str]:
        """The calls made while the task's last error passed by. A retry need not come to them."""
        chain: list[BaseException] = []
        error: BaseException | None = cause
        while error and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return [
            key
            for key, handled in self.attempt.clean_up.items()
            if _cause(handled) in chain or not isinstance(handled, Exception)
        ]

    def _record(self, status: str, output: str | None = None, **fields: object) -> None:
        if self._began is not None:
            fields["seconds"] = round(self._elapsed(), 6)
        self._scope.record("task", {"status": status, **fields}, None, output)


def _cause(error: BaseException) -> BaseException:
    """From a task group: a failure if there is one, and otherwise the first signal."""
    if not isinstance(error, BaseExceptionGroup):
        return error
    causes = [_cause(each) for each in error.exceptions]
    return next((cause for cause in causes if isinstance(cause, Exception)), causes[0])
