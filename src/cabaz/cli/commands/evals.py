"""`cabaz eval`: how well cabaz chooses."""

from pathlib import Path
from typing import Annotated

import typer

from cabaz.cli.terminal import PROGRAMMERS, Json, console, print_json, voice

commands = typer.Typer()
evals = typer.Typer(help="Measure how well cabaz shops.")
commands.add_typer(evals, name="eval", rich_help_panel=PROGRAMMERS)


@evals.command()
def substitution(
    file: Annotated[Path, typer.Argument(help="A JSON file of cases, with or without labels.")],
    as_json: Json = False,
) -> None:
    """Choose a substitute for each case in a file, and score the choices against its labels."""
    from rich.table import Table

    from cabaz.evals.substitution import evaluate
    from cabaz.messages import plain

    report = evaluate(file)
    if as_json:
        print_json(report.model_dump())
        return
    say = voice()
    headings = ("case", "sold_out", "pick", "verdict")[: 4 if report.labelled else 3]
    table = Table(*(say(f"substitute.column_{heading}") for heading in headings), box=None)
    for case in report.cases:
        cells = [
            case.id,
            case.name,
            case.pick_name or (say.say(case.reason) if case.reason else ""),
        ]
        if case.forbidden_offered:
            cells.append(say("substitute.forbidden", pids=", ".join(case.forbidden_offered)))
        elif case.right is not None:
            cells.append(say("substitute.right" if case.right else "substitute.missed"))
        table.add_row(*map(plain, cells))
    console().print(table)
    if report.labelled:
        counts = report.model_dump(exclude={"cases"})
        console().print(say("substitute.score", share=report.right / report.labelled, **counts))
