"""`cabaz list`: how a shopping list is read, before any run."""

from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import HOUSEHOLD, Json, console, print_json, voice, warn

if TYPE_CHECKING:
    from cabaz.grocery.lists import ShoppingList

commands = typer.Typer()


@commands.command("list", rich_help_panel=HOUSEHOLD)
def show_list(
    file: Annotated[
        str,
        typer.Argument(
            help="Text, a chat, JSON, CSV, xlsx or a Takeout zip; - for standard input."
        ),
    ],
    json: Json = False,
) -> None:
    """Show how a shopping list is understood. Nothing is sent to the shop."""
    from cabaz.household.importing.lists import read_list

    shopping = read_list(file)
    if json:
        skipped = [voice().say(part) for part in shopping.skipped]
        lines = shopping.as_written()
        print_json({"lines": lines, "lost_ticks": shopping.lost_ticks, "skipped": skipped})
    else:
        _show(shopping)


def _show(shopping: "ShoppingList") -> None:
    from rich.table import Table

    from cabaz.messages import plain

    say = voice()
    items = [line for line in shopping.lines if line.item]
    current = [line for line in items if not line.ticked]
    table = Table(*(say(f"list.column_{name}") for name in ("item", "amount", "note")), box=None)
    for line in current:
        if line.quantity:
            amount = f"{say.number(line.quantity)} {line.unit}"
        else:
            amount = say("list.usual_amount" if line.quantity is None else "list.do_not_buy")
        hint = None if line.kind == "product" else say(f"list.is_{line.kind}")
        notes = filter(None, (line.remark, hint, say("list.will_ask") if line.ask else None))
        table.add_row(plain(line.item or ""), amount, plain("; ".join(notes)))
    if current:
        console().print(table)
    refused, ticked = sum(line.quantity == 0 for line in current), len(items) - len(current)
    console().print(
        say("list.summary", open=len(current) - refused, refused=refused, ticked=ticked)
    )
    if talk := shopping.conversation:
        console().print(plain(say("list.conversation", count=len(talk), words=" · ".join(talk))))
    for part in shopping.skipped:
        warn(part)
    if shopping.lost_ticks:
        console().print(say("list.lost_ticks"))
