"""Hands a task the outcomes of its steps, one at a time and in the journal's order.

After each outcome, the task's code runs until all its branches wait again. Only then comes the
next. A first attempt and a replay both go this way, so the code is a function of the order of
outcomes alone, and identical calls, races and `as_completed` decide alike each time.
"""

import asyncio
import bisect
import contextvars
import heapq
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cabaz.runtime import _event_loop
from cabaz.runtime._failures import Diverged, Halt, Suspend
from cabaz.runtime._history import Awaited
from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import Progress
from cabaz.runtime._recording import Recording, errors_behind
from cabaz.runtime._session import Session, logger

LINGER = 2.0
"""Seconds that a task is kept in memory for an `asyncio.sleep` or time-out of its own."""
SLICE = 0.01
"""Seconds for which a chain of instant steps may keep the event loop to itself."""
MAX_SPINS = 1000
"""Code that polls with `asyncio.sleep(0)` never waits, and is served after this many turns."""
BLIND_SPINS = 40
"""Turns that are taken for enough on an event loop that cannot be inspected."""
TIMER_DROPPED = (
    "A task of run %s now waits without a process, so its asyncio.sleep or asyncio time-out will"
    " not fire. Use ctx.sleep, or the expires or timeout of the wait."
)

Future = asyncio.Future[None]


@dataclass(eq=False)
class Wait:
    """A branch that waits for an answer, a signal, a timer or room in a `ctx.map`."""

    awaited: Awaited | None
    """None if it waits only for `allowed`."""
    allowed: Callable[[], bool]
    end: Callable[[], int] | None = None
    """Records the end of the wait, and returns its position. None for a wait within a step."""
    future: Future = field(default_factory=Future)
    ready_since: float = math.inf


