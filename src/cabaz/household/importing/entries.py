"""Builds a shopping list from the entries of a table or of an app's export."""

from collections.abc import Iterable
from typing import NamedTuple

from cabaz.grocery.language.lists import (
    MAX_LINE_LENGTH,
    MAX_LINES,
    ListLine,
    ShoppingList,
    parse_line,
    parse_list,
)
from cabaz.grocery.values import BadInput


class Entry(NamedTuple):
    text: str
    ticked: bool = False
    heading: str = ""
    """Of its sheet, column or section. "Não comprar" there counts as it does in a text."""
    ask: bool = False
    is_item: bool = True
    """False for a heading or a total, which is kept as written and never bought."""


def list_of(entries: Iterable[Entry]) -> ShoppingList:
    """Read each entry as list text. The limits hold for all together, counted as they come."""
    lines: list[ListLine] = []
    for entry in entries:
        text = whole_characters(entry.text)
        if len(text) > MAX_LINE_LENGTH:
            raise BadInput("file.long_entry", start=text[:30], limit=MAX_LINE_LENGTH)
        lines += _lines_of(entry._replace(text=text))
        if len(lines) > MAX_LINES:
            raise BadInput("file.too_many_items", limit=MAX_LINES)
    return ShoppingList(lines=tuple(lines))


def with_remarks(item: str, *remarks: str) -> str:
    """Write an item on one line, with each remark in brackets."""
    words = " ".join([item, *(f"({remark.strip()})" for remark in remarks if remark.strip())])
    return " ".join(words.split())


def is_heading(text: str) -> bool:
    """True for the name of an aisle, a title or a total."""
    return parse_line(text[:100].upper()).item is None


def _lines_of(entry: Entry) -> list[ListLine]:
    heading = " ".join(whole_characters(entry.heading[:100]).split())
    lines = parse_list(f"{heading}:\n{entry.text}").lines[1:] if entry.is_item else ()
    return [
        line.but(ticked=line.ticked or entry.ticked, ask=line.ask or entry.ask)
        for line in lines or [ListLine(text=entry.text)]
    ]


def whole_characters(text: str) -> str:
    """Replace lone surrogates, which JSON allows but terminals and databases refuse."""
    return text.encode(errors="replace").decode()
