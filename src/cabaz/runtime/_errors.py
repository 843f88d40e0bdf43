"""Four kinds of failure, each with its own recovery."""

from typing import ClassVar, Literal

Fixer = Literal["user", "shop", "fallback"]
"""Who can put it right: the person, the outside service, or our own next way of trying."""


class Failure(Exception):
    """An error that a task or tool reports. Its subclasses choose the recovery.

    Args:
        code: A short name for programs, such as "out_of_stock".
        message: A sentence that names the cause and the next step.
        fixer: Who can put it right: "user", "shop" (the outside service) or "fallback".
    """

    default_fixer: ClassVar[Fixer] = "fallback"

    def __init__(self, code: str, message: str, *, fixer: Fixer | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.fixer = fixer or self.default_fixer


class Transient(Failure):
    """A failure that is retried with backoff, and never sooner than `retry_after` seconds.

    `code`, `message` and `fixer` are as for any `Failure`.
    """

    default_fixer = "shop"

    def __init__(
        self, code: str, message: str, *, fixer: Fixer | None = None, retry_after: float = 0
    ) -> None:
        super().__init__(code, message, fixer=fixer)
        self.retry_after = retry_after


class Degraded(Failure):
    """A failure that the run goes on without: its task fails, and leaves a gap.

    `code`, `message` and `fixer` are as for any `Failure`.
    """


class Critical(Failure):
    """A failure that stops the run, even in an optional task.

    `code`, `message` and `fixer` are as for any `Failure`.
    """

    default_fixer = "user"


class NeedsUser(Failure):
    """A failure that asks a person for help, after which its task runs again.

    `code`, `message` and `fixer` are as for any `Failure`.
    """

    default_fixer = "user"
