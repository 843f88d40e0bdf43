"""What was learned from the last order, for a terminal."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from cabaz.grocery.learning.comparison import Comparison
from cabaz.messages import Voice, plain


def lessons(comparison: Comparison | None, voice: Voice) -> Iterator[RenderableType]:
    """Yield the review's section of the lessons that nobody has answered, if there are any."""
    if comparison and any(lesson.is_open for lesson in comparison.lessons):
        yield from (Text(), Text(voice("learning.title", on=comparison.on), "bold cyan"))
        yield _numbered(comparison, voice, only_open=True)
        yield Text(voice("learning.how_to_answer"), "dim")


def comparison_report(comparison: Comparison, voice: Voice) -> Iterator[RenderableType]:
    yield Text(voice("learning.title", on=comparison.on), "bold cyan")
    yield Text(voice("review.score", **comparison.counts))
    for code, names in {
        "removed": comparison.score.removed,
        "added": comparison.score.added,
    }.items():
        if names:
            yield Text(plain(voice(f"learning.{code}", names="; ".join(names))), "dim")
    yield Text()
    if comparison.lessons:
        yield _numbered(comparison, voice, only_open=False)
    else:
        yield Text(voice("learning.no_lessons"))
    if any(lesson.is_open for lesson in comparison.lessons):
        yield Text(voice("learning.how_to_answer"), "dim")


def _numbered(comparison: Comparison, voice: Voice, *, only_open: bool) -> Table:
    table = Table.grid(padding=(0, 1))
    for number, lesson in enumerate(comparison.lessons, 1):
        if lesson.is_open or not only_open:
            tick = " ✓" if lesson.state == "confirmed" else ""
            table.add_row(f"  {number}{tick}", Text(plain(voice.say(lesson.in_words))))
    return table
