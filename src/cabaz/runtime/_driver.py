"""Loads a run's journal, starts whatever is ready, and returns when it is finished or waiting."""

from contextlib import suppress
from typing import Any

from cabaz.runtime import _questions
from cabaz.runtime._context import Context
from cabaz.runtime._failures import Halt, Refused
from cabaz.runtime._graph import Graph, with_dependants
from cabaz.runtime._history import DIVERGED, History
from cabaz.runtime._progress import Progress
from cabaz.runtime._scheduler import Scheduler
from cabaz.runtime._scope import GraphRun
from cabaz.runtime._session import Ending, Session


class Driver:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tasks = Scheduler(GraphRun(session, session.graph), Context)

    async def drive(self) -> None:
        try:
            with suppress(Halt):
                while not self._turn():
                    await self._tasks.wait()
        finally:
            await self._tasks.stop()

    def _turn(self) -> bool:
        """Returns True once the run's new status is recorded."""
        session, tasks = self._session, self._tasks
        tasks.collect()
        session.catch_up()
        session.heed(switch=True)
        _questions.expire_overdue(session)
        seen = session.history.step
        if failed := tasks.advance():
            failure = Ending("failed", {"error": failed.data["error"]}, at_once=True)
            session.ending = session.ending or failure
        if (outcome := session.history.outcome) and not _overrides_outcome(session.ending):
            session.ending = Ending(outcome, {}, at_once=True)
        late = bool(tasks.reached) and session.budgets.out_of_time()
        if late:
            with suppress(Halt):
                session.budgets.exhaust("seconds")
        if ending := session.ending:
            for worker in tasks.workers.values():
                if ending.at_once or late or not worker.attempt.tools_running:
                    worker.stop()
        else:
            tasks.start_ready()
        tasks.poll()
        session.stop_late_tools()
        if tasks.workers:
            return False
        ending = ending or Ending("waiting" if tasks.reached else "success", {}, at_once=False)
        data = {"status": ending.status, **ending.fields}
        # An answer or a cancel that got in first sends the driver round again.
        return bool(session.record("run", data, check=lambda: session.history.step == seen))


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
        diverged = (history.error or {}).get("error_code") == DIVERGED
        retried = [
            names[name]
            for name, task in history.tasks.items()
            if name in names
            and (
                (task.state == "failed" and history.status == "failed" and not diverged)
                or _needs_help(history, task)
            )
        ]
        # A child graph's failed tasks try again when its parent comes to it.
        in_children = [
            name
            for name, task in history.tasks.items()
            if _needs_help(history, task) and task.last and "within" in task.last.data
        ]
        data |= {"by": "resume", "again": [*with_dependants(graph, retried), *in_children]}
    return data


def _needs_help(history: History, task: Progress) -> bool:
    return any(asked.question.data.get("needs_user") for asked in history.waits_for(task))
