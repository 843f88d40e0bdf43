"""Reads the lists that apps export: Google Keep and its Takeout, Home Assistant and Todoist."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from cabaz.grocery.language.lists import ShoppingList, parse_list
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, reason
from cabaz.grocery.vocabulary import vocabulary
from cabaz.household.importing.entries import Entry, list_of, whole_characters, with_remarks
from cabaz.household.importing.files import decode, load_json, unpack
from cabaz.household.importing.tables import Rows

_MAX_TITLES_NAMED = 10
_TODOIST_LABEL = re.compile(r"(?<!\S)@[^\s@]+")


def list_in_json(text: str, path: str) -> ShoppingList:
    return _list_in_document(load_json(text, path), path)


def _list_in_document(document: object, path: str) -> ShoppingList:
    match document:
        case {"listContent": [*items]} | [{"listContent": [*items]}] | {"items": [*items]}:
            return list_of(_entry(item, path) for item in items)
        case {"textContent": str(content)} | [{"textContent": str(content)}]:
            return parse_list(whole_characters(content))
        case [*items]:
            return list_of(_entry(item, path) for item in items)
        case {"service_response": {**response}}:
            return list_of(_entry(item, path) for item in _todo_items(response, path))
        case {**response} if response:
            return list_of(_entry(item, path) for item in _todo_items(response, path))
    raise BadInput("file.not_a_list", path=path)


def _todo_items(response: dict[Any, Any], path: str) -> Iterator[object]:
    """Yield the items of every list in a response of Home Assistant's `todo.get_items`."""
    for todo in response.values():
        if not isinstance(todo, dict) or not isinstance(todo.get("items"), list):
            raise BadInput("file.not_a_list", path=path)
        yield from todo["items"]


def _entry(item: object, path: str) -> Entry:
    match item:
        case str(text):
            return Entry(text)
        case {"text": str(text), **rest} if isinstance(rest.get("isChecked", False), bool):
            return Entry(text, bool(rest.get("isChecked")))
        case {"name": str(text), "complete": bool(ticked)}:
            return Entry(text, ticked)
        case {"summary": str(text), "status": "needs_action" | "completed" as status, **rest}:
            remark = str(rest.get("description") or "")
            return Entry(with_remarks(text, remark), status == "completed")
    raise BadInput("file.not_a_list", path=path)


def list_in_takeout(archive: zipfile.ZipFile, path: str) -> ShoppingList:
    """Read the Keep note that is titled as a shopping list. Of several, the last one edited."""
    notes = [note for note in _keep_notes(archive, path) if not note.get("isTrashed")]
    if not notes:
        raise BadInput("file.no_notes", path=path)
    current = [note for note in notes if not note.get("isArchived")] or notes
    about_shopping = re.compile(vocabulary("list_files")["shopping_title"])
    lists = [note for note in current if about_shopping.search(fold(_title(note)))]
    if not lists and len(current) > 1:
        titles = ", ".join(map(_title, current[:_MAX_TITLES_NAMED]))
        raise BadInput("file.which_note", path=path, titles=titles)
    chosen, *others = sorted(lists or current, key=_edited_at, reverse=True)
    skipped = [reason("file.skipped_note", title=_title(note)) for note in others]
    skipped = skipped[:_MAX_TITLES_NAMED]
    if len(notes) > 1:
        skipped.insert(0, reason("file.only_note", title=_title(chosen), count=len(notes)))
    return _list_in_document(chosen, path).but(skipped=tuple(skipped))


def _keep_notes(archive: zipfile.ZipFile, path: str) -> Iterator[dict[str, Any]]:
    for name, data in unpack(archive, ".json", path):
        if b'"listContent"' in data or b'"textContent"' in data:
            note = load_json(decode(data, f"{path}/{name}"), f"{path}/{name}")
            if isinstance(note, dict):
                yield note


def _title(note: dict[str, Any]) -> str:
    return whole_characters(str(note.get("title") or "…")[:60])


def _edited_at(note: dict[str, Any]) -> int:
    moment = note.get("userEditedTimestampUsec")
    return moment if isinstance(moment, int) else 0


def is_todoist_header(row: list[str]) -> bool:
    return {"type", "content"} <= {cell.lower() for cell in row}


def todoist_entries(header: list[str], rows: Rows) -> list[Entry]:
    """Return a Todoist export's tasks as entries, with their comments as remarks."""
    entries: list[Entry] = []
    section = ""
    for row in rows:
        cells = dict(zip(map(str.lower, header), row, strict=False))
        kind, text = cells.get("type", "").lower(), cells.get("content", "")
        if not text or kind in ("meta", "type"):
            continue
        if kind == "section" or text.startswith("* "):  # a task that cannot be completed
            entries.append(Entry(section := text.removeprefix("* "), is_item=False))
        elif kind == "note" and entries:
            entries[-1] = entries[-1]._replace(text=with_remarks(entries[-1].text, text))
        else:
            remarks = [cells.get("description", ""), *_TODOIST_LABEL.findall(text)]
            words = with_remarks(_TODOIST_LABEL.sub("", text), *remarks)
            entries.append(Entry(words, heading=section))
    return entries
