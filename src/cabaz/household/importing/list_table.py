"""Reads a shopping list from sheets. Every sheet and column is read, or named as skipped."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from cabaz.grocery.language.amounts import is_amount
from cabaz.grocery.language.lists import (
    ShoppingList,
    parse_line,
    too_many_open,
)
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, reason
from cabaz.grocery.vocabulary import vocabulary
from cabaz.household.importing.entries import Entry, is_heading, list_of, with_remarks
from cabaz.household.importing.list_apps import is_todoist_header, todoist_entries
from cabaz.household.importing.tables import Rows, Sheet, skipped_columns

_SAMPLE_ROWS = 20
"""How far down a header, or a sign of what a column holds, is looked for."""


class _Block(NamedTuple):
    """The columns of one list. A sheet may hold several side by side."""

    places: range
    roles: dict[int, str]
    """What each column holds, where that is known: `item`, `quantity`, `ticked` and so on."""

    @property
    def titled(self) -> dict[int, str]:
        """The header's roles, or none if it has a lone title and the cells must be guessed."""
        return self.roles if len(self.roles) > 1 else {}


def list_in_sheets(sheets: Sequence[Sheet], path: str) -> ShoppingList:
    filled = [sheet for sheet in sheets if any(map(any, sheet.rows))]
    lists = filled if len(filled) < 2 else list(filter(_is_list, filled)) or filled[:1]
    skipped = [
        reason("file.hidden_sheet" if sheet.hidden else "file.skipped_sheet", sheet=sheet.name)
        for sheet in sheets
        if sheet.hidden or (sheet in filled and sheet not in lists)
    ]
    entries: list[Iterable[Entry]] = []
    has_header = has_ticks = False
    for sheet in lists:
        top, header = find_header(sheet.rows)
        if is_todoist_header(header):
            entries.append(todoist_entries(header, sheet.rows[top:]))
            has_ticks = True  # it exports open tasks only
            continue
        blocks = _titled_blocks(header) if header else _untitled_blocks(sheet.rows)
        for block in blocks:
            entries.append(_entries(sheet, top, block, path, side_by_side=len(blocks) > 1))
        read = {place for block in blocks for place in block.titled or block.places}
        skipped += skipped_columns(sheet, top, read)
        has_header |= bool(header)
        has_ticks |= any("ticked" in block.roles.values() for block in blocks)
    lines = list(list_of(chain.from_iterable(entries)).lines)
    if has_header and lines and not any(line.item for line in lines):
        raise BadInput("file.no_items", path=path)
    lost_ticks = not (has_ticks or any(line.ticked for line in lines)) and too_many_open(lines)
    return ShoppingList(lines=tuple(lines), lost_ticks=lost_ticks, skipped=tuple(skipped))


def find_header(rows: Rows) -> tuple[int, list[str]]:
    """Return how many rows come before the items, and the header if there is one."""
    top, header, most = 0, [], 0
    for number, row in enumerate(rows[:_SAMPLE_ROWS], 1):
        if is_todoist_header(row):
            return number, row
        if (count := count_roles(row)) > most:
            top, header, most = number, row, count
    return top, header


def count_roles(row: list[str]) -> int:
    """Count the kinds of column that a row names. Zero unless it is a header."""
    roles = {role: cell for cell in row if (role := _role(cell))}
    if "item" not in roles or (len(roles) == 1 and " " in roles["item"]):
        return 0  # "produto para o chão" is something to buy
    return len(roles)


def _is_list(sheet: Sheet) -> bool:
    """True if the sheet has a header or names a product, unlike a page of notes."""
    cells = (cell for row in _sample(sheet.rows) for cell in row)
    return bool(find_header(sheet.rows)[1]) or any(map(_names_a_product, cells))


def _sample(rows: Rows) -> Rows:
    return [row for row in rows if any(row)][:_SAMPLE_ROWS]


def _role(title: str) -> str | None:
    if not title:
        return None
    words, roles = fold(title[:100]).replace("_", " "), vocabulary("list_files")["columns"]
    return next((role for role in roles if re.match(rf"\W*(?:{roles[role]})\b", words)), None)


