"""`cabaz doctor`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cabaz.cli.terminal import SETUP, Json, console, print_json, voice

commands = typer.Typer()

_COLUMNS = {
    "lines": ("pid", "name", "quantity", "price", "available"),
    "tiles": ("pid", "name", "price", "available"),
    "orders": ("number", "placed_at", "product_count", "total"),
    "slots": ("date", "start", "end", "price", "available"),
}


@commands.command(rich_help_panel=SETUP)
def doctor(
    page: Annotated[
        Path, typer.Option(metavar="FILE", help="A page of the shop, saved from your browser.")
    ],
    json: Json = False,
) -> None:
    """Show what cabaz reads from a saved page of the shop."""
    from cabaz.app.inspection import inspect_page

    found = inspect_page(page)
    if json:
        print_json(found)
    else:
        _show_page(found)


def _show_page(found: dict[str, Any]) -> None:
    from rich.table import Table

    say, out = voice(), console()
    summary = [say("page.found", kind=f"page.{found['kind']}")]
    if found["signed_in"] is not None:
        summary.append(say("page.signed_in" if found["signed_in"] else "page.signed_out"))
    for key in _COLUMNS.keys() & found.keys():
        summary.append(say("page.entries", count=len(found[key])))
        if rows := found[key]:
            columns = [column for column in _COLUMNS[key] if column in rows[0]]
            table = Table(*(say(f"page.column_{column}") for column in columns), box=None)
            for row in rows:
                table.add_row(*(_cell(row, column) for column in columns))
            out.print(table, "")
    if found.get("total"):
        summary.append(say("page.total", total=found["total"]))
    if found["fallbacks"]:
        summary.append(say("page.fallbacks", names=", ".join(found["fallbacks"])))
    out.print(" ".join(summary), soft_wrap=True)


def _cell(row: dict[str, Any], column: str) -> str:
    from cabaz.messages import plain

    say, value, weighed = voice(), row[column], row.get("sold_by_weight")
    match column:
        case _ if value is None:
            return ""
        case "price" | "total":
            return say.money(value) + ("/kg" if weighed else "")
        case "quantity":
            return say.number(value) + (" kg" if weighed and row.get("measure") != "piece" else "")
        case "available":
            return say("page.yes" if value else "page.no")
        case "placed_at":
            return str(value[:10])
        case _:
            return plain(str(value))
