"""Tells whether a task's code has more to do by itself.

asyncio has no public way to ask this, so this module, and no other, reads the standard loop's
queues. On another loop, such as uvloop, it cannot tell, and says so by returning None.
"""

import asyncio
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

owner: ContextVar[object] = ContextVar("owner", default=None)
"""Marks the code of one attempt at a task. asyncio copies it into every branch and callback."""


def count_ready(loop: Any) -> int | None:
    """How many callbacks and tasks are ready to run, whoever owns them."""
    ready = getattr(loop, "_ready", None)
    return None if ready is None else len(ready)


def has_ready(loop: Any, of: object) -> bool | None:
    """Whether any of an owner's code is ready to run."""
    ready = getattr(loop, "_ready", None)
    if ready is None:
        return None
    return any(handle._context.get(owner) is of for handle in reversed(ready))


def next_timer(loop: Any, of: object) -> float | None:
    """The loop time at which an owner's next `asyncio.sleep` or time-out is due, if it has one."""
    timers = getattr(loop, "_scheduled", ())
    mine = (t.when() for t in timers if not t.cancelled() and t._context.get(owner) is of)
    return min(mine, default=None)


def awaits_thread(loop: Any, of: object) -> bool:
    """Whether an owner's code is in `asyncio.to_thread` or `run_in_executor`."""
    return any(
        context.get(owner) is of and "_chain_future" in getattr(callback, "__qualname__", "")
        for callback, context in _callbacks(loop)
    )


def _callbacks(loop: Any) -> Iterator[tuple[Any, Any]]:
    for task in asyncio.all_tasks(loop):
        yield from getattr(getattr(task, "_fut_waiter", None), "_callbacks", None) or ()