def _titled_blocks(header: list[str]) -> list[_Block]:
    """Split a header into lists. A repeated title starts one, if a column of items follows."""
    items = [place for place, title in enumerate(header) if _role(title) == "item"]
    repeats = [place for place in items if fold(header[place]) == fold(header[items[0]])]
    lead = repeats[0] - next(place for place, title in enumerate(header) if title)
    starts = [0, *(max(before + 1, place - lead) for before, place in pairwise(repeats))]
    blocks = []
    for start, end in pairwise([*starts, len(header)]):
        roles: dict[int, str] = {}
        for place in range(start, end):
            if role := _role(header[place]):
                roles[place] = "remark" if role in roles.values() else role
        blocks.append(_Block(range(start, end), roles))
    return blocks


def _untitled_blocks(rows: Rows) -> list[_Block]:
    """Split rows with no header into lists: each column of products, with the cells beside it."""
    width = max(map(len, rows))
    columns = [
        [row[place] for row in rows if place < len(row) and row[place]][:_SAMPLE_ROWS]
        for place in range(width)
    ]
    items = [place for place, cells in enumerate(columns) if _holds_products(cells)]
    if len(items) < 2:
        return [_Block(range(width), {})]
    amounts_lead = any(is_amount(cell.lower()) for cells in columns[: items[0]] for cell in cells)
    starts = [place + 1 for place in items[:-1]] if amounts_lead else items[1:]
    return [_Block(range(start, end), {}) for start, end in pairwise([0, *starts, width])]


def _holds_products(cells: list[str]) -> bool:
    cells = [cell for cell in cells if not is_heading(cell)]
    return bool(cells) and 2 * sum(map(_names_a_product, cells)) >= len(cells)


def _names_a_product(cell: str) -> bool:
    item = parse_line(cell[:100]).item if cell else None
    return item is not None and starts_with_product(item)


def _entries(
    sheet: Sheet, top: int, block: _Block, path: str, *, side_by_side: bool
) -> Iterator[Entry]:
    heading, header = sheet.name, sheet.rows[top - 1] if top else None
    for number, row in enumerate(sheet.rows[top:], top + 1):
        cells = {place: row[place] for place in block.places if place < len(row) and row[place]}
        if not cells or row == header:
            continue
        named = _by_role(cells, block.titled or _guess_roles(cells))
        item, ticked = named.get("item", ""), _tick(named.get("ticked", ""))
        if ticked is None:
            raise BadInput("file.unclear_tick", path=path, row=number, value=named["ticked"])
        titles_a_column = side_by_side and len(cells) == 1 and is_heading(item)
        if titles_a_column or parse_line(item).item is None:
            heading = item.rstrip(":") or heading
            yield Entry(" ".join(cells.values()), is_item=False)
            continue
        amount = f"{named['quantity']} {named.get('unit', '')}" if "quantity" in named else ""
        text = with_remarks(f"{item} {named.get('brand', '')}", amount, named.get("remark", ""))
        # An amount that we cannot read stays as a remark, and a person is asked.
        unread = bool(amount) and not is_amount(amount.lower().strip())
        yield Entry(text, ticked, heading, ask=unread)


def _by_role(cells: dict[int, str], roles: dict[int, str]) -> dict[str, str]:
    named: dict[str, str] = {}
    for place, role in roles.items():
        if place in cells:
            named[role] = f"{named[role]}; {cells[place]}" if role in named else cells[place]
    return named


def _guess_roles(cells: dict[int, str]) -> dict[int, str]:
    """Guess each cell's role from what it holds. Cells with no other role are remarks."""
    roles: dict[int, str] = {}
    for place, cell in cells.items():
        if is_amount(cell.lower()):
            role = "quantity"
        elif _tick(cell) is not None:
            role = "ticked"
        elif "quantity" in roles.values() and is_amount(f"2 {cell.lower()}"):
            role = "unit"
        else:
            role = "item"
        roles[place] = "remark" if role in roles.values() else role
    texts = [place for place, role in roles.items() if role in ("item", "remark")]
    # In "Frescos | alface" the aisle comes first.
    if len(texts) > 1 and is_heading(cells[texts[0]]) and _names_a_product(cells[texts[1]]):
        roles |= {texts[0]: "remark", texts[1]: "item"}
    return roles


def _tick(cell: str) -> bool | None:
    """Read a cell as ticked or not. None if it says neither."""
    words, said = vocabulary("list_files")["ticks"], fold(cell)
    if re.fullmatch(words["yes"], said):
        return True
    return False if re.fullmatch(words["no"], said) else None
