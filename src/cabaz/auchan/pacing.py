"""Keeps requests apart."""

import asyncio
from time import monotonic

_ALLOWANCE = 0.08
"""The shop sees arrivals, not departures. So a gap starts when the last request was answered,
unless that took longer than this share of the pace."""


class Pacer:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._last = float("-inf")
        self._not_before = 0.0
        self._turn = asyncio.Lock()

    def hold(self, seconds: float) -> None:
        """The shop has asked for a pause."""
        self._not_before = monotonic() + seconds

    async def wait(self) -> None:
        async with self._turn:
            gap_start = min(monotonic(), self._last + _ALLOWANCE * self.seconds)
            await asyncio.sleep(max(gap_start + self.seconds, self._not_before) - monotonic())
            self._last = monotonic()
