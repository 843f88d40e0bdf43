"""Forecasting from, importing and exporting a household's orders.

What is given a file leaves the household's own data alone, and so does not even import it.
"""

from datetime import date, datetime
from pathlib import Path

from cabaz.app.settings import load_settings
from cabaz.grocery.forecast import Draft, predict, prune
from cabaz.grocery.orders import Order
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import LISBON, BadInput
from cabaz.household.importing.cells import read_moment
from cabaz.household.importing.history import read_history, write_history


def read_day(text: str | None) -> date:
    """A day as a person types it, or today."""
    try:
        return (read_moment(text) if text else datetime.now(LISBON)).astimezone(LISBON).date()
    except ValueError:
        raise BadInput("history.bad_day", value=text or "") from None


def draft_for(file: Path | None, on: date, merge: int | None) -> Draft:
    """A file's orders of that same day are left aside: they are what is being forecast."""
    orders, rules = history(file)
    if file:
        orders = [order for order in orders if order.day < on]
    return prune(predict(orders, on, rules), merge or load_settings().merge)


def history(file: Path | None) -> tuple[list[Order], list[Rule]]:
    if file:
        return read_history(file), []
    from cabaz.app.memory import open_memory
    from cabaz.app.settings import load_settings

    with open_memory(load_settings()) as memory:
        orders, rules = memory.orders(), memory.rules()
    if not orders:
        raise BadInput("history.none_kept")
    return orders, rules


def import_history(file: Path) -> tuple[int, int]:
    """How many orders the file holds, and how many of them were new."""
    from cabaz.app.memory import open_memory
    from cabaz.app.settings import load_settings

    orders = read_history(file)
    if not orders:
        raise BadInput("history.empty", path=str(file))
    with open_memory(load_settings()) as memory:
        return len(orders), memory.add_orders(orders)


def export_history(file: Path, *, overwrite: bool) -> int:
    if file.exists() and not overwrite:
        raise BadInput("history.exists", path=str(file))
    orders, _ = history(None)
    write_history(orders, file)
    return len(orders)
