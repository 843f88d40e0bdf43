"""Loads a run's journal, starts whatever is ready, and returns when it is finished or waiting."""

import asyncio
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import Any

from cabaz.runtime import _questions
from cabaz.runtime._failures import Halt, Refused
from cabaz.runtime._graph import Graph
from cabaz.runtime._history import History
from cabaz.runtime._session import Ending, Session
from cabaz.runtime._values import FINISHED
from cabaz.runtime._worker import Worker, wait_out

POLL_SECONDS = 0.05
"""How soon a cancel, a pause, an answer or a time-out is noticed."""


class Driver:
    def __init__(self, session: Session) -> None:
        self._session, graph = session, session.graph
        self._resources = {name: asyncio.Semaphore(n) for name, n in graph.resources.items()}
        self._order = TopologicalSorter(
            {task.name: [each.name for each in task.after] for task in graph.tasks.values()}
        )
        self._order.prepare()
        self._reached: list[str] = []
        """Unfinished tasks whose dependencies have finished."""
        self._workers: dict[str, Worker] = {}

    async def drive(self) -> None:
        try:
            with suppress(Halt):
                while not self._turn():
                    if jobs := [worker.job for worker in self._workers.values()]:
                        await asyncio.wait(
                            jobs, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                        )
        finally:
            for worker in self._workers.values():
                worker.stop()
            await wait_out([worker.job for worker in self._workers.values()])

    def _turn(self) -> bool:
        """Returns True once the run's new status is recorded."""
        session = self._session
        for name, worker in list(self._workers.items()):
            if worker.job.done():
                del self._workers[name]
                if not worker.job.cancelled():
                    worker.job.result()
        session.catch_up()
        session.heed(switch=True)
        _questions.expire_overdue(session)
        seen = session.history.step
        self._advance()
        if (outcome := session.history.outcome) and not _overrides_outcome(session.ending):
            session.ending = Ending(outcome, {}, at_once=True)
        late = bool(self._reached) and session.out_of_time()
        if late:
            with suppress(Halt):
                session.exhaust("seconds")
        if ending := session.ending:
            for worker in self._workers.values():
                if ending.at_once or late or not worker.attempt.tools_running:
                    worker.stop()
        else:
            self._start_ready()
        for worker in self._workers.values():
            worker.stop_if_late()
        if self._workers:
            return False
        ending = ending or Ending("waiting" if self._reached else "success", {}, at_once=False)
        data = {"status": ending.status, **ending.fields}
        # An answer or a cancel that got in first sends the driver round again.
        return bool(session.record("run", data, check=lambda: session.history.step == seen))

    def _advance(self) -> None:
        """Step past finished tasks. One that failed, and was needed, ends the run."""
        session = self._session
        todo, self._reached = [*self._reached, *self._order.get_ready()], []
        for name in todo:
            progress = session.history.tasks[name]
            last = progress.last.data if progress.last else {}
            if progress.state not in FINISHED or name in self._workers:
                self._reached.append(name)
            elif progress.state == "failed" and not last["gap"]:
                self._reached.append(name)
                session.ending = session.ending or Ending("failed", {"error": last["error"]}, True)
            else:
                self._order.done(name)
                todo += self._order.get_ready()

    def _start_ready(self) -> None:
        session = self._session
        for name in self._reached:
            awaited = session.history.waits_for(session.history.tasks[name])
            if name not in self._workers and (not awaited or any(a.reply for a in awaited)):
                self._workers[name] = Worker(session, session.graph.tasks[name], self._resources)


def _overrides_outcome(ending: Ending | None) -> bool:
    return ending is not None and ending.status in ("cancelled", "failed")


def opening(graph: Graph, history: History, *, again: bool) -> dict[str, Any]:
    """The entry with which a driver takes a run. With `again`, failed tasks get another try."""
    data: dict[str, Any] = {"status": "running"}
    names = {old: task.name for task in graph.tasks.values() for old in (task.name, *task.aliases)}
    if (shape := graph.shape()) != history.shape:
        data["shape"] = shape
        added = set(graph.tasks) - {names.get(name) for name in history.shape}
        for name in history.shape.keys() - names.keys():
            if added and (history.ledger(name).begun or history.tasks[name].questions):
                message = (
                    f"The task {name} has acted in this run, and is no longer in the graph."
                    f" If it was renamed, give the new task aliases=[{name!r}]."
                )
                raise Refused("graph_changed", message)
    if again:
        retried = dict.fromkeys(
            names[name]
            for name, task in history.tasks.items()
            if name in names
            and (
                (task.state == "failed" and history.status == "failed")
                or any(asked.question.data.get("needs_user") for asked in history.waits_for(task))
            )
        )
        for task in graph.tasks.values():
            # What went on without a failed task must now take its result into account.
            if any(each.name in retried for each in task.after):
                retried[task.name] = None
        data |= {"by": "resume", "again": list(retried)}
    return data
