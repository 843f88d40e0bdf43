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
TURN = "model_turn"
"""The tool under which an agent's turns are recorded."""
FINAL_TASK_SKIPPED = "final_task_skipped"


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
    """Durations, error rates and spending over many runs, from `Runtime.stats`."""

    statuses: dict[str, int]
    spend: Spend
    tasks: tuple[Timing, ...]
    tools: tuple[Timing, ...]
    transitions: tuple[Timing, ...]
    """Time that tasks spent in one state before the next, named like `blocked → executing`."""
    repeated_errors: tuple[RepeatedError, ...]


class Alert(Value):
    """Something about a run that a person should look at, from `Runtime.alerts`."""

    id: str
    """The same for as long as the alert holds, so that it can be shown once."""
    kind: Literal[
        "budget_exhausted", "repeated_error", "no_progress", "question_overdue", "ended_early"
    ]
    run: str
    at: datetime
    subject: str
    """The error code, tool, question or task."""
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

    spent_subrun = history.error and history.error["error_code"] == "budget_exhausted"
    if history.error and (history.status == "budget-exhausted" or spent_subrun):
        ended = next(entry for entry in reversed(history.entries) if entry.kind == "run")
        yield alert(
            "budget_exhausted", history.error["error_code"], ended, history.error["message"]
        )
    elif spent := next(filter(_went_on_without_budget, history.standing), None):
        error = spent.data["error"]
        yield alert("budget_exhausted", error["error_code"], spent, error["message"])
    for entry in history.standing:
        if entry.kind == "flag" and entry.data["key"] == FINAL_TASK_SKIPPED:
            yield alert("ended_early", entry.data["task"], entry, entry.data["error"]["message"])
    if history.status == "cancelled":
        return
    succeeded = _last_successes(history.entries)

    def recovered(entry: Entry, tool: str | None = None) -> bool:
        task = entry.data["task"]
        return entry.step < max(succeeded.get((task, None), 0), succeeded.get((task, tool), 0))

    codes: Counter[str] = Counter()
    for entry in (e for e in _errors(log) if not recovered(e, e.data.get("tool"))):
        code = entry.data["error"]["error_code"]
        codes[code] += 1
        if codes[code] == REPEATS:
            message = f"The error {code} keeps coming: {entry.data['error']['message']}"
            yield alert("repeated_error", code, entry, message)
    for entry, caller, tool in _loops(log):
        message = f"{caller} keeps calling {tool} and getting the same result."
        if not recovered(entry):
            yield alert("no_progress", tool, entry, message)
    for asked in history.open_questions():
        entry = asked.question
        if now >= (entry.at + entry.data["expires"]) / 2:
            message = f"A question is still unanswered: {log.question(asked).text}"
            yield alert("question_overdue", entry.data["question"], entry, message)


def _last_successes(entries: Iterable[Entry]) -> dict[tuple[str, str | None], int]:
    """The last step at which each task's tool succeeded; under None, the task itself."""
    return {
        (entry.data["task"], entry.data.get("tool")): entry.step
        for entry in entries
        if entry.kind in ("call", "task") and entry.data["status"] == "success"
    }


def _went_on_without_budget(entry: Entry) -> bool:
    """Whether an entry notes a gap that a sub-run left when it had spent its own budget."""
    gap = entry.kind == "flag" or (entry.kind == "task" and entry.data.get("gap"))
    return bool(gap) and entry.data["error"]["error_code"] == "budget_exhausted"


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


def _loops(log: Log) -> Iterator[tuple[Entry, str, str]]:
    """Yield the entry at which each loop became one, with who is looping and on which tool."""
    known: set[object] = set()
    repeats: defaultdict[str, Counter[object]] = defaultdict(Counter)
    reported: set[str] = set()
    for entry, caller, tool, result in _results(log):
        call = (caller, tool, result)
        if call not in known:
            known.add(call)
            repeats[caller].clear()
        repeats[caller][call] += 1
        if repeats[caller][call] == LOOP and caller not in reported:
            reported.add(caller)
            yield entry, entry.data["role" if entry.data["tool"] == TURN else "task"], tool


def _results(log: Log) -> Iterator[tuple[Entry, str, str, object]]:
    """Yield each call with its caller, its tool, and what went in and came out.

    An agent's calls are read from its turns, which hold those that were refused or failed too.
    """
    asked: dict[str, list[dict[str, str]]] = {}
    for entry in log.history.entries:
        data = entry.data
        if entry.kind != "call" or data["status"] != "success":
            continue
        agent = f"{data['task']}/{data['subruns'][-1]}" if data.get("subruns") else None
        if not (agent and (agent in asked or data["tool"] == TURN)):
            yield entry, data["task"], data["tool"], (entry.input, entry.output)
        elif data["tool"] == TURN:
            turn = log.event(entry).output
            for call, shown in zip(asked.get(agent, ()), turn["shown"], strict=False):
                yield entry, agent, call["name"], (call["arguments"], shown)
            text = {"name": "done", "arguments": turn["reply"]["text"]}
            asked[agent] = turn["reply"]["calls"] or [text]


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
