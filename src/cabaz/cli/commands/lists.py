"""`cabaz list`: the household's standing list, and how a list in a file is read."""

from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.terminal import HOUSEHOLD, Json, console, print_json, voice, warn

if TYPE_CHECKING:
    from cabaz.grocery.lists import ShoppingList

commands = typer.Typer()


@commands.command("list", rich_help_panel=HOUSEHOLD)
def show_list(
    file: Annotated[
        str | None,
        typer.Argument(
            help="Text, a chat, JSON, CSV, xlsx or a Takeout zip; - for standard input."
        ),
    ] = None,
    json: Json = False,
    add: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help='Put this on the list: "2 leites".')
    ] = None,
    remove: Annotated[
        list[str] | None, typer.Option(metavar="ITEM", help="Take this off the list.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the list.")] = False,
) -> None:
    """Show or change the household's list. With FILE, only show how that file is understood."""
    from cabaz.grocery.values import BadInput

    if file is None:
        shopping = _standing(add or [], remove or [], clear=clear)
    elif add or remove or clear:
        raise BadInput("standing.file_and_change")
    else:
        from cabaz.household.importing.lists import read_list

        shopping = read_list(file)
    if json:
        skipped = [voice().say(part) for part in shopping.skipped]
        lines = shopping.as_written()
        print_json({"lines": lines, "lost_ticks": shopping.lost_ticks, "skipped": skipped})
    elif file is None and not shopping.open_lines:
        console().print(voice()("standing.empty"))
    else:
        _show(shopping)


def _standing(add: list[str], remove: list[str], *, clear: bool) -> "ShoppingList":
    from cabaz.app.home import Home
    from cabaz.basket import standing_list
    from cabaz.cli.opening import with_home

    def change(home: Home) -> "ShoppingList":
        return standing_list.change_list(home, add=add, remove=remove, clear=clear)

    return with_home(change)


def _show(shopping: "ShoppingList") -> None:
    from rich.table import Table

    from cabaz.messages import plain

    say = voice()
    items = [line for line in shopping.lines if line.item]
    current = [line for line in items if not line.ticked]
    table = Table(*(say(f"list.column_{name}") for name in ("item", "amount", "note")), box=None)
    for line in current:
        if line.kind != "product":
            amount = ""
        elif line.quantity:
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
