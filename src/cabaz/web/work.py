"""Runs and approvals outlive the request that asked for them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cabaz.grocery.values import BadInput, Declined, Reason, reason
from cabaz.messages.voice import catalog
from cabaz.runtime import Failure

EXPECTED = (BadInput, Failure)


def reason_for(error: Exception) -> Reason:
    if isinstance(error, BadInput):
        return error.reason
    if isinstance(error, Failure):
        worded = error.code in catalog("error")
        return reason(f"error.{error.code}" if worded else "web.failure", message=error.message)
    return reason("web.unexpected", kind=type(error).__name__)


class Work:
    """One job at a time, since each needs the household's one browser."""

    def __init__(self) -> None:
        self.doing: str | None = None
        """A message, while a job runs."""
        self.problem: Reason | None = None
        """Why the last job stopped, when the journal cannot tell."""
        self._task: asyncio.Task[None] | None = None
        self._background: asyncio.Task[None] | None = None

    def in_background(self, job: Callable[[], Awaitable[object]]) -> None:
        """Start a job that nobody waits for, once the one before it has ended."""
        earlier = self._background

        async def attempt() -> None:
            with suppress(*EXPECTED):
                if earlier:
                    await earlier
                await job()

        self._background = asyncio.create_task(attempt())

    async def begin(self, doing: str, job: Callable[[], Awaitable[object]]) -> None:
        """Raises what the job refuses at once. What goes wrong later becomes `problem`."""
        if self.doing:
            raise Declined("web.busy", doing=self.doing)
        self.doing, self.problem = doing, None
        failed: list[Exception] = []

        async def attempt() -> None:
            try:
                await job()
            except Exception as error:
                failed.append(error)
                self.problem = reason_for(error)
            finally:
                self.doing = None

        self._task = asyncio.create_task(attempt())
        await asyncio.sleep(0)
        if failed:
            self.problem = None
            raise failed[0]

    async def stop(self) -> None:
        """A run that is cut off stays in the journal, to be resumed."""
        for task in filter(None, (self._task, self._background)):
            task.cancel()
            await asyncio.wait([task])
        self.doing = None
