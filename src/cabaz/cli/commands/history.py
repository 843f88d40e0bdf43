"""`cabaz forecast`, `cabaz backtest` and `cabaz history`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import HOUSEHOLD, Json, console, print_json, voice, warn

if TYPE_CHECKING:
    from cabaz.grocery.forecast import Prediction

commands = typer.Typer()
history = typer.Typer(help="Import or export past orders.", no_args_is_help=True)
commands.add_typer(history, name="history", rich_help_panel=HOUSEHOLD)

Orders = Annotated[
    Path | None, typer.Argument(help="Orders as CSV, xlsx or JSON. By default, the household's.")
]
File = Annotated[Path, typer.Argument(help="A .csv, .xlsx or .json file.")]


@commands.command(rich_help_panel=HOUSEHOLD)
def forecast(
    file: Orders = None,
    on: Annotated[
        str | None, typer.Option(metavar="DATE", help="The day of the order. By default, today.")
    ] = None,
    merge: Annotated[
        int | None, typer.Option(min=1, help="Account for every line of this many orders.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show the next order as past orders suggest it, without visiting the shop."""
    from cabaz.app.order_history import draft_for, read_day
    from cabaz.grocery.forecast.pruning import SUGGESTIONS

    day, say = read_day(on), voice()
    draft = draft_for(file, day, merge, warn)
    parts = {"draft": draft.draft, "left_out": draft.left_out, "suggestions": draft.suggestions}
    if as_json:
        print_json({"on": day} | {part: list(map(_as_json, parts[part])) for part in parts})
        return
    if not any(parts.values()):
        typer.echo(say("history.nothing_before", on=day, year=day.year))
    accounted = {prediction.line.name for prediction in draft.left_out}
    others = (p for p in draft.suggestions if p.line.name not in accounted and not p.held_back)
    parts["suggestions"] = tuple(others)[:SUGGESTIONS]
    for part, predictions in parts.items():
        if predictions:
            title = say(f"history.{part}", on=day, count=len(predictions))
            _print_table(title, "forecast", map(_as_row, predictions), words=(0, 3))


@commands.command(rich_help_panel=HOUSEHOLD)
def backtest(file: Orders = None, as_json: Json = False) -> None:
    """Measure the forecast on past orders, beside simpler ways to fill a cart."""
    from cabaz.app.order_history import kept_history
    from cabaz.grocery.forecast.backtest import backtest
    from cabaz.household.importing.history import read_history

    result, say = backtest(read_history(file, warn) if file else kept_history(warn).orders), voice()
    if as_json:
        print_json(result)
        return

    def figure(value: float | None, digits: int) -> str:
        text = "-" if value is None else f"{value:.{digits}f}"
        return text.replace(".", ",") if say.language == "pt" else text

    for part, methods in (("by_name", result.by_name), ("by_need", result.by_need)):
        rows = (
            (
                say(f"history.{method}"),
                figure(a.lines, 0),
                *(figure(share, 3) for share in (a.precision, a.recall, a.f1)),
                figure(a.edits, 1),
                figure(a.edit_ratio, 2),
            )
            for method, a in methods.items()
        )
        title = say(f"history.{part}", first=result.first_order, last=result.last_order)
        _print_table(title, "backtest", rows, words=(0,))
    typer.echo(say("history.backtest_summary", **dict(result)))


@history.command("import")
def import_(file: File, as_json: Json = False) -> None:
    """Add a file's orders to the household's. Importing twice changes nothing."""
    from cabaz.app.order_history import import_history

    orders, new = import_history(file, warn)
    if as_json:
        print_json({"orders": orders, "new": new})
    else:
        typer.echo(voice()("history.imported", orders=orders, new=new))


@history.command()
def export(
    file: File,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write the household's orders to a file."""
    from cabaz.app.order_history import export_history
    from cabaz.messages import plain

    orders = export_history(file, warn, overwrite=force)
    if as_json:
        print_json({"orders": orders, "path": str(file)})
    else:
        typer.echo(plain(voice()("history.exported", orders=orders, path=file)))


def _as_json(prediction: "Prediction") -> dict[str, object]:
    return {
        "name": prediction.line.name,
        "quantity": prediction.line.quantity,
        "unit": prediction.line.measure,
        "probability": prediction.probability,
        "reason": voice().say(prediction.reason),
        "need": prediction.need,
    }


def _as_row(prediction: "Prediction") -> Sequence[str]:
    say, line = voice(), prediction.line
    amount = say.number(line.quantity) + (" kg" if line.measure == "kg" else "")
    return line.name, amount, say.percent(prediction.probability), say.say(prediction.reason)


def _print_table(
    title: str, kind: str, rows: Iterable[Sequence[str]], words: Sequence[int]
) -> None:
    """Print a table. `words` are the columns that hold text rather than numbers."""
    from rich import box
    from rich.table import Table

    from cabaz.messages import plain

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, heading in enumerate(voice()(f"history.{kind}_columns").split(";")):
        table.add_column(heading, justify="left" if place in words else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(title, style="bold")
    console().print(table)
