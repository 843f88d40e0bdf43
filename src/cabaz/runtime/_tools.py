"""A tool is one interaction with the world. Its signature is its contract."""

import inspect
import math
import os
import random
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import PurePath
from types import SimpleNamespace
from typing import Annotated, Any, Generic, get_args, get_type_hints
from weakref import WeakValueDictionary

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.fields import FieldInfo
from typing_extensions import ParamSpec, TypeVar

from cabaz.runtime._codec import NOT_JSON, Codec, for_display_only, unwrap, wrap
from cabaz.runtime._exact import SCALARS, differences
from cabaz.runtime._failures import fault
from cabaz.runtime._values import Cost, Effect, ToolRecord

R = TypeVar("R")
P = ParamSpec("P", default=...)
Matcher = Collection[object] | Callable[..., bool]
"""Values and glob patterns, or a predicate."""

defined: "WeakValueDictionary[str, Tool[Any]]" = WeakValueDictionary()
"""By `source`, so that a new process can check and undo what an earlier one called."""


@dataclass(frozen=True)
class Happened(Generic[R]):
    """From `already_done`: the effect took place, and `result` is what the tool would return."""

    result: R


@dataclass(frozen=True)
class Retry:
    """Exponential backoff with jitter.

    Args:
        attempts: How many tries there are, the first included.
        delay: The longest wait after the first failure, in seconds. It doubles each time.
        max_delay: The seconds at which the doubling stops.
    """

    attempts: int = 3
    delay: float = 0.5
    max_delay: float = 30

    def __post_init__(self) -> None:
        if self.attempts < 1 or not 0 <= self.delay <= self.max_delay < float("inf"):
            raise ValueError("Retry needs attempts >= 1 and 0 <= delay <= max_delay, all finite.")

    def wait(self, failures: int, at_least: float) -> float:
        """Return the seconds to wait after this many `failures`, and no fewer than `at_least`."""
        ceiling = min(self.max_delay, self.delay * 2.0 ** min(failures - 1, 40))
        return max(at_least, random.uniform(ceiling / 2, ceiling))


