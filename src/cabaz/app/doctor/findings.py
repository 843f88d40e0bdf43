"""The result of one of the doctor's checks."""

from dataclasses import dataclass
from typing import Literal

from cabaz.auchan.pages import Unreadable
from cabaz.grocery.values import BadInput, Reason, reason
from cabaz.messages import Voice
from cabaz.runtime import Failure


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    reasons: tuple[Reason, ...] = ()
    """What was found. After a failure: its cause, and the next step."""
    error: Failure | None = None

    def in_words(self, voice: Voice) -> str:
        cause = [voice.failure(self.error.code, self.error.message)] if self.error else []
        return " ".join([*cause, *map(voice.say, self.reasons)])

    def document(self, voice: Voice) -> dict[str, object]:
        codes = [self.error.code] if self.error else []
        return {
            "check": self.check,
            "status": self.status,
            "codes": codes + [each.code for each in self.reasons],
            "detail": self.in_words(voice),
        }


def passed(check: str, *found: Reason) -> Finding:
    return Finding(check, "ok", found)


def warned(check: str, *found: Reason) -> Finding:
    return Finding(check, "warning", found)


def skipped(check: str, why: Reason) -> Finding:
    return Finding(check, "skipped", (why,))


def failed(check: str, error: Failure | BadInput, *more: Reason) -> Finding:
    if not isinstance(error, Failure):
        return Finding(check, "failed", (error.reason, *more))
    # Everywhere else, the next step after these is to come here.
    if isinstance(cause := error.__cause__, Unreadable):
        return Finding(check, "failed", (reason("doctor.unreadable", problem=cause.code), *more))
    if error.code in ("wrong_page", "no_delivery_context", "order_being_edited"):
        return Finding(check, "failed", (reason(f"doctor.{error.code}"), *more))
    return Finding(check, "failed", more, error)
