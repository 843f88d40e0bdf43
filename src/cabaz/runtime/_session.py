"""The right to write a run's progress: held by one process, and lost on any change of status."""

import contextvars
import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NoReturn

from cabaz.runtime import _crash
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import BudgetExhausted, Halt, Refused, Signal, encode
from cabaz.runtime._graph import Graph
from cabaz.runtime._history import History, Tally, day_of
from cabaz.runtime._host import Host
from cabaz.runtime._journal import Entry
from cabaz.runtime._log import Log
from cabaz.runtime._state import StateCursor
from cabaz.runtime._values import Budget, Event

OnEvent = Callable[[Event], object]
LIMITS = ("steps", "tokens", "money", "seconds")
STOPPED = "The kill switch is on. Release it, then resume the run."
logger = logging.getLogger("cabaz.runtime")


@dataclass(frozen=True)
class Ending:
    status: str
    fields: dict[str, Any]
    at_once: bool
    """Whether tools in flight are cancelled, or may finish."""


@dataclass(eq=False)
class Hold:
    """What a step in flight may come to cost, so that parallel steps cannot overspend."""

    task: str
    subruns: Sequence[tuple[str, Budget]]
    steps: int = 1
    tokens: int = 0
    money: Decimal = Decimal(0)


class Session:
    def __init__(
        self, host: Host, graph: Graph, log: Log, deps: object, on_event: OnEvent | None
    ) -> None:
        self.host, self.graph, self.log, self.deps = host, graph, log, deps
        self.clock, self.secrets = host.clock, host.secrets
        self.state = StateCursor(graph.state, host.journal)
        self.ending: Ending | None = None
        self.death: BaseException | None = None
        """Why nothing more may be written."""
        self.holds: list[Hold] = []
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
        def allowed() -> object:
            self._fence()
            return check() if check else True

        self.reach("before_commit", data.get("tool"))
        now = self.clock.monotonic()
        data["worked"] = round(now - self._mark, 6)
        capped = self.host.daily_cap is not None
        try:
            entry = self.log.append(kind, data, input, output, check=allowed, note_spending=capped)
        except Failure as error:
            if error.code.startswith("storage_"):
                self._die(error)
            raise
        if entry:
            self._mark = now
            self._epoch = self.history.epoch
            self.reach("after_commit", data.get("tool"))
            self._tell()
        return entry

    def reach(self, point: _crash.Point, tool: str | None) -> None:
        if self.death:
            raise Halt
        try:
            _crash.reach(point, tool)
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

    def out_of_time(self) -> bool:
        return bool(self._used(self.history.spent, "seconds", ()) >= self.history.budget.seconds)

    @contextmanager
    def holding(self, hold: Hold, *, paid: bool) -> Iterator[None]:
        self.holds.append(hold)
        try:
            self.afford(hold, paid=paid)
            yield
        finally:
            self.holds.remove(hold)

    def afford(self, hold: Hold, *, paid: bool) -> None:
        """Raises unless every budget around a step has room for it. `hold` is among the holds."""
        history = self.history
        if limit := self._over(history.budget, LIMITS, history.spent, self.holds, paid):
            self.exhaust(limit)
        if cap := self.host.daily_cap:
            today = day_of(self.now())
            spent = Tally()
            own = history.days[today].spend()
            for spend in (own, *self.host.journal.spending(today, but=self.log.run)):
                spent.add(dict(spend), "seconds")
            if limit := self._over(cap, sorted(cap.model_fields_set), spent, self.holds, paid):
                message = f"Today's cap of {getattr(cap, limit)} for {limit} is spent."
                self._exhausted("daily_cap", f"{message} Resume tomorrow, or raise the cap.")
        for name, budget in hold.subruns:
            held = [h for h in self.holds if h.task == hold.task and name in dict(h.subruns)]
            spent = history.ledger(hold.task).subruns[name]
            if limit := self._over(budget, sorted(budget.model_fields_set), spent, held, paid):
                message = f"The sub-run has spent its {getattr(budget, limit)} for {limit}."
                raise BudgetExhausted("budget_exhausted", message)

    def exhaust(self, limit: str) -> NoReturn:
        message = f"The run has spent its budget of {getattr(self.history.budget, limit)}"
        self._exhausted("budget_exhausted", f"{message} for {limit}. Resume it with a larger one.")

    def _exhausted(self, code: str, message: str) -> NoReturn:
        self.end("budget-exhausted", Failure(code, message, fixer="user"), at_once=False)
        raise Halt

    def _over(
        self, budget: Budget, limits: Sequence[str], spent: Tally, holds: Sequence[Hold], paid: bool
    ) -> str | None:
        for limit in limits:
            allowed = getattr(budget, limit)
            if self._used(spent, limit, holds) > allowed:
                return limit
            if paid and limit in ("tokens", "money") and getattr(spent, limit) >= allowed:
                return limit
        return None

    def _used(self, spent: Tally, limit: str, holds: Sequence[Hold]) -> Any:
        if limit == "seconds":
            return spent.seconds + self.clock.monotonic() - self._mark
        used = getattr(spent, limit)
        for hold in holds:
            used += getattr(hold, limit)
        return used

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
