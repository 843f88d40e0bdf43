"""The part of `Runtime` that only reads. It works while another process drives."""

from collections.abc import Iterator
from typing import Any, TypeVar, cast

from cabaz.runtime import _insight
from cabaz.runtime._codec import dumps
from cabaz.runtime._failures import Refused
from cabaz.runtime._graph import Graph, Task
from cabaz.runtime._history import History, Tally, day_of
from cabaz.runtime._host import Host
from cabaz.runtime._insight import Alert, Stats
from cabaz.runtime._journal import HOUSEHOLD
from cabaz.runtime._log import Log
from cabaz.runtime._state import StateCursor
from cabaz.runtime._values import Event, Run, Spend

R = TypeVar("R")
CACHED_RUNS = 32


class Reading:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._cache: dict[str, tuple[Log, dict[Graph, StateCursor]]] = {}

    def get(self, id: str) -> Run:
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
        """Newest first."""
        runs = []
        name = graph.name if isinstance(graph, Graph) else graph
        for id, summary in self._host.journal.runs(name, limit):
            run = Run.model_validate_json(summary) if summary else None
            runs.append(run if run and run.status != "running" else self.get(id))
        return runs

    def input(self, graph: Graph, id: str) -> Any:
        first = self._log(id, graph).history.entries[0]
        return graph.input.decode(self._host.journal.load(first, first.input))

    def state(self, graph: Graph, id: str, at: int | None = None) -> Any:
        """The state now, or as it was just after step `at`."""
        history = self._log(id, graph).history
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
        """Grows with every change of state. One small query when nothing has happened."""
        return self._log(id).history.state_version

    def result(self, id: str, task: Task[R]) -> R:
        tasks = self._log(id).history.tasks
        for name in (task.name, *task.aliases):
            if name in tasks and tasks[name].state == "success" and (entry := tasks[name].last):
                return cast(R, task.result.decode(self._host.journal.load(entry, entry.output)))
        raise Refused("no_result", f"The task {task.name} has no result in run {id}.")

    def events(self, id: str, after: int = 0) -> list[Event]:
        log = self._log(id)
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
        """The events that match every filter, oldest run first."""
        logs = [self._log(run)] if run else [self._read(HOUSEHOLD), *reversed([*self._logs()])]
        wanted = {"tool": tool, "role": role, "task": task}
        needle = containing and containing.casefold()
        for log in logs:
            for entry in log.history.entries:
                data = entry.data
                if any(value not in (None, data.get(name)) for name, value in wanted.items()):
                    continue
                if error_code not in (None, (data.get("error") or {}).get("error_code")):
                    continue
                event = log.event(entry)
                if not needle or _mentions([event.input, event.output], needle):
                    yield event

    def stats(self, graph: Graph | str | None = None, limit: int | None = None) -> Stats:
        """Over the newest `limit` runs, or all."""
        return _insight.stats(self._logs(graph.name if isinstance(graph, Graph) else graph, limit))

    def alerts(self, run: str | None = None, limit: int | None = 20) -> list[Alert]:
        """Of one run, or of the newest `limit`."""
        now = self._host.clock.now().timestamp()
        ids = [run] if run else [id for id, _ in self._host.journal.runs(None, limit)]
        return [alert for id in ids for alert in _insight.alerts(self._log(id), now)]

    def spent_today(self) -> Spend:
        """By all of the household's runs, as the daily cap counts it."""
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

    def _logs(self, graph: str | None = None, limit: int | None = None) -> Iterator[Log]:
        return (self._read(id) for id, _ in self._host.journal.runs(graph, limit))


def _mentions(value: object, needle: str) -> bool:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return any(_mentions(item, needle) for item in items)
    return needle in (value if isinstance(value, str) else dumps(value)).casefold()
