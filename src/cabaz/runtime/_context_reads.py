"""The part of `Context` that only reads."""

import functools
import random
import secrets
from bisect import bisect_left
from datetime import UTC, datetime
from typing import Any, Generic, cast
from uuid import UUID

from typing_extensions import TypeVar

from cabaz.runtime._failures import Refused
from cabaz.runtime._graph import Task
from cabaz.runtime._scope import Scope
from cabaz.runtime._threads import on_loop
from cabaz.runtime._values import ErrorInfo, Gap, Spend

Deps = TypeVar("Deps", default=Any)
Input = TypeVar("Input", default=Any)
State = TypeVar("State", default=Any)
R = TypeVar("R")
T = TypeVar("T")


class ContextReads(Generic[Deps, Input, State]):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._attempt = scope.attempt
        self._session = scope.attempt.session
        self._graph = scope.attempt.graph

    @property
    def run_id(self) -> str:
        """The id of the run."""
        return self._session.log.run

    @property
    def deps(self) -> Deps:
        """What was given to `Runtime.run` or `resume` as `deps`. It is never stored."""
        return cast(Deps, self._session.deps)

    @functools.cached_property
    def input(self) -> Input:
        """The input of the run or child graph, as its graph's `input` type."""
        start = self._graph.start
        return cast(Input, self._graph.graph.input.decode(self._session.load(start, start.input)))

    @property
    @on_loop
    def state(self) -> State:
        """The graph's state. A replay gets it as it was first read at that point."""
        attempt, graph, prefix = self._attempt, self._graph, self._scope.prefix
        if self._scope.usage or prefix.startswith(attempt.replanned):
            version = self._present_version()
        else:
            version = attempt.read(f"{prefix}state", self._unrecorded_version)
        updates = graph.progress.updates
        if version < len(updates):
            return cast(State, attempt.past.at(updates, version))
        return cast(State, graph.state.at(updates))

    @property
    def gaps(self) -> tuple[Gap, ...]:
        """The parts that the run has gone on without so far."""
        return self._session.log.gaps()

    @property
    def last_error(self) -> ErrorInfo | None:
        """What last went wrong in this task, if it is being retried or resumed.

        A task that reads it may decide otherwise than the attempt that failed.
        """
        self._attempt.sequencer.recording.excuse_before(self._attempt.progress.failed_at)
        return self._attempt.last_error

    @property
    def spend(self) -> Spend:
        """What this sub-run or child graph has spent, or else the run."""
        history, subruns = self._session.history, self._scope.subruns
        if subruns:
            return history.ledger(self._attempt.top_task).subruns[subruns[-1][0]].spend()
        return history.spent.spend()

    def now(self) -> datetime:
        """Return the time by the live clock. It differs in a replay, unlike `recorded_now`."""
        return self._session.clock.now()

    def recorded_now(self) -> datetime:
        """Return the time at which the task first came to this line, in UTC."""
        self._outside_tools("record the time")
        at = self._attempt.read(f"{self._scope.prefix}time", self._session.now)
        return datetime.fromtimestamp(at, UTC)

    def random(self) -> random.Random:
        """Return a new generator, which gives the same numbers in a replay. Not for secrets."""
        return random.Random(self._random_bits())

    def uuid(self) -> UUID:
        """Return a new random UUID, which is the same in a replay."""
        return UUID(hex=self._random_bits(), version=4)

    def result(self, task: Task[R]) -> R:
        """Return the result of a `task` that this one comes after, or raise its error."""
        own = self._own_task()
        if task not in own.after and task.name not in own.ancestors:
            message = f"{own.name} reads {task.name}, so it must come after it."
            raise Refused("not_a_dependency", message)
        return self._graph.result(task)

    def result_or(self, task: Task[R], default: T) -> R | T:
        """Return the result of a `task`, or `default` if it was skipped or failed."""
        ended_without = self._graph.progress_of(task).state in ("failed", "skipped")
        missing = ended_without and task.name in self._own_task().ancestors
        return default if missing else self.result(task)

    def _random_bits(self) -> str:
        self._outside_tools("record a random value")
        return self._attempt.read(f"{self._scope.prefix}random", lambda: secrets.token_hex(16))

    def _present_version(self) -> int:
        self._session.catch_up()
        return len(self._graph.progress.updates)

    def _unrecorded_version(self) -> int:
        """The present, or for a format 1 journal the state before the task's next recorded act."""
        version, before = self._present_version(), self._attempt.sequencer.recording.next_change()
        if before is None:
            return version
        past = bisect_left(self._graph.progress.updates, before, key=lambda entry: entry.step)
        return max(past, self._attempt.own_version)

    def _outside_tools(self, act: str) -> None:
        if self._scope.usage:
            raise Refused("not_in_task", f"A tool cannot {act}. Its task can.")

    def _own_task(self) -> Task[Any]:
        return cast(Task[Any], self._graph.task_named(self._attempt.name))
