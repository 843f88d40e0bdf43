"""Runs blocking code in a thread, and never leaves it running behind a cancel."""

import asyncio
import contextvars
import functools
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

R = TypeVar("R")
P = ParamSpec("P")

_home: contextvars.ContextVar[asyncio.AbstractEventLoop | None]
_home = contextvars.ContextVar("home", default=None)
"""In a tool's thread: the event loop that started it."""


async def in_thread(function: Callable[[], R]) -> R:
    """Call a function in a thread of its own. A cancel is raised only once it has returned."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()

    def run() -> R:
        _home.set(loop)
        try:
            return function()
        except StopIteration as error:  # A future refuses it, and would never be done.
            raise RuntimeError("StopIteration") from error

    # The loop's shared pool has a few threads, which would cap the concurrency of a ctx.map.
    executor = ThreadPoolExecutor(1, "cabaz-tool")
    job = loop.run_in_executor(executor, context.run, run)
    executor.shutdown(wait=False)
    try:
        return await asyncio.shield(job)
    except asyncio.CancelledError:
        await wait_out([job])
        raise


def on_loop(method: Callable[P, R]) -> Callable[P, R]:
    """Makes a method that touches the journal safe to call from a tool's thread."""

    @functools.wraps(method)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        if (loop := _home.get()) is None:
            return method(*args, **kwargs)

        async def call() -> R:
            _home.set(None)
            return method(*args, **kwargs)

        return asyncio.run_coroutine_threadsafe(call(), loop).result()

    return wrapper


async def wait_out(jobs: Collection[asyncio.Future[Any]], *, relay: bool = False) -> None:
    """Wait until every job has really ended. With `relay`, a cancel is passed on to them."""
    while pending := [job for job in jobs if not job.done()]:
        try:
            await asyncio.wait(pending)
        except asyncio.CancelledError:
            for job in pending if relay else ():
                job.cancel()
            relay = False
