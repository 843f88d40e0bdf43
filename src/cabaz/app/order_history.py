"""Forecasting from, importing and exporting a household's orders.

A forecast from a file leaves the household's own data alone, and does not import its modules.
"""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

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


class KeptHistory(NamedTuple):
    orders: list[Order]
    rules: list[Rule]
    unusual: tuple[tuple[str, str], ...]


def read_day(text: str | None) -> date:
    """Parse a day as a person types it. With no text, return today."""
    try:
        return (read_moment(text) if text else datetime.now(LISBON)).astimezone(LISBON).date()
    except ValueError:
        raise BadInput("history.bad_day", value=text or "") from None


def draft_for(file: Path | None, on: date, merge: int | None, on_skipped: OnSkipped) -> Draft:
    """Forecast a day's draft from the household's orders, or from a file's before that day."""
    if file:
        forecast = predict([o for o in read_history(file, on_skipped) if o.day < on], on)
    else:
        kept = kept_history(on_skipped)
        forecast = predict(kept.orders, on, kept.rules, kept.unusual)
    return prune(forecast, merge or load_settings().merge)


def kept_history(on_skipped: OnSkipped) -> KeptHistory:
    from cabaz.app.memory import open_memory

    with open_memory(load_settings()) as memory:
        kept = KeptHistory(memory.orders(), memory.rules(), memory.corrections().unusual)
    for row in sorted(memory.shelves.skipped):
        on_skipped(row.reason)
    if not kept.orders:
        raise BadInput("history.none_kept")
    return kept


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
        for order in kept_history(on_skipped).orders
    ]
    write_history(orders, file)
    return len(orders)


def _with_plain_text(value: V) -> V:
    return value.but(**{name: plain(text).strip() for name, text in value if isinstance(text, str)})
