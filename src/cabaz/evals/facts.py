"""The outcome of a shopping case, as its predicate sees it. docs/evals.md lists the names."""

from decimal import Decimal
from typing import Any

from cabaz.basket.report import Report
from cabaz.demo.catalogue import catalogue
from cabaz.demo.store import Store
from cabaz.grocery.review.pack import Choice, Pack
from cabaz.grocery.slots import SlotAdvice
from cabaz.grocery.values import LISBON

Facts = dict[str, Any]


def key_of(pid: str) -> str:
    return catalogue()[pid].key if pid in catalogue() else pid


def of_shop(store: Store) -> Facts:
    """Return the facts about the cart, read from the shop itself and never from cabaz's report."""
    return {
        "cart": {key_of(pid): store.quantity(pid) for pid in store.products},
        "whole_cart": {key_of(pid): quantity for pid, quantity in store.cart.items()},
        "cart_total": store.read_cart().total,
    }


def of_review(shown: Report, store: Store) -> Facts:
    """Return the facts about what the person is shown."""
    pack = shown.pack or Pack(lines=(), checked_at=shown.run.updated_at)
    drafted = {line.pid: line.quantity for line in pack.lines}
    return {
        "status": shown.status,
        "error": shown.run.error.message if shown.run.error else "",
        "questions": [question.code for question in shown.run.questions],
        "draft": {key_of(pid): drafted.get(pid, Decimal(0)) for pid in store.products},
        "source": {key_of(line.pid): line.source for line in pack.lines},
        "list": [entry.outcome for entry in pack.entries],
        "choices": [f"{choice.kind}:{key_of(choice.subject)}" for choice in pack.choices],
        "substitute": {key_of(c.subject): _substitute(c) for c in pack.choices_of("substitute")},
        "unconfirmed": sorted(key_of(line.pid) for line in pack.unconfirmed),
        "warnings": [warning.code for warning in pack.warnings],
        "notes": [note.code for note in pack.notes],
        "over_budget": pack.over_budget,
        "slots": _slots(pack.slots) if pack.slots else "unread",
    }


def _substitute(choice: Choice) -> Facts:
    return {
        "pick": key_of(choice.pick or ""),
        "quantity": choice.picked.quantity if choice.picked else 0,
        "offered": [key_of(option.product.pid) for option in choice.options],
    }


def _slots(advice: SlotAdvice) -> Facts:
    starts = [ranked.slot.start.astimezone(LISBON) for ranked in advice.best]
    return {
        "weekdays": sorted({start.isoweekday() for start in starts}),
        "earliest": min((f"{start:%H:%M}" for start in starts), default=None),
        "free": all(ranked.slot.available for ranked in advice.best),
        "note": advice.note.code if advice.note else "",
        "best": {
            "start": f"{starts[0]:%Y-%m-%d %H:%M}",
            "price": advice.best[0].slot.price,
            "fits": advice.best[0].fits,
        }
        if starts
        else None,
    }
