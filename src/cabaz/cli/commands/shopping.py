"""The fortnightly shop: run, review, approve, and take back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cabaz.cli.commands.runs import Journal
from cabaz.cli.terminal import (
    SHOPPING,
    Json,
    Run,
    choices,
    confirmed,
    console,
    is_attended,
    print_json,
    say,
    voice,
)

if TYPE_CHECKING:
    from cabaz.app.home import Home
    from cabaz.basket.report import Report
    from cabaz.basket.verdicts import Watcher

commands = typer.Typer()
BY = "terminal"


@commands.command(rich_help_panel=SHOPPING)
def run(
    list_file: Annotated[
        Path | None,
        typer.Option("--list", metavar="FILE", help="A list for this run; - reads input."),
    ] = None,
    slot: Annotated[str | None, typer.Option(help='Such as "sábado de manhã".')] = None,
    budget: Annotated[str | None, typer.Option(metavar="EUR", help="With delivery.")] = None,
    merge: Annotated[
        int | None, typer.Option(min=1, help="Account for every line of this many orders (3).")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing to the cart.")] = False,
    as_json: Json = False,
    top_up: Annotated[bool, typer.Option("--top-up", help="Draft only the list.")] = False,
    weeks: Annotated[int | None, typer.Option(min=1, help="Buy for this many weeks.")] = None,
    away: Annotated[
        int | None, typer.Option(min=1, metavar="WEEKS", help="You will be away this long.")
    ] = None,
) -> None:
    """Draft the cart from your past orders and your list, and stop for your approval."""
    from cabaz.app.home import make_request
    from cabaz.app.settings import euros
    from cabaz.basket import runs
    from cabaz.cli.interactive import run_interactively
    from cabaz.grocery.period import Plan
    from cabaz.household.importing.lists import read_list

    wanted = read_list(list_file) if list_file else None
    limit = None if budget is None else euros(budget)
    plan = Plan(top_up, weeks and 7 * weeks, bool(away), away and 7 * away)

    async def action(home: "Home", watch: "Watcher") -> "Report":
        request = make_request(
            home, wanted, slot=slot, budget=limit, merge=merge, dry_run=dry_run, plan=plan
        )
        return await runs.prepare(home, request, watch)

    run_interactively(action, as_json=as_json, page=True)


@commands.command(rich_help_panel=SHOPPING)
def demo(
    shell: Annotated[bool, typer.Option("--shell", help="Try it in the shell.")] = False,
    as_json: Json = False,
) -> None:
    """Try cabaz on a practice shop, with an invented household."""
    from cabaz.app.home import make_request
    from cabaz.app.settings import load_settings
    from cabaz.basket import runs
    from cabaz.cli.interactive import run_interactively
    from cabaz.demo.household import SHOPPING_LIST
    from cabaz.demo.session import start_afresh
    from cabaz.grocery.lists import parse_list

    choices.demo = True
    start_afresh(load_settings())
    console(stderr=True).print(voice()("show.demo"), style="dim")
    if shell:
        from cabaz.cli.shell import start_shell

        return start_shell(command=None, resume=False)

    async def action(home: "Home", watch: "Watcher") -> "Report":
        request = make_request(home, parse_list(SHOPPING_LIST), slot="sábado à tarde")
        return await runs.prepare(home, request, watch)

    return run_interactively(action, as_json=as_json, page=True)


@commands.command(rich_help_panel=SHOPPING)
def review(
    run: Run = None,
    as_json: Json = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Add reasons, alternatives and what was left out.")
    ] = False,
) -> None:
    """Show the review again."""
    from cabaz.basket.report import report
    from cabaz.cli.interactive import run_interactively

    async def action(home: "Home", _: "Watcher") -> "Report":
        return report(home, run)

    run_interactively(action, as_json=as_json, page=True, everything=everything)


@commands.command(rich_help_panel=SHOPPING)
def approve(
    run: Run = None,
    version: Annotated[
        int | None, typer.Option(help="The version that you saw; a later one is refused.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write the reviewed cart, read it back, and hand it over to you."""
    from cabaz.basket import verdicts
    from cabaz.basket.report import report
    from cabaz.basket.view import require_something_to_approve
    from cabaz.cli.interactive import run_interactively
    from cabaz.cli.opening import with_home
    from cabaz.display.review import review

    def approvable(home: "Home") -> "Report":
        require_something_to_approve(shown := report(home, run))
        return shown

    if version is None and is_attended() and not as_json:
        shown = with_home(approvable)
        run, version = shown.run_id, shown.version
        if shown.editable and shown.pack:
            console().print(review(shown, voice()))
            if not confirmed("show.approve_question"):
                return say("show.not_approved")

    async def action(home: "Home", watch: "Watcher") -> "Report":
        if not as_json:  # A program may approve an empty cart, as it always could.
            approvable(home)
        seen = report(home, run).version if version is None else version
        return await verdicts.approve(home, run, version=seen, by=BY, watch=watch)

    return run_interactively(action, as_json=as_json)


@commands.command(rich_help_panel=SHOPPING)
def reject(run: Run = None, as_json: Json = False) -> None:
    """Turn the review down, and take the draft out of the cart."""
    from cabaz.basket import verdicts
    from cabaz.cli.interactive import run_interactively

    run_interactively(
        lambda home, watch: verdicts.reject(home, run, by=BY, watch=watch), as_json=as_json
    )


@commands.command(rich_help_panel=SHOPPING)
def undo(run: Run = None, as_json: Json = False) -> None:
    """Take back cabaz's own changes to the cart, and no one else's."""
    from cabaz.basket import verdicts
    from cabaz.cli.interactive import run_interactively

    run_interactively(
        lambda home, watch: verdicts.undo(home, run, by=BY, watch=watch), as_json=as_json
    )


@commands.command(rich_help_panel=SHOPPING)
def resume(
    run: Run = None,
    as_json: Json = False,
    journal: Journal = None,
    graph: Annotated[
        list[str] | None, typer.Option(metavar="MODULE:NAME", help="With --journal: its graph.")
    ] = None,
    deps: Annotated[
        str | None, typer.Option(metavar="MODULE:NAME", help="With --journal: its ctx.deps.")
    ] = None,
) -> None:
    """Carry on with a run that was interrupted, paused or waiting."""
    if journal or graph or deps:
        from cabaz.cli.journals import resume_program

        resume_program(journal, run, graph or (), deps, as_json=as_json)
        return
    from cabaz.basket import runs
    from cabaz.cli.interactive import run_interactively

    run_interactively(lambda home, watch: runs.resume(home, run, watch), as_json=as_json, page=True)


@commands.command(rich_help_panel=SHOPPING)
def why(
    product: Annotated[list[str], typer.Argument(help="Words from its name, or its pid.")],
    as_json: Json = False,
) -> None:
    """Follow a line of the review back to what it came from."""
    from cabaz.basket.explain import why
    from cabaz.cli.opening import with_home
    from cabaz.display.review import amount
    from cabaz.messages import plain

    line, story = with_home(lambda home: why(home, " ".join(product)))
    reasons = [voice().say(step) for step in story]
    if as_json:
        name, quantity = line.product.name, line.quantity
        return print_json({"pid": line.pid, "name": name, "quantity": quantity, "reasons": reasons})
    heading = f"{amount(line.product, line.quantity, voice())} {line.product.name}"
    console().print(plain(heading), style="bold")
    for sentence in reasons:
        console().print(plain(f"  · {sentence}"))
    return None
