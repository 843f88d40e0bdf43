"""The sentences that replace products: swaps, other sizes, savings and substitutes."""

from collections.abc import Sequence
from decimal import Decimal

from cabaz.app.settings import euros
from cabaz.basket import editing, swaps, text_edits
from cabaz.basket.finding import drafted_products, find_among
from cabaz.basket.report import report
from cabaz.basket.text_edits import Wish
from cabaz.basket.view import totals_of, view_of
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.intents import Intent
from cabaz.grocery.language.things import read_things
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.lists import ListLine, names
from cabaz.grocery.review.pack import Line, Option, Pack
from cabaz.grocery.traits import is_store_brand
from cabaz.grocery.values import BadInput, Declined, reason
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness import draft, questions
from cabaz.shell.harness.turn import BY, LastChange, Turn


async def swap(turn: Turn, intent: Intent) -> None:
    """Replace a line. "Prefiro leite magro" leaves it to the draft to say which."""
    if not turn.has_draft:
        if intent.words:
            await draft.change(turn, intent, verb="remove")
        return await draft.change(turn, Intent("add", intent.other), verb="add")
    pack = report(turn.home).require_pack()
    asked_about = turn.session.asked_about
    words = intent.words or _kind_of(intent.other, pack) or (asked_about and asked_about.item) or ""
    try:
        old = await _line(turn, pack, words, unlike=intent.other)
    except BadInput as absent:
        if not starts_with_product(in_shop_words(intent.other)):
            raise
        turn.emit(Said(absent.reason, "warning"))
        if await turn.confirm("wish.add_anyway", item=intent.other):
            await draft.change(turn, Intent("add", intent.other), verb="add")
        return None
    if not old:
        return None
    if not intent.other:
        return await _offer(turn, old, await swaps.alternatives(turn.home, old, None))
    wanted = swaps.in_full(intent.other, old.product)[0]
    if intent.other.lower() != words.lower() and _is_already(wanted, old):
        return turn.say("wish.already_that", name=old.product.name)
    found = await swaps.find_replacement(turn.home, pack, old, intent.other)
    options = [swaps.in_place_of(old, product, intent.other) for product in found.products]
    if found.doubt:
        return await _offer(turn, old, options[: text_edits.MOST_OPTIONS])
    return await _replace(turn, old, options[0].but(reason=options[0].reason or found.note))


async def prefer(turn: Turn, intent: Intent, *, preference: swaps.Preference) -> None:
    """Offer the like of a line in another size, cheaper, or of the shop's own brand."""
    pack = report(turn.home).require_pack()
    if not intent.words and preference in ("cheaper", "own_brand"):
        return await _save(turn, pack, None, own_brand=preference == "own_brand")
    thing = next(iter(read_things(intent.words)), None)
    if thing and not find_among(turn.home, thing, drafted_products(pack)).products:
        on_sale = await swaps.on_sale(turn.home, thing, preference)
        about = reason("wish.which_one", item=thing.item or "")
        if picked := await turn.pick(about, on_sale):
            wish = Wish(verb="add", line=thing, product=picked[0].product)
            await draft.carry_out(turn, wish)
        return None
    if not (old := await _line(turn, pack, intent.words)):
        return None
    if not (options := await swaps.alternatives(turn.home, old, preference)):
        return turn.say("wish.no_alternative", name=old.product.name, wish=f"wish.{preference}")
    return await _offer(turn, old, options)


async def meet_budget(turn: Turn, intent: Intent) -> None:
    pack, budget = report(turn.home).require_pack(), euros(intent.words)
    if (total := totals_of(pack).total) <= budget:
        return turn.say("wish.within_budget", total=total, budget=budget)
    return await _save(turn, pack, budget)


