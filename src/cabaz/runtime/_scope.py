"""One attempt at a task, and a place within it from which steps are taken."""

import asyncio
import inspect
from collections import Counter
from collections.abc import Coroutine
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import Halt, Refused, encode
from cabaz.runtime._history import Progress
from cabaz.runtime._journal import Entry
from cabaz.runtime._session import Hold, Session
from cabaz.runtime._state import StateCursor
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import Budget, ErrorInfo

R = TypeVar("R")


class Attempt:
    def __init__(self, session: Session, name: str) -> None:
        self.session, self.name = session, name
        error = self.progress.error
        self.last_error = ErrorInfo(**error) if error else None
        self.over = False
        """Set once it may take no further step."""
        self.callers: list[asyncio.Task[Any]] = []
        """The asyncio tasks that are in the middle of a call."""
        self.steps: list[Coroutine[Any, Any, Any]] = []
        """Calls and questions that may not have been awaited yet."""
        self.tools_running = 0
        self.awaited: list[str] = []
        self.given_up: list[Failure] = []
        """Transient failures that their call has already retried."""
        self.unreplayed = dict(self.progress.updates)
        """State updates of earlier attempts that this one has yet to come to."""
        self.past = StateCursor(session.graph.state, session.host.journal)
        self._seen: Counter[str] = Counter()

    @property
    def progress(self) -> Progress:
        return self.session.history.tasks[self.name]

    def key(self, stem: str) -> str:
        """The same stem a second time is a second step."""
        self._seen[stem] += 1
        return self.last_key(stem)

    def last_key(self, stem: str) -> str:
        return f"{stem}/{self._seen[stem]}"

    def watch(self, step: Coroutine[Any, Any, R]) -> Coroutine[Any, Any, R]:
        while self.steps and not _unstarted(self.steps[-1]):
            del self.steps[-1]
        self.steps.append(step)
        return step

    def unawaited(self) -> list[Coroutine[Any, Any, Any]]:
        return list(filter(_unstarted, self.steps))

    def gate(self, *, switch: bool = False) -> None:
        session = self.session
        session.heed(switch=switch)
        if self.over or session.ending or session.death:
            raise Halt


@dataclass
class Usage:
    """One running tool: what it may use, and what it reports."""

    tool: Tool[Any]
    key: str
    hold: Hold
    tokens: int = 0
    money: Decimal = Decimal(0)
    model: str | None = None

    def fields(self) -> dict[str, Any]:
        reported = {"tokens": self.tokens, "money": self.money and str(self.money)}
        return {name: value for name, value in (reported | {"model": self.model}).items() if value}


@dataclass(frozen=True)
class Scope:
    attempt: Attempt
    role: str | None
    path: str
    """For the trace: the task, then sub-runs and sequences."""
    prefix: str = ""
    """For keys: sub-runs only, so that grouping calls does not change their identity."""
    subruns: tuple[tuple[str, Budget], ...] = ()
    tools: frozenset[Tool[Any]] | None = None
    usage: Usage | None = None

    def record(
        self,
        kind: str,
        fields: dict[str, Any],
        input: str | None = None,
        output: str | None = None,
        check: Any = None,
    ) -> Entry | None:
        data: dict[str, Any] = {"task": self.attempt.name, **fields}
        if kind != "task":
            data["parent"] = self.path
        if self.role:
            data["role"] = self.role
        if self.subruns:
            data["subruns"] = [name for name, _ in self.subruns]
        return self.attempt.session.record(kind, data, input, output, check)

    def refuse(self, failure: Failure, **fields: Any) -> None:
        self.record("refused", fields | encode(failure, self.attempt.session.secrets))

    def refuse_once(self, failure: Failure, tool: str, *, steps: int = 0) -> None:
        """A replay neither records nor pays for the same refusal again."""
        key = self.attempt.key(f"{self.prefix}refused/{tool}/{failure.code}")
        if key not in self.attempt.progress.refusals:
            hold = Hold(self.attempt.name, self.subruns, steps)
            with self.attempt.session.holding(hold, paid=False):
                self.refuse(failure, tool=tool, key=key, steps=steps)

    def violate(self, refusal: Refused) -> None:
        """Record a breach of the rules and fail the run, whether or not the task catches it."""
        self.refuse(refusal)
        self.attempt.session.end("failed", refusal, at_once=True)


def _unstarted(step: Coroutine[Any, Any, Any]) -> bool:
    return inspect.getcoroutinestate(step) == inspect.CORO_CREATED
