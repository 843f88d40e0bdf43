"""A run's past, worked out from its events: each task's state at a step, and the timeline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from cabaz.runtime import Event, Run, TaskInfo

_AT_WORK = ("executing", "retry", "blocked")


def under_todays_names(events: Sequence[Event]) -> list[Event]:
    """A graph may rename a task between one resume and the next."""
    shapes = (event.detail.get("shape", {}) for event in events if event.kind == "run")
    names = {
        old: name for shape in shapes for name, task in shape.items() for old in task["aliases"]
    }
    return [e.model_copy(update={"task": names[e.task]}) if e.task in names else e for e in events]


def tasks_at(run: Run, events: Sequence[Event], step: int) -> list[TaskInfo]:
    if step >= run.step:
        return list(run.tasks)
    standing: list[Event] = []
    for event in events[:step]:
        if event.kind == "task":
            standing.append(event)
        elif (to := event.detail.get("rewound_to")) is not None:
            standing = [e for e in standing if e.step <= to or e.step in event.detail["kept"]]
        if again := event.detail.get("again"):
            standing = [e for e in standing if e.task not in again]
    states = {event.task: event.status for event in standing}
    return [
        task.model_copy(update={"state": states.get(task.name, "pending")}) for task in run.tasks
    ]


@dataclass(frozen=True)
class Mark:
    """Places are percentages of the timeline."""

    start: float
    length: float
    state: str
    step: int


@dataclass(frozen=True)
class Lane:
    task: str
    marks: list[Mark]
    seconds: float


@dataclass(frozen=True)
class Timeline:
    lanes: list[Lane]
    places: list[float]
    """Of each event."""
    breaks: list[float]
    """Where the run stood still. That time is cut out, or a night's wait would hide the work."""
    seconds: float


def timeline(events: Sequence[Event]) -> Timeline:
    gaps, resumed, running = [0.0], [], False
    for index, (before, event) in enumerate(pairwise(events), 1):
        running = before.status == "running" if before.kind == "run" else running
        starts = event.kind == "run" and event.status == "running"
        gaps.append(max(0, (event.at - before.at).total_seconds()) if running and not starts else 0)
        resumed += [index] * starts
    clock = list(accumulate(gaps))
    places = [100 * (at / clock[-1] if clock[-1] else n / len(clock)) for n, at in enumerate(clock)]

    changes = defaultdict(list)
    errors = defaultdict(list)
    for index, event in enumerate(events):
        if event.task and event.kind == "task":
            changes[event.task].append(index)
        if event.task and event.error:
            errors[event.task].append(Mark(places[index], 0, "error", event.step))
    lanes = []
    for task, indexes in changes.items():
        spans = [
            (start, end)
            for start, end in pairwise([*indexes, len(events) - 1])
            if events[start].status in _AT_WORK
        ]
        bars = [
            Mark(places[a], places[b] - places[a], events[a].status or "", events[a].step)
            for a, b in spans
        ]
        if bars:
            lanes.append(
                Lane(task, bars + errors[task], sum(clock[b] - clock[a] for a, b in spans))
            )
    return Timeline(lanes, places, [places[index] for index in resumed[1:]], clock[-1])
