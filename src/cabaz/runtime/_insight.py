"""Statistics and alerts. Both are read from the journal; nothing else stores them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Literal

from cabaz.runtime._history import Tally
from cabaz.runtime._journal import Entry
from cabaz.runtime._log import Log, moment
from cabaz.runtime._values import FINISHED, Spend, Value

REPEATS = 3
"""How often an error must come, in one run, to raise an alert."""
LOOP = 5
"""How often a call must give the same result, with nothing new between, to count as a loop."""


class Timing(Value):
    name: str
    count: int
    errors: int
    error_rate: float
    mean_seconds: float
    p95_seconds: float


class RepeatedError(Value):
    code: str
    message: str
    count: int
    runs: int


class Stats(Value):
    statuses: dict[str, int]
    spend: Spend
    tasks: tuple[Timing, ...]
    tools: tuple[Timing, ...]
    transitions: tuple[Timing, ...]
    """Time that tasks spent in one state before the next, named like `blocked → executing`."""
    repeated_errors: tuple[RepeatedError, ...]


class Alert(Value):
    id: str
    """The same for as long as the alert holds, so that it can be shown once."""
    kind: Literal["budget_exhausted", "repeated_error", "no_progress", "question_overdue"]
    run: str
    at: datetime
    subject: str
    """The error code, tool or question."""
    message: str


Samples = defaultdict[str, list[tuple[float, bool]]]


def stats(logs: Iterable[Log]) -> Stats:
    tasks: Samples = defaultdict(list)
    tools: Samples = defaultdict(list)
    transitions: Samples = defaultdict(list)
    errors: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    statuses: Counter[str] = Counter()
    spent = Tally()
    for log in logs:
        statuses[log.history.status] += 1
        spent.add(dict(log.history.spent.spend()), "seconds")
        previous: dict[str, Entry] = {}
        worked: defaultdict[str, float] = defaultdict(float)
        for entry in log.history.entries:
            data = entry.data
            if entry.kind == "call" and "seconds" in data:
                tools[data["tool"]].append((data["seconds"], "error" in data))
            elif entry.kind == "task":
                name, status = data["task"], data["status"]
                worked[name] += data.get("seconds", 0)
                if status in FINISHED and status != "skipped":
                    tasks[name].append((worked.pop(name), status == "failed"))
                if before := previous.get(name):
                    move = f"{before.data['status']} → {status}"
                    transitions[move].append((entry.at - before.at, status == "failed"))
                previous[name] = entry
        for entry in _errors(log):
            error = entry.data["error"]
            errors[error["error_code"], error["message"]].append(log.run)
    repeated = [
        RepeatedError(code=code, message=message, count=len(runs), runs=len(set(runs)))
        for (code, message), runs in errors.items()
        if len(runs) > 1
    ]
    return Stats(
        statuses=statuses,
        spend=spent.spend(),
        tasks=_timings(tasks),
        tools=_timings(tools),
        transitions=_timings(transitions),
        repeated_errors=tuple(sorted(repeated, key=lambda error: -error.count)),
    )


def alerts(log: Log, now: float) -> Iterator[Alert]:
    history = log.history

    def alert(kind: str, subject: str, entry: Entry, message: str) -> Alert:
        fields = {"kind": kind, "run": log.run, "subject": subject, "message": message}
        return Alert.model_validate(
            fields | {"id": f"{log.run}/{kind}/{entry.step}", "at": moment(entry.at)}
        )

    if history.status == "budget-exhausted" and history.error:
        ended = next(entry for entry in reversed(history.entries) if entry.kind == "run")
        yield alert(
            "budget_exhausted", history.error["error_code"], ended, history.error["message"]
        )
    codes: Counter[str] = Counter()
    for entry in _errors(log):
        code = entry.data["error"]["error_code"]
        codes[code] += 1
        if codes[code] == REPEATS:
            message = f"The error {code} keeps coming: {entry.data['error']['message']}"
            yield alert("repeated_error", code, entry, message)
    for entry in _loops(history.entries):
        tool = entry.data["tool"]
        message = f"{entry.data['task']} keeps calling {tool} and getting the same result."
        yield alert("no_progress", tool, entry, message)
    for asked in history.open_questions():
        entry = asked.question
        if now >= (entry.at + entry.data["expires"]) / 2:
            message = f"A question is still unanswered: {log.question(asked).text}"
            yield alert("question_overdue", entry.data["question"], entry, message)


def _errors(log: Log) -> Iterator[Entry]:
    """Each failure once: a task's echo of its call's error is not a second one."""
    last: dict[str, object] = {}
    for entry in log.history.entries:
        data = entry.data
        if "error" in data and "task" in data and not data.get("stopped"):
            direct = entry.kind == "refused" or "seconds" in data or data.get("status") == "retry"
            echo = last.pop(data["task"], None) == data["error"]
            if entry.kind in ("call", "refused"):
                last[data["task"]] = data["error"]
                echo = echo and not direct
            if not echo:
                yield entry


def _loops(entries: Iterable[Entry]) -> Iterator[Entry]:
    known: set[object] = set()
    repeats: defaultdict[str, Counter[object]] = defaultdict(Counter)
    reported: set[str] = set()
    for entry in entries:
        if entry.kind == "call" and entry.data["status"] == "success":
            task = entry.data["task"]
            call = (task, entry.data["tool"], entry.input, entry.output)
            if call not in known:
                known.add(call)
                repeats[task].clear()
            repeats[task][call] += 1
            if repeats[task][call] == LOOP and task not in reported:
                reported.add(task)
                yield entry


def _timings(samples: Samples) -> tuple[Timing, ...]:
    timings = []
    for name, taken in sorted(samples.items()):
        seconds, errors = sorted(s for s, _ in taken), sum(failed for _, failed in taken)
        timings.append(
            Timing(
                name=name,
                count=len(taken),
                errors=errors,
                error_rate=errors / len(taken),
                mean_seconds=sum(seconds) / len(seconds),
                p95_seconds=seconds[-(len(seconds) // 20) - 1],
            )
        )
    return tuple(timings)
