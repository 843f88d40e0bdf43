"""Rows of text, from CSV files and spreadsheets and back."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path

from cabaz.grocery.values import BadInput
from cabaz.household.importing.files import MAX_MEGABYTES, decode

Cell = str | Decimal | None
MAX_ROWS = 100_000
_MAX_COLUMNS = 100
_MAX_UNPACKED_BYTES = 5 * MAX_MEGABYTES * 2**20
# A comma comes last, since it loses a tie: it also stands in names and in decimal numbers.
_DELIMITERS = "\t;|,"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def sheets_in(data: bytes, path: Path | str) -> list[list[list[str]]]:
    """The rows of every sheet. A CSV file is one sheet. `path` only names the file in an error.

    Cells are trimmed, and empty rows stay so that a message can name a row by its number.
    """
    if data.startswith(_OLD_EXCEL):
        raise BadInput("file.not_a_workbook", path=str(path))
    sheets = _workbook(data, path) if is_workbook(data) else [_delimited(decode(data, path), path)]
    if sum(map(len, sheets)) > MAX_ROWS:
        raise BadInput("file.too_many_rows", path=str(path), limit=MAX_ROWS)
    return sheets


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def as_csv(rows: Iterable[Sequence[Cell]]) -> bytes:
    """An apostrophe keeps text from becoming a formula, and reading takes it off again."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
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


def _delimited(text: str, path: Path | str) -> list[list[str]]:
    if hint := re.match(r'"?sep=([^\w\n"])"?\n', text):  # Excel's way to name the delimiter
        delimiter, text = hint[1], text[hint.end() - 1 :]
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(text[:20_000], delimiter))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        return [[_unguarded(cell.strip()) for cell in row] for row in islice(reader, MAX_ROWS + 1)]
    except csv.Error:
        raise BadInput("file.broken_row", path=str(path), row=reader.line_num) from None


def _regularity(sample: str, delimiter: str) -> int:
    """How many rows this delimiter cuts into the same number of cells."""
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _workbook(data: bytes, path: Path | str) -> list[list[list[str]]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise BadInput("file.too_big", path=str(path), limit=MAX_MEGABYTES)
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some writers misstate them
                rows = islice(sheet.iter_rows(values_only=True), MAX_ROWS + 1)
                if sheet.sheet_state == "visible":
                    sheets.append([[_text(cell) for cell in row[:_MAX_COLUMNS]] for row in rows])
            return sheets
    except BadInput:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise BadInput("file.not_a_workbook", path=str(path)) from None


def _text(cell: object) -> str:
    if isinstance(cell, datetime):
        return (cell.date() if cell.time() == time() else cell).isoformat()
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return "" if cell is None else str(cell).strip()
