"""What a task or a tool can see and do."""

import functools
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, Concatenate, NoReturn, ParamSpec, Self, TypeVar, cast, overload

from cabaz.runtime import _admission, _questions, _updates, _waits
from cabaz.runtime._children import Child, ChildStep
from cabaz.runtime._codec import Codec, digest
from cabaz.runtime._context_reads import Deps, Input, State
from cabaz.runtime._context_tools import ContextTools
from cabaz.runtime._errors import Degraded, Fixer
from cabaz.runtime._failures import Done, Refused, encode, fault
from cabaz.runtime._graph import Graph
from cabaz.runtime._map import Map
from cabaz.runtime._threads import on_loop
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import BUILT_IN, Budget

R = TypeVar("R")
T = TypeVar("T")
P = ParamSpec("P")
Pending = Coroutine[Any, Any, R]
C = TypeVar("C", bound="Context[Any, Any, Any]")


class Context(ContextTools[Deps, Input, State]):
    """What a task or a tool is handed as `ctx`.

    Annotate it as `Context[Deps, Input, State]` to type `deps`, `input` and `state`.
    """

    @overload
    def call(
        self,
        tool: "Tool[R, Concatenate[Context[Any, Any, Any], P]]",
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Pending[R]: ...
    @overload
    def call(self, tool: Tool[R, P], /, *args: P.args, **kwargs: P.kwargs) -> Pending[R]: ...
    def call(self, tool: Tool[R], /, *args: Any, **kwargs: Any) -> Pending[R]:
        """Call a `tool` with `args` and `kwargs`, or take its recorded result in a replay."""
        if not isinstance(tool, Tool):
            raise TypeError("ctx.call takes a function that was declared with @tool.")
        named = tool.name_arguments(args, kwargs) if args else kwargs
        return self._attempt.watch(self._call(tool, named, sys.exception()))

    def confirmation(self, read: Tool[Any], /, **args: object) -> str:
        """Return the token of this task's latest `read` with these `args`, for `confirm_with`."""
        return self._attempt.last_key(_admission.stem(self._scope, read, read.validate(args)[0]))

    def update(self, **fields: object) -> None:
        """Change the state: all of these `fields` or, if a rule objects, none."""
        self._outside_tools("update the state")
        _updates.update(self._scope, fields)

    def ask(
        self,
        text: str,
        *,
        options: Sequence[str] = (),
        context: object = None,
        expires: timedelta = _questions.A_DAY,
    ) -> Pending[str]:
        """Ask a person, and return the answer. The run needs no process while it waits.

        Args:
            text: The question.
            options: The only answers that are accepted. With none, any text is.
            context: JSON data that is shown with it. Other context makes it another question.
            expires: After this long it fails with `human_timeout`.
        """
        return self._attempt.watch(self._ask(text, options, context, expires))

    def sleep(self, duration: timedelta | float | datetime) -> Pending[None]:
        """Wait for a `duration` in seconds, or until a zone-aware time. It needs no process."""
        return self._attempt.watch(self._sleep(duration))

    @overload
    def wait_for_signal(
        self, name: str, type: type[T], *, timeout: timedelta | float | datetime | None = None
    ) -> Pending[T]: ...
    @overload
    def wait_for_signal(
        self, name: str, type: Any = Any, *, timeout: timedelta | float | datetime | None = None
    ) -> Pending[Any]: ...
    def wait_for_signal(
        self, name: str, type: Any = Any, *, timeout: timedelta | float | datetime | None = None
    ) -> Pending[Any]:
        """Return the value of the next signal that `Runtime.signal` has sent, or will send.

        Args:
            name: The signal's name. Each signal is received once, oldest first.
            type: What the value is validated as. One that does not fit fails with `bad_signal`.
            timeout: As for `sleep`. If none came by then, it fails with `signal_timeout`.
        """
        return self._attempt.watch(self._wait_for_signal(name, Codec(type), timeout))

    def map(
        self,
        function: Callable[[Self, T], Awaitable[R]],
        items: Iterable[T],
        *,
        key: Callable[[T], object] | None = None,
        concurrency: int = 16,
    ) -> Pending[list[R]]:
        """Run a branch for each item, and return their results in the items' order.

        After a branch fails, no more start. The error is raised once those begun have ended.

        Args:
            function: Called as `await function(ctx, item)`, with the branch's own context.
            items: Any number of values.
            key: Gives what identifies an item's branch in the journal. By default, the item.
            concurrency: How many branches work at once. One that waits for an answer, a signal
                or a timer does not count.
        """
        return self._attempt.watch(self._map(function, items, key, concurrency))

    def run_child(
        self, graph: Graph, input: object = None, *, budget: Budget | None = None
    ) -> Pending[Child]:
        """Run another graph to its end, as part of this run. If it fails, its error is raised.

        It has a state of its own, and shares this run's budget, questions, signals and trace.

        Args:
            graph: The child.
            input: Its input.
            budget: Limits within this run's own. By default, those that its graph names.
        """
        return self._attempt.watch(self._run_child(graph, input, budget or graph.budget))

    def replan(self) -> None:
        """Declare that the code under this context decides from things outside the journal.

        A replay may then pass by mutations that it made before, and `state` is the present one.
        """
        attempt, prefix = self._attempt, self._scope.prefix
        if prefix not in attempt.replanned:
            attempt.replanned += (prefix,)
            attempt.sequencer.recording.excuse_under(prefix)

    @on_loop
    def flag(self, code: str, message: str, *, fixer: Fixer = "fallback") -> None:
        """Note a gap that the run goes on with. `code`, `message` and `fixer` are a `Failure`'s."""
        key = digest(code, message)
        if key not in self._attempt.progress.flags and not self._attempt.over:
            fields = encode(Degraded(code, message, fixer=fixer), self._session.secrets)
            self._scope.record("flag", {"key": key, **fields})

    def done(self, outcome: str = "success") -> NoReturn:
        """End the run, or this child graph, now with this `outcome`. To fail, raise `Critical`.

        Ending before a task with `ends_as` leaves the gap `final_task_skipped`.
        """
        self._outside_tools("end the run")
        own = self._own_task()
        reserved = outcome in BUILT_IN or self._graph.graph.outcome is not None
        if reserved and outcome not in ("success", own.ends_as):
            refusal = Refused("outcome_refused", f"{own.name} may not end as {outcome}.")
            self._scope.violate(refusal)
            raise refusal
        self._attempt.done = Done(outcome)
        raise self._attempt.done

    def subrun(
        self,
        name: str,
        *,
        budget: Budget,
        role: str | None = None,
        tools: Iterable[Tool[Any]] | None = None,
    ) -> Self:
        """Return a context whose calls have keys and limits of their own, within this one's.

        Args:
            name: Identifies it in the journal and the trace.
            budget: Only the limits that it names apply. Past them, calls raise `BudgetExhausted`.
            role: A label for the trace.
            tools: The only tools that it may call.
        """
        scope, attempt = self._scope, self._attempt
        prefix = attempt.key(f"{scope.prefix}{name}") + "/"
        allowed = scope.tools if tools is None else frozenset(tools)
        if allowed is not None and scope.tools is not None:
            allowed &= scope.tools
        subruns = (
            *scope.subruns,
            (f"{attempt.name}/{prefix}" if self._graph.id else prefix, budget),
        )
        path, role = f"{scope.path}/{name}", role or scope.role
        inner = replace(scope, role=role, path=path, prefix=prefix, subruns=subruns, tools=allowed)
        return self.__class__(inner)

    async def _call(
        self, tool: Tool[R], args: dict[str, object], handling: BaseException | None
    ) -> R:
        call = _admission.admit(self._scope, Context, tool, args)
        if handling:
            self._attempt.clean_up[call.key] = handling
        return cast(R, await call.result())

    async def _ask(
        self, text: str, options: Sequence[str], context: object, expires: timedelta
    ) -> str:
        self._outside_tools("ask (raise NeedsUser instead)")
        listed = not isinstance(options, str) and all(isinstance(each, str) for each in options)
        if not (listed and isinstance(expires, timedelta)):
            message = "Give options as a list of strings, and expires as a timedelta."
            raise fault("bad_question", message)
        return await _questions.ask(self._scope, text, options, context, expires)

    async def _sleep(self, duration: timedelta | float | datetime) -> None:
        self._outside_tools("sleep durably")
        await _waits.sleep(self._scope, _waits.deadline(duration, self._session.now()))

    async def _wait_for_signal(
        self, name: str, codec: Codec, timeout: timedelta | float | datetime | None
    ) -> Any:
        self._outside_tools("wait for a signal")
        until = None if timeout is None else _waits.deadline(timeout, self._session.now())
        return await _waits.receive(self._scope, name, codec, until)

    async def _map(
        self,
        function: Callable[[Self, T], Awaitable[R]],
        items: Iterable[T],
        key: Callable[[T], object] | None,
        concurrency: int,
    ) -> list[R]:
        self._outside_tools("use ctx.map")
        return await Map(self._scope, Context, function, items, key, concurrency).run()

    async def _run_child(self, graph: Graph, input: object, budget: Budget) -> Child:
        self._outside_tools("run a child graph")
        self._attempt.admit_step()
        return cast(Child, await ChildStep(self._scope, Context, graph, input, budget).result())


def sequence(
    function: Callable[Concatenate[C, P], Awaitable[R]],
) -> Callable[Concatenate[C, P], Pending[R]]:
    """Name a group of calls after an async `function` of `ctx`. The trace shows them under it."""

    @functools.wraps(function)
    async def grouped(ctx: C, /, *args: P.args, **kwargs: P.kwargs) -> R:
        scope = replace(ctx._scope, path=f"{ctx._scope.path}/{function.__name__}")
        return await function(ctx.__class__(scope), *args, **kwargs)

    return grouped
