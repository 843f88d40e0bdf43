"""Cases, and the locked suite that holds them."""

import hashlib
import json
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from cabaz.runtime._codec import explain
from cabaz.runtime._failures import Refused
from cabaz.runtime._values import Budget, Value


class Case(Value):
    """One task for an agent, and what must be true afterwards.

    Attributes:
        id: Its name, which no other case in the suite has.
        about: A note for readers. It is not part of the suite's hash.
        slices: The groups in which it is scored and gated.
        setup: Whatever the attempt needs to build the world.
        instruction: What the agent is asked.
        budget: The most that it may use and still succeed.
        expect: A predicate with the shape of the outcome's facts.
    """

    id: str = Field(min_length=1)
    about: str = ""
    slices: tuple[str, ...] = Field(min_length=1)
    setup: dict[str, Any] = Field(default_factory=dict)
    instruction: str = ""
    budget: Budget = Budget()
    expect: dict[str, Any] = Field(min_length=1)


class _Defaults(Value):
    setup: dict[str, Any] = Field(default_factory=dict)
    budget: dict[str, Any] = Field(default_factory=dict)


class _Cases(Value):
    case: tuple[dict[str, Any], ...] = ()


class _Head(_Cases):
    format: Literal[1]
    name: str
    version: int = Field(ge=1)
    hash: str = ""
    include: tuple[str, ...] = ()
    defaults: _Defaults = _Defaults()
    always: dict[str, Any] = Field(default_factory=dict)


class Suite(Value):
    """Cases that are locked by a hash, so that results from different days compare.

    Attributes:
        name: What reports call it.
        version: Goes up whenever the cases change.
        hash: Of all that the cases ask and expect.
        always: A predicate for every case. One breach fails the gates, whatever the success rate.
        cases: In the order in which they run.
    """

    name: str
    version: int
    hash: str
    always: dict[str, Any]
    cases: tuple[Case, ...] = Field(min_length=1)

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read the TOML file at `path`, and those it includes. Its cases must match its hash."""
        path = Path(path)
        head = _Head.model_validate(_read(path, _Head))
        written = [(path, case) for case in head.case]
        for other in (path.parent / name for name in head.include):
            written += [(other, case) for case in _read(other, _Cases).get("case", ())]
        filled = [(file, _with_defaults(case, head.defaults)) for file, case in written]
        cases = tuple(_case(file, case) for file, case in filled)
        if not cases:
            raise Refused("bad_suite", f"{path} has no cases. Add a [[case]] table.")
        if twice := [id for id, n in Counter(case.id for case in cases).items() if n > 1]:
            raise Refused("bad_suite", f"{path}: two cases have the id {twice[0]}. Rename one.")
        found = _hash(head.always, [case for _, case in filled])
        if found != head.hash:
            version = head.version + bool(head.hash)
            raise Refused(
                "suite_changed",
                f"The cases of {path} differ from its hash. If that is meant, write there "
                f'version = {version} and hash = "{found}".',
            )
        return cls(
            name=head.name, version=head.version, hash=found, always=head.always, cases=cases
        )

    def only(self, *slices: str) -> Self:
        """Return the cases in any of `slices`, with no other tag, so no half slice is gated."""
        known = sorted({name for case in self.cases for name in case.slices})
        if not slices or not set(slices) <= set(known):
            raise Refused("unknown_slice", f"Choose among the slices {', '.join(known)}.")
        cases = tuple(
            case.model_copy(update={"slices": chosen})
            for case in self.cases
            if (chosen := tuple(name for name in case.slices if name in slices))
        )
        return self.model_copy(update={"cases": cases})


def _read(path: Path, shape: type[Value]) -> dict[str, Any]:
    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
        shape.model_validate(data)
    except ValidationError as error:
        raise Refused("bad_suite", f"{path} is not a suite: {explain(error)}") from error
    except (OSError, ValueError) as error:
        raise Refused("bad_suite", f"{path} cannot be read as TOML: {error}") from error
    return data


def _with_defaults(case: dict[str, Any], defaults: _Defaults) -> dict[str, Any]:
    tables = {name: table for name, table in defaults if isinstance(case.get(name, {}), dict)}
    return case | {name: table | case.get(name, {}) for name, table in tables.items()}


def _case(file: Path, written: dict[str, Any]) -> Case:
    try:
        return Case.model_validate(written)
    except ValidationError as error:
        name = written.get("id", "without an id")
        raise Refused("bad_suite", f"{file}, case {name}: {explain(error)}") from error


def _hash(always: dict[str, Any], cases: list[dict[str, Any]]) -> str:
    """Of what is asked and expected. Layout, order, comments and `about` are free to change."""
    asked = {case["id"]: case | {"about": ""} for case in cases}
    canonical = json.dumps([always, asked], sort_keys=True, default=str)
    return hashlib.sha256(canonical.encode()).hexdigest()[:16]
