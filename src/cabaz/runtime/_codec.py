"""Values to JSON and back, their fingerprints, and the secrets that must stay out of both."""

import dataclasses
import hashlib
import json
import pkgutil
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus
from zoneinfo import ZoneInfo

from pydantic import BaseModel, PydanticSchemaGenerationError, TypeAdapter, ValidationError
from pydantic_core import to_json, to_jsonable_python

from cabaz.runtime._exact import (
    SCALARS,
    Difference,
    Place,
    differences,
    has_zone_rules,
    replaced,
    unstorable,
)

REDACTED = "[redacted]"
NOT_JSON = "cannot be stored as JSON. Use plain values, dataclasses or pydantic models"
ADVICE = (
    "Declare its exact type, with classes at the top of a module, finite numbers and ZoneInfo"
    " zones. Hand secrets to a tool with ctx.secret"
)
RESTORE = "$restore"
_WRAPPED = f'{{"{RESTORE}":'
_CONTAINERS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset, dict)}
dumps = json.JSONEncoder(separators=(",", ":"), default=to_jsonable_python).encode


class Codec:
    """Stores values of one type as JSON, so that each comes back unchanged or is refused at once.

    Most values are stored as plain JSON. One whose JSON loses a type or a time zone is stored as
    `{"$restore": [[place, part], ...], "value": plain}`. With `Any` for a type, a value comes back
    as plain JSON data.
    """

    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        try:
            return TypeAdapter(self._annotation)
        except PydanticSchemaGenerationError:
            raise ValueError(f"{self._annotation} {NOT_JSON}") from None

    def encode(self, value: object) -> str:
        """Raises ValueError for a value of the wrong type, or one that would come back changed."""
        if type(value) is self._annotation and type(value) in SCALARS:
            return to_json(value).decode()  # JSON holds these as they are.
        if self._annotation is not Any:
            return wrap(*self.compare(value))
        if lost := next(unstorable(value), None):
            raise _refusal(*lost)
        return wrap(self._dump(value), [])

    def compare(self, value: object) -> tuple[str, list[Difference]]:
        """Return a value's plain JSON, and the parts that differ when that is read back."""
        valid = self.adapter.validate_python(value)
        text = self._dump(valid)
        try:
            back = self.adapter.validate_json(text)
        except ValidationError as error:
            raise ValueError(f"its JSON cannot be read back ({explain(error)}). {ADVICE}") from None
        return text, list(differences(valid, back))

    def _dump(self, valid: object) -> str:
        return self.adapter.dump_json(
            valid, warnings=False, by_alias=True, round_trip=True
        ).decode()

    def decode(self, text: str) -> Any:
        return unwrap(text, self.adapter.validate_json)


def loads(text: str) -> Any:
    """Read stored values as plain JSON data, to show to a person or a model."""
    if RESTORE not in text:
        return json.loads(text)
    return json.loads(text, object_hook=lambda d: d["value"] if [*d] == [RESTORE, "value"] else d)


def unwrap(text: str, validate: Callable[[str], Any]) -> Any:
    """Read a stored value's plain JSON with `validate`, and put back what that had lost."""
    if not text.startswith(_WRAPPED):
        return validate(text)
    stored = json.loads(text)
    if stored[RESTORE] is None:
        raise ValueError("part of it was never stored")
    value = validate(dumps(stored["value"]))
    for place, part in stored[RESTORE]:
        try:
            value = replaced(value, place, _restore(*part))
        except (LookupError, TypeError):
            raise ValueError("its shape has changed since it was stored") from None
    return value


def for_display_only(text: str) -> str:
    """Mark plain JSON from which its value cannot be made again, so that `unwrap` refuses it."""
    return f'{_WRAPPED}null,"value":{text}}}'


def wrap(text: str, lost: list[Difference]) -> str:
    """Add to plain JSON the parts that it has `lost`. Raises ValueError if one cannot be stored."""
    parts = [(place, part) for place, sent, back in lost if (part := _recover(place, sent, back))]
    if parts or text.startswith(_WRAPPED):
        return f'{_WRAPPED}{dumps(parts)},"value":{text}}}'
    return text


def _recover(place: Place, sent: object, back: object) -> list[Any] | None:
    """Describe a part that came back changed. Returns None if what came back will do."""
    with suppress(ValueError):
        if _as_json(sent) == _as_json(back):
            return _describe(sent)
    if sent == back and not has_zone_rules(sent):  # Such as a subclass of float.
        return None
    raise _refusal(place, sent)


