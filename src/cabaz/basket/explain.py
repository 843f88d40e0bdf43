"""Explains a line of the pack by the orders, list, rules, edits and writes behind it."""

from collections.abc import Iterator

from cabaz.agents import tools
from cabaz.basket.basket import Basket
from cabaz.basket.control import run_and_follow_ups
from cabaz.basket.report import Report, report
from cabaz.basket.rules import in_words
from cabaz.basket.search import search_ours
from cabaz.grocery.review.edits import SetAmount, standing
from cabaz.grocery.review.pack import Line, Option, Pack
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, Reason, reason

ORDERS_SHOWN = 5


def why(basket: Basket, words: str, run_id: str | None = None) -> tuple[Line, list[Reason]]:
    """Return the line that these words or this pid name best, and the reasons that explain it."""
    shown = report(basket, run_id)
    pack = shown.require_pack()
    lines = sorted(pack.lines, key=lambda line: not line.quantity)
    named = search_ours([Option(product=line.product, quantity=0) for line in lines], words)
    line = pack.line(words) or (pack.line(named[0].product.pid) if named else None)
    if line is None:
        raise BadInput("why.not_in_pack", words=words)
    return line, [*_inputs(basket, pack, line), *_changes(basket, shown, line)]


def _inputs(basket: Basket, pack: Pack, line: Line) -> Iterator[Reason]:
    yield line.reason
    if line.probability is not None:
        yield reason("why.probability", probability=line.probability)
    for entry in pack.entries:
        if entry.pid == line.pid:
            yield reason("why.list_line", text=entry.text)
    purchases = [
        reason("why.bought", on=order.placed_at.isoformat(), quantity=bought.quantity)
        for order in reversed(basket.memory.orders())
        for bought in order.lines
        if bought.pid == line.pid or fold(bought.name) == fold(line.product.name)
        if bought.quantity and order.status != "cancelled"
    ]
    yield from purchases[:ORDERS_SHOWN]
    for rule in basket.memory.rules():
        if line.pid in (rule.pid, rule.other_pid) and rule.kind != "not_this_time":
            yield in_words(rule)
    for choice in pack.choices_of("substitute"):
        if choice.picked and choice.subject == line.pid:
            yield reason("why.replaced", name=choice.picked.product.name)
        if choice.picked and choice.pick == line.pid and choice.picked.reason:
            yield choice.picked.reason


def _changes(basket: Basket, shown: Report, line: Line) -> Iterator[Reason]:
    if line.theirs and line.theirs != line.quantity:
        yield reason("why.theirs", quantity=line.theirs)
    for edit in standing(shown.edits):
        if isinstance(edit, SetAmount) and edit.product.pid == line.pid:
            yield reason("why.edited", by=edit.by, quantity=edit.quantity)
    for run in run_and_follow_ups(basket, shown.run_id):
        for event in basket.runtime.trace(run, tool=tools.set_quantity.name):
            if event.output and event.input["change"]["product"]["pid"] == line.pid:
                asked, found = event.input["change"]["quantity"], event.output["quantity"]
                yield reason("why.written", step=event.step, run=run, asked=asked, found=found)
