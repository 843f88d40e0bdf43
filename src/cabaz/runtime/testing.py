"""For tests of graphs and tools: a clock that does not wait, and crashes at named points."""

import asyncio
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, get_args

from cabaz.runtime import _crash
from cabaz.runtime._clock import Clock
from cabaz.runtime._crash import Point
from cabaz.runtime._tools import Tool
from cabaz.runtime.agents._scripted import ScriptedModel, call

__all__ = ["FakeClock", "ScriptedModel", "call", "crash_at"]


class FakeClock(Clock):
    """A clock that begins at `start`, and moves only when it is advanced or slept on."""

    def __init__(self, start: datetime = datetime(2026, 1, 5, 9, tzinfo=UTC)) -> None:
        self._start = start
        self._elapsed = 0.0
        self.slept: list[float] = []

    def now(self) -> datetime:
        """Return the pretended time."""
        return self._start + timedelta(seconds=self._elapsed)

    def monotonic(self) -> float:
        return self._elapsed

    def advance(self, by: timedelta | float) -> None:
        """Move the time forward `by` a timedelta or seconds."""
        self._elapsed += by.total_seconds() if isinstance(by, timedelta) else by

    async def sleep(self, seconds: float) -> None:
        """Advance by `seconds`, note that in `slept`, and return at once."""
        self.slept.append(seconds)
        self.advance(seconds)
        await asyncio.sleep(0)


@dataclass
class CrashPlan:
    reached: int = 0
    happened: bool = False


@contextmanager
def crash_at(
    point: Point, tool: Tool[Any] | None = None, *, nth: int = 1, kill: bool = False
) -> Iterator[CrashPlan]:
    """Die at the `nth` time that a driver reaches `point`, and carry on after the `with` block.

    The points are "before_commit", "after_commit", "before_effect" and "after_effect". With a
    `tool`, only its own count. With `kill`, the process really dies. The block's value has
    `happened`, which tells whether the point was reached.
    """
    if point not in get_args(Point):
        raise ValueError(f"A crash point is one of {get_args(Point)}.")
    plan = CrashPlan()

    def hook(reached: Point, name: str | None) -> None:
        if reached == point and (tool is None or tool.name == name):
            plan.reached += 1
            if plan.reached == nth:
                plan.happened = True
                if kill:
                    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
                raise _crash.Crash(point)

    _crash.hooks.append(hook)
    try:
        with suppress(_crash.Crash):
            yield plan
    finally:
        _crash.hooks.remove(hook)
