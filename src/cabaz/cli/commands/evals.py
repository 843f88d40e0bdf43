"""`cabaz eval`: how well cabaz chooses."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cabaz.cli.terminal import FAILED, PROGRAMMERS, Json, console, print_json, voice

commands = typer.Typer()
evals = typer.Typer()
commands.add_typer(evals, name="eval", rich_help_panel=PROGRAMMERS)


def _share(about: str) -> Any:
    return typer.Option(min=0, max=1, metavar="SHARE", help=about)


@evals.callback(invoke_without_command=True)
def suite(
    context: typer.Context,
    as_json: Json = False,
    only: Annotated[
        list[str] | None, typer.Option("--slice", metavar="NAME", help="Run only this slice.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fail if a case that succeeded there fails.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the results, as a baseline.")
    ] = None,
    min_success: Annotated[float, _share("The share of all cases that must succeed.")] = 0.95,
    min_slice_success: Annotated[float, _share("The same, in each slice.")] = 0.85,
    max_money: Annotated[
        float | None, typer.Option(min=0, help="The most that all cases may spend on models.")
    ] = None,
    max_p95: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="The most for a case, at p95.")
    ] = None,
    max_mean_money: Annotated[
        float | None, typer.Option(min=0, help="The most that a case may spend on average.")
    ] = None,
    max_steps_to_success: Annotated[
        float | None, typer.Option(min=0, help="The most steps for a success, on average.")
    ] = None,
    by: Annotated[
        Literal["tool", "steps", "budget"] | None,
        typer.Option(help="Also group the cases by tool used, step count or budget consumed."),
    ] = None,
    own_suite: Annotated[
        str | None,
        typer.Option("--suite", metavar="MODULE:NAME", help="Your own Suite, or its TOML file."),
    ] = None,
    attempt: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME", help="Runs a case. By default, `attempt` beside it."),
    ] = None,
) -> None:
    """Measure how well cabaz shops, or run a suite of your own. Exits 1 if a gate fails."""
    if context.invoked_subcommand:
        return
    from cabaz.app.settings import load_settings
    from cabaz.evals.gating import load_suite, run_suite
    from cabaz.evals.showing import document, outcome_line, summary
    from cabaz.grocery.values import BadInput
    from cabaz.runtime.evals import Suite

    if own_suite:
        cases, run_case = load_suite(own_suite, attempt)
    elif attempt:
        raise BadInput("eval.needs_suite")
    else:
        from cabaz.evals import shopping

        cases = Suite.load(shopping.SUITE)
        run_case = partial(shopping.attempt, browser=load_settings().browser)

    say, progress = voice(), console(stderr=True)
    verdict = run_suite(
        cases,
        run_case,
        slices=only or (),
        limits={
            "success": min_success,
            "slice_success": min_slice_success,
            "money": max_money,
            "p95_seconds": max_p95,
            "mean_money": max_mean_money,
            "steps_to_success": max_steps_to_success,
        },
        baseline=baseline,
        save=save,
        on_result=lambda result: progress.print(outcome_line(result), soft_wrap=True),
    )
    if as_json:
        print_json(document(verdict))
    else:
        console().print(summary(verdict, say, by))
    if verdict.failures:
        raise typer.Exit(FAILED)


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
