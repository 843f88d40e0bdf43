"""`cabaz rules`."""

from typing import Annotated, Literal, cast

import typer

from cabaz.cli.terminal import HOUSEHOLD, Json, console, print_json, say, voice

commands = typer.Typer()
rules = typer.Typer()
commands.add_typer(rules, name="rules", rich_help_panel=HOUSEHOLD)


@rules.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """List what cabaz has learned, or add or delete a rule."""
    if context.invoked_subcommand:
        return
    from rich.padding import Padding

    from cabaz.basket.rules import effect, household_products, in_words, list_rules, ruled_out
    from cabaz.cli.opening import with_home
    from cabaz.messages import plain

    known, products = with_home(lambda home: (list_rules(home), household_products(home)))
    if as_json:
        listed = [
            {
                "id": id,
                "kind": rule.kind,
                "subject": rule.subject,
                "text": voice().say(in_words(rule)),
                "rules_out": ruled_out(rule, products),
            }
            for id, rule in known.items()
        ]
        print_json({"rules": listed})
        return
    for id, rule in known.items():
        console().print(plain(f"{id}  {voice().say(in_words(rule))}"))
        if affected := effect(rule, products):
            console().print(Padding.indent(plain(voice().say(affected)), len(id) + 2), style="dim")
    if not known:
        say("rule.none")


@rules.command()
def add(
    kind: Literal[
        "never", "diet", "never-substitute", "still-have", "ran-out", "always", "amount", "means"
    ],
    words: Annotated[list[str], typer.Argument(help='Such as "porco" or "sem lactose".')],
) -> None:
    """Add a rule: `never porco`, `diet sem lactose`, `always 6 leites`, `means pão = broa`."""
    from cabaz.basket.rules import StatedKind, add_rule
    from cabaz.cli.opening import with_home

    stated = cast(StatedKind, kind.replace("-", "_"))
    for said in with_home(lambda home: add_rule(home, stated, " ".join(words))).account:
        say(said.code, **said.args)


@rules.command()
def delete(id: Annotated[str, typer.Argument(help="From the list of rules.")]) -> None:
    """Delete a rule."""
    from cabaz.basket.rules import delete_rule, in_words
    from cabaz.cli.opening import with_home

    say("rule.deleted", rule=voice().say(in_words(with_home(lambda home: delete_rule(home, id)))))
