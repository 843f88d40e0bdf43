"""Failures on their way into the journal and back, and the signals that unwind a task."""

import socket
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from cabaz.runtime._codec import Codec, Secrets
from cabaz.runtime._errors import Critical, Degraded, Failure, NeedsUser, Transient
from cabaz.runtime._values import ErrorInfo

if TYPE_CHECKING:
    from cabaz.runtime._history import Awaited

CLIENT_CONNECTION_ERRORS = {
    ("aiohttp", "ClientConnectionError"),
    *((client, "NetworkError") for client in ("httpx", "httpx2")),
    *((client, "TimeoutException") for client in ("httpx", "httpx2")),
    ("requests", "ConnectionError"),
    ("requests", "Timeout"),
}
"""By package and class. These do not derive from Python's own ConnectionError."""
MAX_ATTRIBUTE = 100_000
"""Characters of JSON in one attribute of a recorded failure."""
_ATTRIBUTE = Codec(list[Any])
"""Within a list, since a bare `Any` would come back as plain JSON data."""


class Refused(Critical):
    """The runtime turned a request down and changed nothing.

    `code` says why, `message` says what to do, and `fixer` is as for any `Failure`.
    """


class BudgetExhausted(Degraded):
    """A sub-run has spent its budget. Its task may catch this and go on, and otherwise fails.

    `code`, `message` and `fixer` are as for any `Failure`.
    """


class Signal(BaseException):
    """Slips past `except Exception`, as cancellation does."""


class Suspend(Signal):
    """All of the task's branches wait. It runs again, from the journal, once one can go on."""

    def __init__(self, awaited: "Awaited") -> None:
        self.awaited = awaited


class Diverged(Signal):
    """The replay has passed by an effect that the task made before."""


class Halt(Signal):
    """The task may take no further step."""


class Done(Signal):
    def __init__(self, outcome: str) -> None:
        self.outcome = outcome


class ToolFailed(Exception):
    """A tool or its hook failed, as opposed to the runtime refusing to call it."""

    def __init__(self, failure: Failure, fields: dict[str, Any]) -> None:
        self.failure, self.fields = failure, fields


def fault(code: str, message: str) -> Failure:
    """A failure with no recovery of its own: it fails its task, and so a run that needs it."""
    return Failure(code, message, fixer="fallback")


def as_failure(error: Exception, retry_on: tuple[type[Exception], ...] = ()) -> Failure:
    """Sort any exception into one of the runtime's kinds."""
    if isinstance(error, Failure):
        return error
    described = f"{type(error).__name__}: {error}"
    failure: Failure
    if isinstance(error, TimeoutError):
        failure = Transient("timeout", f"An operation timed out. {error}".strip())
    elif _is_connection_error(error):
        failure = Transient("connection", described)
    elif isinstance(error, retry_on):
        failure = Transient("transient", described)
    else:
        failure = fault("unexpected", described)
    failure.__cause__ = error
    return failure


def _is_connection_error(error: object) -> bool:
    if isinstance(error, ConnectionError | socket.gaierror):
        return True
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(error).__mro__}
    if ("urllib", "URLError") in kinds:
        return isinstance(getattr(error, "reason", None), ConnectionError | socket.gaierror)
    return not kinds.isdisjoint(CLIENT_CONNECTION_ERRORS)


def encode(failure: Failure, secrets: Secrets) -> dict[str, Any]:
    """The fields of an entry that reports a failure."""
    error = ErrorInfo.of(failure).model_dump() | {"message": secrets.hide(failure.message)}
    fields: dict[str, Any] = {"error": error, "raised": _lineage(type(failure))}
    if failure.code == "unexpected" and failure.__cause__:
        fields["traceback"] = secrets.hide("".join(traceback.format_exception(failure.__cause__)))
    if attributes := dict(_own_attributes(failure, secrets)):
        fields["attributes"] = attributes
    return fields


def decode(fields: dict[str, Any]) -> Failure:
    """The same class and attributes again, so that the same `except` does the same with it."""
    kinds = {_lineage(kind)[0]: kind for kind in _family(Failure)}
    kind = next(kinds[name] for name in fields["raised"] if name in kinds)
    failure, error = kind.__new__(kind), fields["error"]
    base = Transient if issubclass(kind, Transient) else Failure
    base.__init__(failure, error["error_code"], error["message"], fixer=error["fixer"])
    for name, text in fields.get("attributes", {}).items():
        with suppress(ValueError):  # Its class has changed since.
            vars(failure)[name] = _ATTRIBUTE.decode(text)[0]
    return failure


def _own_attributes(failure: Failure, secrets: Secrets) -> Iterator[tuple[str, str]]:
    """Yield what a subclass has added to a failure, as far as it can be stored."""
    for name, value in vars(failure).items():
        if name not in ("code", "message", "fixer") and (name != "retry_after" or value):
            with suppress(ValueError, TypeError):
                if len(text := _ATTRIBUTE.encode([value])) <= MAX_ATTRIBUTE:
                    yield name, secrets.hide_in_json(text)


def _lineage(kind: type[Failure]) -> list[str]:
    core = (Failure, Transient, Degraded, Critical, NeedsUser)
    return [
        each.__name__ if each in core else f"{each.__module__}.{each.__qualname__}"
        for each in kind.__mro__
        if issubclass(each, Failure)
    ]


def _family(kind: type[Failure]) -> Iterator[type[Failure]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)
