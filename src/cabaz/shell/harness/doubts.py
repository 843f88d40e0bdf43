"""Offers numbered choices for a sentence whose product is clear, and whose wish is not."""

from cabaz.basket.finding import drafted_products, find_among, find_mentioned, known_products
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.text_edits import Wish
from cabaz.grocery.language.clauses import read_clauses
from cabaz.grocery.language.intents import Act, Intent
from cabaz.grocery.language.things import read_things
from cabaz.grocery.lists import ListLine
from cabaz.grocery.review.pack import Option
from cabaz.grocery.values import BadInput, reason
from cabaz.shell.harness.turn import LastChange, Turn

_FOR_A_LINE: dict[Act, tuple[Act, ...]] = {
    "unclear": ("remove", "more", "less", "cheaper", "why", "never_this"),
    "too_much": ("less", "halve", "remove"),
    "too_little": ("more", "double"),
}
_FOR_ANYTHING_ELSE: tuple[Act, ...] = ("add", "note", "never")


async def clarify(turn: Turn, intent: Intent) -> Intent | None:
    """Return what the person picks. Raises `BadInput` when the sentence names no product."""
    pack = report(turn.home).pack if turn.has_draft else None
    drafted = drafted_products(pack)
    if intent.act != "unclear" and (things := read_things(intent.words)):
        words, products = things[0].item or "", find_among(turn.home, things[0], drafted).products
    else:
        words, products = find_mentioned(intent.words, drafted)
    if not (pack and products):
        latest = report(turn.home).pack if latest_run_id(turn.home) else None
        words = words or find_mentioned(intent.words, known_products(turn.home, latest))[0]
        nouns = (noun for clause in read_clauses(intent.words, ()) for noun in clause.nouns)
        if not (words := words or next((noun.name for noun in nouns if noun.is_known), "")):
            raise BadInput("shell.not_understood")
        act = await _ask(turn, f"“{words}”", _FOR_ANYTHING_ELSE)
        return Intent(act, words) if act else None
    options = [Option(product=product, quantity=pack.quantity(product.pid)) for product in products]
    if len(options) > 1 and not (
        options := await turn.pick(reason("wish.which_one", item=words), options)
    ):
        return None
    product = options[0].product
    if not (act := await _ask(turn, product.name, _FOR_A_LINE[intent.act])):
        return None
    turn.remember(LastChange(Wish(verb="set", line=ListLine(text=words, item=words)), product))
    return Intent(act, product.name if act == "cheaper" else "")


async def _ask(turn: Turn, name: str, acts: tuple[Act, ...]) -> Act | None:
    choices = [reason(f"wish.do_{act.removesuffix('_this')}") for act in acts]
    number = await turn.choose(
        reason("wish.what_with", name=name), choices, reason("shell.which_number")
    )
    if not number:
        turn.outcome = "not understood"
        turn.say("shell.left_alone")
    return acts[number - 1] if number else None
