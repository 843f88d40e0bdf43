"""Confirms or refuses what was learned from the last order."""

from collections.abc import Sequence
from decimal import Decimal

from cabaz.basket.basket import Basket
from cabaz.basket.editing import BY_RULE, open_draft, set_amount
from cabaz.grocery.forecast.predictions import STAYS_OUT
from cabaz.grocery.learning.comparison import Lesson
from cabaz.grocery.learning.proposal import Guess
from cabaz.grocery.review.pack import ZERO, Line
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import BadInput, Declined


def answer(
    basket: Basket, numbers: Sequence[int], *, confirm: bool, order: str | None = None
) -> list[Lesson]:
    """Confirm or refuse lessons by their numbers, from 1, and fit the open draft to the answer.

    With no numbers, it confirms those that hold already. `order` is the one that the person saw.
    """
    memory = basket.memory
    if not (last := memory.last_comparison()) or not last.lessons:
        raise Declined("learning.nothing_to_answer")
    if order not in (None, last.order):
        raise Declined("learning.outdated")
    lessons = dict(enumerate(last.lessons, 1))
    if not set(numbers) <= lessons.keys() or not (numbers or confirm):
        raise BadInput("learning.which", most=len(lessons))
    numbers, changed = numbers or [n for n, lesson in lessons.items() if lesson.holds], []
    with memory.transaction():
        for number in numbers:
            was = lessons[number]
            lessons[number] = was.but(state="confirmed" if confirm else "refused")
            if was.holds == confirm:
                continue
            changed.append(lessons[number])
            memory.unlearn(was.rule)
            memory.learn(filter(None, [was.rule if confirm else was.replaced]))
        last, corrections = last.but(lessons=tuple(lessons.values())), memory.corrections()
        refused = {lesson.rule.pid for lesson in last.lessons if lesson.state == "refused"}
        asked = tuple(pid for pid in corrections.asked if pid not in refused)
        memory.keep_corrections(corrections.but(last=last, asked=asked))
    for lesson in changed:
        _fit_draft(basket, lesson)
    return [lessons[number] for number in numbers or lessons]


def put_back(basket: Basket, ended: Rule) -> None:
    """Return a product to the open draft, if this rule was what kept it out."""
    line = _untouched_line(basket, ended.pid) if ended.kind == "stays_out" else None
    if line and line.reason.code == STAYS_OUT:
        _redraft(basket, line, line.usual)


def _fit_draft(basket: Basket, lesson: Lesson) -> None:
    rule = lesson.rule
    if rule.kind == "stays_out" and not lesson.holds:
        put_back(basket, rule)
    elif line := _untouched_line(basket, rule.pid):
        old, new = lesson.drafted, rule.quantity
        if rule.kind == "stays_out" and line.reason.code == STAYS_OUT:
            _redraft(basket, line, ZERO)
        elif old and new and line.quantity and _amount_is_a_guess(basket, line):
            _redraft(basket, line, new if lesson.holds else old)


def _untouched_line(basket: Basket, pid: str | None) -> Line | None:
    shown = open_draft(basket)
    line = shown.pack.line(pid) if shown and shown.pack and pid else None
    is_ours = line and line.edited_by in (None, BY_RULE) and not line.theirs
    return line if line and is_ours and line.product.available else None


def _amount_is_a_guess(basket: Basket, line: Line) -> bool:
    proposal = basket.memory.cycle().proposal
    guess = proposal.guesses.get(line.pid) if proposal and proposal.usual_period else None
    return bool(guess and guess.quantity and line.source != "yours")


def _redraft(basket: Basket, line: Line, quantity: Decimal) -> None:
    """Change a line as if it had been drafted so, to keep it from counting as a correction."""
    set_amount(basket, None, line.product, quantity, by=BY_RULE)
    if proposal := basket.memory.cycle().proposal:
        guesses = dict(proposal.guesses)
        guess = guesses.pop(line.pid, Guess(product=line.product, quantity=None))
        guesses |= {line.pid: guess.but(quantity=quantity)} if quantity else {}
        basket.memory.note_proposal(proposal.but(guesses=guesses))
