"""The one road to an effect: gate, budget, record the intent, call, validate, record the result."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Callable
from typing import Any

from cabaz.runtime import _questions
from cabaz.runtime._codec import digest, explain
from cabaz.runtime._errors import Failure, NeedsUser, Transient
from cabaz.runtime._failures import Halt, Refused, ToolFailed, as_failure, encode, fault
from cabaz.runtime._invocation import InsideTool, Invocation
from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import RETRIED
from cabaz.runtime._scope import Scope, Usage
from cabaz.runtime._sequencer import Future
from cabaz.runtime._session import Draft
from cabaz.runtime._step import Step
from cabaz.runtime._threads import in_thread
from cabaz.runtime._tools import Happened, Tool, call_hook

MakeContext = Callable[[Scope], object]
MAX_VALUE = 10_000_000
"""Characters of JSON in one call's arguments or result."""


class Call(Step):
    def __init__(
        self,
        scope: Scope,
        make_context: MakeContext,
        tool: Tool[Any],
        args: dict[str, Any],
        text: str,
        key: str,
    ) -> None:
        super().__init__(scope, key)
        self.tool, self.args, self.text = tool, args, text
        self.is_effect, self.is_fresh = tool.effect != "read", tool.fresh
        self._make_context = make_context
        self._usage = Usage(tool, key, scope.hold(), self._idempotency_key)
        self._interrupted: dict[str, Any] = {}

    async def perform(self) -> Any:
        progress, failures = self.attempt.progress, 0
        if not self.is_fresh and (entry := progress.calls.get(self.key)):
            return self.recorded_value(entry)  # It was cancelled, and took effect all the same.
        while True:
            if progress.not_before:
                await self.back_off()
            try:
                if self.key in progress.intents and await self.settle():
                    return self.recorded_value(progress.calls[self.key])
                return await self._try_once()
            except ToolFailed as failed:
                failure, fields = failed.failure, failed.fields
            failures += 1
            if isinstance(failure, Transient):
                last = failures >= self.tool.retry.attempts
                wait = self.tool.retry.wait(failures, failure.retry_after)
                fields["not_before"] = self.session.now() + (failure.retry_after if last else wait)
                if not last:
                    self._record_error(RETRIED, failure, fields)
                    continue
                if await self._happened_after_all(failure, fields):
                    return self.recorded_value(progress.calls[self.key])
            if isinstance(failure, NeedsUser):
                self._record_error(RETRIED, failure, fields | {"needs_user": True})
            else:
                self._record_error("failed", failure, fields)
            raise failure

    def recorded_value(self, entry: Entry) -> Any:
        name = self.tool.name
        if entry.data.get("result_lost"):
            message = f"{name} took effect, but its result was lost."
            raise fault("result_lost", f"{message} Have already_done return Happened(result).")
        try:
            return self.tool.result.decode(self.session.load(entry, entry.output))
        except ValueError as error:
            message = f"The recorded result of {name} no longer fits: {explain(error)}"
            raise Refused("graph_changed", message) from None

    def record_cancel(self) -> None:
        self._record_stop({**self._interrupted, "cancelled": True})

    def record_refusal(self, fields: dict[str, Any]) -> None:
        if self.is_fresh or self.key not in self.attempt.progress.calls:
            self.scope.record("refused", {"tool": self.tool.name, "key": self.key, **fields})

    async def settle(self) -> bool:
        """Find out whether a mutation that was begun took place, and record it either way."""
        if self.tool.idempotent and not self.tool.already_done:
            return False
        self.attempt.gate()
        verdict = await self.check()
        if verdict is None:
            if self.tool.idempotent:
                return False
            text = f"{self.tool.name} was cut short, and may or may not have taken effect. Did it?"
            verdict = await self._confirm("happened", text, "effect_unknown")
        self.note(verdict)
        return verdict is not False

    async def check(self) -> Happened[Any] | bool | None:
        if self.tool.already_done is None:
            return None
        verdict = await self.run_hook(self.tool.already_done)
        return verdict if verdict is None or isinstance(verdict, Happened) else bool(verdict)

    def note(self, verdict: Happened[Any] | bool) -> None:
        fields = {"recovered": True, **self._usage.fields()}
        if verdict is False:
            self.record("call", {"status": "not_done", **fields})
            return
        try:
            output = self._encode(verdict.result if isinstance(verdict, Happened) else None)
        except ValueError:
            output, fields["result_lost"] = "null", True
        self.record("call", {"status": "success", **fields}, output)

    async def run_hook(self, hook: Callable[..., object], **extra: object) -> object:
        self._reset_usage(repeatable=False)
        offered = {**self.args, "ctx": self._context(), **extra}
        try:
            with InsideTool(self.attempt, self.tool):
                return await call_hook(hook, offered, in_thread if self.tool.blocks else None)
        except Exception as error:
            raise ToolFailed(as_failure(error, self.tool.retry_on), self._usage.fields()) from None
        finally:
            self.session.budgets.change(self._usage.hold, 0)

    async def back_off(self) -> None:
        wait = self.attempt.progress.not_before.get(self.tool.name, 0) - self.session.now()
        if wait > 0:
            self.attempt.gate()
            self.scope.record("task", {"status": "retry", "tool": self.tool.name, "wait": wait})
            await self.session.clock.sleep(wait)
            self.attempt.gate()
            self.scope.record("task", {"status": "executing"})

    def record(self, kind: str, fields: dict[str, Any], output: str | None = None) -> None:
        self.session.commit(self._draft(kind, fields, output))

    def _draft(self, kind: str, fields: dict[str, Any], output: str | None = None) -> Draft:
        tool = self.tool
        data = {"tool": tool.name, "key": self.key, **fields}
        if self.is_effect:
            data |= {"effect": tool.effect, "source": tool.source}
        if tool.idempotent or tool.idempotency_key:
            data["idempotency_key"] = self.session.secrets.hide(self._idempotency_key())
        if tool.cost != "free":
            data["cost"] = tool.cost
        if tool.confirm_with:
            data["confirmation"] = self.args["confirmation"]
        return self.scope.draft(kind, data, self.text, output)

    async def _try_once(self) -> Any:
        tool, budgets, hold = self.tool, self.session.budgets, self._usage.hold
        self.attempt.gate(switch=tool.cost == "paid")
        if tool.effect == "irreversible":
            await self._get_approval()
        budgets.take_step(hold, paid=tool.cost == "paid")
        try:
            if self.is_effect:
                await self._record_intent()
                self.session.reach("before_effect", tool.name)
            value, draft = await self._invoke()
        except BaseException:
            budgets.change(hold, 0)
            raise
        draft.on_commit = lambda _: budgets.change(hold, 0)
        self.commit_outcome(draft)
        return value

    async def _record_intent(self) -> None:
        attempt, session = self.attempt, self.session
        draft, committed = self._draft("intent", {"steps": 1}), Future()

        def on_commit(_: Entry) -> None:
            session.budgets.change(self._usage.hold, 0)
            if not committed.done():
                committed.set_result(None)

        draft.on_commit = on_commit
        if attempt.sequencer.is_alone():
            session.commit(draft, lambda: attempt.gate(switch=True))
            return
        attempt.gate(switch=True)
        session.queued.append(draft)
        attempt.sequencer.wake()
        try:
            await committed
            attempt.gate(switch=True)
        except (asyncio.CancelledError, Halt):
            if draft in session.queued:
                session.queued.remove(draft)
            elif not self.tool.idempotent:  # An idempotent one may have been begun before.
                self.record("call", {"status": "not_done"})
            raise

    async def _invoke(self) -> tuple[Any, Draft]:
        tool, session, hold = self.tool, self.session, self._usage.hold
        self._reset_usage(
            repeatable=not self.is_effect or tool.idempotent or bool(tool.already_done)
        )
        invocation = Invocation(self.attempt, tool, self.args, self._context, hold)

        def cost() -> dict[str, Any]:
            return {"steps": hold.steps, **invocation.fields(), **self._usage.fields()}

        def success(value: object) -> tuple[Any, Draft]:
            if self.is_effect:
                session.reach("after_effect", tool.name)
            try:
                output = self._encode(value)
                # What a replay would give, so that the task decides alike both times.
                value = tool.result.decode(output)
            except ValueError as error:
                failure = fault("bad_result", f"{tool.name} returned: {explain(error)}")
                raise ToolFailed(failure, cost()) from None
            return value, self._draft("call", {"status": "success", **cost()}, output)

        try:
            value = await invocation.run()
        except Exception as error:
            raise ToolFailed(as_failure(error, tool.retry_on), cost()) from None
        except (asyncio.CancelledError, Halt):
            if invocation.thread_results:  # A thread cannot be stopped, and this one got through.
                with contextlib.suppress(ToolFailed):
                    session.commit(success(invocation.thread_results[0])[1])
            elif self.attempt.stopping:
                self._record_stop(cost())
            else:
                self._interrupted = cost()
            raise
        return success(value)

    async def _happened_after_all(self, failure: Failure, fields: dict[str, Any]) -> bool:
        """The last attempt failed too, but perhaps only its reply was lost."""
        if self.key not in self.attempt.progress.intents or not self.tool.already_done:
            return False
        self._record_error(RETRIED, failure, dict(fields))
        fields.clear()
        await self.back_off()
        try:
            return await self.settle()
        except ToolFailed:
            return False

    async def _get_approval(self) -> None:
        text = f"Run {self.tool.name}? It cannot be undone."
        if not await self._confirm("approval", text, "approval"):
            raise Failure("not_approved", f"{self.tool.name} was not approved.", fixer="user")

    async def _confirm(self, topic: str, text: str, code: str) -> bool:
        # An answer holds for these exact arguments, and only until the tool is next begun.
        begun = self.session.history.ledger(self.attempt.name).begun[self.key]
        key = f"{self.key}/{topic}/{begun}"
        return await _questions.confirm(self.scope, key, text, code, self.tool.name, self.text)

    def _idempotency_key(self) -> str:
        if declared := self.tool.declared_key(self.args):
            return declared
        session = self.session
        ledger, household = (
            session.history.ledger(self.attempt.name),
            session.host.journal.household,
        )
        undone = str(ledger.undone[self.key])
        return digest(household, session.log.run, ledger.origin, self.key, undone)

    def _reset_usage(self, *, repeatable: bool) -> None:
        hold = self._usage.hold
        self._usage = Usage(self.tool, self.key, hold, self._idempotency_key, repeatable)

    def _context(self) -> object:
        return self._make_context(dataclasses.replace(self.scope, usage=self._usage))

    def _encode(self, value: object) -> str:
        text = self.tool.result.encode(value)
        if len(text) > MAX_VALUE:
            raise ValueError(f"more than {MAX_VALUE:,} characters")
        return self.session.secrets.hide_in_json(text)

    def _record_stop(self, fields: dict[str, Any]) -> None:
        stopped = fault("interrupted", f"{self.tool.name} was stopped before it finished.")
        self._record_error(RETRIED, stopped, fields | {"stopped": True})

    def _record_error(self, status: str, failure: Failure, fields: dict[str, Any]) -> None:
        self.record("call", {"status": status, **fields, **encode(failure, self.session.secrets)})
