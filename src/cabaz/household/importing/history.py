"""A household's orders as a CSV, xlsx or JSON file."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from cabaz.grocery.orders import Order
from cabaz.grocery.values import BadInput, Value
from cabaz.household.importing.cells import read_name
from cabaz.household.importing.files import decode, read_bytes
from cabaz.household.importing.history_table import as_rows, orders_in
from cabaz.household.importing.tables import as_csv, as_xlsx, is_workbook, sheets_in

FORMAT = 1


class _Document(Value):
    format: int
    orders: tuple[Order, ...]


def read_history(path: Path | str) -> list[Order]:
    """Oldest first. The contents tell the format, whatever the file is called."""
    data = read_bytes(path)
    text = None if is_workbook(data) or str(path).endswith(".xls") else decode(data, path).strip()
    if text == "":
        raise BadInput("history.empty", path=str(path))
    if text and text.startswith(("{", "[")):
        orders = _from_json(text, str(path))
    else:
        orders = orders_in(sheets_in(data, path), str(path))
    return sorted(orders, key=lambda order: (order.placed_at, order.id))


def write_history(orders: Sequence[Order], path: Path) -> None:
    """The ending tells the format. A failure leaves any earlier file as it was."""
    match path.suffix.lower():
        case ".csv":
            data = as_csv(as_rows(orders))
        case ".xlsx":
            data = as_xlsx(as_rows(orders))
        case ".json":
            data = _Document(format=FORMAT, orders=tuple(orders)).model_dump_json(indent=1).encode()
        case _:
            raise BadInput("history.unknown_ending", path=str(path))
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            draft.write_bytes(data)
            draft.replace(path)
    except OSError as error:
        raise BadInput("file.unwritable", path=str(path), cause=error.strerror or "") from None


def _from_json(text: str, path: str) -> Sequence[Order]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput("history.broken_json", path=path, row=getattr(error, "lineno", 1)) from None
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise BadInput("history.newer", path=path)
    try:
        orders = _Document.model_validate(document).orders
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"])) or "format"
        raise BadInput("history.not_our_json", path=path, place=place) from None
    return [
        order.but(lines=tuple(line.but(name=read_name(line.name)) for line in order.lines))
        for order in orders
    ]