async def answer_substitutes(turn: Turn, intent: Intent, *, accept: bool) -> None:
    """Accept or refuse every substitute, or those for the things named."""
    before, things = report(turn.home), read_things(intent.words)
    pack = before.require_pack()
    choices = [
        choice
        for choice in pack.choices_of("substitute")
        if choice.about and choice.options
        if not things or any(names(thing, choice.about.product) for thing in things)
    ]
    if not choices:
        return turn.say("wish.no_substitutes")
    picks = []
    for choice in choices:
        pid = choice.pick if accept else None
        if accept and not pid and choice.about:  # none was safe enough to preselect
            question = reason("wish.instead_of", name=choice.about.product.name)
            if not (picked := await turn.pick(question, choice.options)):
                continue
            pid = picked[0].product.pid
        picks.append(editing.pick_edit(turn.home, pack, choice.key, pid, by=BY))
    if picks:
        editing.make_edits(turn.home, report(turn.home), picks)
        await editing.check_prices(turn.home, None, by=BY)
        turn.remember(LastChange(None, edits=tuple(pick.id for pick in picks)))
        turn.say("wish.accepted" if accept else "wish.refused", "good", count=len(picks))
    return await questions.answer(turn, Intent("sold_out"))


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
        await questions.answer(turn, Intent("total"))


def _kind_of(words: str, pack: Pack) -> str:
    """Return the first word of "leite magro", if the draft has something of that name."""
    thing = next(iter(read_things(words)), None)
    kind = ListLine(text=words, item=(thing.item or "").split()[0]) if thing else None
    drafted = kind and any(names(kind, product) for product in drafted_products(pack))
    return kind.item or "" if kind and drafted else ""


def _is_already(wanted: ListLine, line: Line) -> bool:
    return len((wanted.item or "").split()) > 1 and names(wanted, line.product)


def _last_line(turn: Turn, pack: Pack) -> Line | None:
    last = turn.session.last_change
    return pack.line(last.product.pid) if last and last.product else None


async def _line(turn: Turn, pack: Pack, words: str, unlike: str = "") -> Line | None:
    """Return the line that the words mean, asking if need be. None if the person picks none."""
    if not words and (last := _last_line(turn, pack)):
        return last
    thing = text_edits.read_wishes("remove", words)[0].line
    found = find_among(turn.home, thing, drafted_products(pack))
    if not found.products:
        raise Declined("wish.not_in_draft", item=thing.item or "")
    lines = [line for line in pack.wanted if line.product in found.products]
    if unlike and len(lines) > 1:  # of two milks, the one to replace is not the one asked for
        others = [x for x in lines if not _is_already(swaps.in_full(unlike, x.product)[0], x)]
        if len(others) == 1:
            return others[0]
    if not found.doubt:
        return lines[0]
    options = [Option(product=line.product, quantity=line.quantity) for line in lines]
    picked = await turn.pick(found.doubt, options)
    return pack.line(picked[0].product.pid) if picked else None


async def _offer(turn: Turn, old: Line, options: Sequence[Option]) -> None:
    if not options:
        raise Declined("wish.not_found", item=old.product.name)
    if picked := await turn.pick(reason("wish.instead_of", name=old.product.name), options):
        await _replace(turn, old, picked[0])


async def _replace(turn: Turn, old: Line, new: Option) -> None:
    amounts = swaps.as_amounts(report(turn.home).require_pack(), old, new)
    gone, added = await text_edits.set_amounts(turn.home, amounts, by=BY)
    turn.show_changes([gone])
    turn.show_changes([added])


async def _save(turn: Turn, pack: Pack, budget: Decimal | None, *, own_brand: bool = False) -> None:
    found = await swaps.savings(turn.home, pack, budget)
    if own_brand:
        found = [each for each in found if each.instead and is_store_brand(each.instead.product)]
    if not found:
        return turn.say("wish.still_over" if budget else "wish.no_savings")
    rows = [
        reason("wish.saving_swap", name=line.product.name, other=instead.product.name, euros=saved)
        if instead
        else reason("wish.saving_drop", name=line.product.name, euros=saved)
        for line, instead, saved in found
    ]
    turn.emit(Listed([("·", row) for row in rows]))
    total = totals_of(pack).total - sum(each.euros for each in found)
    if budget and total > budget:
        turn.say("wish.still_over", "warning")
    if not await turn.confirm("wish.make_savings", total=total):
        return turn.say("shell.left_alone")
    for each in found:
        amounts = swaps.as_amounts(report(turn.home).require_pack(), each.line, each.instead)
        turn.show_changes(await text_edits.set_amounts(turn.home, amounts, by=BY))
    return await questions.answer(turn, Intent("total"))
