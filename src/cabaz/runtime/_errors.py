"""Four kinds of failure, each with its own recovery."""

from typing import ClassVar, Literal

Fixer = Literal["user", "shop", "fallback"]
"""Who can put it right: the person, the outside service, or our own next way of trying."""


class Failure(Exception):
    """`code` is for programs; `message` names the cause and the next step."""

    default_fixer: ClassVar[Fixer] = "fallback"

    def __init__(self, code: str, message: str, *, fixer: Fixer | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.fixer = fixer or self.default_fixer


class Transient(Failure):
    """Retried, with exponential backoff and jitter, and never sooner than `retry_after` seconds."""

    default_fixer = "shop"

    def __init__(
        self, code: str, message: str, *, fixer: Fixer | None = None, retry_after: float = 0
    ) -> None:
        super().__init__(code, message, fixer=fixer)
        self.retry_after = retry_after


class Degraded(Failure):
    """The run goes on without this part, and flags the gap."""


class Critical(Failure):
    """The run stops."""

    default_fixer = "user"


class NeedsUser(Failure):
    """The run pauses and asks a person."""

    default_fixer = "user"
