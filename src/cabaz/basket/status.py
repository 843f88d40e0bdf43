"""The statuses of a shopping run, and the changes allowed between them."""

from enum import StrEnum

from cabaz.agents.state import AWAITING_APPROVAL


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    WAITING = "waiting"
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    BUDGET_EXHAUSTED = "budget-exhausted"
    CANCELLED = "cancelled"
    IN_REVIEW = AWAITING_APPROVAL
    APPROVED = "approved"
    REJECTED = "rejected"
    UNDONE = "undone"
    PARTLY_UNDONE = "partly-undone"
    SUPERSEDED = "superseded"
    BOUGHT = "bought"

    @property
    def message(self) -> str:
        """The code of this status's words in the message catalogue."""
        return f"status.{self}"

    def may_become(self, other: "Status") -> bool:
        """True if a verdict may move a run there. Up to the review, only the runtime moves it."""
        return other in _TRANSITIONS.get(self, ())


GOING = (Status.PENDING, Status.RUNNING)
UNFINISHED = (*GOING, Status.WAITING, Status.PAUSED, Status.INTERRUPTED)
RESUMABLE = (*UNFINISHED, Status.FAILED, Status.BUDGET_EXHAUSTED)
EDITABLE = (*UNFINISHED, Status.IN_REVIEW)
WITHDRAWN = (Status.REJECTED, Status.UNDONE, Status.PARTLY_UNDONE)

_AFTER_UNDO = (Status.UNDONE, Status.PARTLY_UNDONE, Status.BOUGHT)
_TRANSITIONS = {
    Status.IN_REVIEW: (Status.APPROVED, Status.REJECTED, Status.SUPERSEDED, *_AFTER_UNDO),
    Status.APPROVED: (Status.REJECTED, Status.SUPERSEDED, *_AFTER_UNDO),
    **dict.fromkeys(WITHDRAWN, _AFTER_UNDO),
}
