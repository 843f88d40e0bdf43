"""Drives whichever runs are due, in one process."""

import asyncio
import logging
from collections.abc import Callable, Container, Coroutine, Iterator
from typing import Any

from cabaz.runtime._failures import Refused
from cabaz.runtime._host import Host
from cabaz.runtime._reading import Reading, parse_summary
from cabaz.runtime._threads import wait_out
from cabaz.runtime._values import GOING, Run

POLL_SECONDS = 0.1
logger = logging.getLogger("cabaz.runtime")


class Server:
    def __init__(
        self,
        runs: Reading,
        host: Host,
        graphs: Container[str],
        drive: Callable[[str], Coroutine[Any, Any, Run]],
        concurrency: int,
    ) -> None:
        self._runs, self._host, self._graphs = runs, host, graphs
        self._drive, self._concurrency = drive, concurrency
        self._jobs: dict[str, asyncio.Task[Run]] = {}
        self._parsed: dict[str | None, Run | None] = {}
        self._refused: set[str] = set()

    async def serve(self, until: str | None) -> None:
        if until is not None and (name := self._runs.get(until).graph) not in self._graphs:
            raise Refused("unknown_graph", f"Register the graph {name} before driving run {until}.")
        try:
            while until is None or self._runs.get(until).status in (*GOING, "interrupted"):
                for id in self._due():
                    if len(self._jobs) < self._concurrency:
                        self._jobs[id] = asyncio.create_task(self._drive(id))
                await self._collect(until)
            while self._jobs:
                await self._collect(until)
        finally:
            for job in self._jobs.values():
                job.cancel()
            await wait_out(self._jobs.values())

    async def _collect(self, until: str | None) -> None:
        if not self._jobs:
            await asyncio.sleep(POLL_SECONDS)
            return
        await asyncio.wait(self._jobs.values(), timeout=POLL_SECONDS, return_when="FIRST_COMPLETED")
        for id in [id for id, job in self._jobs.items() if job.done()]:
            try:
                self._jobs.pop(id).result()
            except Refused as refusal:
                if refusal.code in ("run_busy", "run_taken"):
                    continue
                if id == until:
                    raise
                # Such as a graph that has changed. It must not keep the other runs waiting.
                self._refused.add(id)
                logger.error("Run %s is left aside: %s", id, refusal.message)

    def _due(self) -> Iterator[str]:
        now, parsed, self._parsed = self._host.clock.now(), self._parsed, {}
        for id, summary in self._host.journal.going():
            if id in self._jobs or id in self._refused:
                continue
            run = parsed.get(summary) or parse_summary(summary)
            self._parsed[summary] = run
            if run is None or run.status == "running":
                run = self._runs._or_skip(id, self._runs.get)
            if run is None:
                continue
            woken = run.wake_at is not None and run.wake_at <= now
            if run.graph in self._graphs and (woken or run.status in ("pending", "interrupted")):
                yield id