class Sequencer:
    def __init__(
        self,
        session: Session,
        unmatched: Callable[[], dict[str, Entry]],
        stop: Callable[[BaseException], None],
    ) -> None:
        self.recording = Recording(Progress())
        self.live = True
        """Whether the replay is over, so that new steps may begin."""
        self.in_flight = 0
        """Steps whose outcome will come without anything from the task or a person."""
        self.closed = False
        self._session, self._unmatched, self._stop = session, unmatched, stop
        self._loop = asyncio.get_running_loop()
        self._outside = contextvars.Context()
        self._turns: list[tuple[int, int, Future]] = []
        self._ties = itertools.count()
        self._new_steps: list[Future] = []
        self._new_effects: list[Future] = []
        self._failed_before: dict[Future, Entry] = {}
        """Held effects, and the error that each ended in before its task failed."""
        self._waits: dict[Wait, None] = {}
        self._ready: list[Wait] = []
        self._scheduled, self._spins = False, 0
        self._last_turn = time.monotonic()
        self._last_outcome = self._loop.time()

    def replay(self, recording: Recording) -> None:
        self.recording = recording
        self.live = recording.next_position() is None

    def is_alone(self) -> bool:
        """Whether the caller may take an outcome now, since nothing else could come first."""
        return (
            not (self._turns or self._session.queued)
            and _event_loop.count_ready(self._loop) == int(self._scheduled)
            and time.monotonic() - self._last_turn < SLICE
        )

    async def turn(self, key: str, position: int) -> None:
        """Wait until the outcome at this position is the task's next."""
        self.recording.claim(key)
        expected = self.recording.next_position()
        if self.closed or (self.is_alone() and (expected is None or position < expected)):
            return
        future: Future = self._loop.create_future()
        self.enqueue(position, future)
        await future

    def enqueue(self, position: int, future: Future) -> None:
        if self.closed:
            future.cancel()
        heapq.heappush(self._turns, (position, next(self._ties), future))
        self.wake()

    async def hold(self, *, effect: bool, error: Entry | None) -> Entry | None:
        """Keep a new step until the replay is over, and an effect until the old are matched.

        If the task comes to the old ones only by way of the `error` that this effect once ended
        in, that is returned, and the effect must fail with it again.
        """
        if not self.live:
            await self._join(self._new_steps, Future())
        if not (effect and self._unmatched()):
            return None
        future = Future()
        if error:
            self._failed_before[future] = error
        await self._join(self._new_effects, future)
        return error if self._unmatched() else None

    async def wait(self, wait: Wait) -> None:
        if self.closed:
            raise Halt
        self._waits[wait] = None
        if self._is_ready(wait):
            bisect.insort(self._ready, wait, key=lambda each: each.ready_since)
        self.wake()
        try:
            await wait.future
        finally:
            del self._waits[wait]

    def poll(self) -> None:
        """Look again at what may have come from outside."""
        if self._waits:
            ready = filter(self._is_ready, self._waits)
            self._ready = sorted(ready, key=lambda wait: wait.ready_since)
        self.wake()

    def abandon_waits(self) -> None:
        """Cancel the branches that still wait when their task has returned."""
        for wait in self._waits:
            if wait.end:
                wait.future.cancel()

    def close(self) -> None:
        """Hand out nothing more, and cancel whatever waits here."""
        self.closed = True
        futures = [turn[2] for turn in self._turns] + [wait.future for wait in self._waits]
        for future in (*futures, *self._new_steps, *self._new_effects):
            future.cancel()

    def wake(self) -> None:
        if not self._scheduled:
            self._scheduled = True
            self._loop.call_soon(self._run, context=self._outside)

    async def _join(self, queue: list[Future], future: Future) -> None:
        if self.closed:
            raise Halt
        queue.append(future)
        self.wake()
        await future

    def _run(self) -> None:
        self._scheduled, self._last_turn = False, time.monotonic()
        if self.closed:
            return
        busy = _event_loop.has_ready(self._loop, self)
        if busy is not False and self._spins < (MAX_SPINS if busy else BLIND_SPINS):
            self._spins += 1
            self.wake()
            return
        self._spins = 0
        try:
            if self._advance():
                self._last_outcome = self._loop.time()
                self.wake()
        except (Exception, Halt, Suspend, Diverged) as cause:
            self._stop(cause)

    def _advance(self) -> bool:
        """With all of the task's code waiting, do the one next thing. Returns whether any was."""
        turns, expected = self._turns, self.recording.next_position()
        while turns and turns[0][2].done():
            heapq.heappop(turns)
        if turns and (expected is None or turns[0][0] < expected):
            heapq.heappop(turns)[2].set_result(None)
            return True
        if expected is not None:
            return self._skip_missing_steps()
        if not self.live:
            self.live = True
            return _release(self._new_steps)
        if self._new_effects and not self._unmatched():
            return _release(self._new_effects)
        if self._end_a_wait() or self._session.flush():
            return True
        if self.in_flight or self._session.ending:
            return False
        if any(not future.done() for future in self._new_effects):
            return self._fail_again_or_diverge()
        self._suspend_if_idle()
        return False

    def _skip_missing_steps(self) -> bool:
        """The task has not come to its next recorded step. Go on without it, unless it yet may."""
        waiting = self._turns or self._waits or self._new_steps
        patience = self._session.history.spent.seconds + LINGER
        if self.in_flight or not waiting or self._will_move(patience):
            return False
        self.recording.skip_to(self._turns[0][0] if self._turns else math.inf)
        return True

    def _end_a_wait(self) -> bool:
        if self._session.ending:
            return False
        index, ready = 0, self._ready
        while index < len(ready):
            wait = ready[index]
            if not wait.future.done() and not wait.allowed():
                index += 1
                continue
            del ready[index]
            if self._is_ready(wait):  # Another branch may have received its signal.
                if wait.end:
                    self.enqueue(wait.end(), wait.future)
                else:
                    wait.future.set_result(None)
                return True
        return False

    def _fail_again_or_diverge(self) -> bool:
        """The task wants new effects before its old ones. It may have caught an error of theirs."""
        if self._will_move(self._session.history.spent.seconds + LINGER):
            return False
        held = self._failed_before = {f: e for f, e in self._failed_before.items() if not f.done()}
        if not (errors := errors_behind(self._unmatched().values(), held.values())):
            raise Diverged
        next(future for future, error in held.items() if error is errors[0]).set_result(None)
        return True

    def _suspend_if_idle(self) -> None:
        """Unwind a task that only waits for the outside."""
        waits = [wait for wait in self._waits if wait.awaited]
        if not waits or self._will_move(LINGER):
            return
        if not any(map(self._is_ready, waits)):
            if _event_loop.next_timer(self._loop, self) is not None:
                logger.warning(TIMER_DROPPED, self._session.log.run)
            raise Suspend(Awaited.any_of([wait.awaited for wait in waits if wait.awaited]))

    def _will_move(self, patience: float) -> bool:
        """Whether a thread, or a timer that is soon due, will wake the task's code."""
        timer = _event_loop.next_timer(self._loop, self)
        if timer is not None and timer <= self._last_outcome + patience:
            self._loop.call_at(timer + 0.001, self.wake, context=self._outside)
            return True
        return _event_loop.awaits_thread(self._loop, self)

    def _is_ready(self, wait: Wait) -> bool:
        if wait.future.done():
            return False
        if wait.awaited is None:
            return True
        since = self._session.history.ready_since(wait.awaited, self._session.now())
        wait.ready_since = math.inf if since is None else since
        return since is not None


def _release(queue: list[Future]) -> bool:
    for future in queue:
        if not future.done():
            future.set_result(None)
    queue.clear()
    return True
