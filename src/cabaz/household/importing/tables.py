"""Reads CSV files and workbooks as rows of text, counting against the limits as it goes."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

from cabaz.grocery.values import BadInput, Reason, reason
from cabaz.household.importing.files import MAX_BYTES, MAX_MEGABYTES, decode

MAX_ROWS = 100_000
MAX_COLUMNS = 500
MAX_CELLS = 1_500_000
MAX_CELL_LENGTH = 5000
MAX_SHEETS = 200
FORMULA = re.compile(r"'*[=+\-@\t\r]")
"""Text that a spreadsheet would run, behind any apostrophes that guard it."""

_MAX_UNPACKED_BYTES = 5 * MAX_BYTES
_MAX_ELEMENTS = 2 * MAX_CELLS
_MAX_ELEMENTS_AT_ONCE = 200_000
# A comma comes last, since it loses a tie: it also stands in names and in decimal numbers.
_DELIMITERS = "\t;|,"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"

Rows = list[list[str]]


class Sheet(NamedTuple):
    name: str
    """Empty for a CSV file."""
    rows: Rows
    """Cells are trimmed. Empty rows stay, so that a message can name a row by its number."""
    hidden: bool = False
    """The rows of a hidden sheet are not read."""


def sheets_in(data: bytes, path: Path | str, max_values: int = MAX_CELLS) -> list[Sheet]:
    """Read every sheet. A CSV file is one sheet.

    `path` only names the file in an error. `max_values` limits the cells that are not empty.
    """
    reader = _RowReader(str(path), max_values)
    if data.startswith(_OLD_EXCEL):
        raise BadInput("file.not_a_workbook", path=str(path))
    if is_zip(data):
        return _read_workbook(data, reader)
    return [Sheet("", _read_csv(decode(data, path), reader))]


def is_zip(data: bytes) -> bool:
    """True for an xlsx file too."""
    return data.startswith(b"PK\x03\x04")


def skipped_columns(sheet: Sheet, top: int, read: Container[int]) -> Iterator[Reason]:
    """Name the columns that hold something below row `top`, the header, and were not read."""
    filled = {place for row in sheet.rows[top:] for place, cell in enumerate(row) if cell}
    titles = dict(enumerate(sheet.rows[top - 1])) if top else {}
    if unread := sorted(place for place in filled if place not in read):
        names = ", ".join(titles.get(place, "")[:40] or _letters(place) for place in unread)
        code = "file.skipped_columns_of" if sheet.name else "file.skipped_columns"
        yield reason(code, columns=names, count=len(unread), sheet=sheet.name)


def _letters(place: int) -> str:
    """Name a column as a spreadsheet does: A to Z, then AA."""
    return (_letters(place // 26 - 1) if place >= 26 else "") + chr(ord("A") + place % 26)


class _RowReader:
    """Turns rows into text, and refuses at the first one that takes the file past a limit."""

    def __init__(self, path: str, max_values: int) -> None:
        self.path, self._values_left = path, max_values
        self._rows = self._cells = self._characters = 0

    def read(self, rows: Iterable[Sequence[Any]]) -> Rows:
        return [self._row(row, number) for number, row in enumerate(rows, 1)]

    def _row(self, row: Sequence[Any], number: int) -> list[str]:
        self._rows += 1
        if self._rows > MAX_ROWS:
            raise BadInput("file.too_many_rows", path=self.path, limit=MAX_ROWS)
        if any(row[MAX_COLUMNS:]):
            raise BadInput("file.too_many_columns", path=self.path, row=number, limit=MAX_COLUMNS)
        cells = [_as_text(cell) for cell in row[:MAX_COLUMNS]]
        if max(map(len, cells), default=0) > MAX_CELL_LENGTH:
            raise BadInput("file.long_cell", path=self.path, row=number, limit=MAX_CELL_LENGTH)
        self._cells += len(row)
        self._characters += sum(map(len, cells))
        self._values_left -= len(cells) - cells.count("")
        if self._values_left < 0 or self._cells > MAX_CELLS or self._characters > MAX_BYTES:
            raise BadInput("file.too_many_cells", path=self.path)
        return cells


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime):
        return (cell.date() if cell.time() == time() else cell).isoformat()
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return "" if cell is None else str(cell).strip()


def _read_csv(text: str, reader: _RowReader) -> Rows:
    if hint := re.match(r'"?sep=([^\w\n" ])"?\n', text):  # Excel's way to name the delimiter
        delimiter, text = hint[1], text[hint.end() - 1 :]
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _regularity(text[:20_000], delimiter))
    source = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = reader.read(source)
    except csv.Error:
        raise BadInput("file.broken_row", path=reader.path, row=source.line_num) from None
    return [[_without_formula_guard(cell) for cell in row] for row in rows]


def _regularity(sample: str, delimiter: str) -> int:
    """Count the rows that this delimiter cuts into the same number of cells."""
    rows = csv.reader(io.StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _without_formula_guard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _read_workbook(data: bytes, reader: _RowReader) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        _check_workbook_size(data, reader.path)
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # some writers misstate them
                hidden = sheet.sheet_state != "visible"
                rows = reader.read(() if hidden else sheet.iter_rows(values_only=True))
                sheets.append(Sheet(sheet.title, rows, hidden))
            return sheets
    except BadInput:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise BadInput("file.not_a_workbook", path=reader.path) from None


def _check_workbook_size(data: bytes, path: str) -> None:
    """Count XML elements first, since openpyxl holds a whole row, or any other part, in memory."""
    total = at_once = rows = sheets = 0

    def count(name: str, attributes: object) -> None:
        nonlocal total, at_once, rows, sheets
        total, at_once, tag = total + 1, at_once + 1, name.rpartition(":")[2]
        if tag == "row":
            at_once, rows = 0, rows + 1
            if rows > MAX_ROWS:
                raise BadInput("file.too_many_rows", path=path, limit=MAX_ROWS)
        elif tag == "sheet" and (sheets := sheets + 1) > MAX_SHEETS:
            raise BadInput("file.too_many_sheets", path=path, limit=MAX_SHEETS)
        if total > _MAX_ELEMENTS or at_once > _MAX_ELEMENTS_AT_ONCE:
            raise BadInput("file.too_many_cells", path=path)

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise BadInput("file.too_big", path=path, limit=MAX_MEGABYTES)
        for name in archive.namelist():
            # The order in which formulas are worked out can be long, and is never read.
            if name.endswith((".xml", ".rels")) and "calcChain" not in name:
                parser, at_once = expat.ParserCreate(), 0
                parser.StartElementHandler = count
                with archive.open(name) as part:
                    parser.ParseFile(part)
