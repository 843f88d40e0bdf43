"""Everything that is known about a run, as a pure fold over its entries."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cabaz.runtime._journal import Entry
from cabaz.runtime._values import CLOSED, FINISHED, Budget, Spend, TaskState

RETRIED = "retry"
"""The status of a failed call that will be made again, and so is never replayed."""


@dataclass(slots=True)
class Tally:
    steps: int = 0
    tokens: int = 0
    money: Decimal = Decimal(0)
    seconds: float = 0

    def add(self, data: dict[str, Any], seconds: str) -> None:
        self.steps += data.get("steps", 0)
        self.tokens += data.get("tokens", 0)
        self.seconds += data.get(seconds, 0)
        if "money" in data:
            self.money += Decimal(data["money"])

    def spend(self) -> Spend:
        return Spend(steps=self.steps, tokens=self.tokens, money=self.money, seconds=self.seconds)


@dataclass
class Progress:
    """What one task has done. Calls, updates and flags are keyed, never ordered."""

    state: TaskState = "pending"
    last: Entry | None = None
    """The entry that gave it that state."""
    first_step: int = 0
    attempts: int = 0
    failures: int = 0
    error: dict[str, Any] | None = None
    calls: dict[str, Entry] = field(default_factory=dict)
    errors: dict[str, Entry] = field(default_factory=dict)
    intents: dict[str, Entry] = field(default_factory=dict)
    """Mutations that were begun, and may or may not have happened."""
    not_before: dict[str, float] = field(default_factory=dict)
    """By tool: the end of a backoff."""
    updates: dict[str, int] = field(default_factory=dict)
    """The position of each in `History.updates`."""
    flags: dict[str, Entry] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    refusals: set[str] = field(default_factory=set)


@dataclass
class Asked:
    question: Entry
    owner: Progress
    reply: Entry | None = None
    """An answer, or the note that none came in time."""


@dataclass
class Ledger:
    """What a task has spent and done to the world. No rollback changes it."""

    origin: str
    begun: Counter[str] = field(default_factory=Counter)
    undone: Counter[str] = field(default_factory=Counter)
    subruns: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))


class History:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.status = "pending"
        self.error: dict[str, Any] | None = None
        self.epoch = 0
        """Counts changes of status. A driver may write only during the epoch that it began."""
        self.request: Entry | None = None
        self.rollback: Entry | None = None
        """One that was begun and is not finished."""
        self.shape: dict[str, Any] = {}
        self.budget = Budget()
        self.spent = Tally()
        self.days: defaultdict[int, Tally] = defaultdict(Tally)
        self.state_version = 0
        self._ledgers: dict[str, Ledger] = {}
        self._names: dict[str, str] = {}
        self._forget_progress()

    def _forget_progress(self) -> None:
        self.standing: list[Entry] = []
        """The entries that no rollback has taken back."""
        self.tasks: defaultdict[str, Progress] = defaultdict(Progress)
        self.asked: dict[str, Asked] = {}
        self.updates: list[Entry] = []
        self.writers: dict[str, Entry] = {}
        self.outcome: str | None = None

    @property
    def step(self) -> int:
        return len(self.entries)

    def name(self, recorded: str) -> str:
        """Today's name for a task."""
        return self._names.get(recorded, recorded)

    def ledger(self, task: str) -> Ledger:
        return self._ledgers.get(task) or self._ledgers.setdefault(task, Ledger(task))

    def waits_for(self, progress: Progress) -> list[Asked]:
        if progress.state != "blocked" or progress.last is None:
            return []
        return [self.asked[id] for id in progress.last.data["questions"] if id in self.asked]

    def open_questions(self) -> list[Asked]:
        if self.status in CLOSED or self.outcome:
            return []
        awaited = {id(asked) for task in self.tasks.values() for asked in self.waits_for(task)}
        return [
            asked
            for asked in self.asked.values()
            if asked.reply is None
            and (id(asked) in awaited or asked.owner.state not in (*FINISHED, "blocked"))
        ]

    def apply(self, entry: Entry) -> None:
        self.entries.append(entry)
        data = entry.data
        if "worked" in data:
            self.spent.add(data, "worked")
            self.days[day_of(entry.at)].add(data, "worked")
            for subrun in data.get("subruns", ()):
                self.ledger(self.name(data["task"])).subruns[subrun].add(data, "seconds")
        match entry.kind:
            case "run":
                self._change_status(entry)
            case "request" if not (self.request and self.request.data["status"] == "cancelled"):
                self.request = entry
            case "rollback":
                self.rollback = entry
            case "intent":
                self.ledger(self.name(data["task"])).begun[data["key"]] += 1
            case "undo" if data["status"] == "success":
                self.ledger(self.name(data["task"])).undone[data["key"]] += 1
            case "state":
                self.state_version += 1
        self._advance(entry)

    def _change_status(self, entry: Entry) -> None:
        data = entry.data
        self.status, self.error = data["status"], data.get("error")
        self.epoch += 1
        if self.request and (
            self.status == "cancelled"
            or (
                self.request.data["status"] == "paused"
                and (self.status != "running" or "by" in data)
            )
        ):
            self.request = None
        if "budget" in data:
            self.budget = Budget(**data["budget"])
        if "shape" in data:
            self._reshape(data["shape"])
        if "rewound_to" in data:
            self._rewind(data["rewound_to"], set(data["kept"]))

    def _reshape(self, shape: dict[str, Any]) -> None:
        self.shape = shape
        for name, task in shape.items():
            self._names.pop(name, None)
            for alias in task["aliases"]:
                self._names[alias] = name
                if alias in self.tasks:
                    self.tasks[name] = self.tasks.pop(alias)
                if alias in self._ledgers:
                    self._ledgers[name] = self._ledgers.pop(alias)

    def _rewind(self, to: int, kept: set[int]) -> None:
        standing = [entry for entry in self.standing if entry.step <= to or entry.step in kept]
        self._forget_progress()
        for entry in standing:
            self._advance(entry)
        self.rollback = None
        self.state_version += 1

    def _advance(self, entry: Entry) -> None:
        self.standing.append(entry)
        data = entry.data
        if entry.kind == "run":
            for name in data.get("again", ()):
                self._try_again(self.tasks[self.name(name)])
        elif entry.kind == "answer":
            self.asked[data["question"]].reply = entry
        elif entry.kind == "state":
            if "task" in data:
                self.tasks[self.name(data["task"])].updates[data["key"]] = len(self.updates)
            self.updates.append(entry)
            self.writers.update(dict.fromkeys(data["fields"], entry))
        elif "task" in data:
            self._advance_task(self.tasks[self.name(data["task"])], entry)

    def _advance_task(self, task: Progress, entry: Entry) -> None:
        data = entry.data
        key, status = data.get("key", ""), data.get("status")
        match entry.kind:
            case "task":
                task.state, task.last = data["status"], entry
                task.first_step = task.first_step or entry.step
                task.attempts += data.get("begins", 0)
                task.error = data.get("error", task.error)
                self.outcome = data.get("outcome", self.outcome)
                if data.get("failed"):
                    task.failures += 1
                    task.errors.clear()
                    task.flags.clear()
            case "intent":
                task.intents[key] = entry
            case "call" if status == "success":
                task.calls[key] = entry
                task.intents.pop(key, None)
            case "call" if status == "not_done":
                task.intents.pop(key, None)
            case "call":
                task.error = data["error"]
                if status != RETRIED:
                    task.errors[key] = entry
                if "not_before" in data:
                    task.not_before[data["tool"]] = data["not_before"]
            case "undo" if status == "success":
                task.calls.pop(key, None)
                task.intents.pop(key, None)
            case "refused":
                task.refusals.add(key)
            case "flag":
                task.flags[key] = entry
            case "question":
                task.questions[key] = data["question"]
                self.asked[data["question"]] = Asked(entry, task)

    def _try_again(self, task: Progress) -> None:
        if task.state != "blocked":  # One that only waited must decide as it did before.
            task.errors.clear()
            task.flags.clear()
        task.state, task.failures = "pending", 0
        for key, question in list(task.questions.items()):
            asked = self.asked[question]
            unanswered = asked.reply is None or asked.reply.data["status"] == "expired"
            if unanswered and (asked.reply or asked.question.data.get("needs_user")):
                asked.reply = asked.reply or asked.question
                del task.questions[key]


def day_of(at: float) -> int:
    return int(at // 86_400)
