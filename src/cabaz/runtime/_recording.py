"""What earlier attempts at a task recorded, and how much of it this attempt has come to."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable
from typing import Any

from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import Progress, branch_of


class Recording:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._unclaimed = set(progress.positions)
        self._order = deque(sorted((at, key) for key, at in progress.positions.items()))
        self._unmatched = dict(progress.effects)
        self._unreached = {*progress.effects, *progress.updates, *progress.clean_up}
        starts = [(entry.step, key) for key, entry in progress.effects.items()]
        starts += [(step, key) for key, (step, _) in progress.updates.items()]
        self._changes = deque(sorted(starts))

    def next_position(self) -> int | None:
        """The position of the first recorded outcome that the task has not asked for yet."""
        order = self._order
        while order and order[0][1] not in self._unclaimed:
            order.popleft()
        return order[0][0] if order else None

    def next_change(self) -> int | None:
        """The step of the first recorded mutation or state update that it has not come to."""
        changes = self._changes
        while changes and changes[0][1] not in self._unreached:
            changes.popleft()
        return changes[0][0] if changes else None

    def match(self, key: str) -> None:
        """Note that the task has come to this step again."""
        self._unmatched.pop(key, None)
        self._unreached.discard(key)

    def claim(self, key: str) -> None:
        """Note that the task now waits for this step's outcome."""
        self._unclaimed.discard(key)

    def skip_to(self, position: float) -> None:
        """Stop expecting the outcomes before a position. They can still be claimed later."""
        for queue in (self._order, self._changes):
            while queue and queue[0][0] < position:
                queue.popleft()

    def pass_over(self, prefix: str) -> None:
        """Count every recorded step whose key has this prefix as replayed."""
        for key in [k for k in (*self._unclaimed, *self._unreached) if k.startswith(prefix)]:
            self.claim(key)
            self.match(key)

    def excuse_under(self, prefix: str) -> None:
        """Let the effects whose keys have this prefix go unmatched."""
        self._unmatched = {k: e for k, e in self._unmatched.items() if not k.startswith(prefix)}

    def excuse_before(self, step: int) -> None:
        """Let the effects before this step go unmatched."""
        self._unmatched = {key: e for key, e in self._unmatched.items() if e.step > step}

    def clean_up_passed_by(self) -> list[Entry]:
        """The mutations that cleaned up after a failure, and that this attempt has not come to."""
        progress = self._progress
        passed = (key for key in progress.clean_up if key in self._unreached)
        return [progress.clean_up[key] for key in passed if key in progress.calls]

    def unmatched(self) -> dict[str, Entry]:
        """The recorded effects that the task has neither come to nor been excused from."""
        if self._unmatched:
            effects, replanned = self._progress.effects, self._progress.replanned
            self._unmatched = {
                key: entry
                for key, entry in self._unmatched.items()
                if key in effects and not any(entry.step in steps for steps in replanned)
            }
        return self._unmatched


def errors_behind(effects: Collection[Entry], errors: Iterable[Entry]) -> list[Entry]:
    """The errors, oldest first, that a task may have caught on its way to these effects.

    Those of the effects' own branches are preferred, since another branch may have failed the task.
    """
    last = {branch_of(effect): effect.step for effect in effects}
    first = min((effect.step for effect in effects), default=0)
    errors = sorted(errors, key=lambda error: error.step)
    own = [error for error in errors if error.step < last.get(branch_of(error), 0)]
    return own or [error for error in errors if error.step < first]


class Readings:
    """Values that a task reads without awaiting: the state's version, the time, random numbers.

    They cost no commit. They are stored with the task's next entry, which is before anything that
    could depend on them. Each is [name, first occurrence, last occurrence, value], and then the
    asyncio branch that read it, unless that was the task itself.
    """

    def __init__(self, progress: Progress, asked_at: int = 0) -> None:
        self.unsaved: list[list[Any]] = []
        self.branches: dict[str, str] = {}
        """By "name/occurrence": the branch that made a recorded reading."""
        self._values: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        acted = [entry.step for entry in progress.effects.values()]
        acted += [step for step, _ in progress.updates.values()]
        acted += [entry.step for entry in progress.calls.values() if "effect" in entry.data]
        tried = [entry.step for entry in progress.intents.values()]
        failed_at = progress.failed_at
        acted_at = max((step for step in (asked_at, *acted) if step < failed_at), default=0)
        # What a failed task had not yet acted on is read anew, as it may have been corrected. But
        # a mutation that failed may have taken effect, and its retry must have the same arguments.
        anew_after = {
            "state": acted_at,
            "time": max((step for step in (acted_at, *tried) if step < failed_at), default=0),
            "random": failed_at,
        }
        for entry in progress.readings:
            for name, first, last, value, *branch in entry.data["readings"]:
                if not anew_after[name.rpartition("/")[2]] < entry.step <= failed_at:
                    numbers = range(first, last + 1)
                    self._values[name].update(dict.fromkeys(numbers, value))
                    self.branches.update({f"{name}/{n}": b for b in branch for n in numbers})

    def get(self, name: str, occurrence: int) -> Any:
        """The recorded value, or None."""
        return self._values[name].get(occurrence) if name in self._values else None

    def add(self, name: str, occurrence: int, value: object, branch: str) -> None:
        last = self.unsaved[-1] if self.unsaved else None
        what = [value, branch] if branch else [value]
        if last and (last[0], last[2] + 1, last[3:]) == (name, occurrence, what):
            last[2] = occurrence
        else:
            self.unsaved.append([name, occurrence, occurrence, *what])
