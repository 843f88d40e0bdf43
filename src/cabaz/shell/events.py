"""What a turn tells the world. `render` alone decides how each one looks."""

from dataclasses import dataclass
from typing import Literal

from cabaz.basket.report import Report
from cabaz.basket.text_edits import Changed
from cabaz.grocery.review.pack import Option
from cabaz.grocery.values import Reason
from cabaz.runtime import Event

Tone = Literal["plain", "title", "hint", "good", "warning", "alert", "link"]
"""A `link` is left whole, to be copied, and is never stored: the page's holds its token."""


@dataclass(frozen=True)
class Heard:
    text: str


@dataclass(frozen=True)
class Said:
    words: Reason | str
    """A string is text that is already worded, such as a model's."""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Listed:
    rows: list[tuple[Reason | str, Reason | str]]
    """A short label, and what it stands for."""


@dataclass(frozen=True)
class Offered:
    """Numbered from 1."""

    options: tuple[Option | Reason, ...]


@dataclass(frozen=True)
class Stepped:
    event: Event


@dataclass(frozen=True)
class Reported:
    report: Report
    everything: bool = False


TurnEvent = Heard | Said | Listed | Offered | Stepped | Reported | Changed
