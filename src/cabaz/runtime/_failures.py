"""Failures on their way into the journal and back, and the signals that unwind a task."""

import traceback
from collections.abc import Iterator
from typing import Any

from cabaz.runtime._codec import Secrets
from cabaz.runtime._errors import Critical, Degraded, Failure, NeedsUser, Transient
from cabaz.runtime._values import ErrorInfo


class Refused(Critical):
    """The runtime turned a request down and changed nothing. `code` says why."""


class BudgetExhausted(Degraded):
    """A sub-run has spent its budget. Its parent may catch this and go on."""


class Signal(BaseException):
    """Slips past `except Exception`, as cancellation does."""


class Suspend(Signal):
    """The task needs an answer. It runs again, from the journal, once there is one."""


class Halt(Signal):
    """The task may take no further step."""


class Done(Signal):
    def __init__(self, outcome: str) -> None:
        self.outcome = outcome


def fault(code: str, message: str) -> Failure:
    """A failure with no recovery of its own: it fails its task, and so a run that needs it."""
    return Failure(code, message, fixer="fallback")


def as_failure(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    kind = type(error).__name__
    failure = (
        Transient("timeout", f"An operation timed out. {error}".strip())
        if isinstance(error, TimeoutError)
        else fault("unexpected", f"{kind}: {error}")
    )
    failure.__cause__ = error
    return failure


def encode(failure: Failure, secrets: Secrets) -> dict[str, Any]:
    """The fields of an entry that reports a failure."""
    error = ErrorInfo.of(failure).model_dump() | {"message": secrets.hide(failure.message)}
    fields: dict[str, Any] = {"error": error, "raised": _lineage(type(failure))}
    if failure.code == "unexpected" and failure.__cause__:
        fields["traceback"] = secrets.hide("".join(traceback.format_exception(failure.__cause__)))
    return fields


def decode(fields: dict[str, Any]) -> Failure:
    """The same class again, so that the same `except` catches it."""
    kinds = {_lineage(kind)[0]: kind for kind in _family(Failure)}
    kind = next(kinds[name] for name in fields["raised"] if name in kinds)
    failure, error = kind.__new__(kind), fields["error"]
    base = Transient if issubclass(kind, Transient) else Failure
    base.__init__(failure, error["error_code"], error["message"], fixer=error["fixer"])
    return failure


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
