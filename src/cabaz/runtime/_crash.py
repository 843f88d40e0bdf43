"""Named points at which a test can make the process die."""

from collections.abc import Callable
from typing import Literal

Point = Literal["before_commit", "after_commit", "before_effect", "after_effect"]

hooks: list[Callable[[Point, str | None], None]] = []


class Crash(BaseException):
    """A simulated death: nothing more is written, and no clean-up is recorded."""
