"""Finds what a round trip through JSON lost from a value, and puts it back.

Only types and time zones are put back. Data that a serializer left out or masked never is, since
that is how secrets stay out of the journal.
"""

import copy
import dataclasses
import math
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr

Place = tuple[str | int, ...]
"""The field names and positions that lead to a part of a value. A dict counts as its pairs."""
Difference = tuple[Place, Any, Any]
"""A place, the part that was stored, and the part that came back."""

SCALARS = (str, int, bool, type(None))


def differences(sent: Any, back: Any, place: Place = ()) -> Iterator[Difference]:
    """Yield the smallest parts of `sent` that `back` does not match."""
    if isinstance(sent, Iterator):  # Storing it has used it up, so there is nothing to compare.
        return
    if type(sent) is not type(back):
        yield place, sent, back
        return
    ours, theirs = _parts(sent), _parts(back)
    if ours is None or theirs is None:
        if not _equal(sent, back):
            yield place, sent, back
    elif ours.keys() != theirs.keys() or (isinstance(sent, dict) and [*sent] != [*back]):
        yield place, sent, back
    else:
        for key, part in ours.items():
            other = theirs[key]
            if not (type(part) in SCALARS and type(other) is type(part) and part == other):
                yield from differences(part, other, (*place, key))


def unstorable(value: object, place: Place = ()) -> Iterator[tuple[Place, object]]:
    """Yield the secrets and the infinite or undefined numbers in a value, which JSON drops."""
    if isinstance(value, Secret | SecretStr | SecretBytes) or (
        isinstance(value, float) and not math.isfinite(value)
    ):
        yield place, value
    for key, part in (_parts(value) or {}).items():
        if type(part) not in SCALARS:
            yield from unstorable(part, (*place, key))


def replaced(value: Any, place: Sequence[str | int], part: object) -> Any:
    """Return `value` with `part` at `place`. Lists and dicts are changed in place."""
    if not place:
        return part
    key, rest = place[0], place[1:]
    if isinstance(key, str):
        if not hasattr(value, key):  # The field was removed after the value was stored.
            return value
        new = replaced(getattr(value, key), rest, part)
        if isinstance(value, BaseModel):
            return value.model_copy(update={key: new})
        value = copy.copy(value)
        object.__setattr__(value, key, new)
    elif isinstance(value, dict):
        pairs = replaced(list(value.items()), place, part)
        value.clear()
        dict.update(value, pairs)
    elif isinstance(value, tuple):
        value = tuple.__new__(type(value), replaced(list(value), place, part))
    else:
        value[key] = replaced(value[key], rest, part)
    return value


def has_zone_rules(value: object) -> bool:
    """Whether a time's offset depends on its date, which the offset in JSON does not say."""
    zone = value.tzinfo if isinstance(value, datetime | time) else None
    return zone is not None and zone.utcoffset(None) is None


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, BaseModel):
        return {name: getattr(value, name) for name in type(value).model_fields} | (
            value.model_extra or {}
        )
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return dict(enumerate(value.items()))
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _equal(sent: Any, back: Any) -> bool:
    if isinstance(sent, set | frozenset) and sent == back:
        twins = {item: item for item in back}
        return not any(any(differences(item, twins[item])) for item in sent)
    return not has_zone_rules(sent) and bool(sent == back or (sent != sent and back != back))
