"""What one task has done, as a fold over its entries."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any

from cabaz.runtime._journal import Entry
from cabaz.runtime._values import TaskState

RETRIED = "retry"
"""The status of a failed call that will be made again."""
SIGNAL_TIMEOUT = "signal_timeout"
BAD_SIGNAL = "bad_signal"


def branch_of(entry: Entry) -> object:
    """What the steps of one branch of a task have in common."""
    return entry.data["parent"], entry.data.get("branch")


@dataclass
class Progress:
    """A step is found by its key. Its position says when the task was given its outcome."""

    state: TaskState = "pending"
    last: Entry | None = None
    """The entry that gave it that state."""
    first_step: int = 0
    attempts: int = 0
    failures: int = 0
    failed_at: int = 0
    """The step at which it last failed or asked for help."""
    error: dict[str, Any] | None = None
    calls: dict[str, Entry] = field(default_factory=dict)
    errors: dict[str, Entry] = field(default_factory=dict)
    forgotten: dict[str, Entry] = field(default_factory=dict)
    """The errors of steps that are to be made again, since their task has failed."""
    cancelled: set[str] = field(default_factory=set)
    """Steps that the task's own code cancelled, such as the losers of a race."""
    positions: dict[str, int] = field(default_factory=dict)
    intents: dict[str, Entry] = field(default_factory=dict)
    """Mutations that were begun, and may or may not have happened."""
    effects: dict[str, Entry] = field(default_factory=dict)
    """The first entry of each mutation and child graph that a replay must come to again."""
    clean_up: dict[str, Entry] = field(default_factory=dict)
    """Mutations that a failure passed through, and that may have undone earlier ones."""
    replanned: list[range] = field(default_factory=list)
    """Steps whose effects were decided from a fresh read that has changed since."""
    not_before: dict[str, float] = field(default_factory=dict)
    """By tool: the end of a backoff."""
    updates: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The step of each, and the number of its graph's updates before it."""
    readings: list[Entry] = field(default_factory=list)
    """Entries that carry what the task had read of the state, the clock and random numbers."""
    flags: dict[str, Entry] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    waits: dict[str, Entry] = field(default_factory=dict)
    """The start of each timer and wait for a signal."""
    woken: dict[str, Entry] = field(default_factory=dict)
    """The end of each wait: for a timer, a signal or an answer."""
    refusals: set[str] = field(default_factory=set)
    branches: dict[str, str] = field(default_factory=dict)
    """By key: the asyncio branch that took a step, unless it was the task itself."""

    def apply(self, entry: Entry) -> None:
        data = entry.data
        key, status = data.get("key", ""), data.get("status")
        if "readings" in data:
            self.readings.append(entry)
        if "branch" in data:
            self.branches[key] = data["branch"]
        match entry.kind:
            case "task":
                self._change_state(entry)
            case "intent":
                self.intents[key] = entry
                self._begin_effect(key, entry)
            case "child" if status == "running":
                self._begin_effect(key, entry)
            case "call" | "child":
                self._end_call(key, entry)
            case "undo" if status == "success":
                for each in (self.calls, self.intents, self.effects, self.positions):
                    each.pop(key, None)
            case "refused" if data.get("ends_call"):
                self._end_call(key, entry)
            case "refused":
                self.refusals.add(key)
            case "flag":
                self.flags[key] = entry
            case "question":
                self.questions[key] = data["question"]
            case "wait" if status == "waiting":
                self.waits[key] = entry
            case "wait":
                self.woken[key], self.positions[key] = entry, entry.step

    def forget_failures(self) -> None:
        """Lets the next attempt make the failed and cancelled calls again."""
        self.forgotten |= self.errors
        self._forget([*self.errors, *self.cancelled])
        self.flags.clear()

    def forget_wait(self, key: str) -> None:
        for each in (self.questions, self.waits, self.woken, self.positions):
            each.pop(key, None)
        self.refusals.discard(key)

    def forget_failed_signal(self, kept: Mapping[str, Sized]) -> None:
        """Wait again after a time-out, or after a bad signal if another is `kept` in its place."""
        code, acted_on = self.error and self.error["error_code"], self.waits_acted_on()
        last = {branch_of(end): end for end in self.woken.values() if "signal" in end.data}
        for end in last.values():
            key = end.data["key"]
            expired = code == SIGNAL_TIMEOUT and end.data["status"] == "expired"
            bad = code == BAD_SIGNAL and key in self.refusals and kept.get(end.data["signal"])
            if (expired or bad) and key not in acted_on:
                self.forget_wait(key)

    def waits_acted_on(self) -> set[str]:
        """The waits whose branch went on to an effect, so that they must end as they did."""
        last = {branch_of(effect): effect.step for effect in self.effects.values()}
        return {key for key, end in self.woken.items() if end.step < last.get(branch_of(end), 0)}

    def replayable_errors(self) -> list[Entry]:
        """The forgotten errors that may be given again: no retry of theirs has led to an effect."""
        acted = max((entry.step for entry in self.effects.values()), default=0)
        settled = {k for k, e in self.calls.items() if "effect" in e.data or e.step < acted}
        return [error for key, error in self.forgotten.items() if key not in settled]

    def _change_state(self, entry: Entry) -> None:
        data = entry.data
        self.state, self.last = data["status"], entry
        self.first_step = self.first_step or entry.step
        self.attempts += data.get("begins", 0)
        self.error = data.get("error", self.error)
        if data.get("failed"):
            self.failures += 1
            self.failed_at = entry.step
            self.forget_failures()
        elif data.get("needs_user"):
            self.failed_at = entry.step
            needs = [key for key, error in self.errors.items() if error.data.get("needs_user")]
            self._forget([*needs, *self.cancelled])
        for key in data.get("old_errors", ()):
            self.calls.pop(key, None)
            self.cancelled.discard(key)
            self.errors[key] = self.forgotten.pop(key)
            self.positions[key] = self.errors[key].step
        for key in data.get("clean_up", ()):
            if (effect := self.effects.pop(key, None)) and self.effects:
                self.clean_up[key] = effect
            self.positions.pop(key, None)

    def _begin_effect(self, key: str, entry: Entry) -> None:
        self.effects.setdefault(key, entry)
        self.forgotten.pop(key, None)

    def _end_call(self, key: str, entry: Entry) -> None:
        data = entry.data
        status = data.get("status")
        if status == "not_done":
            self.intents.pop(key, None)
            self.effects.pop(key, None)
            return
        if status == "success":
            self._note_outcome(key, entry)
            self.calls[key] = entry
            if intent := self.intents.pop(key, None):
                self.effects.setdefault(key, intent)
            return
        if data.get("cancelled"):
            self.cancelled.add(key)
            self.positions[key] = entry.step
            return
        if entry.kind == "call":
            self.error = data["error"]
        if "not_before" in data:
            self.not_before[data["tool"]] = data["not_before"]
        if status != RETRIED or data.get("needs_user"):
            self._note_outcome(key, entry)
            self.errors[key] = entry
            if entry.kind == "call" and not data["error"]["retryable"]:
                self.effects.pop(key, None)  # The tool itself said that it failed.

    def _note_outcome(self, key: str, entry: Entry) -> None:
        if key in self.cancelled:
            if not entry.data.get("recovered"):
                self.cancelled.remove(key)
                self.positions[key] = entry.step
            return
        # Only a fresh read has a second outcome. It keeps the position of its first.
        position = self.positions.setdefault(key, entry.step)
        before = self.calls.pop(key, None) or self.errors.pop(key, None)
        if before and before.output != entry.output:
            self.replanned.append(range(position, entry.step))

    def _forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self.errors.pop(key, None)
            self.cancelled.discard(key)
            self.positions.pop(key, None)