@dataclass(eq=False)
class Tool(Generic[R, P]):
    """A function that was declared with `@tool`. It runs only through `ctx.call`."""

    function: Callable[..., Any]
    _: KW_ONLY
    name: str
    effect: Effect
    cost: Cost = "free"
    already_done: Callable[..., object] | None = None
    compensate: Callable[..., object] | None = None
    idempotent: bool = False
    fresh: bool = False
    confirm_with: "Tool[Any] | None" = None
    secrets: Sequence[str] = ()
    allow: Mapping[str, Matcher] = field(default_factory=dict)
    deny: Mapping[str, Matcher] = field(default_factory=dict)
    retry: Retry = field(default_factory=Retry)
    retry_on: tuple[type[Exception], ...] = ()
    timeout: float | None = None
    idempotency_key: Callable[..., object] | None = None

    def __post_init__(self) -> None:
        self.description = inspect.getdoc(self.function) or ""
        self.source = f"{self.function.__module__}.{self.function.__qualname__}:{self.name}"
        self._parameters = dict(inspect.signature(self.function).parameters)
        self.takes_context = next(iter(self._parameters), None) == "ctx"
        if self.takes_context:
            del self._parameters["ctx"]
        self.blocks = not inspect.iscoroutinefunction(self.function)
        self.defaults = {
            n: p.default for n, p in self._parameters.items() if p.default is not p.empty
        }
        if mistake := self._mistake():
            raise ValueError(f"Tool {self.name}: {mistake}.")
        defined[self.source] = self

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(f"A tool runs only from a task: await ctx.call({self.name}, ...).")

    @property
    def schema(self) -> dict[str, Any]:
        """The JSON Schema of its arguments."""
        return self._model.model_json_schema()

    def record(self) -> ToolRecord:
        """Describe the tool as plain data."""
        return ToolRecord(
            name=self.name,
            description=self.description,
            effect=self.effect,
            cost=self.cost,
            arguments=self.schema,
            result=self.result.adapter.json_schema(mode="serialization"),
        )

    @cached_property
    def result(self) -> Codec:
        return Codec(self._hints.get("return", Any))

    def validate(self, args: Mapping[str, object]) -> tuple[dict[str, Any], str]:
        """The arguments as their declared types, and as JSON."""
        valid = self._model.model_validate(args)
        text = valid.model_dump_json(by_alias=True, warnings=False, round_trip=True)
        return self._named(valid), text

    def parse(self, text: str) -> dict[str, Any]:
        """The arguments of a recorded call. Raises ValueError if they cannot be had again."""
        return dict(vars(unwrap(text, self._read)))

    def for_hooks(self, args: Mapping[str, Any], text: str) -> str:
        """Add to the arguments' JSON what it loses of those that a hook takes.

        After a crash and in a rollback, the hooks get their arguments from the journal.
        """
        if not self._doubtful:
            return text
        try:
            back = vars(self._read(text))
            lost = [d for n in self._doubtful for d in differences(args[n], back[n], (n,))]
            return wrap(text, lost)
        except ValueError:
            return for_display_only(text)

    def name_arguments(self, args: Sequence[object], named: dict[str, object]) -> dict[str, object]:
        """Give positional arguments their parameters' names."""
        given = dict(zip(self._parameters, args, strict=False))
        if len(given) < len(args) or given.keys() & named.keys():
            raise TypeError(f"{self.name} takes {', '.join(self._parameters)}, each at most once.")
        return given | named

    def is_default(self, name: str, value: object) -> bool:
        if name not in self.defaults:
            return False
        default = self.defaults[name]
        if isinstance(default, FieldInfo):
            default = default.get_default(call_default_factory=True)
        return bool(value == default)

    def declared_key(self, args: Mapping[str, Any]) -> str | None:
        """The idempotency key for these arguments, if the tool declares how to make one."""
        return str(_with_named(self.idempotency_key, args)()) if self.idempotency_key else None

    def check_limits(self, args: Mapping[str, Any], ctx: object = None) -> None:
        for limits, wanted in ((self.allow, True), (self.deny, False)):
            for name, matcher in limits.items():
                value = args[name]
                items = value if isinstance(value, list | tuple | set | frozenset) else [value]
                if any(_matches(item, matcher, ctx) != wanted for item in items):
                    raise fault("argument_denied", f"{self.name} may not be given that {name}.")

    def _named(self, valid: BaseModel) -> dict[str, Any]:
        return dict(zip(self._parameters, valid.__dict__.values(), strict=True))

    def _read(self, text: str) -> SimpleNamespace:
        return SimpleNamespace(**self._named(self._model.model_validate_json(text)))

    @cached_property
    def _doubtful(self) -> list[str]:
        """The parameters that a hook takes, and whose values JSON may not hold as they are."""
        offered = dict.fromkeys(n for n in self._parameters if self._hints.get(n) not in SCALARS)
        hooks = filter(None, (self.already_done, self.compensate, self.idempotency_key))
        return sorted({name for hook in hooks for name in _with_named(hook, offered).keywords})

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def _model(self) -> type[BaseModel]:
        """Built at the first call, when the names in its annotations exist."""
        try:
            self.result.adapter  # noqa: B018 (a result must not prove unfit after the effect)
            # Fields are numbered, since a parameter may be called `json`, `schema` or `copy`.
            fields: dict[str, Any] = {
                f"field_{n}": (
                    Annotated[self._hints.get(name, Any), Field(alias=name)],
                    ... if p.default is p.empty else p.default,
                )
                for n, (name, p) in enumerate(self._parameters.items())
            }
            return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        except (NameError, ValueError) as error:
            raise fault("bad_annotation", f"Tool {self.name}: {error}.") from None
        except PydanticUserError:
            advice = "Hand it anything else in ctx.deps, through a first parameter named ctx"
            message = f"Tool {self.name}: a parameter {NOT_JSON}. {advice}."
            raise fault("bad_annotation", message) from None

    def _mistake(self) -> str | None:
        names = set(self._parameters)
        if inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function):
            return "it must return its result, not yield it"
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            return "its time-out must be positive and finite"
        if not all(inspect.isclass(kind) and issubclass(kind, Exception) for kind in self.retry_on):
            return "`retry_on` takes classes of exception"
        if self.effect not in get_args(Effect) or self.cost not in get_args(Cost):
            return f"effect is one of {get_args(Effect)}, and cost one of {get_args(Cost)}"
        if "ctx" in names or any(
            p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
            for p in self._parameters.values()
        ):
            return "it takes `ctx` first, if at all, and then only named parameters"
        if type(self.retry) is not Retry:
            return "`retry` takes a Retry, like Retry(attempts=3)"
        if self.effect == "read" and (
            self.already_done or self.compensate or self.idempotent or self.idempotency_key
        ):
            return "a read has no effect to check, repeat or undo"
        if self.effect != "read" and self.fresh:
            return "only a read can be fresh"
        if self.effect == "irreversible" and (self.compensate or self.idempotent):
            return "what is irreversible can be neither undone nor repeated"
        if self.confirm_with and (
            self.confirm_with.effect != "read" or "confirmation" not in names
        ):
            return "confirm_with takes a read tool, and needs a parameter `confirmation: str`"
        if any(
            isinstance(m, str) for m in (self.secrets, *self.allow.values(), *self.deny.values())
        ):
            return "secrets, allow and deny take lists, not bare strings"
        unknown = {*self.allow, *self.deny} - names
        unknown |= _required(self.already_done) - names - {"ctx"}
        unknown |= _required(self.idempotency_key) - names
        unknown |= _required(self.compensate) - names - {"ctx", "result"}
        return f"it has no parameter {', '.join(sorted(unknown))}" if unknown else None


async def call_hook(
    hook: Callable[..., object],
    offered: Mapping[str, object],
    in_thread: Callable[[Callable[[], object]], Awaitable[object]] | None,
) -> object:
    """Call `already_done` or `compensate` with the arguments that it names."""
    call = _with_named(hook, offered)
    result = await in_thread(call) if in_thread else call()
    return await result if inspect.isawaitable(result) else result


def _with_named(hook: Callable[..., object], offered: Mapping[str, object]) -> partial[object]:
    parameters = inspect.signature(hook).parameters
    takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return partial(hook, **{k: v for k, v in offered.items() if takes_all or k in parameters})


def _place_of_ctx(predicate: Callable[..., bool]) -> int | None:
    try:
        names = list(inspect.signature(predicate).parameters)
    except ValueError:  # A built-in function may have no signature.
        return None
    return names.index("ctx") if "ctx" in names and len(names) > 1 else None


def _required(hook: Callable[..., object] | None) -> set[str]:
    parameters = inspect.signature(hook).parameters.values() if hook else ()
    return {p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_KEYWORD}


def _matches(value: object, matcher: Matcher, ctx: object) -> bool:
    if callable(matcher):
        place = _place_of_ctx(matcher)
        if place is None:
            return bool(matcher(value))
        return bool(matcher(ctx, value) if place == 0 else matcher(value, ctx=ctx))
    if isinstance(value, PurePath):
        real = os.path.realpath(value)
        return any(fnmatchcase(real, os.path.realpath(str(each))) for each in matcher)
    if isinstance(value, str):
        return any(isinstance(each, str) and fnmatchcase(value, each) for each in matcher)
    return value in matcher
