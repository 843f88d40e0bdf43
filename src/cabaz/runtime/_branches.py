"""Counts the branches of a `ctx.map` that are at work. One that only waits takes no room."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(eq=False)
class Cap:
    limit: int
    working: int = 0

    def has_room(self) -> bool:
        return self.working < self.limit


@dataclass(eq=False, slots=True)
class Branch:
    cap: Cap
    steps: int = 0
    waits: int = 0
    ended: bool = False

    @property
    def works(self) -> bool:
        return not self.ended and (self.steps > 0 or self.waits == 0)


def count(branches: Sequence[Branch], *, steps: int = 0, waits: int = 0) -> None:
    """Note steps and waits that begin or end within these branches."""
    for branch in branches:
        worked = branch.works
        branch.steps += steps
        branch.waits += waits
        branch.cap.working += branch.works - worked


def may_work(branches: Sequence[Branch]) -> bool:
    return all(branch.works or branch.ended or branch.cap.has_room() for branch in branches)
