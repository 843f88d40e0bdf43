"""Writes a household's orders as a CSV, xlsx or JSON file."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from cabaz.grocery.orders import Order
from cabaz.grocery.values import BadInput
from cabaz.household.importing.history_json import as_json
from cabaz.household.importing.history_table import LINE_COLUMNS, ORDER_COLUMNS
from cabaz.household.importing.tables import FORMULA

Cell = str | Decimal | None


def write_history(orders: Sequence[Order], path: Path) -> None:
    """Write the format that the name ends in. A failure leaves any earlier file as it was."""
    match path.suffix.lower():
        case ".csv":
            data = as_csv(_as_rows(orders))
        case ".xlsx":
            data = as_xlsx(_as_rows(orders))
        case ".json":
            data = as_json(orders)
        case _:
            raise BadInput("history.unknown_ending", path=str(path))
    # Not `tempfile`: on Windows it tries name after name in a folder that cannot be written to.
    draft = path.with_name(f".cabaz-{os.getpid()}.tmp")
    try:
        draft.touch(0o600, exist_ok=False)
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise BadInput("file.unwritable", path=str(path), cause=error.strerror or "") from None


def _as_rows(orders: Iterable[Order]) -> Iterator[Sequence[Cell]]:
    yield ORDER_COLUMNS + LINE_COLUMNS
    for order in orders:
        start = (order.id, order.placed_at.isoformat(), order.status, order.total)
        for line in order.lines:
            amount = (line.quantity, line.measure, line.price)
            yield (*start, line.name, *amount, line.pid, line.category, line.url, line.image)


def as_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    """Return the rows as CSV, with an apostrophe before text that would become a formula."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row]
        for row in rows
    )
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles the accents


def as_xlsx(rows: Iterable[Sequence[Cell]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, str):
                sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub(" ", value)).data_type = "s"
            else:
                sheet.cell(number, column, value)
    data = io.BytesIO()
    workbook.save(data)
    return data.getvalue()
