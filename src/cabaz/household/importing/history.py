"""Reads a household's orders from a CSV, xlsx or JSON file."""

from collections.abc import Callable
from pathlib import Path

from cabaz.grocery.orders import Order
from cabaz.grocery.values import BadInput, Reason
from cabaz.household.importing.files import decode, read_bytes
from cabaz.household.importing.history_json import orders_in_json
from cabaz.household.importing.history_table import orders_in_sheets
from cabaz.household.importing.tables import is_zip, sheets_in


def read_history(
    path: Path | str, on_skipped: Callable[[Reason], object] = lambda part: None
) -> list[Order]:
    """Return the orders, oldest first. `on_skipped` hears of each part that is left unread.

    The contents tell the format, whatever the file is called.
    """
    data = read_bytes(path)
    text = None if is_zip(data) or str(path).endswith(".xls") else decode(data, path).strip()
    if text == "":
        raise BadInput("history.empty", path=str(path))
    if text and text.startswith(("{", "[")):
        orders = orders_in_json(text, str(path))
    else:
        orders = orders_in_sheets(sheets_in(data, path), str(path), on_skipped)
    return sorted(orders, key=lambda order: (order.placed_at, order.id))
