"""What tool calls and child graphs share: the outcome is recorded once, and replayed in order."""

import asyncio
from abc import ABC, abstractmethod
from typing import Any, cast

from cabaz.runtime import _branches
from cabaz.runtime._errors import Failure, Transient
from cabaz.runtime._failures import Halt, decode, encode
from cabaz.runtime._journal import Entry
from cabaz.runtime._scope import Scope
from cabaz.runtime._sequencer import Future, Wait
from cabaz.runtime._session import Draft


class Step(ABC):
    is_effect = False
    is_fresh = False

    def __init__(self, scope: Scope, key: str) -> None:
        self.scope, self.key = scope, key
        self.attempt = scope.attempt
        self.session = scope.attempt.session
        self._turn: Future | None = None

    @abstractmethod
    async def perform(self) -> Any:
        """Take the step and record its outcome."""

    @abstractmethod
    def recorded_value(self, entry: Entry) -> Any: ...

    @abstractmethod
    def record_cancel(self) -> None:
        """Record that the task's own code cancelled the step."""

    @abstractmethod
    def record_refusal(self, fields: dict[str, Any]) -> None:
        """Record a failure that `perform` raised before the step began."""

    async def result(self) -> Any:
        attempt, branches = self.attempt, self.scope.branches
        caller = cast(asyncio.Task[Any], asyncio.current_task())
        attempt.sequencer.recording.match(self.key)
        attempt.callers[caller] += 1
        _branches.count(branches, steps=1)
        try:
            progress = attempt.progress
            if self.key not in progress.positions or self.key in progress.cancelled:
                await self._hold()
            elif not self.is_fresh:
                return await self._replay()
            return await self._take()
        except Halt:
            if attempt.lets_tools_finish:
                await attempt.sequencer.wait(Wait(None, lambda: False))
            raise
        finally:
            _branches.count(branches, steps=-1)
            attempt.callers[caller] -= 1
            if not attempt.callers[caller]:
                del attempt.callers[caller]

    def commit_outcome(self, draft: Draft) -> None:
        """Commit now if the step is alone, and otherwise together with its neighbours."""
        sequencer, then = self.attempt.sequencer, draft.on_commit
        if not sequencer.live or sequencer.closed or sequencer.is_alone():
            self.session.commit(draft)
            return
        turn = self._turn = Future()

        def enqueue(entry: Entry) -> None:
            if then:
                then(entry)
            sequencer.enqueue(entry.step, turn)

        draft.on_commit = enqueue
        self.session.queued.append(draft)
        sequencer.wake()

    def given_up(self, failure: Failure) -> Failure:
        failure.message = self.session.secrets.hide(failure.message)
        failure.args = (failure.message,)
        if isinstance(failure, Transient):
            self.attempt.given_up.append(failure)
        return failure

    async def _replay(self) -> Any:
        progress, sequencer = self.attempt.progress, self.attempt.sequencer
        entry = progress.calls.get(self.key) or progress.errors[self.key]
        try:
            await sequencer.turn(self.key, progress.positions[self.key])
        except asyncio.CancelledError:
            if self.attempt.stopping or not entry.data.get("ignored_cancel"):
                raise
            await sequencer.turn(self.key, progress.positions[self.key])
        if "error" in entry.data:
            raise self.given_up(decode(entry.data))
        return self.recorded_value(entry)

    async def _hold(self) -> None:
        attempt = self.attempt
        error = attempt.progress.forgotten.get(self.key)
        try:
            error = await attempt.sequencer.hold(effect=self.is_effect, error=error)
        except asyncio.CancelledError:
            if self.key in attempt.progress.cancelled and not attempt.stopping:
                await self._wait_for_turn()
            raise
        if error:
            attempt.after_old_error = attempt.after_old_error or dict(attempt.unmatched())
            raise self.given_up(decode(error.data))

    async def _take(self) -> Any:
        attempt, sequencer = self.attempt, self.attempt.sequencer
        began = self.session.history.step
        attempt.after_old_error.clear()
        try:
            sequencer.in_flight += 1
            try:
                value = await self.perform()
            finally:
                sequencer.in_flight -= 1
        except Failure as failure:
            recorded = attempt.progress.errors.get(self.key)
            if recorded is None or recorded.step <= began:
                self.record_refusal({"ends_call": True, **encode(failure, self.session.secrets)})
            await self._wait_for_turn()
            raise self.given_up(failure) from failure.__cause__
        except asyncio.CancelledError:
            if not attempt.stopping:
                self.record_cancel()
                await self._wait_for_turn()
            raise
        await (self._turn or self._wait_for_turn())
        return value

    async def _wait_for_turn(self) -> None:
        position = self.attempt.progress.positions.get(self.key, self.session.history.step)
        await self.attempt.sequencer.turn(self.key, position)
