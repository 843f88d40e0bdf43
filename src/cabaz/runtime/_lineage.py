"""Tells apart the asyncio branches of a task, by who started each and as which of its kind.

Order alone tells identical steps apart, unless a branch sleeps or uses a thread of its own. Then
the branches may come in another order in a replay, and each must still find its own step.

asyncio also keeps tasks and coroutines in sets, whose order follows their addresses in memory. This
module makes that order the same in a replay.
"""

import asyncio
import functools
from collections import Counter, defaultdict
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from cabaz.runtime import _event_loop
from cabaz.runtime._codec import digest
from cabaz.runtime._failures import Halt


@dataclass(slots=True)
class Lineage:
    id: str = ""
    started: Counter[str] = field(default_factory=Counter)


_current: ContextVar[Lineage] = ContextVar("lineage")
_as_completed = asyncio.as_completed


def begin() -> None:
    """Count branches from here: the start of a task, or of one branch of a `ctx.map`."""
    loop = asyncio.get_running_loop()
    if not isinstance(factory := loop.get_task_factory(), _TaskFactory):
        loop.set_task_factory(_TaskFactory(factory))
        asyncio.as_completed = _as_completed_in_order
    _current.set(Lineage())


def current() -> str:
    lineage = _current.get(None)
    return lineage.id if lineage else ""


@functools.wraps(_as_completed)
def _as_completed_in_order(fs: Any, **options: Any) -> Any:
    """Within a task, starts the coroutines in the order given. asyncio's own takes any order."""
    if _event_loop.owner.get() is not None:
        fs = [asyncio.ensure_future(each) for each in dict.fromkeys(fs)]
    return _as_completed(fs, **options)


class _BranchTask(asyncio.Task[Any]):
    """Hashes by its lineage, so that the sets from `asyncio.wait` keep their order in a replay."""

    def __init__(self, coro: Any, lineage: Lineage, **options: Any) -> None:
        self._hash = int(lineage.id, 16)
        super().__init__(coro, **options)

    def __hash__(self) -> int:
        return self._hash

    def __del__(self) -> None:
        # asyncio would log the runtime's own way of stopping a branch as an error that nobody saw.
        if not isinstance(self._exception, Halt):
            super().__del__()


class _TaskFactory:
    """Gives each asyncio task that a task's code starts a lineage. Others are made as before."""

    def __init__(self, previous: Any) -> None:
        self._previous = previous

    def __call__(self, loop: Any, coro: Any, /, **options: Any) -> Any:
        parent = _current.get(None)
        if parent is None or _event_loop.owner.get() is None:
            return self._create(loop, coro, options, None)
        kind = getattr(coro, "__qualname__", "")
        parent.started[kind] += 1
        lineage = Lineage(digest(parent.id, kind, str(parent.started[kind]))[:8])
        token = _current.set(lineage)
        try:
            return self._create(loop, coro, options, lineage)
        finally:
            _current.reset(token)

    def _create(self, loop: Any, coro: Any, options: Any, lineage: Lineage | None) -> Any:
        if lineage and self._previous in (None, getattr(asyncio, "eager_task_factory", None)):
            # An eager branch would take an outcome while the code that started it has more to do.
            options.pop("eager_start", None)
            return _BranchTask(coro, lineage, loop=loop, **options)
        if self._previous:
            return self._previous(loop, coro, **options)
        return asyncio.Task(coro, loop=loop, **options)


class Occurrences:
    """Numbers the identical steps of one attempt. A branch gets back the numbers that it had."""

    def __init__(self, recorded: dict[str, str]) -> None:
        self.branches: dict[str, str] = {}
        """By key: the branch that took each step, unless it was the task itself."""
        self.last: dict[str, int] = {}
        self._free: dict[str, dict[int, str]] = {}
        """For stems that several branches shared: each number not yet taken, and whose it was."""
        self._highest: dict[str, int] = {}
        owners: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for key, branch in recorded.items():
            stem, _, number = key.rpartition("/")
            owners[stem][int(number)] = branch
        for stem, known in owners.items():
            free = {number: known.get(number, "") for number in range(1, max(known) + 1)}
            if len(set(free.values())) > 1:
                self._free[stem], self._highest[stem] = free, len(free)

    def next_number(self, stem: str) -> int:
        if free := self._free.get(stem):
            branch = current()
            number = next((n for n, owner in free.items() if owner == branch), 0) or min(free)
            del free[number]
        else:
            number = self._highest[stem] = self._highest.get(stem, 0) + 1
        return number

    def next_key(self, stem: str) -> str:
        number = self.last[stem] = self.next_number(stem)
        key = f"{stem}/{number}"
        if branch := current():
            self.branches[key] = branch
        return key
