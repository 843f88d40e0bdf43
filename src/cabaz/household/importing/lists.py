"""Reads a shopping list from text, Markdown, a Google Keep note, CSV or xlsx."""

import json
import re
from pathlib import Path

from cabaz.grocery.language.amounts import is_amount
from cabaz.grocery.language.lists import MAX_LINE_LENGTH, check_size, too_many_open
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.lists import ListLine, ShoppingList, parse_line, parse_list
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput
from cabaz.grocery.vocabulary import vocabulary
from cabaz.household.importing.files import decode, read_bytes
from cabaz.household.importing.tables import is_workbook, sheets_in

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
_HEADER_WITHIN = 20  # rows


def read_list(path: Path | str) -> ShoppingList:
    """`-` is standard input, whose format is told from what it holds."""
    return list_in(read_bytes(path), path)


def list_in(data: bytes, path: Path | str) -> ShoppingList:
    """`path` only gives the suffix, and names the file in an error."""
    suffix = Path(path).suffix.lower()
    if is_workbook(data) or suffix in _TABLE_SUFFIXES:
        rows = max(sheets_in(data, path), key=_likeness_to_a_list, default=[])
        if is_workbook(data) or len(_header(rows)[1]) > 1 or _is_grid(rows):
            return _from_table(rows, path)
        # One column: a comma in it is a decimal mark or begins a remark.
        lines = decode(data, path).splitlines()
        return _from_table(
            [[re.sub(r'^"(.*)"$', r"\1", line.strip(" ;,"))] for line in lines], path
        )
    text = decode(data, path)
    if suffix == ".json" or re.match(r'\s*\{\s*"', text):
        return _from_keep(text, path)
    if re.match(r"\s*<(\?xml|!doctype|html)", text, re.IGNORECASE):
        raise BadInput("list.web_page", path=str(path))
    if len(_columns(re.split(r"[,;\t]", text[:200].partition("\n")[0]))) > 1:
        return _from_table(sheets_in(data, path)[0], path)
    return parse_list(text)


def _from_keep(text: str, path: Path | str) -> ShoppingList:
    try:
        note = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise BadInput("list.broken_json", path=str(path), line=line) from None
    match note:
        case {"listContent": [*entries]} | [{"listContent": [*entries]}]:
            written = [_keep_entry(entry, path) for entry in entries]
        case {"textContent": str(content)} | [{"textContent": str(content)}]:
            return parse_list(content.encode(errors="replace").decode())
        case _:
            raise BadInput("list.not_a_note", path=str(path))
    check_size([words for words, _ in written])
    return ShoppingList(lines=tuple(line for entry in written for line in _lines(*entry)))


def _keep_entry(entry: object, path: Path | str) -> tuple[str, bool]:
    match entry:
        case {"text": str(words), **rest} if isinstance(rest.get("isChecked", False), bool):
            # JSON can spell half an emoji, which no terminal or database would take.
            return words.encode(errors="replace").decode(), bool(rest.get("isChecked"))
        case _:
            raise BadInput("list.not_a_note", path=str(path))


def _lines(words: str, ticked: bool) -> list[ListLine]:
    lines = parse_list(words).lines or (ListLine(text=words),)
    return [line.but(ticked=line.ticked or ticked) for line in lines]


def _columns(row: list[str]) -> dict[str, int]:
    """Where each column is, if this row is a header."""
    found: dict[str, int] = {}
    for index, cell in enumerate(row):
        for name, words in vocabulary("list_lines")["columns"].items():
            if re.match(rf"\W*(?:{words})\b", fold(cell).replace("_", " ")):
                found.setdefault(name, index)
    if "item" not in found or (len(found) == 1 and " " in row[found["item"]]):
        return {}  # "produto para o chão" is something to buy
    return found


def _header(rows: list[list[str]]) -> tuple[int, dict[str, int]]:
    """How many rows come before the items, and the columns."""
    headers = ((n, _columns(row)) for n, row in enumerate(rows[:_HEADER_WITHIN], start=1))
    best = max(headers, key=lambda header: len(header[1]), default=(0, {}))
    return best if best[1] else (0, {})


def _likeness_to_a_list(rows: list[list[str]]) -> tuple[bool, bool]:
    """Of several sheets, the list is the first that names a product, and not a page of notes."""
    cells = [cell for row in rows[:_HEADER_WITHIN] for cell in row[:5] if cell]
    items = (parse_line(cell[:MAX_LINE_LENGTH]).item for cell in cells)
    return any(starts_with_product(item) for item in items if item), any(map(any, rows))


def _is_grid(rows: list[list[str]]) -> bool:
    widths = [len(row) for row in rows if any(row)]
    return len(widths) > 1 and min(widths[1:]) > 1


def _from_table(rows: list[list[str]], path: Path | str) -> ShoppingList:
    while rows and not any(rows[-1]):
        rows.pop()
    check_size([" ".join(row).strip() for row in rows])
    skipped, columns = _header(rows)
    lines: list[ListLine] = []
    for number, row in enumerate(rows[skipped:], start=skipped + 1):
        if not any(row) or (columns and _columns(row) == columns):
            continue
        cells = {name: row[index] for name, index in columns.items() if index < len(row)}
        cells = cells if len(columns) > 1 else _guess_cells(row)
        ticked = _tick(cells.get("ticked", ""))
        if ticked is None:
            raise BadInput("list.unclear_tick", path=str(path), row=number, value=cells["ticked"])
        if parse_line(cells.get("item", "")).item is None:  # empty, a heading or a total
            lines.append(ListLine(text=" ".join(filter(None, row))))
            continue
        amount = f"{cells['quantity']} {cells.get('unit', '')}" if cells.get("quantity") else ""
        asides = [aside.strip() for aside in (amount, cells.get("remark")) if aside]
        words = " ".join([*cells["item"].split(), *(f"({aside})" for aside in asides)])
        # An amount that we cannot read stays as a remark, and a person is asked.
        unread = bool(amount) and not is_amount(amount.lower().strip())
        lines += [line.but(ask=line.ask or unread) for line in _lines(words, ticked)]
    if columns and lines and not any(line.item for line in lines):
        raise BadInput("list.no_items", path=str(path))
    has_ticks = "ticked" in columns or any(line.ticked for line in lines)
    return ShoppingList(lines=tuple(lines), lost_ticks=not has_ticks and too_many_open(lines))


def _guess_cells(row: list[str]) -> dict[str, str]:
    """Without a header, each cell is told by what it holds."""
    cells: dict[str, str] = {}
    for cell in filter(None, row):
        if is_amount(cell.lower()):
            name = "quantity"
        elif _tick(cell) is not None:
            name = "ticked"
        elif "quantity" in cells and is_amount(f"2 {cell.lower()}"):
            name = "unit"
        else:
            name = "remark" if "item" in cells else "item"
        cells.setdefault(name, cell)
    return cells


def _tick(cell: str) -> bool | None:
    words, said = vocabulary("list_lines")["cells"], fold(cell)
    if re.fullmatch(words["yes"], said):
        return True
    return False if re.fullmatch(words["no"], said) else None
