"""One attempt at a task, and a place within it from which steps are taken."""

import asyncio
import inspect
from collections import Counter
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar, cast

from cabaz.runtime import _lineage
from cabaz.runtime._branches import Branch
from cabaz.runtime._budgets import Hold
from cabaz.runtime._codec import explain
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import Done, Halt, Refused, encode, fault
from cabaz.runtime._graph import Graph, Task
from cabaz.runtime._history import GraphProgress
from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import Progress
from cabaz.runtime._recording import Readings, Recording
from cabaz.runtime._sequencer import Sequencer
from cabaz.runtime._session import Draft, Session
from cabaz.runtime._state import StateCursor
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import Budget, ErrorInfo

R = TypeVar("R")


class GraphRun:
    """The run's own graph, or one child graph that a task has started."""

    def __init__(
        self, session: Session, graph: Graph, id: str = "", parent: "Scope | None" = None
    ) -> None:
        self.session, self.graph, self.id, self.parent = session, graph, id, parent
        self.state = StateCursor(graph.state, session.host.journal)

    @property
    def progress(self) -> GraphProgress:
        return self.session.history.graphs[self.id]

    @property
    def start(self) -> Entry:
        """The entry that holds its input."""
        return self.progress.start or self.session.history.entries[0]

    def name_of(self, task: Task[Any]) -> str:
        """The name under which a task is journalled."""
        if not self.id:
            return task.name
        names = [f"{self.id}/{name}" for name in (task.name, *task.aliases)]
        return next((name for name in names if name in self.session.history.tasks), names[0])

    def progress_of(self, task: Task[Any]) -> Progress:
        return self.session.history.tasks[self.name_of(task)]

    def task_named(self, journalled: str) -> Task[Any] | None:
        if not self.id:
            return self.graph.tasks.get(journalled)
        name = journalled.removeprefix(f"{self.id}/")
        return next((t for t in self.graph.tasks.values() if name in (t.name, *t.aliases)), None)

    def result(self, task: Task[R]) -> R:
        progress = self.progress_of(task)
        if progress.state == "failed" and progress.error:
            error = ErrorInfo(**progress.error)
            raise Failure(error.code, error.message, fixer=error.fixer)
        if progress.state != "success" or progress.last is None:
            raise fault("no_result", f"{task.name} was skipped. Read it with ctx.result_or.")
        try:
            return cast(
                R, task.result.decode(self.session.load(progress.last, progress.last.output))
            )
        except ValueError as error:
            message = f"The recorded result of {task.name} no longer fits: {explain(error)}"
            raise Refused("graph_changed", message) from None


class Attempt:
    def __init__(
        self, graph: GraphRun, name: str, stop: Callable[[BaseException], None] = lambda _: None
    ) -> None:
        self.graph, self.session, self.name = graph, graph.session, name
        self.top_task: str = graph.parent.attempt.top_task if graph.parent else name
        """The task of the run's own graph that this one is, or is within."""
        error = self.progress.error
        self.last_error = ErrorInfo(**error) if error else None
        self.over = False
        """Set once it may take no further step."""
        self.returned = False
        """Set once its function has. Steps that were asked for before still go on."""
        self.done: Done | None = None
        """From `ctx.done`. It holds even if nothing awaits the branch that raised it."""
        self.sequencer = Sequencer(self.session, self.unmatched, stop)
        self.readings = Readings(Progress())
        self.replanned: tuple[str, ...] = ()
        """Key prefixes under which `ctx.state` is the present state."""
        self.callers: Counter[asyncio.Task[Any]] = Counter()
        """The asyncio tasks that are in the middle of a call."""
        self.steps: list[Coroutine[Any, Any, Any]] = []
        """Steps that may not have been awaited yet."""
        self.tools_running = 0
        self.given_up: list[Failure] = []
        """Transient failures that their call has already retried."""
        self.clean_up: dict[str, BaseException] = {}
        """Calls that were made in `except` or `finally`, and the error that was being handled."""
        effects, last = self.progress.effects, self.progress.last
        keys = last.data.get("unmatched", ()) if last else ()
        self.after_old_error = {key: effects[key] for key in keys if key in effects}
        """The effects that made it replay a forgotten error, until it takes a new step."""
        self.past = StateCursor(graph.graph.state, self.session.host.journal)
        self.own_version = 0
        """The version of the state after the last update that this attempt has come to."""
        self.recorded_parameters: dict[str, set[frozenset[str]]] = {}
        """By tool: the parameters that it had when earlier attempts called it."""
        self.taken_questions: set[str] = set()
        self.occurrences = _lineage.Occurrences(self.progress.branches)
        self._reads = _lineage.Occurrences({})

    @property
    def progress(self) -> Progress:
        return self.session.log.history.tasks[self.name]

    @property
    def stopping(self) -> bool:
        """Whether the runtime, and not the task's own code, is ending what the task does."""
        return bool(self.over or self.session.ending or self.session.death)

    @property
    def lets_tools_finish(self) -> bool:
        """Whether the run is halting, and only waits for this task's tools in flight.

        No Halt may reach the task's code meanwhile: a TaskGroup or a map would cancel those tools.
        """
        ending = self.session.ending
        at_once = ending is None or ending.at_once or self.over or self.session.death
        return self.tools_running > 0 and not at_once

    def begin_replay(self) -> None:
        progress, asked = self.progress, self.session.history.asked
        questions = (asked[id].question for id in progress.questions.values())
        steps = [entry.step for entry in questions if not entry.data.get("needs_user")]
        asked_at = max((step for step in steps if step < progress.failed_at), default=0)
        self.readings = Readings(progress, asked_at)
        self._reads = _lineage.Occurrences(self.readings.branches)
        self.sequencer.replay(Recording(progress))

    def pass_over(self, prefix: str) -> None:
        """Count every recorded step whose key has this prefix as replayed."""
        self.sequencer.recording.pass_over(prefix)

    def unmatched(self) -> dict[str, Entry]:
        """The recorded effects that this attempt must come to before it may make a new one."""
        recording = self.sequencer.recording
        for key, entry in list(recording.unmatched().items()):
            tool = self.session.host.find_tool(entry) if entry.kind != "child" else None
            if not (tool and tool.effect == "mutate_local" and tool.idempotent):
                break
            recording.match(key)  # Such a write keeps a cache, which the task may since have read.
        return recording.unmatched()

    def key(self, stem: str) -> str:
        """The same stem a second time is a second step."""
        return self.occurrences.next_key(stem)

    def last_key(self, stem: str) -> str:
        return f"{stem}/{self.occurrences.last.get(stem, 0)}"

    def read(self, name: str, make: Callable[[], R]) -> R:
        """A value that is made the first time, and is the same in every replay."""
        occurrence = self._reads.next_number(name)
        value: R | None = self.readings.get(name, occurrence)
        if value is None:
            value = make()
            if not self.stopping or self.lets_tools_finish:
                self.readings.add(name, occurrence, value, _lineage.current())
        return value

    def watch(self, step: Coroutine[Any, Any, R]) -> Coroutine[Any, Any, R]:
        while self.steps and not _unstarted(self.steps[-1]):
            del self.steps[-1]
        self.steps.append(step)
        return step

    def unawaited(self) -> list[Coroutine[Any, Any, Any]]:
        return list(filter(_unstarted, self.steps))

    def gate(self, *, switch: bool = False) -> None:
        """Raises Halt if the task may go no further."""
        self.session.heed(switch=switch)
        if self.stopping:
            raise Halt

    def gate_entry(self) -> None:
        """As `gate`, before an entry that touches nothing outside the journal."""
        self.session.heed(switch=False)
        if self.stopping and not self.lets_tools_finish:
            raise Halt

    def admit_step(self) -> None:
        """Raises Halt for a branch that has outlived its task."""
        if self.over or self.returned:
            raise Halt

    def count_tool(self, change: int) -> None:
        self.tools_running += change
        if self.graph.parent:
            self.graph.parent.attempt.count_tool(change)


