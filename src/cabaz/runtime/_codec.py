"""Values to JSON and back, their fingerprints, and the secrets that must stay out of both."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Set
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus

from pydantic import BaseModel, PydanticSchemaGenerationError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

REDACTED = "[redacted]"
NOT_JSON = "cannot be stored as JSON. Use plain values, dataclasses or pydantic models"
dumps = json.JSONEncoder(separators=(",", ":"), default=to_jsonable_python).encode


class Codec:
    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        try:
            return TypeAdapter(self._annotation)
        except PydanticSchemaGenerationError:
            raise ValueError(f"{self._annotation} {NOT_JSON}") from None

    def encode(self, value: object) -> str:
        """Raises ValueError for a value of the wrong type, or one that JSON cannot hold."""
        valid = self.adapter.validate_python(value)
        return self.adapter.dump_json(
            valid, warnings=False, by_alias=True, round_trip=True
        ).decode()

    def decode(self, text: str) -> Any:
        return self.adapter.validate_json(text)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def fingerprint(value: object) -> str:
    """The same in every process, whatever the order of sets and mappings."""
    return digest(dumps(_canonical(value)))


def _canonical(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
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
