"""The one owner of the turn's phase. Nothing here awaits, so no transition can be cut in two."""

import asyncio
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal


class Phase(Enum):
    IDLE = "idle"
    DISPATCHING = "dispatching"
    AWAITING_CONFIRMATION = "awaiting confirmation"
    CANCELLING = "cancelling"


@dataclass(frozen=True, eq=False)
class Question:
    """Compared by identity: the same words, asked again, are another question."""

    text: str
    expects: Literal["yes", "number", "text"] = "yes"
    options: int = 0


@dataclass(eq=False)
class Ticket:
    """One turn's life. A cancel is written on its ticket, so it cannot reach another turn."""

    text: str
    task: "asyncio.Task[None]" = field(init=False)
    stopped: Literal["cancel", "exit"] | None = None
    in_background: bool = False

    def stop(self, cause: Literal["cancel", "exit"]) -> None:
        """Only the first stop counts: a second would cut the clean-up short."""
        if not self.stopped:
            self.stopped = cause
            self.task.cancel()


class TurnState:
    def __init__(self) -> None:
        self._ticket: Ticket | None = None
        self._asked: tuple[Question, asyncio.Future[str | None]] | None = None
        self._background: list[Ticket] = []
        self._changed = asyncio.Event()

    @property
    def phase(self) -> Phase:
        if self._ticket is None:
            return Phase.IDLE
        if self._ticket.stopped:
            return Phase.CANCELLING
        return Phase.AWAITING_CONFIRMATION if self._asked else Phase.DISPATCHING

    @property
    def question(self) -> Question | None:
        return self._asked[0] if self._asked else None

    @property
    def background(self) -> tuple[Ticket, ...]:
        return tuple(self._background)

    async def changed(self) -> None:
        """Wait for the next transition."""
        await self._changed.wait()

    def begin(self, ticket: Ticket) -> None:
        if self._ticket:
            raise RuntimeError(f"A turn cannot begin while another is {self.phase.value}.")
        self._move(ticket)

    def ask(self, ticket: Ticket, question: Question) -> "asyncio.Future[str | None]":
        """The answer to come, or None for no. A turn in the background has nobody to ask."""
        if ticket.stopped:
            raise asyncio.CancelledError
        reply: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        if ticket is self._ticket:
            self._move(ticket, (question, reply))
        else:
            reply.set_result(None)
        return reply

    def answer(self, question: Question, value: str | None) -> None:
        """An answer to any question but the open one is dropped."""
        if self._asked and self._asked[0] is question:
            self._asked[1].set_result(value)
            self._move(self._ticket)

    def cancel(self) -> None:
        """An open question raises in its turn: a cancel is never read as an answer."""
        if self._ticket:
            self._ticket.stop("cancel")
            self._move(self._ticket)

    def send_to_background(self) -> None:
        if self._ticket and self.phase is Phase.DISPATCHING:
            self._ticket.in_background = True
            self._background.append(self._ticket)
            self._move(None)

    def cancel_background(self) -> "list[asyncio.Task[None]]":
        """Returns the tasks, which end once their tools have stopped."""
        for ticket in self._background:
            ticket.stop("cancel")
        return [ticket.task for ticket in self._background]

    def finish(self, ticket: Ticket) -> None:
        if ticket is self._ticket:
            self._move(None)
        else:
            self._background.remove(ticket)
            self._move(self._ticket, self._asked)

    def stop_all(self) -> list[Ticket]:
        """For leaving. Returns the turns that have yet to finish."""
        tickets = [ticket for ticket in (self._ticket, *self._background) if ticket]
        for ticket in tickets:
            ticket.stop("exit")
        self._move(self._ticket)
        return tickets

    def _move(
        self,
        ticket: Ticket | None,
        asked: "tuple[Question, asyncio.Future[str | None]] | None" = None,
    ) -> None:
        self._ticket, self._asked = ticket, asked
        self._changed.set()
        self._changed = asyncio.Event()
