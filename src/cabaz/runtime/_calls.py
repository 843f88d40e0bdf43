"""The one road to an effect: gate, budget, record the intent, call, validate, record the result."""

import asyncio
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cabaz.runtime import _questions
from cabaz.runtime._codec import REDACTED, explain, fingerprint
from cabaz.runtime._errors import Failure, NeedsUser, Transient
from cabaz.runtime._failures import Halt, Refused, as_failure, decode, encode, fault
from cabaz.runtime._history import RETRIED
from cabaz.runtime._host import inside_tool
from cabaz.runtime._journal import Entry
from cabaz.runtime._scope import Scope, Usage
from cabaz.runtime._session import Hold
from cabaz.runtime._tools import Happened, Tool, call_hook

MakeContext = Callable[[Scope], object]
MAX_VALUE = 10_000_000
"""Characters of JSON in one call's arguments or result."""


def stem(scope: Scope, tool: Tool[Any], args: Mapping[str, Any]) -> str:
    return f"{scope.prefix}{tool.name}/{fingerprint(args)}"


class Call:
    def __init__(
        self,
        scope: Scope,
        make_context: MakeContext,
        tool: Tool[Any],
        args: dict[str, Any],
        text: str,
        key: str,
    ) -> None:
        self.scope, self.tool, self.args, self.text, self.key = scope, tool, args, text, key
        self.attempt = scope.attempt
        self.session = scope.attempt.session
        self._make_context = make_context
        self._usage = Usage(tool, key, Hold(self.attempt.name, scope.subruns))

    @classmethod
    def admit(
        cls, scope: Scope, make_context: MakeContext, tool: Tool[Any], given: Mapping[str, object]
    ) -> "Call":
        """Check a call against every rule. A refusal is recorded, and costs a step."""
        session = scope.attempt.session
        if not isinstance(tool, Tool):
            raise TypeError("ctx.call takes a function that was declared with @tool.")
        try:
            if outer := inside_tool.get():
                message = f"{outer} called {tool.name}. Compose tools in a task or a @sequence."
                raise Refused("tool_in_tool", message)
            session.host.admit(tool)
            if scope.tools is not None and tool not in scope.tools:
                raise fault("tool_not_allowed", f"This sub-run may not use {tool.name}.")
            try:
                args, text = tool.validate(given)
                key = scope.attempt.key(stem(scope, tool, args))
            except ValueError as error:
                raise fault("bad_arguments", f"{tool.name}: {explain(error)}") from None
            _check_size(text)
            tool.check_limits(args)
            call = cls(scope, make_context, tool, args, session.secrets.hide_in_json(text), key)
            call._check_confirmation()
        except Failure as refusal:
            scope.attempt.gate()
            scope.refuse_once(refusal, tool.name, steps=1)
            raise
        return call

    @classmethod
    def recorded(cls, scope: Scope, make_context: MakeContext, entry: Entry) -> "Call | None":
        """A mutation from the journal, unless its tool or its arguments can no longer be had."""
        session = scope.attempt.session
        tool, text = session.host.tool_of(entry), session.load(entry, entry.input)
        if tool is None or REDACTED in text:
            return None
        try:
            return cls(scope, make_context, tool, tool.parse(text), text, entry.data["key"])
        except ValueError:
            return None

    async def result(self) -> Any:
        progress = self.attempt.progress
        if not self.tool.fresh:
            if entry := progress.calls.get(self.key):
                return self._replay(entry)
            if entry := progress.errors.get(self.key):
                raise self._given_up(decode(entry.data))
            self.attempt.unreplayed.clear()
        failures = 0
        while True:
            await self.back_off()
            try:
                if self.key in progress.intents and await self.settle():
                    return self._replay(progress.calls[self.key])
                return await self._perform()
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
                    return self._replay(progress.calls[self.key])
            self._record_error(
                RETRIED if isinstance(failure, NeedsUser) else "failed", failure, fields
            )
            raise self._given_up(failure)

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
            verdict = self._confirm("happened", text, "effect_unknown")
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
        try:
            with self._in_tool():
                return await call_hook(hook, {**self.args, "ctx": self._context(), **extra})
        except Exception as error:
            raise ToolFailed(as_failure(error), self._usage.fields()) from None

    def record(
        self, kind: str, fields: dict[str, Any], output: str | None = None, check: Any = None
    ) -> None:
        data = {"tool": self.tool.name, "key": self.key, **fields}
        if self.tool.effect != "read":
            data |= {"effect": self.tool.effect, "source": self.tool.source}
        if self.tool.cost != "free":
            data["cost"] = self.tool.cost
        if self.tool.confirm_with:
            data["confirmation"] = self.args["confirmation"]
        self.scope.record(kind, data, self.text, output, check)

    async def _perform(self) -> Any:
        tool, session, hold = self.tool, self.session, self._usage.hold
        mutates = tool.effect != "read"
        self.attempt.gate(switch=tool.cost == "paid")
        if tool.effect == "irreversible":
            self._get_approval()
        hold.steps, hold.tokens, hold.money = 1, 0, hold.money * 0
        with session.holding(hold, paid=tool.cost == "paid"):
            if mutates:
                self.record("intent", {"steps": 1}, check=lambda: self.attempt.gate(switch=True))
                hold.steps = 0
                session.reach("before_effect", tool.name)
            began = session.clock.monotonic()

            def cost() -> dict[str, Any]:
                seconds = round(session.clock.monotonic() - began, 6)
                return {"steps": hold.steps, "seconds": seconds, **self._usage.fields()}

            try:
                with self._in_tool():
                    leading = (self._context(),) if tool.takes_context else ()
                    value = await tool.function(*leading, **self.args)
            except Exception as error:
                raise ToolFailed(as_failure(error), cost()) from None
            except (asyncio.CancelledError, Halt):
                stopped = fault("interrupted", f"{tool.name} was stopped before it finished.")
                self._record_error(RETRIED, stopped, cost() | {"stopped": True})
                raise
            if mutates:
                session.reach("after_effect", tool.name)
            try:
                output = self._encode(value)
                # What a replay would give, so that the task decides alike both times.
                value = tool.result.decode(output)
            except ValueError as error:
                failure = fault("bad_result", f"{tool.name} returned: {explain(error)}")
                raise ToolFailed(failure, cost()) from None
            self.record("call", {"status": "success", **cost()}, output)
            return value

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

    async def back_off(self) -> None:
        wait = self.attempt.progress.not_before.get(self.tool.name, 0) - self.session.now()
        if wait <= 0:
            await asyncio.sleep(0)  # Lets cancels and time-outs reach a loop of instant tools.
            return
        self.attempt.gate()
        self.scope.record("task", {"status": "retry", "tool": self.tool.name, "wait": wait})
        await self.session.clock.sleep(wait)
        self.attempt.gate()
        self.scope.record("task", {"status": "executing"})

    def _get_approval(self) -> None:
        if not self._confirm("approval", f"Run {self.tool.name}? It cannot be undone.", "approval"):
            refusal = Failure("not_approved", f"{self.tool.name} was not approved.", fixer="user")
            self.scope.refuse_once(refusal, self.tool.name)
            raise refusal

    def _confirm(self, topic: str, text: str, code: str) -> bool:
        # An answer holds for these exact arguments, and only until the tool is next begun.
        begun = self.session.history.ledger(self.attempt.name).begun[self.key]
        key = f"{self.key}/{topic}/{begun}"
        return _questions.confirm(self.scope, key, text, code, self.tool.name, self.text)

    def _check_confirmation(self) -> None:
        read, history = self.tool.confirm_with, self.session.history
        if read is None:
            return
        token = self.args["confirmation"]
        proof = next((t.calls[token] for t in history.tasks.values() if token in t.calls), None)
        if proof and proof.data["tool"] == read.name:
            seen = read.parse(self.session.load(proof, proof.input))
            spent = any(
                entry.data.get("confirmation") == token
                and (history.name(entry.data["task"]), entry.data["key"])
                != (self.attempt.name, self.key)
                for entry in history.standing[-(history.step - proof.step + 1) :]
            )
            if not spent and all(self.args.get(name, seen[name]) == seen[name] for name in seen):
                return
        if self.key not in self.attempt.progress.calls:
            message = (
                f"{self.tool.name} needs an unused token from {read.name}, for the same thing."
            )
            raise fault("not_confirmed", message)

    def _context(self) -> object:
        return self._make_context(dataclasses.replace(self.scope, usage=self._usage))

    @contextmanager
    def _in_tool(self) -> Iterator[None]:
        self._usage = Usage(self.tool, self.key, self._usage.hold)
        token = inside_tool.set(self.tool.name)
        self.attempt.tools_running += 1
        try:
            yield
        finally:
            self.attempt.tools_running -= 1
            inside_tool.reset(token)

    def _encode(self, value: object) -> str:
        text = self.tool.result.encode(value)
        if len(text) > MAX_VALUE:
            raise ValueError(f"more than {MAX_VALUE:,} characters")
        return self.session.secrets.hide_in_json(text)

    def _replay(self, entry: Entry) -> Any:
        name = self.tool.name
        if entry.data.get("result_lost"):
            message = f"{name} took effect, but its result was lost."
            raise fault("result_lost", f"{message} Have already_done return Happened(result).")
        try:
            return self.tool.result.decode(self.session.load(entry, entry.output))
        except ValueError as error:
            message = f"The recorded result of {name} no longer fits: {explain(error)}"
            raise Refused("graph_changed", message) from None

    def _record_error(self, status: str, failure: Failure, fields: dict[str, Any]) -> None:
        self.record("call", {"status": status, **fields, **encode(failure, self.session.secrets)})

    def _given_up(self, failure: Failure) -> Failure:
        failure.message = self.session.secrets.hide(failure.message)
        failure.args = (failure.message,)
        if isinstance(failure, Transient):
            self.attempt.given_up.append(failure)
        return failure


class ToolFailed(Exception):
    """A tool or its hook failed, as opposed to the runtime refusing to call it."""

    def __init__(self, failure: Failure, fields: dict[str, Any]) -> None:
        self.failure, self.fields = failure, fields


async def settle_unfinished(scope: Scope, make_context: MakeContext) -> None:
    """Check what an earlier attempt left open, since this one may never make that call again."""
    progress = scope.attempt.progress
    for key, intent in list(progress.intents.items()):
        call = None if key in progress.errors else Call.recorded(scope, make_context, intent)
        if call:
            await call.back_off()
            try:
                await call.settle()
            except ToolFailed as failed:
                raise failed.failure from failed.failure.__cause__


def _check_size(arguments: str) -> None:
    if len(arguments) > MAX_VALUE:
        raise fault("bad_arguments", f"The arguments exceed {MAX_VALUE:,} characters.")
