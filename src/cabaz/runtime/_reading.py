"""The part of `Runtime` that only reads. It works while another process drives."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from cabaz.runtime import _insight
from cabaz.runtime._codec import dumps, explain
from cabaz.runtime._errors import Critical
from cabaz.runtime._failures import Refused
from cabaz.runtime._graph import Graph, Task
from cabaz.runtime._history import History, Tally, day_of
from cabaz.runtime._host import Host
from cabaz.runtime._insight import Alert, Stats
from cabaz.runtime._journal import HOUSEHOLD, damaged
from cabaz.runtime._log import MALFORMED, Log
from cabaz.runtime._state import StateCursor
from cabaz.runtime._values import Event, Run, Spend

R = TypeVar("R")
CACHED_RUNS = 32
_MAX_LIMIT = 2**31 - 1


class Reading:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._cache: dict[str, tuple[Log, dict[Graph, StateCursor]]] = {}
        self.skipped: set[str] = set()
        """The damaged runs that a reading of many runs has left out."""

    def get(self, id: str) -> Run:
        """Return run `id` as it stands now."""
        with self._naming_damage(id):
            return self._view(id)

    def _view(self, id: str) -> Run:
        log = self._log(id)
        if log.history.status == "running":
            release = self._host.try_lock(id)
            if release is None:
                return log.view().model_copy(update={"driven": True})
            try:
                # Its driver may have finished between our reading and our finding the lock free.
                if log.catch_up().status == "running":
                    return log.view().model_copy(update={"status": "interrupted"})
            finally:
                release()
        return log.view()

    def runs(self, graph: Graph | str | None = None, limit: int | None = None) -> list[Run]:
        """List the runs, newest first: those of one `graph` or of all, and at most `limit`."""
        runs = []
        for id, summary in self._index(graph, limit):
            run = parse_summary(summary)
            if run := run if run and run.status != "running" else self._or_skip(id, self.get):
                runs.append(run)
        return runs

    def damaged(self) -> list[str]:
        """Read every run in full, and return the ids of those whose journal is damaged.

        The empty id stands for the record of the kill switch.
        """
        return list(filter(self._is_damaged, [HOUSEHOLD, *(id for id, _ in self._index())]))

    def input(self, graph: Graph, id: str) -> Any:
        """Return the input of run `id`, as the input type of its `graph`."""
        with self._naming_damage(id):
            first = self._log(id, graph).history.entries[0]
            return _decode(graph.input.decode, self._host.journal.load(first, first.input))

    def state(self, graph: Graph, id: str, at: int | None = None) -> Any:
        """Return the state of run `id` of `graph`: now, or as it was just after step `at`."""
        history = self._log(id, graph).history
        with self._naming_damage(id):
            if at is None:
                cursors = self._cache[id][1]
                if graph not in cursors:
                    cursors[graph] = StateCursor(graph.state, self._host.journal)
                return cursors[graph].at(history.updates)
            past = History()
            for entry in history.entries[: max(0, at)]:
                past.apply(entry)
            return StateCursor(graph.state, self._host.journal).at(past.updates)

    def state_version(self, id: str) -> int:
        """Return a number that grows with every change to the state of run `id`."""
        return self._log(id).history.state_version

    def result(self, id: str, task: Task[R]) -> R:
        """Return the result of a `task` that succeeded in run `id`."""
        tasks = self._log(id).history.tasks
        for name in (task.name, *task.aliases):
            if name in tasks and tasks[name].state == "success" and (entry := tasks[name].last):
                with self._naming_damage(id):
                    text = self._host.journal.load(entry, entry.output)
                    return cast(R, _decode(task.result.decode, text))
        raise Refused("no_result", f"The task {task.name} has no result in run {id}.")

    def events(self, id: str, after: int = 0) -> list[Event]:
        """List the events of run `id` whose step comes `after` this one."""
        log = self._log(id)
        with self._naming_damage(id):
            return [log.event(entry) for entry in log.history.entries[max(0, after) :]]

    def trace(
        self,
        run: str | None = None,
        *,
        tool: str | None = None,
        error_code: str | None = None,
        role: str | None = None,
        task: str | None = None,
        containing: str | None = None,
    ) -> Iterator[Event]:
        """Yield the events that match every filter that is given, oldest run first.

        Args:
            run: A run's id.
            tool: A tool's name.
            error_code: The code of an event's error.
            role: The role of a task or sub-run.
            task: A task's name.
            containing: Text in an event's input or output, in any case.
        """
        wanted = {"tool": tool, "role": role, "task": task}
        needle = containing and containing.casefold()

        def matching(id: str) -> list[Event]:
            log, events = self._log(run) if run else self._read(id), []
            with self._naming_damage(id):
                for entry in log.history.entries:
                    data = entry.data
                    if any(value not in (None, data.get(name)) for name, value in wanted.items()):
                        continue
                    if error_code not in (None, (data.get("error") or {}).get("error_code")):
                        continue
                    event = log.event(entry)
                    if not needle or _mentions([event.input, event.output], needle):
                        events.append(event)
            return events

        if run:
            yield from matching(run)
            return
        for id in [HOUSEHOLD, *(id for id, _ in reversed(self._index()))]:
            yield from self._or_skip(id, matching) or ()

    def stats(self, graph: Graph | str | None = None, limit: int | None = None) -> Stats:
        """Sum up the newest `limit` runs, or all: those of one `graph`, or of any."""
        ids = [id for id, _ in self._index(graph, limit)]
        try:
            return _insight.stats(filter(None, (self._or_skip(id, self._read) for id in ids)))
        except MALFORMED:
            self.skipped.update(filter(self._is_damaged, ids))
            return _insight.stats(self._read(id) for id in ids if id not in self.skipped)

    def alerts(self, run: str | None = None, limit: int | None = 20) -> list[Alert]:
        """List the alerts of one `run`, or else of the newest `limit` runs."""
        now = self._host.clock.now().timestamp()

        def alerts_of(id: str) -> list[Alert]:
            with self._naming_damage(id):
                return list(_insight.alerts(self._log(id), now))

        if run:
            return alerts_of(run)
        ids = [id for id, _ in self._index(limit=limit)]
        return [alert for id in ids for alert in self._or_skip(id, alerts_of) or ()]

    def spent_today(self) -> Spend:
        """Return what all of the household's runs have spent, as the daily cap counts it."""
        spent, today = Tally(), day_of(self._host.clock.now().timestamp())
        for spend in self._host.journal.spending(today, but=""):
            spent.add(dict(spend), "seconds")
        return spent.spend()

    @property
    def stopped(self) -> bool:
        """Whether the kill switch is on."""
        return self._host.switch.engaged()

    def _log(self, id: str, graph: Graph | None = None) -> Log:
        cached = self._cache.pop(id, None) or (Log(self._host.journal, id, self._host.clock), {})
        entries = cached[0].catch_up().entries
        if not entries or id == HOUSEHOLD:
            raise Refused("unknown_run", f"There is no run {id!r}.")
        self._cache[id] = cached
        if len(self._cache) > CACHED_RUNS:
            del self._cache[next(iter(self._cache))]
        if graph and graph.name != (owner := entries[0].data["graph"]):
            raise Refused("run_mismatch", f"Run {id} belongs to {owner}, not to {graph.name}.")
        return cached[0]

    def _read(self, id: str) -> Log:
        log = Log(self._host.journal, id, self._host.clock)
        log.catch_up()
        return log

    def _index(
        self, graph: Graph | str | None = None, limit: int | None = None
    ) -> list[tuple[str, str | None]]:
        name = graph.name if isinstance(graph, Graph) else graph
        return self._host.journal.runs(name, limit and min(limit, _MAX_LIMIT))

    def _or_skip(self, id: str, read: Callable[[str], R]) -> R | None:
        """Read one run of many. If it is damaged, note that and return None."""
        try:
            return read(id)
        except Critical as failure:
            if failure.code != "storage_damaged":
                raise
            self.skipped.add(id)
            return None

    @contextmanager
    def _naming_damage(self, id: str) -> Iterator[None]:
        """When a read fails, find out whether damage is the cause, and say so."""
        try:
            yield
        except (Refused, *MALFORMED) as error:
            if self._is_damaged(id):
                raise damaged(id) from error
            raise

    def _is_damaged(self, id: str) -> bool:
        try:
            log = self._read(id)
            for entry in log.history.entries:
                log.event(entry)
            if log.history.entries and id != HOUSEHOLD:
                log.view()
                _insight.stats([log])
                list(_insight.alerts(log, now=0))
        except MALFORMED:
            return True
        except Critical as failure:
            if failure.code != "storage_damaged":
                raise
            return True
        return False


def parse_summary(summary: str | None) -> Run | None:
    """A summary is derived from the entries, so a damaged one is simply not used."""
    try:
        return Run.model_validate_json(summary) if summary else None
    except ValueError:
        return None


def _decode(decode: Callable[[str], R], text: str) -> R:
    try:
        return decode(text)
    except ValueError as error:
        message = f"A stored value no longer fits its type: {explain(error)}"
        raise Refused("graph_changed", message) from error


def _mentions(value: object, needle: str) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return any(_mentions(item, needle) for item in items)
    return needle in (value if isinstance(value, str) else dumps(value)).casefold()
