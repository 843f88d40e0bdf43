"""A run's events, as lines of progress."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from cabaz.messages import Voice, plain
from cabaz.runtime import Event

_MARKS = {"success": ("✓", "green"), "failed": ("✗", "red"), "retry": ("↻", "yellow")}
_COUNTED = ("read_order", "set_quantity", "search")


def step_line(event: Event, voice: Voice) -> Text | None:
    """A line for a task that ended or must try again."""
    if event.kind != "task" or event.status not in _MARKS:
        return None
    line = Text.assemble(_MARKS[event.status], " ", _task_name(event, voice))
    if event.status == "retry":
        line.append(f" ({voice('show.retrying')})", "dim")
    elif event.error:
        line.append(f": {plain(voice.failure(event.error.code, event.error.message))}", "dim")
    return line


@contextmanager
def live_progress(console: Console, voice: Voice) -> Iterator[Callable[[Event], None]]:
    done: Counter[str | None] = Counter()
    with console.status("") as status:

        def watch(event: Event) -> None:
            if line := step_line(event, voice):
                console.print(line)
            elif event.status == "executing":
                status.update(Text(f"{_task_name(event, voice)}…"))
            elif event.kind == "call" and event.status == "success" and event.tool in _COUNTED:
                done[event.task] += 1
                status.update(Text(f"{_task_name(event, voice)}… {done[event.task]}"))

        yield watch


def _task_name(event: Event, voice: Voice) -> str:
    code = f"step.{event.task}"
    return voice(code) if voice.knows(code) else plain(event.task or "")
