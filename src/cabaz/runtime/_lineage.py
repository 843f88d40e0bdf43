"""Tells apart the asyncio branches of a task, by who started each and as which of its kind.

Order alone tells identical steps apart, unless a branch sleeps or uses a thread of its own. Then
the branches may come in another order in a replay, and each must still find its own step.
"""

import asyncio
from collections import Counter, defaultdict
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from cabaz.runtime import _event_loop
from cabaz.runtime._codec import digest


@dataclass(slots=True)
class Lineage:
    id: str = ""
    started: Counter[str] = field(default_factory=Counter)


_current: ContextVar[Lineage] = ContextVar("lineage")


def begin() -> None:
    """Count branches from here: the start of a task, or of one branch of a `ctx.map`."""
    loop = asyncio.get_running_loop()
    if not isinstance(factory := loop.get_task_factory(), _TaskFactory):
        loop.set_task_factory(_TaskFactory(factory))
    _current.set(Lineage())


def current() -> str:
    lineage = _current.get(None)
    return lineage.id if lineage else ""


class _TaskFactory:
    """Gives each asyncio task that a task's code starts a lineage. Others are made as before."""

    def __init__(self, previous: Any) -> None:
        self._previous = previous

    def __call__(self, loop: Any, coro: Any, /, **options: Any) -> Any:
        parent = _current.get(None)
        if parent is None or _event_loop.owner.get() is None:
            return self._create(loop, coro, options)
        kind = getattr(coro, "__qualname__", "")
        parent.started[kind] += 1
        token = _current.set(Lineage(digest(parent.id, kind, str(parent.started[kind]))[:8]))
        try:
            return self._create(loop, coro, options)
        finally:
            _current.reset(token)

    def _create(self, loop: Any, coro: Any, options: dict[str, Any]) -> Any:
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

    def next_key(self, stem: str) -> str:
        branch = current()
        if free := self._free.get(stem):
            number = next((n for n, owner in free.items() if owner == branch), 0) or min(free)
            del free[number]
        else:
            number = self._highest[stem] = self._highest.get(stem, 0) + 1
        self.last[stem], key = number, f"{stem}/{number}"
        if branch:
            self.branches[key] = branch
        return key
