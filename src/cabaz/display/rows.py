"""Lines of a review, laid out for the terminal's width."""

from dataclasses import dataclass
from typing import NamedTuple

from rich.console import Console, ConsoleOptions, RenderResult
from rich.constrain import Constrain
from rich.table import Column, Table
from rich.text import Text

from cabaz.messages import plain

NARROW, WIDE, WIDEST = 50, 110, 140


class Row(NamedTuple):
    amount: str
    what: str
    why: str = ""
    price: str = ""
    marks: str = ""


@dataclass(frozen=True)
class Rows:
    """The reason stands beside its line where there is room, and otherwise under it."""

    rows: list[Row]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        wide = options.max_width >= WIDE and any(row.why for row in self.rows)
        narrow = options.max_width < NARROW
        table = Table.grid(
            Column(justify="right", min_width=0 if narrow else 7, no_wrap=True),
            *(Column(ratio=ratio, overflow="fold") for ratio in ((5, 4) if wide else (1,))),
            Column(justify="right", min_width=0 if narrow else 8, no_wrap=True),
            padding=(0, 1),
            expand=True,
        )
        for row in self.rows:
            what, why = Text(plain(row.what)), Text(plain(row.why), "dim")
            if row.marks:
                what.append(f"  {plain(row.marks)}", "cyan")
            middle = [what, why] if wide else [Text("\n").join(filter(None, (what, why)))]
            table.add_row(Text(row.amount), *middle, Text(row.price))
        yield Constrain(table, WIDEST)
