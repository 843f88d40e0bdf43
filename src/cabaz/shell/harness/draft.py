"""The sentences that change amounts in the draft, or on the list when there is no draft yet."""

from dataclasses import replace

from cabaz.basket import editing, text_edits
from cabaz.basket.finding import drafted_products, find_among, find_group
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.standing_list import add_lines, replace_list, standing_list
from cabaz.basket.text_edits import Verb, Wish, read_wishes
from cabaz.grocery.language.cues import count_in, is_only_an_amount
from cabaz.grocery.language.intents import Intent
from cabaz.grocery.language.things import read_things
from cabaz.grocery.language.words import read_words
from cabaz.grocery.lists import ListLine, names
from cabaz.grocery.review.edits import Why
from cabaz.grocery.review.pack import ZERO, Option
from cabaz.grocery.substances import group_named
from cabaz.grocery.values import BadInput, Declined
from cabaz.shell.events import Said
from cabaz.shell.harness.turn import BY, LastChange, Turn


async def change(turn: Turn, intent: Intent, *, verb: Verb, why: Why | None = None) -> None:
    """Carry out a wish for each thing named. One that fails does not stop the others."""
    wishes = wishes_in(turn, intent.words, verb, why)
    for wish in wishes:
        try:
            await carry_out(turn, wish)
        except BadInput as error:
            if len(wishes) == 1:
                raise
            turn.emit(Said(error.reason, "warning"))


def wishes_in(turn: Turn, words: str, verb: Verb, why: Why | None = None) -> list[Wish]:
    """Read the words. With no product among them, as in "mais 2", they are about the last one."""
    last, asked_about = turn.session.last_change, turn.session.asked_about
    if not words or is_only_an_amount(words):
        if asked_about:
            return read_wishes(verb, f"{words} {asked_about.item}", why)
        if last and last.wish:
            item = last.wish.line.item
            line = (
                read_wishes(verb, f"{words} {item}")[0].line
                if words
                else ListLine(text=item or "", item=item)
            )
            return [Wish(verb=verb, line=line, why=why, product=last.product)]
    return read_wishes(verb, words, why)


async def carry_out(turn: Turn, wish: Wish) -> None:
    item = wish.line.item or ""
    if not turn.has_draft and not await _is_for_the_approved_cart(turn, wish):
        return note_down(turn, wish)
    if (
        wish.verb == "remove"
        and wish.line.quantity is None
        and not wish.product
        and group_named(item)
    ):
        return await remove_all(turn, Intent("remove_all", item), why=wish.why)
    turn.remember(LastChange(wish))
    outcome = await text_edits.change(turn.home, wish, by=BY)
    if isinstance(outcome, text_edits.Unsure):
        several = len({option.product.pid for option in outcome.options}) > 1
        for_all = several and wish.verb not in ("add", "put", "set", "more")
        if not (picked := await turn.pick(outcome.question, outcome.options, or_all=for_all)):
            return None
        changes = await text_edits.set_amounts(turn.home, picked, by=BY, why=wish.why)
    else:
        changes = outcome
    turn.show_changes(changes, wish)
    remark = wish.line.remark
    if remark and not set(read_words(remark)) & set(read_words(changes[0].product.name)) - {"de"}:
        turn.say("wish.not_used", "warning", words=remark)
    return None


async def remove_all(turn: Turn, intent: Intent, *, why: Why | None = None) -> None:
    """Take out all that the words take in, such as "os doces", but for the exception."""
    things = read_things(intent.words)
    if not turn.has_draft:
        for line in things:
            note_down(turn, Wish(verb="remove", line=line))
        if intent.other:
            turn.say("wish.not_used", "warning", words=intent.other)
        return
    drafted = drafted_products(report(turn.home).require_pack())
    going = {product for line in things for product in find_group(line.item or "", drafted)}
    for line in read_things(intent.other):
        if not (spared := find_group(line.item or "", list(going))):
            raise Declined("wish.not_in_draft", item=line.item or "")
        going -= set(spared)
    if not going:
        raise Declined("wish.not_in_draft", item=intent.words)
    amounts = [Option(product=product, quantity=ZERO) for product in drafted if product in going]
    turn.show_changes(await text_edits.set_amounts(turn.home, amounts, by=BY, why=why))


