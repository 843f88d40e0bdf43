"""The one module that turns a turn's events into something to look at."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from cabaz.basket.text_edits import Changed
from cabaz.display.progress import step_line
from cabaz.display.review import amount, review
from cabaz.grocery.review.pack import Option, cost
from cabaz.grocery.values import Reason
from cabaz.messages import Voice, plain
from cabaz.shell.events import Heard, Listed, Offered, Reported, Said, Stepped, Tone, TurnEvent

_STYLES: dict[Tone, str] = {
    "plain": "",
    "title": "bold",
    "hint": "dim",
    "good": "green",
    "warning": "yellow",
    "alert": "bold magenta",
}
_PADDING = re.compile(r" +(?=(?:\x1b\[[\d;]*m| )*$)", re.MULTILINE)
_ALSO_HERE = "run|review|approve|undo|resume|cancel|login|rules"


class ShellVoice(Voice):
    """Where a sentence names a command that the shell also has, it names the shell's."""

    def vformat(self, format_string: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
        here = re.escape(self.program)
        template = re.sub(rf"\b{here} ({_ALSO_HERE})\b", r"/\1", format_string)
        template = template.replace(f"{self.program} runs", "/tasks")
        return super().vformat(template, args, kwargs)


def render(event: TurnEvent, voice: Voice) -> RenderableType | None:
    match event:
        case Heard(typed):
            first, *rest = _worded(typed.strip(), voice).split("\n")
            return Text.assemble(
                ("\n› ", "cyan"), (first, "bold"), (f" +{len(rest)}" if rest else "", "dim")
            )
        case Said(words, "link"):
            return Group(Text(_worded(words, voice), no_wrap=True, overflow="ignore"))
        case Said(words, tone):
            text = _worded(words, voice)
            return Text(f"● {text}" if tone == "alert" else text, _STYLES[tone], overflow="fold")
        case Listed(rows):
            return _grid([(_worded(a, voice), Text(_worded(b, voice))) for a, b in rows])
        case Offered(options):
            return _options(options, voice)
        case Stepped(step):
            return step_line(step, voice)
        case Reported(report, everything):
            return review(report, voice, everything=everything)
        case Changed():
            mark = ("✓", "green") if event.edit_id else ("·", "dim")
            note = f" ({plain(voice.say(event.note))})" if event.note else ""
            return _grid([(Text(*mark), Text.assemble(_change(event, voice), (note, "dim")))], 1)


def drawn(renderable: RenderableType) -> str:
    """For standard output as it is now: its width, and colours only if it is a terminal."""
    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as captured:
        console.print(renderable, crop=False)
    return _PADDING.sub("", captured.get())


def summarise(event: TurnEvent, voice: Voice) -> str | None:
    """The gist, for the stored conversation."""
    match event:
        case Said(words, tone) if tone not in ("hint", "link"):
            return _worded(words, voice)
        case Reported(report):
            return voice("show.status", run=report.run_id, status=report.status.message)
        case Changed():
            return _change(event, voice)
    return None


def activity(event: TurnEvent, voice: Voice) -> str | None:
    """What the spinner should say from now on."""
    if isinstance(event, Stepped) and event.event.status == "executing":
        code = f"step.{event.event.task}"
        return voice(code) if voice.knows(code) else None
    return None


def _worded(words: Reason | str, voice: Voice) -> str:
    if isinstance(words, Reason):
        return plain(voice.say(words))
    return "\n".join(map(plain, words.splitlines()))


def _change(change: Changed, voice: Voice) -> str:
    before, after = (amount(change.product, n, voice) for n in (change.before, change.after))
    if change.before == change.after:
        code = "already_in" if change.after else "already_out"
    else:
        code = "removed" if not change.after else "changed" if change.before else "added"
    name, had = plain(change.product.name), before.removesuffix(" ×")
    return voice(f"shell.{code}", name=name, before=had, after=after)


def _options(options: Sequence[Option | Reason], voice: Voice) -> Table:
    price = Column(style="dim", justify="right", no_wrap=True)
    grid = Table.grid(Column(style="cyan"), Column(overflow="fold"), price, padding=(0, 2))
    for number, option in enumerate(options, 1):
        if isinstance(option, Reason):
            grid.add_row(str(number), Text(_worded(option, voice)), "")
            continue
        product, quantity = option.product, option.quantity
        what = f"{amount(product, quantity, voice)} {product.name}" if quantity else product.name
        euros = cost(product, quantity)
        grid.add_row(str(number), Text(plain(what)), voice.money(euros) if euros else "")
    return grid


def _grid(rows: Sequence[tuple[Text | str, Text]], gap: int = 2) -> Table:
    grid = Table.grid(Column(style="cyan", no_wrap=True), Column(overflow="fold"), padding=(0, gap))
    for label, text in rows:
        grid.add_row(Text(label) if isinstance(label, str) else label, text)
    return grid
