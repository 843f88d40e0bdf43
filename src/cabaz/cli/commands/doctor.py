"""`cabaz doctor`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cabaz.cli.terminal import FAILED, SETUP, Json, confirmed, console, print_json, say, voice

if TYPE_CHECKING:
    from cabaz.app.doctor.findings import Finding

commands = typer.Typer()

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}
_COLUMNS = {
    "lines": ("pid", "name", "quantity", "price", "available"),
    "tiles": ("pid", "name", "price", "available"),
    "orders": ("number", "placed_at", "product_count", "total"),
    "slots": ("date", "start", "end", "price", "available"),
}


@commands.command(rich_help_panel=SETUP)
def doctor(
    write: Annotated[
        bool, typer.Option("--write", help="Also add and remove two products, after asking.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Agree to --write without being asked.")
    ] = False,
    report: Annotated[
        bool, typer.Option("--report", help="Save a bug report, with personal data removed.")
    ] = False,
    page: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Only show what cabaz reads from this saved page."),
    ] = None,
    json: Json = False,
) -> None:
    """Check the installation and the shop, and say what to do about each failure."""
    from cabaz.grocery.values import BadInput

    if page and (write or report):
        raise BadInput("doctor.page_alone")
    if write and json and not yes:
        raise BadInput("doctor.needs_yes")
    if page:
        from cabaz.app.doctor.saved_page import inspect_page

        (print_json if json else _show_page)(inspect_page(page))
    else:
        _check_up(write=write and (yes or _agrees()), report=report, json=json)


def _agrees() -> bool:
    try:
        return confirmed("doctor.write_question")
    except EOFError:
        return False


def _check_up(*, write: bool, report: bool, json: bool) -> None:
    import asyncio

    from cabaz.app.doctor import examine
    from cabaz.app.doctor.bundle import save_bundle
    from cabaz.app.settings import load_settings
    from cabaz.cli.opening import opened

    settings = load_settings()
    console(stderr=True).print(voice()("doctor.starting"), style="dim")
    findings = asyncio.run(examine(settings, opened, write=write))
    failures = sum(finding.status == "failed" for finding in findings)
    bundle = str(save_bundle(settings, findings)) if report else None
    if json:
        checks = [finding.document(voice()) for finding in findings]
        print_json({"passed": not failures, "checks": checks, "report": bundle})
    else:
        _show_findings(findings)
        say("doctor.some_failed" if failures else "doctor.all_well", count=failures)
        if bundle:
            say("doctor.saved", path=bundle)
    if failures:
        raise typer.Exit(FAILED)


def _show_findings(findings: list["Finding"]) -> None:
    from rich.table import Column, Table
    from rich.text import Text

    from cabaz.messages import plain

    words = voice()
    table = Table(
        Column(words("doctor.column_check"), no_wrap=True),
        Column(words("doctor.column_status"), no_wrap=True),
        Column(words("doctor.column_detail"), overflow="fold"),
        box=None,
    )
    for finding in findings:
        table.add_row(
            words(f"doctor.check_{finding.check}"),
            Text(words(f"doctor.status_{finding.status}"), _STYLES[finding.status]),
            plain(finding.in_words(words)),
        )
    console().print(table, "")


def _show_page(found: dict[str, Any]) -> None:
    from rich.table import Table

    words, out = voice(), console()
    summary = [words("page.found", kind=f"page.{found['kind']}")]
    if found["signed_in"] is not None:
        summary.append(words("page.signed_in" if found["signed_in"] else "page.signed_out"))
    for key in _COLUMNS.keys() & found.keys():
        summary.append(words("page.entries", count=len(found[key])))
        if rows := found[key]:
            columns = [column for column in _COLUMNS[key] if column in rows[0]]
            table = Table(*(words(f"page.column_{column}") for column in columns), box=None)
            for row in rows:
                table.add_row(*(_cell(row, column) for column in columns))
            out.print(table, "")
    if found.get("total"):
        summary.append(words("page.total", total=found["total"]))
    if found["fallbacks"]:
        summary.append(words("page.fallbacks", names=", ".join(found["fallbacks"])))
    out.print(" ".join(summary), soft_wrap=True)


def _cell(row: dict[str, Any], column: str) -> str:
    from cabaz.messages import plain

    words, value, weighed = voice(), row[column], row.get("sold_by_weight")
    match column:
        case _ if value is None:
            return ""
        case "price" | "total":
            return words.money(value) + ("/kg" if weighed else "")
        case "quantity":
            return words.number(value) + (
                " kg" if weighed and row.get("measure") != "piece" else ""
            )
        case "available":
            return words("page.yes" if value else "page.no")
        case "placed_at":
            return str(value[:10])
        case _:
            return plain(str(value))