async def likewise(turn: Turn, intent: Intent) -> None:
    """Repeat the last wish, perhaps for another thing. With nothing to repeat, add it."""
    last = turn.session.last_change
    wish = last.wish if last and count_in(intent.words) is None else None
    if not intent.words:  # "e outro"
        is_lowering = wish and wish.verb in ("remove", "less")
        return await change(turn, intent, verb="less" if is_lowering else "more")
    repeats = wish and not wish.line.quantity and wish.verb in ("remove", "double", "halve")
    return await change(turn, intent, verb=wish.verb if wish and repeats else "add")


async def correct(turn: Turn, intent: Intent) -> None:
    """Do the last wish over, with another amount, another product, or both."""
    if turn.session.asked_about and is_only_an_amount(intent.words):
        return await change(turn, intent, verb="set")
    if not (last := turn.session.last_change) or not last.wish:
        if (
            not intent.words
            or is_only_an_amount(intent.words)
            or read_things(intent.words)[0].quantity is None
        ):
            raise Declined("shell.nothing_to_correct")
        return await change(turn, intent, verb="set")
    old, line = last.wish.line, wishes_in(turn, intent.words, last.wish.verb)[0].line
    same = line.item == old.item
    if not same and line.quantity is not None and _is_another_line(turn, line, last):
        # "Afinal eram 12 cogumelos" corrects the mushrooms, whatever was changed last.
        return await change(turn, intent, verb="set")
    if line.quantity is None:
        line = line.but(quantity=old.quantity, unit=old.unit)
    _take_back(turn, last)
    if not same and last.product and last.edits:
        turn.say("shell.taken_back", name=last.product.name)
    # After "junta 2", "eram 3" adds three. After a wish without a number, it is three in all.
    verb = "set" if old.quantity is None and line.quantity is not None else last.wish.verb
    product = last.product if same else None
    return await carry_out(turn, last.wish.but(verb=verb, line=line, product=product))


async def take_back(turn: Turn, _: Intent) -> None:
    """Undo all that the last sentence changed."""
    last = turn.session.last_change
    if not last or not (last.edits or last.earlier_edits or last.list_before or last.rules):
        raise Declined("edit.nothing_to_take_back")
    _take_back(turn, replace(last, edits=last.earlier_edits + last.edits))
    turn.session.last_change = None
    if last.product and not last.earlier_edits:
        turn.say("shell.taken_back", name=last.product.name)
    else:
        turn.say("shell.all_taken_back")


async def note(turn: Turn, intent: Intent) -> None:
    """Put things on the list for the next run, and leave the draft alone."""
    for wish in wishes_in(turn, intent.words, "add"):
        note_down(turn, wish)


async def postpone(turn: Turn, intent: Intent) -> None:
    """Move things from the draft to the list for the next run."""
    for wish in wishes_in(turn, intent.words, "remove"):
        pack = report(turn.home).pack if turn.has_draft else None
        if find_among(turn.home, wish.line, drafted_products(pack)).products:
            await carry_out(turn, wish)
        note_down(turn, wish.but(verb="add"))


def note_down(turn: Turn, wish: Wish) -> None:
    before = standing_list(turn.home)
    line = text_edits.as_list_line(wish, before)
    add_lines(turn.home, [line])
    turn.remember(LastChange(wish, list_before=before))
    turn.say("shell.noted_out" if line.quantity == 0 else "shell.noted", text=line.text)


async def _is_for_the_approved_cart(turn: Turn, wish: Wish) -> bool:
    """Only they know whether that cart has been paid for."""
    if wish.verb == "remove" or not (latest_run_id(turn.home) and report(turn.home).can_add):
        return False
    return await turn.confirm("standing.to_approved_cart", item=wish.line.item or "")


def _is_another_line(turn: Turn, line: ListLine, last: LastChange) -> bool:
    drafted = drafted_products(report(turn.home).pack) if turn.has_draft else []
    named = [product.pid for product in drafted if names(line, product)]
    return bool(named) and not (last.product and last.product.pid in named)


def _take_back(turn: Turn, last: LastChange) -> None:
    for edit_id in reversed(last.edits):
        editing.take_back(turn.home, None, edit_id, by=BY)
    for rule in last.rules:
        editing.unlearn_rule(turn.home, rule)
    if last.list_before:
        replace_list(turn.home, last.list_before)
    turn.session.last_change = LastChange(last.wish)
