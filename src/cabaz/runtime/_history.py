"""Everything that is known about a run, as a pure fold over its entries."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import Progress
from cabaz.runtime._values import CLOSED, FINISHED, Budget, Spend

DIVERGED = "replay_diverged"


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
class Asked:
    question: Entry
    owner: Progress
    reply: Entry | None = None
    """An answer, or the note that none came in time."""


class Awaited(NamedTuple):
    """What a task, or one of its branches, waits for. Any one of these wakes it."""

    questions: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    until: float | None = None

    @classmethod
    def any_of(cls, several: "list[Awaited]") -> "Awaited":
        return cls(
            tuple(dict.fromkeys(id for each in several for id in each.questions)),
            tuple(dict.fromkeys(name for each in several for name in each.signals)),
            min((each.until for each in several if each.until is not None), default=None),
        )

    @classmethod
    def by(cls, task: Progress) -> "Awaited":
        data = task.last.data if task.state == "blocked" and task.last else {}
        return cls(data.get("questions", ()), data.get("signals", ()), data.get("until"))


@dataclass
class GraphProgress:
    """The state and outcome of the run's own graph, or of one child graph."""

    updates: list[Entry] = field(default_factory=list)
    writers: dict[str, Entry] = field(default_factory=dict)
    outcome: str | None = None
    start: Entry | None = None
    """Of a child: the entry that holds its input."""


@dataclass
class Ledger:
    """What a task has spent and done to the world. No rollback changes it."""

    origin: str
    starts: list[int] = field(default_factory=list)
    """The step at which each attempt began."""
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
        self._parents: dict[str, str] = {}
        self._forget_progress()

    def _forget_progress(self) -> None:
        self.standing: list[Entry] = []
        """The entries that no rollback has taken back."""
        self.tasks: defaultdict[str, Progress] = defaultdict(Progress)
        self.asked: dict[str, Asked] = {}
        self.graphs: defaultdict[str, GraphProgress] = defaultdict(GraphProgress)
        """By a child's id. The run's own graph is at ""."""
        self.signals: defaultdict[str, deque[Entry]] = defaultdict(deque)
        """By name: those that no task has received yet."""

    @property
    def updates(self) -> list[Entry]:
        return self.graphs[""].updates

    @property
    def outcome(self) -> str | None:
        return self.graphs[""].outcome

    @property
    def step(self) -> int:
        return len(self.entries)

    def name(self, recorded: str) -> str:
        """Today's name for a task."""
        return self._names.get(recorded, recorded)

    def ledger(self, task: str) -> Ledger:
        return self._ledgers.get(task) or self._ledgers.setdefault(task, Ledger(task))

    def top_task(self, data: dict[str, Any]) -> str:
        """The task of the run's own graph that an entry comes from, through any child graphs."""
        return self.name(self._parents[data["within"]] if "within" in data else data["task"])

    def top_tasks(self) -> list[Progress]:
        return [self.tasks[name] for name in self.shape if name in self.tasks]

    def waits_for(self, progress: Progress) -> list[Asked]:
        return [self.asked[id] for id in Awaited.by(progress).questions if id in self.asked]

    def ready_since(self, awaited: Awaited, now: float) -> float | None:
        """When the first of these things came, or None if none has."""
        times = [self.signals[name][0].at for name in awaited.signals if self.signals.get(name)]
        for id in awaited.questions:
            if (asked := self.asked.get(id)) and asked.reply:
                times.append(min(asked.reply.at, asked.question.data["expires"]))
        if awaited.until is not None and awaited.until <= now:
            times.append(awaited.until)
        return min(times, default=None)

    def open_questions(self) -> list[Asked]:
        if self.status in CLOSED or self.outcome:
            return []
        awaited = {id for task in self.top_tasks() for id in Awaited.by(task).questions}
        return [
            asked
            for id, asked in self.asked.items()
            if asked.reply is None and (id in awaited or self._may_yet_be_awaited(asked))
        ]

    def _may_yet_be_awaited(self, asked: Asked) -> bool:
        data = asked.question.data
        top = self.tasks[self.top_task(data)]
        return top.state not in (*FINISHED, "blocked") and asked.owner.state not in FINISHED

    def apply(self, entry: Entry) -> None:
        self.entries.append(entry)
        data = entry.data
        if "worked" in data:
            self.spent.add(data, "worked")
            self.days[day_of(entry.at)].add(data, "worked")
            for subrun in data.get("subruns", ()):
                self.ledger(self.top_task(data)).subruns[subrun].add(data, "seconds")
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
            case "task" if "begins" in data:
                self.ledger(self.name(data["task"])).starts.append(entry.step)
            case "child" if data["status"] == "running":
                self._parents[data["child"]] = self.top_task(data)
            case "state" if "within" not in data:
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
        standing = [
            entry
            for entry in self.standing
            if entry.step <= to or entry.step in kept or entry.kind == "signal"
        ]
        self._forget_progress()
        for entry in standing:
            self._advance(entry)
        for task in self.tasks.values():  # A person rolls back so that it may decide otherwise.
            task.effects = {key: e for key, e in task.effects.items() if e.step <= to}
        self.rollback = None
        self.state_version += 1

    def _advance(self, entry: Entry) -> None:
        self.standing.append(entry)
        kind, data = entry.kind, entry.data
        for name in data.get("again", ()):
            self._try_again(self.tasks[self.name(name)])
        if kind == "answer":
            self._answer(self.asked[data["question"]], entry)
        elif kind == "signal":
            self.signals[data["name"]].append(entry)
        elif kind == "state":
            graph = self.graphs[data.get("within", "")]
            if "task" in data:
                updates = self.tasks[self.name(data["task"])].updates
                updates[data["key"]] = (entry.step, len(graph.updates))
            graph.updates.append(entry)
            graph.writers.update(dict.fromkeys(data["fields"], entry))
        if "task" not in data:
            return
        task = self.tasks[self.name(data["task"])]
        task.apply(entry)
        if kind == "question":
            self.asked[data["question"]] = Asked(entry, task)
        elif kind == "task" and "outcome" in data:
            self.graphs[data.get("within", "")].outcome = data["outcome"]
        elif kind == "child" and data["status"] == "running":
            child = self.graphs[data["child"]]
            child.start = child.start or entry
        elif kind == "wait" and "signal_step" in data:
            self.signals[data["signal"]].popleft()

    def _answer(self, asked: Asked, reply: Entry) -> None:
        asked.reply, question = reply, asked.question.data
        if question.get("code") == DIVERGED and reply.data["status"] == "answered":
            for key in question["unmatched"]:
                asked.owner.effects.pop(key, None)
        elif is_format_1_question(question["key"]):
            asked.owner.positions[question["key"]] = reply.step

    def _try_again(self, task: Progress) -> None:
        waited = task.state == "blocked"  # One that only waited must decide as it did before.
        if not waited:
            task.forget_failures()
            task.forget_failed_signal(self.signals)
        task.state, task.failures = "pending", 0
        acted_on = task.waits_acted_on()
        for key, question in list(task.questions.items()):
            asked = self.asked[question]
            expired = asked.reply is not None and asked.reply.data.get("status") == "expired"
            if asked.question.data.get("needs_user") and (expired or asked.reply is None):
                asked.reply = asked.reply or asked.question
                task.forget_wait(key)
            elif expired and not waited and key not in acted_on:
                task.forget_wait(key)


def is_format_1_question(key: str) -> bool:
    """Format 1 keyed `ctx.ask` without its context, and kept no entry for receiving the answer."""
    return key.split("/")[-3:-2] == ["ask"]


def day_of(at: float) -> int:
    return int(at // 86_400)
