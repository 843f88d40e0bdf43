"""The commands that change the draft, or the list when there is no draft yet."""

from pathlib import Path

from cabaz.basket import editing, next_list, text_edits
from cabaz.basket.explain import why
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.rules import add_rule
from cabaz.basket.view import totals_of, view_of
from cabaz.grocery.language.amounts import is_amount
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.lists import ShoppingList, parse_list
from cabaz.grocery.review.edits import Why
from cabaz.grocery.values import BadInput, Declined, reason
from cabaz.household.importing.lists import read_list
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness import runs
from cabaz.shell.harness.turn import BY, Amendable, Turn

_CLEAR = ("clear", "limpa", "limpar")


async def wish(turn: Turn, words: str, *, verb: text_edits.Verb, why: Why | None = None) -> None:
    if (last := turn.session.last_wish) and last.wish and is_amount(words.lower()):  # "mais 2"
        more = text_edits.read_wishes(verb, f"{words} {last.wish.line.item}", why)[0]
        await _fulfil(turn, more.but(product=last.product))
        return
    wished = text_edits.read_wishes(verb, words, why)
    for each in wished:
        try:
            await _fulfil(turn, each)
        except BadInput as error:
            if len(wished) == 1:
                raise
            turn.emit(Said(error.reason, "warning"))


async def correct(turn: Turn, words: str) -> None:
    """Do the last wish over, with another amount, another product, or both."""
    if not (last := turn.session.last_wish) or not last.wish:
        raise Declined("shell.nothing_to_correct")
    old = last.wish.line
    said = f"{words} {old.item}" if is_amount(words.lower()) else words
    line = text_edits.read_wishes(last.wish.verb, said)[0].line
    if line.quantity is None:
        line = line.but(quantity=old.quantity, unit=old.unit)
    _take_back(turn, last)
    if line.item != old.item and last.product and last.edits:
        turn.say("shell.taken_back", name=last.product.name)
    same = last.product if line.item == old.item else None
    verb = "set" if last.wish.verb == "add" and old.quantity is None else last.wish.verb
    await _fulfil(turn, last.wish.but(verb=verb, line=line, product=same))


async def take_back(turn: Turn, _: str) -> None:
    if not (last := turn.session.last_wish) or not (last.edits or last.list_before):
        raise Declined("edit.nothing_to_take_back")
    _take_back(turn, last)
    turn.session.last_wish = None
    if last.product:
        turn.say("shell.taken_back", name=last.product.name)
    else:
        turn.say("shell.all_taken_back")


async def decide(turn: Turn, _: str) -> None:
    """Walk through the review's open choices."""
    view = view_of(shown) if (shown := report(turn.home)).pack else None
    choices = [*view.shortages, *view.decisions] if view else []
    if not (still_open := [c for c in choices if c.options and not c.decided_by]):
        turn.say("shell.nothing_to_decide")
    for choice in still_open:
        name = choice.about.product.name if choice.about else choice.subject
        question = turn.session.voice.say(choice.question)
        about = reason("shell.decision", name=name, question=question)
        pids = [None, *(option.product.pid for option in choice.options)]
        prompt = reason("shell.decide_number", now=pids.index(choice.pick))
        if (number := await turn.choose(about, choice.options, prompt)) is not None:
            editing.pick(turn.home, None, choice.key, pids[number], by=BY)
    if still_open:
        await editing.check_prices(turn.home, None, by=BY)
        await total(turn)


async def total(turn: Turn, _: str = "") -> None:
    pack = report(turn.home).require_pack()
    turn.say("shell.total", **totals_of(pack).in_words)


async def explain(turn: Turn, words: str) -> None:
    line, story = why(turn.home, in_shop_words(words))
    turn.emit(Said(line.product.name, "title"))
    turn.emit(Listed([("·", step) for step in story]))


async def show_list(turn: Turn, words: str) -> None:
    """With words: `clear`, a file to read, or the list itself."""
    if words:
        turn.session.last_wish = None
    if words.lower() in _CLEAR:
        next_list.replace_list(turn.home, None)
    elif "\n" in words:
        _replace_list(turn, parse_list(words))
    elif words:
        # A file dragged onto a terminal comes quoted, or with its spaces escaped.
        path = Path(words.strip("'\"").replace("\\ ", " ")).expanduser().absolute()
        _replace_list(turn, read_list(path))
    if not (kept := next_list.next_list(turn.home)):
        turn.say("shell.no_list")
        return
    turn.emit(Listed([("·" if x.quantity != 0 else "✗", x.text.strip()) for x in kept.open_lines]))
    turn.say("shell.list_kept", lines=len(kept.open_lines))


async def paste(turn: Turn, text: str) -> None:
    pasted, turn.session.last_wish = parse_list(text), None
    if (kept := next_list.next_list(turn.home)) and not pasted.lost_ticks:
        if await turn.confirm("shell.replace_list", lines=len(kept.open_lines)):
            _replace_list(turn, pasted)
        else:
            next_list.note_down(turn.home, pasted.lines)
    else:
        _replace_list(turn, pasted)
    turn.say("shell.list_kept", lines=len((next_list.next_list(turn.home) or pasted).open_lines))
    if await turn.confirm("shell.run_now"):
        await runs.run(turn, "")


def has_draft(turn: Turn) -> bool:
    return bool(latest_run_id(turn.home)) and report(turn.home).editable


def _replace_list(turn: Turn, shopping_list: ShoppingList) -> None:
    if not any(line.item for line in shopping_list.lines):
        raise BadInput("shell.empty_list")
    next_list.replace_list(turn.home, shopping_list)


async def _fulfil(turn: Turn, wished: text_edits.Wish) -> None:
    home, session = turn.home, turn.session
    session.last_wish = Amendable(wished)
    if not has_draft(turn):
        return _note_down(turn, wished)
    outcome = await text_edits.change(home, wished, by=BY)
    if isinstance(outcome, text_edits.Unsure):
        prompt = reason("shell.which_number")
        if not (number := await turn.choose(outcome.question, outcome.options, prompt)):
            return turn.say("shell.left_alone")
        outcome = await text_edits.grant(home, wished, outcome.options[number - 1], by=BY)
    edits = (outcome.edit_id,) if outcome.edit_id else ()
    session.last_wish = Amendable(wished, outcome.product, edits)
    return turn.emit(outcome)


def _note_down(turn: Turn, wished: text_edits.Wish) -> None:
    if wished.why == "never":
        for said in add_rule(turn.home, "never", wished.line.item or "").account:
            turn.emit(Said(said))
        return None
    before = next_list.next_list(turn.home) or ShoppingList()
    line = text_edits.as_list_line(wished, before)
    next_list.note_down(turn.home, [line])
    turn.session.last_wish = Amendable(wished, list_before=before)
    return turn.say("shell.noted_out" if line.quantity == 0 else "shell.noted", text=line.text)


def _take_back(turn: Turn, last: Amendable) -> None:
    for edit_id in reversed(last.edits):
        editing.take_back(turn.home, None, edit_id, by=BY)
    if last.list_before:
        next_list.replace_list(turn.home, last.list_before)
    turn.session.last_wish = Amendable(last.wish)
