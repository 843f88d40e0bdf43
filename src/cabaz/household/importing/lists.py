"""Reads a shopping list from a file, telling its format from its name and what it holds."""

import io
import re
import zipfile
from pathlib import Path

from cabaz.grocery.language.lists import MAX_LINES, ShoppingList, check_size, parse_list
from cabaz.grocery.values import BadInput
from cabaz.household.importing.files import decode, read_bytes
from cabaz.household.importing.list_apps import is_todoist_header, list_in_json, list_in_takeout
from cabaz.household.importing.list_table import count_roles, find_header, list_in_sheets
from cabaz.household.importing.tables import Rows, Sheet, is_zip, sheets_in

_MAX_VALUES = 15 * MAX_LINES
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*("[^"\n]*"\s*,\s*"|\]\s*$(?!\n))')


def read_list(path: Path | str) -> ShoppingList:
    """Read a shopping list from a file. `-` is standard input."""
    return list_in(read_bytes(path), path)


def list_in(data: bytes, path: Path | str) -> ShoppingList:
    """Read a shopping list from a file's bytes. `path` gives the suffix, and a name for errors."""
    suffix, path = Path(path).suffix.lower(), str(path)
    if is_zip(data):
        return _list_in_zip(data, path)
    if suffix in _TABLE_SUFFIXES:
        (sheet,) = sheets_in(data, path, _MAX_VALUES)
        if not _has_columns(sheet.rows):
            sheet = Sheet("", _one_column(decode(data, path)))
        return list_in_sheets([sheet], path)
    text = decode(data, path)
    if suffix == ".json" or _JSON_START.match(text):
        return list_in_json(text, path)
    if re.match(r"\s*<(\?xml|!doctype|html)", text, re.IGNORECASE):
        raise BadInput("file.web_page", path=path)
    if _is_wide_header(re.split(r'"?[,;\t]"?', text[:200].lstrip('\n"').partition("\n")[0])):
        return list_in_sheets(sheets_in(data, path, _MAX_VALUES), path)
    return parse_list(text)


def _list_in_zip(data: bytes, path: str) -> ShoppingList:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        code = "file.bad_zip" if path.lower().endswith(".zip") else "file.not_a_workbook"
        raise BadInput(code, path=path) from None
    with archive:
        if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
            return list_in_takeout(archive, path)
    return list_in_sheets(sheets_in(data, path, _MAX_VALUES), path)


def _is_wide_header(row: list[str]) -> bool:
    return is_todoist_header(row) or count_roles(row) > 1


def _has_columns(rows: Rows) -> bool:
    """True if a CSV file has real columns, and not just decimal commas or remarks."""
    widths = [len(row) for row in rows if any(row)]
    return _is_wide_header(find_header(rows)[1]) or (len(widths) > 1 and min(widths[1:]) > 1)


def _one_column(text: str) -> Rows:
    lines = [line.strip(" ;,") for line in text.splitlines()]
    check_size([line for line in lines if line])
    return [[re.sub(r'^"(.*)"$', r"\1", line)] for line in lines]
