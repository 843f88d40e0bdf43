"""`cabaz spending`."""

from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import HOUSEHOLD, Json, print_json, say, voice

if TYPE_CHECKING:
    from cabaz.app.spending import Spending
    from cabaz.grocery.spending import Month

commands = typer.Typer()


@commands.command(rich_help_panel=HOUSEHOLD)
def spending(
    month: Annotated[
        str | None, typer.Option(metavar="YYYY-MM", help="Show this month's aisles.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show spending by month and aisle, the prices that rose most, and how good each draft was."""
    from cabaz.app.spending import spending
    from cabaz.cli.opening import with_home
    from cabaz.cli.terminal import console
    from cabaz.display.spending import spending_report

    found = with_home(lambda home: spending(home, month))
    if as_json:
        print_json(_as_json(found))
    elif found:
        terminal = console()
        terminal.print(spending_report(found, voice(), ascii_only=terminal.options.ascii_only))
    else:
        say("spending.no_orders")


def _as_json(found: "Spending | None") -> dict[str, object]:
    if not found:
        return {"total": 0, "months": [], "aisles": [], "rises": [], "drafts": []}
    return {
        "total": found.period.total,
        "months": [
            {
                "month": f"{month.first_day:%Y-%m}",
                "orders": month.orders,
                "total": month.total,
                "aisles": _aisles(month),
                "rest": month.rest,
            }
            for month in found.months
        ],
        "aisles": _aisles(found.breakdown),
        "rises": [dict(rise) | {"share": round(rise.share, 3)} for rise in found.rises],
        "drafts": [
            {"run_id": draft.run_id, "ordered_on": draft.ordered_on, **dict(draft.score)}
            for draft in found.drafts
        ],
    }


def _aisles(month: "Month") -> list[dict[str, object]]:
    from cabaz.app.spending import aisle_name

    return [
        {"aisle": aisle, "name": aisle_name(aisle, voice()), "total": total}
        for aisle, total in month.aisles.items()
    ]
