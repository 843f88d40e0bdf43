"""The sentences that ask something, and change nothing."""

from cabaz.basket import answers
from cabaz.basket.explain import why
from cabaz.basket.finding import drafted_products, find_among
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.grocery.language.intents import Intent
from cabaz.grocery.language.things import read_things
from cabaz.grocery.lists import ListLine
from cabaz.grocery.slots.preference import read_preference
from cabaz.grocery.values import BadInput
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness import draft
from cabaz.shell.harness.turn import Turn

_NEED_A_THING = ("has", "price", "in_stock", "why")


async def answer(turn: Turn, intent: Intent) -> None:
    """Answer for each thing named. With none named, "porquê?" is about the last one."""
    things = [] if intent.act == "slots" else read_things(intent.words)
    if not things and intent.act in _NEED_A_THING:
        things = [draft.wishes_in(turn, "", "set")[0].line]
    subjects: list[ListLine | None] = [*things] or [None]
    for thing in subjects:
        if intent.act == "why" and thing:
            _explain(turn, thing)
            continue
        first, *rows = await _answer(turn, intent, thing)
        turn.emit(Said(first))
        if rows:
            turn.emit(Listed([("·", row) for row in rows]))
    if len(things) == 1:
        turn.session.asked_about = things[0]


async def _answer(turn: Turn, intent: Intent, thing: ListLine | None) -> answers.Answer:
    home = turn.home
    pack = report(home).pack if latest_run_id(home) else None
    match intent.act, thing:
        case "slots", _:
            return await answers.delivery_slots(home, pack, _time_in(intent.words))
        case "spent", _:
            return answers.spent(home, intent.other, thing)
        case "last_bought" | "last_order", ListLine() as named:
            return answers.last_bought(home, named)
        case "last_bought" | "last_order", None:
            return answers.last_order(home)
        case "price" | "in_stock", ListLine() as named:
            return await answers.price(home, pack, named)
        case "promotions", ListLine():
            return await answers.promotions(home, pack, thing)
    pack = report(home).require_pack()
    match intent.act, thing:
        case "has" | "left_out", ListLine() as named:
            return answers.has(home, pack, named)
        case "sold_out", ListLine() as named:
            short = answers.sold_out(pack, named)
            return short if len(short) > 1 else await answers.price(home, pack, named)
        case "sold_out", None:
            return answers.sold_out(pack, None)
        case "promotions", _:
            return await answers.promotions(home, pack, None)
        case "dearest", _:
            return answers.dearest(pack)
        case "left_out", _:
            return answers.left_out(pack)
    return answers.total(pack)


def _time_in(words: str) -> str:
    """Return the words if they say when. What is left of "a que horas entregam?" does not."""
    try:
        read_preference(words)
    except BadInput as error:
        if error.reason.code != "slot.not_understood":
            raise
        return ""
    return words


def _explain(turn: Turn, thing: ListLine) -> None:
    pack = report(turn.home).require_pack()
    for products in (drafted_products(pack), [line.product for line in pack.lines]):
        if found := find_among(turn.home, thing, products).products:
            break
    line, story = why(turn.home, found[0].pid if found else thing.item or "")
    turn.emit(Said(line.product.name, "title"))
    turn.emit(Listed([("·", step) for step in story]))
