"""What a task or a tool can see and do."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Concatenate, Generic, NoReturn, ParamSpec, TypeVar, cast

from cabaz.runtime import _calls, _questions
from cabaz.runtime._codec import digest, explain, fingerprint
from cabaz.runtime._errors import Critical, Degraded, Failure, Fixer
from cabaz.runtime._failures import Done, Refused, encode, fault
from cabaz.runtime._graph import Task
from cabaz.runtime._scope import Scope, Usage
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import BUILT_IN, Budget, ErrorInfo, Gap, Spend

Deps = TypeVar("Deps")
R = TypeVar("R")
T = TypeVar("T")
P = ParamSpec("P")


class Context(Generic[Deps]):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._attempt = scope.attempt
        self._session = scope.attempt.session

    @property
    def run_id(self) -> str:
        return self._session.log.run

    @property
    def deps(self) -> Deps:
        return cast(Deps, self._session.deps)

    @functools.cached_property
    def input(self) -> Any:
        first = self._session.history.entries[0]
        return self._session.graph.input.decode(self._session.load(first, first.input))

    @property
    def state(self) -> Any:
        """The state now; while a task replays, the state as it was at that point."""
        self._session.catch_up()
        updates = self._session.history.updates
        if self._attempt.unreplayed:
            return self._attempt.past.at(updates, next(iter(self._attempt.unreplayed.values())))
        return self._session.state.at(updates)

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return self._session.log.gaps()

    @property
    def last_error(self) -> ErrorInfo | None:
        """What last went wrong in this task, if it is being retried or resumed."""
        return self._attempt.last_error

    @property
    def spend(self) -> Spend:
        """Of this sub-run, or else of the run."""
        history = self._session.history
        if self._scope.subruns:
            return history.ledger(self._attempt.name).subruns[self._scope.subruns[-1][0]].spend()
        return history.spent.spend()

    def now(self) -> datetime:
        return self._session.clock.now()

    def call(self, tool: Tool[R], /, **args: object) -> Coroutine[Any, Any, R]:
        """Call a tool, or take its result from the journal if this call was made before."""
        return self._attempt.watch(self._call(tool, args))

    async def _call(self, tool: Tool[R], args: dict[str, object]) -> R:
        call = _calls.Call.admit(self._scope, Context, tool, args)
        caller = cast(asyncio.Task[Any], asyncio.current_task())
        self._attempt.callers.append(caller)
        try:
            return cast(R, await call.result())
        finally:
            self._attempt.callers.remove(caller)

    def confirmation(self, read: Tool[Any], /, **args: object) -> str:
        """The token of this task's latest such read, for a tool that has `confirm_with`."""
        return self._attempt.last_key(_calls.stem(self._scope, read, read.validate(args)[0]))

    def result(self, task: Task[R]) -> R:
        if self._graph_task().after.count(task) == 0 and task.name not in self._ancestors():
            message = f"{self._attempt.name} reads {task.name}, so it must come after it."
            raise Refused("not_a_dependency", message)
        progress = self._session.history.tasks[task.name]
        if progress.state == "failed" and progress.error:
            error = ErrorInfo(**progress.error)
            raise Failure(error.code, error.message, fixer=error.fixer)
        if progress.state != "success" or progress.last is None:
            raise fault("no_result", f"{task.name} was skipped. Read it with ctx.result_or.")
        try:
            return cast(
                R, task.result.decode(self._session.load(progress.last, progress.last.output))
            )
        except ValueError as error:
            message = f"The recorded result of {task.name} no longer fits: {explain(error)}"
            raise Refused("graph_changed", message) from None

    def result_or(self, task: Task[R], default: T) -> R | T:
        state = self._session.history.tasks[task.name].state
        missing = state in ("failed", "skipped") and task.name in self._ancestors()
        return default if missing else self.result(task)

    def update(self, **fields: object) -> None:
        """Change the state: all of these fields or, if a rule objects, none."""
        self._outside_tools("update the state")
        session, attempt, rules = self._session, self._attempt, self._session.graph.state
        update = session.secrets.hide_in_json(rules.encode(fields))
        key = attempt.key(f"{self._scope.prefix}state/{fingerprint(fields)}")
        if key in attempt.progress.updates:
            attempt.unreplayed.pop(key, None)
            return
        attempt.unreplayed.clear()

        def check() -> None:
            attempt.gate()
            state = session.state.at(session.history.updates)
            rules.check(state, update)
            for name in fields.keys() - rules.merges.keys():
                if (rival := self._rival(name)) and getattr(state, name) != fields[name]:
                    message = (
                        f"{rival} and {attempt.name} both set {name}, which has no Merge rule."
                    )
                    raise Critical("state_conflict", message)

        self._scope.record("state", {"key": key, "fields": list(fields)}, None, update, check)

    def ask(
        self,
        text: str,
        *,
        options: Sequence[str] = (),
        context: object = None,
        expires: timedelta = _questions.A_DAY,
    ) -> Coroutine[Any, Any, str]:
        """Ask a person. The task stops here, and runs again from the journal with the answer."""
        return self._attempt.watch(self._ask(text, options, context, expires))

    async def _ask(
        self, text: str, options: Sequence[str], context: object, expires: timedelta
    ) -> str:
        self._outside_tools("ask (raise NeedsUser instead)")
        listed = not isinstance(options, str) and all(isinstance(each, str) for each in options)
        if not (listed and isinstance(expires, timedelta)):
            raise fault(
                "bad_question", "Give options as a list of strings, and expires as a timedelta."
            )
        key = self._attempt.key(f"{self._scope.prefix}ask/{digest(text, *options)}")
        return _questions.ask(self._scope, key, text, options, context, expires)

    def flag(self, code: str, message: str, *, fixer: Fixer = "fallback") -> None:
        """Note a part that the run goes on without."""
        key = digest(code, message)
        if key not in self._attempt.progress.flags:
            fields = encode(Degraded(code, message, fixer=fixer), self._session.secrets)
            self._scope.record("flag", {"key": key, **fields})

    def done(self, outcome: str = "success") -> NoReturn:
        """End the whole run now. To end it as failed, raise `Critical`."""
        self._outside_tools("end the run")
        own = self._graph_task().ends_as
        reserved = outcome in BUILT_IN or self._session.graph.outcome is not None
        if reserved and outcome not in ("success", own):
            refusal = Refused("outcome_refused", f"{self._attempt.name} may not end as {outcome}.")
            self._scope.violate(refusal)
            raise refusal
        raise Done(outcome)

    def subrun(
        self,
        name: str,
        *,
        budget: Budget,
        role: str | None = None,
        tools: Iterable[Tool[Any]] | None = None,
    ) -> "Context[Deps]":
        """A context with its own keys and budget, within this one's, and at most these tools."""
        scope = self._scope
        prefix = self._attempt.key(f"{scope.prefix}{name}") + "/"
        allowed = scope.tools if tools is None else frozenset(tools)
        if allowed is not None and scope.tools is not None:
            allowed &= scope.tools
        subruns = (*scope.subruns, (prefix, budget))
        path, role = f"{scope.path}/{name}", role or scope.role
        return Context(Scope(self._attempt, role, path, prefix, subruns, allowed, scope.usage))

    @property
    def idempotency_key(self) -> str:
        """In a tool: the same for every try at one call, to hand to a service that takes one."""
        key = self._usage().key
        ledger = self._session.history.ledger(self._attempt.name)
        household = self._session.host.journal.household
        return digest(household, self.run_id, ledger.origin, key, str(ledger.undone[key]))

    def secret(self, name: str) -> str:
        """In a tool that declares it."""
        usage = self._scope.usage
        if usage is None or name not in usage.tool.secrets:
            refusal = Refused("secret_refused", f"Only a tool that declares {name} may read it.")
            self._scope.refuse(refusal)
            raise refusal
        if name not in self._session.secrets.values:
            raise Critical("secret_missing", f"Give the runtime the secret {name}.")
        return self._session.secrets.values[name]

    def reserve(self, *, tokens: int = 0, money: Decimal = Decimal(0)) -> None:
        """In a tool, before spending: stops the call unless every budget has this much left."""
        hold = self._usage().hold
        hold.tokens, hold.money = tokens, money
        self._session.afford(hold, paid=False)

    def charge(
        self, *, tokens: int = 0, money: Decimal = Decimal(0), model: str | None = None
    ) -> None:
        """In a tool: report what was spent. It is recorded with the call, even one that fails."""
        if tokens < 0 or money < 0:
            raise ValueError("A charge cannot be negative.")
        usage = self._usage()
        usage.tokens += tokens
        usage.money += Decimal(str(money))
        usage.model = model or usage.model

    def _usage(self) -> Usage:
        if self._scope.usage is None:
            raise Refused("not_in_tool", "Only a tool's own context has this.")
        return self._scope.usage

    def _outside_tools(self, act: str) -> None:
        if self._scope.usage:
            raise Refused("not_in_task", f"A tool cannot {act}. Its task can.")

    def _graph_task(self) -> Task[Any]:
        return self._session.graph.tasks[self._attempt.name]

    def _ancestors(self) -> set[str]:
        return self._graph_task().ancestors

    def _rival(self, field: str) -> str | None:
        """Who last set a field, if that was neither this task nor known to come before it."""
        history = self._session.history
        entry = history.writers.get(field)
        if entry is None:
            return None
        if "task" not in entry.data:
            return entry.data["by"] if entry.step > self._attempt.progress.first_step else None
        writer, own = history.name(entry.data["task"]), self._graph_task()
        if writer == own.name or any(writer == each.name for each in own.after):
            return None
        other = self._session.graph.tasks.get(writer)
        ordered = other is None or writer in own.ancestors or own.name in other.ancestors
        return None if ordered else writer


def sequence(
    function: Callable[Concatenate[Context[Deps], P], Awaitable[R]],
) -> Callable[Concatenate[Context[Deps], P], Coroutine[Any, Any, R]]:
    """Name a group of calls. The trace shows them under it."""

    @functools.wraps(function)
    async def grouped(ctx: Context[Deps], /, *args: P.args, **kwargs: P.kwargs) -> R:
        scope = replace(ctx._scope, path=f"{ctx._scope.path}/{function.__name__}")
        return await function(Context(scope), *args, **kwargs)

    return grouped
