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
    from cabaz.basket.rules import in_words, list_rules
    from cabaz.cli.opening import with_home
    from cabaz.messages import plain

    listed = [
        {"id": id, "kind": rule.kind, "subject": rule.subject, "text": voice().say(in_words(rule))}
        for id, rule in with_home(list_rules).items()
    ]
    if as_json:
        print_json({"rules": listed})
        return
    for rule in listed:
        console().print(plain(f"{rule['id']}  {rule['text']}"))
    if not listed:
        say("rule.none")


@rules.command()
def add(
    kind: Literal["never", "diet", "never-substitute", "still-have", "ran-out"],
    words: Annotated[list[str], typer.Argument(help='Such as "porco" or "sem lactose".')],
) -> None:
    """Add a rule: `never porco`, `diet sem lactose`, `still-have detergente`."""
    from cabaz.basket.rules import StatedKind, add_rule, in_words
    from cabaz.cli.opening import with_home

    stated = cast(StatedKind, kind.replace("-", "_"))
    added = in_words(with_home(lambda home: add_rule(home, stated, " ".join(words))))
    say(added.code, **added.args)


@rules.command()
def delete(id: Annotated[str, typer.Argument(help="From the list of rules.")]) -> None:
    """Delete a rule."""
    from cabaz.basket.rules import delete_rule, in_words
    from cabaz.cli.opening import with_home

    say("rule.deleted", rule=voice().say(in_words(with_home(lambda home: delete_rule(home, id)))))
