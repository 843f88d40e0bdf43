"""Routes each entered line, runs the queue in order, and shuts down."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Protocol

from cabaz.shell.classify import Action, classify
from cabaz.shell.state import Phase, Question, Ticket, TurnState


class Host(Protocol):
    async def greet(self, ticket: Ticket) -> None: ...

    async def dispatch(self, ticket: Ticket) -> None: ...

    def between_turns(self, last: Ticket) -> None: ...


class Controller:
    def __init__(self, state: TurnState) -> None:
        self._state = state
        self._queue: deque[str] = deque()
        self._stirred = asyncio.Event()
        self.leaving = False

    @property
    def queued(self) -> tuple[str, ...]:
        return tuple(self._queue)

    def enter(self, text: str, seen: Question | None) -> Action:
        """`seen` is the question that was showing when the person began to type this line."""
        state = self._state
        action = classify(text, state.phase, state.question)
        if action.kind == "answer" and state.question and seen is not state.question:
            action = Action("queue" if state.question.expects == "text" else "ignore")
        match action.kind:
            case "answer" if seen:
                state.answer(seen, action.answer)
            case "cancel":
                state.cancel()
            case "leave":
                self.leave()
            case "queue":
                self._queue.append(text)
                self._stirred.set()
        return action

    def leave(self) -> None:
        self.leaving = True
        self._state.stop_all()
        self._stirred.set()

    async def serve(self, host: Host, *, greet: bool) -> None:
        """Returns once the person has left and every turn has really stopped."""
        try:
            if greet and not self.leaving:
                await self._take(host, Ticket(""), host.greet)
            while not self.leaving:
                if self._queue:
                    await self._take(host, Ticket(self._queue.popleft()), host.dispatch)
                else:
                    self._stirred.clear()
                    await self._stirred.wait()
        finally:
            if unfinished := self._state.stop_all():
                await asyncio.wait([ticket.task for ticket in unfinished])

    async def _take(
        self, host: Host, ticket: Ticket, work: Callable[[Ticket], Coroutine[None, None, None]]
    ) -> None:
        ticket.task = asyncio.create_task(work(ticket))
        ticket.task.add_done_callback(lambda _: self._state.finish(ticket))
        self._state.begin(ticket)
        while self._state.phase is not Phase.IDLE:
            await self._state.changed()
        host.between_turns(ticket)
