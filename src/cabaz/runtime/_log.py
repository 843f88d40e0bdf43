"""One run's journal, kept in step with its history, and the views of both."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from cabaz.runtime._clock import Clock
from cabaz.runtime._codec import loads
from cabaz.runtime._history import Asked, Awaited, History, day_of
from cabaz.runtime._journal import HOUSEHOLD, Entry, Journal, damaged
from cabaz.runtime._progress import Progress
from cabaz.runtime._values import CLOSED, ErrorInfo, Event, Gap, Question, Run, TaskInfo

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What reading a damaged entry can raise."""
_EVENT_FIELDS = Event.model_fields.keys()
_BOOKKEEPING = {"worked", "steps", "subruns", "raised", "source", "begins", "failed"}
_BOOKKEEPING |= {"readings", "branch", "attributes"}
_DECISIONS = {
    "intent": "call_tool",
    "call": "call_tool",
    "refused": "refuse",
    "question": "ask_person",
    "wait": "wait",
    "child": "run_child",
    "state": "update_state",
    "flag": "flag_gap",
    "undo": "undo",
}
_TASK_DECISIONS = {
    "success": "done",
    "failed": "fail",
    "retry": "retry",
    "blocked": "wait",
    "skipped": "skip",
}


class Log:
    def __init__(self, journal: Journal, run: str, clock: Clock) -> None:
        self.journal, self.run, self._clock = journal, run, clock
        self.history = History()

    def catch_up(self) -> History:
        history = self.history
        entries = self.journal.read(self.run, after=max(0, history.step - 1))
        if history.step and (not entries or entries.pop(0).at != history.entries[-1].at):
            # The run was deleted, and its id may have been used again.
            self.history = History()
            return self.catch_up()
        for entry in entries:
            if entry.step != history.step + 1:
                raise damaged(self.run)
            try:
                history.apply(entry)
            except MALFORMED as error:
                self.history = History()  # It holds half of that entry.
                raise damaged(self.run) from error
        return history

    def append(
        self,
        kind: str,
        data: dict[str, Any],
        input: str | None = None,
        output: str | None = None,
        *,
        check: Callable[[], object] | None = None,
    ) -> Entry | None:
        """Commit one entry. `check` sees all that precedes it, and may raise or return False."""
        entries = self.append_all([(kind, data, input, output)], check=check)
        return entries[0] if entries else None

    def append_all(
        self,
        rows: Sequence[tuple[str, dict[str, Any], str | None, str | None]],
        *,
        check: Callable[[], object] | None = None,
        note_spending: bool = False,
    ) -> list[Entry]:
        """As `append`, for several entries in one commit."""
        while not (check and check() is False):
            at, first = self._clock.now().timestamp(), self.history.step + 1
            entries = [Entry(self.run, step, at, *row) for step, row in enumerate(rows, first)]
            indexed = note_spending or entries[0].kind == "run"
            if indexed or len(entries) > 1:
                stored = self._append_together(entries, indexed)
            else:
                stored = self._append(entries)
            if stored:
                return stored
            self.catch_up()
        return []

    def _append(self, entries: list[Entry]) -> list[Entry]:
        """Only the first step can be taken, since whoever writes a later one must have read it."""
        stored = []
        for entry in entries:
            if (added := self.journal.append(entry)) is None:
                break
            self.history.apply(added)
            stored.append(added)
        return stored

    def _append_together(self, entries: list[Entry], indexed: bool) -> list[Entry]:
        try:
            with self.journal.database.transaction():
                if (stored := self._append(entries)) and indexed:
                    self._index(stored[-1])
                return stored
        except BaseException:
            self.history = History()  # It may hold an entry that was never committed.
            raise

    def _index(self, entry: Entry) -> None:
        today = day_of(entry.at)
        if spent := self.history.days.get(today):
            self.journal.note_spending(self.run, today, spent.spend())
        if entry.kind == "run":
            run = self.view()
            self.journal.index(self.run, run.graph, run.step, run.model_dump_json())

    def view(self) -> Run:
        """As the journal has it: only the run's lock tells whether "running" is still true."""
        history = self.history
        first = history.entries[0]
        questions = tuple(map(self.question, history.open_questions()))
        awaited = Awaited.any_of([Awaited.by(task) for task in history.top_tasks()])
        deadlines = [question.expires_at for question in questions]
        deadlines += [moment(awaited.until)] if awaited.until is not None else []
        if history.ready_since(awaited, -math.inf) is not None:
            deadlines.append(moment(history.entries[-1].at))
        return Run(
            id=self.run,
            graph=first.data["graph"],
            status=history.status,
            input=self._json(first, first.input),
            created_at=moment(first.at),
            updated_at=moment(history.entries[-1].at),
            step=history.step,
            state_version=history.state_version,
            tasks=tuple(self._tasks()),
            gaps=self.gaps(),
            error=ErrorInfo(**history.error) if history.error else None,
            questions=questions,
            budget=history.budget,
            spend=history.spent.spend(),
            driven=False,
            wake_at=min(deadlines, default=None) if history.status == "waiting" else None,
            signals=awaited.signals if history.status not in CLOSED else (),
        )

    def gaps(self) -> tuple[Gap, ...]:
        """In the graph's order, so that they do not depend on which branch was quicker."""
        gaps = []
        tasks, shape = self.history.tasks, self.history.shape
        in_children = [n for n, task in tasks.items() if task.last and "within" in task.last.data]
        for name in (*shape, *sorted(in_children)):
            task = tasks.get(name) or Progress()
            entries = list(task.flags.values())
            if task.state == "failed" and task.last and task.last.data.get("gap"):
                entries.append(task.last)
            gaps += [
                Gap(task=name, code=e["error_code"], message=e["message"], fixer=e["fixer"])
                for e in (entry.data["error"] for entry in entries)
            ]
        return tuple(dict.fromkeys(gaps))

    def question(self, asked: Asked) -> Question:
        entry = asked.question
        return Question(
            id=entry.data["question"],
            task=self.history.name(entry.data["task"]),
            code=entry.data.get("code"),
            asked_at=moment(entry.at),
            expires_at=moment(entry.data["expires"]),
            **self._json(entry, entry.input),
        )

    def event(self, entry: Entry) -> Event:
        data = entry.data
        return Event(
            run=self.run,
            step=entry.step,
            at=moment(entry.at),
            kind=entry.kind,
            input=self._json(entry, entry.input),
            output=self._json(entry, entry.output),
            detail={k: v for k, v in data.items() if not (k in _EVENT_FIELDS or k in _BOOKKEEPING)},
            **self._cause(entry) | {k: v for k, v in data.items() if k in _EVENT_FIELDS},
        )

    def _cause(self, entry: Entry) -> dict[str, Any]:
        """An event's `parent_step` and `decision`, for an entry that names none itself."""
        history, data = self.history, entry.data
        if entry.kind == "answer" and (asked := history.asked.get(data["question"])):
            return {"parent_step": asked.question.step}
        if "task" not in data:
            return {}
        starts = history.ledger(history.name(data["task"])).starts
        before = bisect_left(starts, entry.step)
        parent = starts[before - 1] if before and "begins" not in data else None
        if entry.kind == "task":
            return {"parent_step": parent, "decision": _TASK_DECISIONS.get(data["status"])}
        return {"parent_step": parent, "decision": _DECISIONS.get(entry.kind)}

    def _tasks(self) -> Iterator[TaskInfo]:
        history = self.history
        for name, shape in history.shape.items():
            task = history.tasks.get(name) or Progress()
            state = task.state
            if state in ("pending", "executing", "retry", "blocked"):
                if history.outcome or history.status == "cancelled":
                    state = "skipped"
                elif state == "executing" and history.status != "running":
                    state = "pending"
            yield TaskInfo(
                name=name,
                state=state,
                after=shape["after"],
                role=shape["role"],
                optional=shape["optional"],
                attempts=task.attempts,
                error=ErrorInfo(**task.error) if task.error and state != "success" else None,
            )

    def _json(self, entry: Entry, text: str | None) -> Any:
        return loads(self.journal.load(entry, text))


class KillSwitch(Log):
    """The household's own journal, which belongs to no run."""

    def __init__(self, journal: Journal, clock: Clock) -> None:
        super().__init__(journal, HOUSEHOLD, clock)

    def note(self, kind: str, data: dict[str, Any]) -> None:
        self.catch_up()
        self.append(kind, data)

    def engaged(self) -> bool:
        switches = (e for e in reversed(self.catch_up().entries) if e.kind == "switch")
        return next((entry.data["status"] == "stopped" for entry in switches), False)


def moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)
