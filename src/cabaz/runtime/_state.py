"""A run's state is its journalled updates, folded in order."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel

from cabaz.runtime._codec import Codec, dumps, explain
from cabaz.runtime._failures import Refused
from cabaz.runtime._journal import Entry, Journal
from cabaz.runtime._values import Value


@dataclass(frozen=True)
class Merge:
    """Marks a state field whose updates are combined, as `rule(current, update)`."""

    rule: Callable[[Any, Any], Any]


class NoState(Value):
    pass


class StateRules:
    def __init__(
        self, model: type[BaseModel] | None, rules: Sequence[Callable[[Any], object]]
    ) -> None:
        self.model = model or NoState
        self._rules = tuple(rules)
        if not getattr(self.model, "model_config", {}).get("frozen"):
            raise ValueError(f"The state {self.model.__name__} must be a frozen pydantic model.")
        fields = self.model.model_fields
        if required := [name for name, field in fields.items() if field.is_required()]:
            raise ValueError(f"The state field {required[0]} needs a default.")
        self.merges = {
            name: mark.rule
            for name, field in fields.items()
            for mark in field.metadata
            if isinstance(mark, Merge)
        }

    def encode(self, fields: Mapping[str, object]) -> str:
        if unknown := fields.keys() - self._codecs.keys():
            raise Refused("state_invalid", f"The state has no field {min(unknown)}.")
        parts = []
        for name, value in fields.items():
            try:
                parts.append(f"{dumps(name)}:{self._codecs[name].encode(value)}")
            except ValueError as error:
                raise Refused("state_invalid", f"{name}: {explain(error)}") from error
        return "{" + ",".join(parts) + "}"

    def apply(self, state: BaseModel, update: str) -> BaseModel:
        changes = {}
        for name, data in json.loads(update).items():
            if codec := self._codecs.get(name):
                value, merge = codec.decode(dumps(data)), self.merges.get(name)
                changes[name] = merge(getattr(state, name), value) if merge else value
        return state.model_copy(update=changes)

    def check(self, state: BaseModel, update: str) -> None:
        try:
            changed = self.apply(state, update)
            if self._validates_whole:
                self.model.model_validate(dict(changed), by_name=True)
            for rule in self._rules:
                rule(changed)
        except ValueError as error:
            raise Refused("state_invalid", explain(error)) from error

    @cached_property
    def _codecs(self) -> dict[str, Codec]:
        self.model.model_rebuild()
        return {
            name: Codec(
                Annotated[(field.annotation, *field.metadata)]
                if field.metadata and name not in self.merges
                else field.annotation
            )
            for name, field in self.model.model_fields.items()
        }

    @cached_property
    def _validates_whole(self) -> bool:
        """Only when needed, since it would cost each update the size of the whole state."""
        declared = self.model.__pydantic_decorators__
        constrained = any(len(self.model.model_fields[name].metadata) > 1 for name in self.merges)
        return bool(declared.model_validators or declared.field_validators or constrained)


class StateCursor:
    """Moves forward through a run's updates, applying each once."""

    def __init__(self, rules: StateRules, journal: Journal) -> None:
        self._rules, self._journal = rules, journal
        self._state = rules.model()
        self._count = 0
        self._last: Entry | None = None

    def at(self, updates: Sequence[Entry], count: int | None = None) -> Any:
        """The state after the first `count` updates, or after all."""
        count = len(updates) if count is None else count
        if count < self._count or (self._count and updates[self._count - 1] is not self._last):
            self._state, self._count = self._rules.model(), 0
        for entry in updates[self._count : count]:
            try:
                self._state = self._rules.apply(
                    self._state, self._journal.load(entry, entry.output)
                )
            except ValueError as error:
                message = f"The stored state no longer fits its model: {explain(error)}"
                raise Refused("graph_changed", message) from error
            self._count, self._last = self._count + 1, entry
        return self._state
