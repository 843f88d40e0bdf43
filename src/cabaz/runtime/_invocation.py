"""One run of a tool's function: in a thread if it blocks, and within its time limit."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, cast

from cabaz.runtime import _event_loop
from cabaz.runtime._budgets import Hold, MustQueue, subrun_spent
from cabaz.runtime._errors import Failure, Transient
from cabaz.runtime._host import inside_tool
from cabaz.runtime._scope import Attempt
from cabaz.runtime._threads import in_thread
from cabaz.runtime._tools import Tool


class InsideTool:
    """Marks the code in a `with` block as a tool's, and not its task's."""

    def __init__(self, attempt: Attempt, tool: Tool[Any]) -> None:
        self._attempt, self._name = attempt, tool.name

    def __enter__(self) -> None:
        self._tokens = inside_tool.set(self._name), _event_loop.owner.set(None)
        self._attempt.count_tool(1)

    def __exit__(self, *exc_info: object) -> None:
        self._attempt.count_tool(-1)
        inside_tool.reset(self._tokens[0])
        _event_loop.owner.reset(self._tokens[1])


class Invocation:
    def __init__(
        self,
        attempt: Attempt,
        tool: Tool[Any],
        args: dict[str, Any],
        make_context: Callable[[], object],
        hold: Hold,
    ) -> None:
        self.thread_results: list[object] = []
        """What a blocking function returned, even if that was after a cancel or a time-out."""
        self._attempt, self._session, self._tool = attempt, attempt.session, tool
        self._args, self._make_context, self._hold = args, make_context, hold
        self._began = self._session.clock.monotonic()
        self._ignored_cancel = False

    async def run(self) -> Any:
        caller = cast(asyncio.Task[Any], asyncio.current_task())
        cancels = caller.cancelling()
        while True:
            try:
                with InsideTool(self._attempt, self._tool):
                    limit = self._time_limit()
                    value = await (self._call_within(*limit) if limit else self._call())
            except MustQueue as wanted:
                await self._session.budgets.queue(self._hold, wanted)
                self._attempt.gate(switch=True)
                self._began = self._session.clock.monotonic()
            else:
                self._ignored_cancel = caller.cancelling() > cancels
                return value

    def fields(self) -> dict[str, Any]:
        seconds = {"seconds": round(self._session.clock.monotonic() - self._began, 6)}
        return seconds | {"ignored_cancel": True} if self._ignored_cancel else seconds

    def _call(self) -> Any:
        leading = (self._make_context(),) if self._tool.takes_context else ()
        if self._tool.blocks:
            return self._call_in_thread(leading)
        return self._tool.function(*leading, **self._args)

    async def _call_in_thread(self, leading: tuple[object, ...]) -> Any:
        def call() -> object:
            value = self._tool.function(*leading, **self._args)
            if not inspect.isawaitable(value):
                self.thread_results.append(value)
            return value

        value = await in_thread(call)
        return await value if inspect.isawaitable(value) else value

    async def _call_within(self, seconds: float, failure: Failure) -> Any:
        limits = self._session.time_limits
        try:
            async with asyncio.timeout(seconds) as timeout:
                limits[timeout] = self._began + seconds
                try:
                    return await self._call()
                finally:
                    del limits[timeout]
        except TimeoutError:
            if not timeout.expired():
                raise
            if self.thread_results:
                return self.thread_results[0]
            raise failure from None

    def _time_limit(self) -> tuple[float, Failure] | None:
        own = self._tool.timeout
        capped = self._session.budgets.seconds_left(self._hold) if self._hold.subruns else None
        if capped and (own is None or capped[0] < own):
            return capped[0], subrun_spent(capped[1], "seconds")
        if own is None:
            return None
        return own, Transient("timeout", f"{self._tool.name} took longer than {own:g} seconds.")
