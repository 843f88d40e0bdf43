"""Time, as something that a test can replace."""

import asyncio
import time
from datetime import UTC, datetime


class Clock:
    """The runtime's source of time. Give `Runtime` another to control time in a test."""

    def now(self) -> datetime:
        """Return the time, in UTC."""
        return datetime.now(UTC)

    def monotonic(self) -> float:
        """Return seconds from an arbitrary start, for measuring work."""
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        """Wait for `seconds` between two tries."""
        await asyncio.sleep(seconds)
