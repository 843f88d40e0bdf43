"""The right to write a run's progress: held by one process, and lost on any change of status."""

import asyncio
import contextvars
import functools
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from cabaz.runtime import _crash
from cabaz.runtime._budgets import Budgets
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import Halt, Refused, Signal, encode
from cabaz.runtime._graph import Graph
from cabaz.runtime._history import History
from cabaz.runtime._host import Host
from cabaz.runtime._journal import Entry
from cabaz.runtime._log import Log
from cabaz.runtime._recording import Readings
from cabaz.runtime._values import Event

OnEvent = Callable[[Event], object]
STOPPED = "The kill switch is on. Release it, then resume the run."
logger = logging.getLogger("cabaz.runtime")


@dataclass(frozen=True)
class Ending:
    status: str
    fields: dict[str, Any]
    at_once: bool
    """Whether tools in flight are cancelled, or may finish."""


@dataclass(eq=False, slots=True)
class Draft:
    """An entry that is not committed yet."""

    kind: str
    data: dict[str, Any]
    input: str | None
    output: str | None
    readings: Readings | None = None
    """Its task's. Those that are unsaved at the commit are stored with it."""
    on_commit: Callable[[Entry], None] | None = None


class Session:
    def __init__(
        self, host: Host, graph: Graph, log: Log, deps: object, on_event: OnEvent | None
    ) -> None:
        self.host, self.graph, self.log, self.deps = host, graph, log, deps
        self.clock, self.secrets = host.clock, host.secrets
        self.ending: Ending | None = None
        self.death: BaseException | None = None
        """Why nothing more may be written."""
        self.budgets = Budgets(self)
        self.queued: list[Draft] = []
        """Entries of parallel steps, which `flush` commits together."""
        self.time_limits: dict[asyncio.Timeout, float] = {}
        """Of tools in flight, by the runtime's own clock, which a test may move."""
        self._epoch = log.history.epoch
        self._mark = self.clock.monotonic()
        self._on_event = on_event
        self._told = log.history.step
        self._callers_context = contextvars.copy_context()
        host.note_driven(log)

    @property
    def history(self) -> History:
        return self.log.history

    def now(self) -> float:
        return self.clock.now().timestamp()

    def load(self, entry: Entry, text: str | None) -> str:
        return self.host.journal.load(entry, text)

    def record(
        self,
        kind: str,
        data: dict[str, Any],
        input: str | None = None,
        output: str | None = None,
        check: Callable[[], object] | None = None,
    ) -> Entry | None:
        return self.commit(Draft(kind, data, input, output), check)

    def commit(self, draft: Draft, check: Callable[[], object] | None = None) -> Entry | None:
        """Commit one entry now. `check` sees all that precedes it, and may raise or give False."""
        entries = self._commit([draft], check)
        return entries[0] if entries else None

    def flush(self) -> bool:
        """Commit the queued entries in one transaction. Returns whether there were any."""
        drafts, self.queued = self.queued, []
        return bool(drafts and self._commit(drafts, None))

    def _commit(self, drafts: list[Draft], check: Callable[[], object] | None) -> list[Entry]:
        def allowed() -> object:
            self._fence()
            return check() if check else True

        now = self.clock.monotonic()
        worked, saved = round(now - self._mark, 6), []
        for draft in drafts:
            self.reach("before_commit", draft.data.get("tool"))
            draft.data["worked"], worked = worked, 0
            if draft.readings and draft.readings.unsaved and draft.readings not in saved:
                draft.data["readings"] = list(draft.readings.unsaved)
                saved.append(draft.readings)
        rows = [(draft.kind, draft.data, draft.input, draft.output) for draft in drafts]
        capped = self.host.daily_cap is not None
        try:
            entries = self.log.append_all(rows, check=allowed, note_spending=capped)
        except Failure as error:
            if error.code.startswith("storage_"):
                self._die(error)
            raise
        if entries:
            self._mark, self._epoch = now, self.history.epoch
            for readings in saved:
                readings.unsaved.clear()
            for draft, entry in zip(drafts, entries, strict=True):
                self.reach("after_commit", draft.data.get("tool"))
                if draft.on_commit:
                    draft.on_commit(entry)
            self._tell()
        return entries

    def reach(self, point: _crash.Point, tool: str | None) -> None:
        if self.death:
            raise Halt
        try:
            for hook in _crash.hooks:
                hook(point, tool)
        except _crash.Crash as crash:
            self._die(crash)

    def catch_up(self) -> None:
        try:
            self.log.catch_up()
        except Failure as error:
            self._die(error)
        self._fence()
        self._tell()

    def end(self, status: str, failure: Failure | None = None, *, at_once: bool) -> None:
        if self.ending is None:
            self.ending = Ending(status, encode(failure, self.secrets) if failure else {}, at_once)

    def heed(self, *, switch: bool) -> None:
        """Take in a person's pause or cancel and, if asked to, the kill switch."""
        if request := self.history.request:
            status = request.data["status"]
            if self.ending is None or status == "cancelled":
                self.ending = Ending(status, {"by": request.data["by"]}, status == "cancelled")
        if switch and self.host.switch.engaged():
            self.end("paused", Refused("stopped", STOPPED), at_once=False)

    def unrecorded_seconds(self) -> float:
        """Working time since the last entry."""
        return self.clock.monotonic() - self._mark

    def stop_late_tools(self) -> None:
        for timeout, deadline in self.time_limits.items():
            if deadline <= self.clock.monotonic() and not timeout.expired():
                timeout.reschedule(0)

    def _fence(self) -> None:
        if self.death:
            raise Halt
        if self.history.epoch != self._epoch:
            self._die(
                Refused("run_taken", f"Run {self.log.run} was taken over by another process.")
            )

    def _die(self, error: BaseException) -> NoReturn:
        self.death = self.death or error
        raise Halt

    def _tell(self) -> None:
        while self._told < self.history.step:
            entry = self.history.entries[self._told]
            self._told += 1
            self._debug(entry)
            if self._on_event:
                try:
                    # The listener is the person's surface, not part of whichever task is running.
                    self._callers_context.copy().run(self._on_event, self.log.event(entry))
                except (Exception, Signal):
                    logger.exception("A listener failed on step %s", entry.step)

    def _debug(self, entry: Entry) -> None:
        for field in ("tool", "task", "role"):
            if name := entry.data.get(field):
                named = _trace_logger(name)
                if named.isEnabledFor(logging.DEBUG):
                    named.debug("%s", self.log.event(entry).model_dump_json(exclude_defaults=True))
                    return


@functools.cache
def _trace_logger(name: str) -> logging.Logger:
    return logging.getLogger(f"cabaz.trace.{name}")
