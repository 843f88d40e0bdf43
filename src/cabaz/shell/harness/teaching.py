"""The sentences that state a rule, and the `/rules` command."""

from collections.abc import Sequence
from typing import get_args

from cabaz.basket import rules
from cabaz.basket.finding import drafted_products, find_among, find_group, known_products
from cabaz.basket.report import report
from cabaz.basket.rules import StatedKind
from cabaz.basket.text_edits import changes_between
from cabaz.grocery.language.intents import Intent
from cabaz.grocery.language.things import read_things
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import LISBON, BadInput, Reason
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness import draft
from cabaz.shell.harness.turn import LastChange, Turn


async def rules_command(turn: Turn, words: str) -> None:
    verb, _, rest = words.removeprefix("add ").partition(" ")
    kinds: dict[str, StatedKind] = {k.replace("_", "-"): k for k in get_args(StatedKind)}
    if verb in kinds:
        _state(turn, kinds[verb], rest)
    elif verb == "delete":
        deleted = rules.in_words(rules.delete_rule(turn.home, rest.strip()))
        turn.say("rule.deleted", rule=turn.session.voice.say(deleted))
    elif verb:
        raise BadInput("shell.rules_usage")
    elif listed := rules.list_rules(turn.home):
        turn.emit(Listed([(id, rules.in_words(rule)) for id, rule in listed.items()]))
        turn.say("shell.rules_usage", "hint")
    else:
        turn.say("rule.none")


async def never(turn: Turn, intent: Intent) -> None:
    """Ban all that the words name. "Nunca mais compres isso" bans the last product."""
    if not intent.words:
        return await never_this(turn, intent)
    _state(turn, "never", intent.words)
    return await _take_out_their_own(turn, intent.words)


async def never_this(turn: Turn, intent: Intent) -> None:
    """Ban one product, and leave others of its kind alone."""
    for wish in draft.wishes_in(turn, intent.words, "remove", "never"):
        if turn.has_draft:
            await draft.carry_out(turn, wish)
            last = turn.session.last_change
            if last and last.product and last.edits:
                turn.say("rule.never", subject=last.product.name)
        else:
            known = known_products(turn.home, None)
            found = find_among(turn.home, wish.line, known).products
            _state(turn, "never", found[0].name if found else wish.line.item or "")


async def stop(turn: Turn, intent: Intent, *, whole_kind: bool = True) -> None:
    """Take things out, and ask whether "no more" means for good."""
    for wish in draft.wishes_in(turn, intent.words, "remove"):
        item = wish.line.item or ""
        try:
            await draft.carry_out(turn, wish)
        except BadInput as error:
            turn.emit(Said(error.reason))
        if not whole_kind:
            if not ((last := turn.session.last_change) and last.product and last.edits):
                continue
            item = last.product.name
        if await turn.confirm("wish.for_good", item=item):
            _state(turn, "never", item)


async def standing_amount(turn: Turn, intent: Intent, *, kind: StatedKind) -> None:
    """Make the change in the draft, and keep it for the drafts to come."""
    for wish in draft.wishes_in(turn, intent.words, "set"):
        if not turn.has_draft:
            _state(turn, kind, wish.line.text)
            continue
        await draft.carry_out(turn, wish)
        if (last := turn.session.last_change) and (product := last.product):
            held = report(turn.home).require_pack().quantity(product.pid)
            rule = Rule(
                kind=kind,
                subject=product.name,
                pid=product.pid,
                quantity=held if wish.line.quantity else None,
                weighed=product.weighed,
                on=turn.home.clock.now().astimezone(LISBON).date(),
            )
            _save(turn, [rule], [rules.in_words(rule)])


async def means(turn: Turn, intent: Intent) -> None:
    _state(turn, "means", f"{intent.words} = {intent.other}")


def _state(turn: Turn, kind: StatedKind, words: str) -> None:
    understood = rules.read_rule(turn.home, kind, words)
    _save(turn, understood.rules, understood.account)


def _save(turn: Turn, stated: Sequence[Rule], account: Sequence[Reason]) -> None:
    """Save rules, and show what they mean and what they did to the draft."""
    before = report(turn.home) if turn.has_draft else None
    known = rules.list_rules(turn.home).values()
    new = [rule for rule in stated if not any(rule.but(on=old.on) == old for old in known)]
    rules.save_rules(turn.home, stated)
    turn.remember(LastChange(None, rules=tuple(new)))
    for said in account:
        turn.emit(Said(said, "hint" if said.code == "rule.no_allergy_check" else "plain"))
    for change in changes_between(before, report(turn.home)) if before else ():
        turn.emit(change)


async def _take_out_their_own(turn: Turn, words: str) -> None:
    """A rule spares what the person put in the cart, but "nunca compres X" is their own word."""
    drafted = drafted_products(report(turn.home).pack) if turn.has_draft else []
    for thing in read_things(words):
        if find_group(thing.item or "", drafted):
            await draft.remove_all(turn, Intent("remove_all", thing.item or ""))