@dataclass(slots=True)
class Usage:
    """One running tool: what it may use, and what it reports."""

    tool: Tool[Any]
    key: str
    hold: Hold
    idempotency_key: Callable[[], str]
    repeatable: bool = False
    """Whether it may be unwound and run again, so that a reservation can queue."""
    tokens: int = 0
    money: Decimal = Decimal(0)
    model: str | None = None
    decision: str | None = None

    def fields(self) -> dict[str, Any]:
        if not (self.tokens or self.money or self.model or self.decision):
            return {}
        reported: dict[str, Any] = {"tokens": self.tokens, "money": self.money and str(self.money)}
        reported |= {"model": self.model, "decision": self.decision}
        return {name: value for name, value in reported.items() if value}


@dataclass(frozen=True)
class Scope:
    attempt: Attempt
    role: str | None
    path: str
    """For the trace: the task, then sub-runs, branches and sequences."""
    prefix: str = ""
    """For keys: not sequences, so that grouping calls does not change their identity."""
    subruns: tuple[tuple[str, Budget], ...] = ()
    tools: frozenset[Tool[Any]] | None = None
    usage: Usage | None = None
    branches: tuple[Branch, ...] = ()
    """Of the `ctx.map` calls around it."""
    parent_step: int | None = None
    """For the trace: the step that led to these, if not the start of the attempt."""
    decision: str | None = None

    def draft(
        self, kind: str, fields: dict[str, Any], input: str | None = None, output: str | None = None
    ) -> Draft:
        attempt = self.attempt
        data: dict[str, Any] = {"task": attempt.name}
        if kind != "task":
            data["parent"] = self.path
        if attempt.graph.id:
            data["within"] = attempt.graph.id
        if self.role:
            data["role"] = self.role
        if self.subruns:
            data["subruns"] = [name for name, _ in self.subruns]
        if self.parent_step:
            data["parent_step"] = self.parent_step
        if self.decision:
            data["decision"] = self.decision
        if branch := attempt.occurrences.branches.get(fields.get("key", "")):
            data["branch"] = branch
        data.update(fields)
        return Draft(kind, data, input, output, attempt.readings)

    def record(
        self,
        kind: str,
        fields: dict[str, Any],
        input: str | None = None,
        output: str | None = None,
        check: Any = None,
    ) -> Entry | None:
        return self.attempt.session.commit(self.draft(kind, fields, input, output), check)

    def hold(self) -> Hold:
        return Hold(self.attempt.top_task, self.subruns)

    def refuse(self, failure: Failure, **fields: Any) -> None:
        self.record("refused", fields | encode(failure, self.attempt.session.secrets))

    def refuse_once(self, failure: Failure, tool: str, *, steps: int = 0) -> None:
        """A replay neither records nor pays for the same refusal again."""
        key = self.attempt.key(f"{self.prefix}refused/{tool}/{failure.code}")
        if key not in self.attempt.progress.refusals:
            budgets, hold = self.attempt.session.budgets, self.hold()
            budgets.take_step(hold, steps)
            budgets.change(hold, 0)
            self.refuse(failure, tool=tool, key=key, steps=steps)

    def violate(self, refusal: Refused) -> None:
        """Record a breach of the rules and fail the run, whether or not the task catches it."""
        self.refuse(refusal)
        self.attempt.session.end("failed", refusal, at_once=True)


def _unstarted(step: Coroutine[Any, Any, Any]) -> bool:
    return inspect.getcoroutinestate(step) == inspect.CORO_CREATED