def _refusal(place: Place, sent: object) -> ValueError:
    where = f" at {'.'.join(map(str, place))}" if place else ""
    return ValueError(f"the {type(sent).__name__}{where} would come back changed. {ADVICE}")


def _as_json(value: object) -> bytes:
    return to_json(value, round_trip=True, inf_nan_mode="null")


def _describe(value: Any) -> list[Any]:
    """Return a value's kind and its content, as JSON data from which `_restore` makes it again."""
    kind = type(value)
    if kind in SCALARS:
        return ["json", value]
    if kind is float:
        return ["float", repr(value)]
    if kind is datetime and isinstance(value.tzinfo, ZoneInfo) and value.tzinfo.key:
        return ["zoned", [value.replace(tzinfo=None).isoformat(), value.tzinfo.key, value.fold]]
    if kind in _CONTAINERS.values():
        items = value.items() if kind is dict else value
        return [kind.__name__, [_describe(item) for item in items]]
    name = "pathlib:Path" if isinstance(value, Path) else f"{kind.__module__}:{kind.__qualname__}"
    codec = _codec_of(name)
    text, lost = codec.compare(value)
    if any(not place for place, _, _ in lost):
        raise ValueError("its own type does not bring it back")
    return [name, json.loads(wrap(text, lost))]


def _restore(kind: str, content: Any) -> Any:
    if kind == "json":
        return content
    if kind == "float":
        return float(content)
    if kind == "zoned":
        local, zone, fold = content
        return datetime.fromisoformat(local).replace(tzinfo=ZoneInfo(zone), fold=fold)
    if kind in _CONTAINERS:
        return _CONTAINERS[kind](_restore(*item) for item in content)
    return _codec_of(kind).decode(dumps(content))


@cache
def _codec_of(name: str) -> Codec:
    try:
        return Codec(pkgutil.resolve_name(name))
    except (ImportError, AttributeError):
        raise ValueError(f"the class {name} is not found") from None


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def fingerprint(value: object) -> str:
    """The same in every process, whatever the order of sets and mappings."""
    return digest(dumps(_canonical(value)))


def _canonical(value: object) -> object:
    if value is None or isinstance(value, (str, int, float)):
        return value
    if type(value) is dict and all(type(key) is str for key in value):  # Arguments, above all.
        return [(key, _canonical(value[key])) for key in sorted(value)]
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, Mapping):
        return sorted(((str(k), _canonical(v)) for k, v in value.items()), key=lambda kv: kv[0])
    if isinstance(value, BaseModel):
        # Without defaults, so that a field added to the model leaves old fingerprints as they were.
        fields = type(value).model_fields
        return _canonical({k: v for k, v in value if k not in fields or v != fields[k].default})
    if isinstance(value, Set):
        return sorted(dumps(_canonical(item)) for item in value)
    if dataclasses.is_dataclass(value):
        return _canonical({f.name: getattr(value, f.name) for f in dataclasses.fields(value)})
    return to_jsonable_python(value)


def explain(error: Exception) -> str:
    """What is wrong with a value, in one line and without quoting the value."""
    if not isinstance(error, ValidationError):
        return str(error)
    problems = [(".".join(map(str, e["loc"])), e["msg"]) for e in error.errors()[:5]]
    return "; ".join(f"{place}: {text}" if place else text for place, text in problems)


class Secrets:
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = dict(values)
        forms = {
            form
            for value in values.values()
            if value
            for form in (value, quote(value, safe=""), quote_plus(value), repr(value)[1:-1])
        }
        self._forms = sorted(forms, key=len, reverse=True)
        self._in_json = {
            json.dumps(form, ensure_ascii=escaped)[1:-1]
            for form in forms
            for escaped in (True, False)
        }

    def hide(self, text: str) -> str:
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return text

    def hide_in_json(self, text: str) -> str:
        if not any(form in text for form in self._in_json):
            return text
        return dumps(self._hide_within(json.loads(text)))

    def _hide_within(self, value: object) -> object:
        if isinstance(value, str):
            return self.hide(value)
        if isinstance(value, list):
            return [self._hide_within(item) for item in value]
        if isinstance(value, dict):
            return {self.hide(key): self._hide_within(item) for key, item in value.items()}
        return value
