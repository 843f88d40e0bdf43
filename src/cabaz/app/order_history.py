"""Forecasting from, importing and exporting a household's orders.

A forecast from a file leaves the household's own data alone, and does not import its modules.
"""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TypeVar

from cabaz.app.settings import load_settings
from cabaz.grocery.forecast import Draft, predict, prune
from cabaz.grocery.orders import Order
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import LISBON, BadInput, Reason, Value
from cabaz.household.importing.cells import read_moment
from cabaz.household.importing.history import read_history
from cabaz.messages import plain

V = TypeVar("V", bound=Value)
OnSkipped = Callable[[Reason], object]


def read_day(text: str | None) -> date:
    """A day as a person types it, or today."""
    try:
        return (read_moment(text) if text else datetime.now(LISBON)).astimezone(LISBON).date()
    except ValueError:
        raise BadInput("history.bad_day", value=text or "") from None


def draft_for(file: Path | None, on: date, merge: int | None, on_skipped: OnSkipped) -> Draft:
    """A file's orders of that same day are left aside: they are what is being forecast."""
    orders, rules = (read_history(file, on_skipped), []) if file else kept_history(on_skipped)
    if file:
        orders = [order for order in orders if order.day < on]
    return prune(predict(orders, on, rules), merge or load_settings().merge)


def kept_history(on_skipped: OnSkipped) -> tuple[list[Order], list[Rule]]:
    from cabaz.app.memory import open_memory

    with open_memory(load_settings()) as memory:
        orders, rules = memory.orders(), memory.rules()
    for row in sorted(memory.shelves.skipped):
        on_skipped(row.reason)
    if not orders:
        raise BadInput("history.none_kept")
    return orders, rules


def import_history(file: Path, on_skipped: OnSkipped) -> tuple[int, int]:
    """Return how many orders the file holds, and how many of them were new."""
    from cabaz.app.memory import open_memory

    orders = read_history(file, on_skipped)
    if not orders:
        raise BadInput("history.empty", path=str(file))
    with open_memory(load_settings()) as memory:
        return len(orders), memory.add_orders(orders)


def export_history(file: Path, on_skipped: OnSkipped, *, overwrite: bool) -> int:
    """Write the orders without escape codes, since an export may be printed in a terminal."""
    from cabaz.household.importing.exports import write_history

    if file.exists() and not overwrite:
        raise BadInput("history.exists", path=str(file))
    orders = [
        _with_plain_text(order).but(lines=tuple(map(_with_plain_text, order.lines)))
        for order in kept_history(on_skipped)[0]
    ]
    write_history(orders, file)
    return len(orders)


def _with_plain_text(value: V) -> V:
    return value.but(**{name: plain(text).strip() for name, text in value if isinstance(text, str)})
