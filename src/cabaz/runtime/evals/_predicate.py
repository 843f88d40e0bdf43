"""A success predicate is data: a table with the shape of the outcome."""

import json
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from pydantic_core import to_jsonable_python


def _items(found: object) -> list[Any]:
    if not isinstance(found, list):
        raise TypeError("not a list")
    return found


TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "is": lambda found, wanted: found == wanted,
    "one_of": lambda found, wanted: found in _items(wanted),
    "min": lambda found, wanted: found >= wanted,
    "max": lambda found, wanted: found <= wanted,
    "has": lambda found, wanted: all(item in _items(found) for item in _items(wanted)),
    "lacks": lambda found, wanted: not any(item in _items(found) for item in _items(wanted)),
}


def misses(expected: Mapping[str, Any], facts: object) -> list[str]:
    """Each way in which the facts fall short. A fact that is absent is a miss, never a pass."""
    return list(_misses(_plain(expected), _plain(facts), ()))


def _misses(expected: Any, found: Any, path: tuple[str, ...]) -> Iterator[str]:
    where = ".".join(path) or "the outcome"
    table = expected if expected and isinstance(expected, dict) else {"is": expected}
    for key, wanted in table.items():
        if isinstance(found, dict) and key in found:
            yield from _misses(wanted, found[key], (*path, key))
        elif key not in TESTS:
            yield f"{where} has no {key}"
        elif not _holds(key, found, wanted):
            test = "" if key == "is" else f"{key} "
            yield f"{where}: wanted {test}{_shown(wanted)}, found {_shown(found)}"


def _holds(test: str, found: object, wanted: object) -> bool:
    try:
        return TESTS[test](found, wanted)
    except TypeError:
        return False


def _plain(value: object) -> Any:
    """As JSON data, with amounts as numbers, so that 1.2 in a file equals Decimal("1.20")."""
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump())
    return to_jsonable_python(value)


def _shown(value: object, most: int = 200) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= most else f"{text[:most]}…"
