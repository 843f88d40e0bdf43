"""One run's journal, kept in step with its history, and the views of both."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from cabaz.runtime._clock import Clock
from cabaz.runtime._codec import loads
from cabaz.runtime._history import Asked, History, Progress, day_of
from cabaz.runtime._journal import HOUSEHOLD, Entry, Journal, damaged
from cabaz.runtime._values import ErrorInfo, Event, Gap, Question, Run, TaskInfo

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
"""What reading a damaged entry can raise."""
_EVENT_FIELDS = Event.model_fields.keys()
_BOOKKEEPING = {"worked", "steps", "subruns", "raised", "source", "begins", "failed"}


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
        note_spending: bool = False,
    ) -> Entry | None:
        """Commit one entry. `check` sees all that precedes it, and may raise or return False."""
        while True:
            if check and check() is False:
                return None
            at = self._clock.now().timestamp()
            entry = Entry(self.run, self.history.step + 1, at, kind, data, input, output)
            if kind == "run" or note_spending:
                stored = self._append_and_index(entry)
            elif stored := self.journal.append(entry):
                self.history.apply(stored)
            if stored:
                return stored
            self.catch_up()

    def _append_and_index(self, entry: Entry) -> Entry | None:
        try:
            with self.journal.database.transaction():
                if stored := self.journal.append(entry):
                    self.history.apply(stored)
                    self._index(stored)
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
        wake_at = min((question.expires_at for question in questions), default=None)
        answered = any(a.reply for task in history.tasks.values() for a in history.waits_for(task))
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
            wake_at=(moment(history.entries[-1].at) if answered else wake_at)
            if history.status == "waiting"
            else None,
        )

    def gaps(self) -> tuple[Gap, ...]:
        """In the graph's order, so that they do not depend on which branch was quicker."""
        gaps = []
        for name in self.history.shape:
            task = self.history.tasks.get(name) or Progress()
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
            **{k: v for k, v in data.items() if k in _EVENT_FIELDS},
        )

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
