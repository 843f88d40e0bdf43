"""Runs a function for each of many items, a limited number at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cabaz.runtime import _lineage
from cabaz.runtime._branches import Branch, Cap, may_work
from cabaz.runtime._calls import MakeContext
from cabaz.runtime._codec import explain, fingerprint
from cabaz.runtime._failures import Signal, fault
from cabaz.runtime._scope import Scope
from cabaz.runtime._threads import wait_out
from cabaz.runtime._waits import wait_in_task

LONGEST_LABEL = 40


class Map:
    """Each lane takes the next item when its last has ended, which a replay repeats by itself.

    A lane whose branch waits for the outside makes room for one more lane. When that happens
    depends on the outside, so it is recorded, as the end of a wait.
    """

    def __init__(
        self,
        scope: Scope,
        make_context: MakeContext,
        function: Callable[[Any, Any], Awaitable[Any]],
        items: Iterable[Any],
        key: Callable[[Any], object] | None,
        concurrency: int,
    ) -> None:
        if not (isinstance(concurrency, int) and concurrency >= 1):
            raise fault("bad_map", "The concurrency of ctx.map is a whole number, at least 1.")
        self._scope, self._make_context, self._function = scope, make_context, function
        self._name = getattr(function, "__name__", "map").replace("<lambda>", "map")
        self._items = list(items)
        self._names = [key(item) for item in self._items] if key else self._items
        try:
            stems = [f"{scope.prefix}map/{fingerprint(name)}" for name in self._names]
        except ValueError as error:
            message = f"ctx.map needs a `key` that gives JSON data for each item: {explain(error)}"
            raise fault("bad_map", message) from None
        if key and len(set(stems)) < len(stems):
            raise fault("bad_map", "The `key` of ctx.map must differ for each item.")
        self._keys = [scope.attempt.key(stem) for stem in stems]
        self._cap = Cap(concurrency)
        self._results: list[Any] = [None] * len(self._items)
        self._errors: list[BaseException] = []
        self._started = 0
        self._lanes: set[asyncio.Task[None]] = set()
        self._ended: asyncio.Future[None] = asyncio.Future()

    async def run(self) -> list[Any]:
        if not self._items:
            return []
        for _ in range(min(self._cap.limit, len(self._items))):
            self._add_lane()
        widening = asyncio.create_task(self._widen())
        try:
            await self._ended
        finally:
            for job in (widening, *self._lanes):
                job.cancel()
            await wait_out([widening, *self._lanes])
        if self._errors:
            raise self._errors[0]
        return self._results

    def _has_more(self) -> bool:
        return self._started < len(self._items) and not self._errors

    def _add_lane(self) -> None:
        self._cap.working += 1
        self._started += 1
        self._lanes.add(lane := asyncio.create_task(self._lane(self._started - 1)))
        lane.add_done_callback(self._end_lane)

    def _end_lane(self, lane: asyncio.Task[None]) -> None:
        self._lanes.remove(lane)
        stop = asyncio.CancelledError() if lane.cancelled() else lane.exception()
        if self._ended.done():
            return
        if stop:  # Not a failure of the branch, but an end to the whole task.
            self._errors.insert(0, stop)
        if stop or not self._lanes:
            self._ended.set_result(None)

    async def _widen(self) -> None:
        scope = replace(self._scope, branches=())
        with suppress(Signal):
            while self._has_more():
                key = scope.attempt.key(f"{self._keys[0]}/lane")
                await wait_in_task(scope, key, None, lambda: {"status": "room"}, self._has_room)
                if self._has_more():
                    self._add_lane()

    def _has_room(self) -> bool:
        return self._has_more() and self._cap.has_room() and may_work(self._scope.branches)

    async def _lane(self, index: int) -> None:
        while True:
            branch = Branch(self._cap)
            _lineage.begin()
            try:
                ctx = self._make_context(self._scope_of(index, branch))
                self._results[index] = await self._function(ctx, self._items[index])
            except Exception as error:
                self._errors.append(error)
            finally:
                self._cap.working -= branch.works
                branch.ended = True
            if not self._has_more():
                return
            index, self._started = self._started, self._started + 1
            self._cap.working += 1

    def _scope_of(self, index: int, branch: Branch) -> Scope:
        scope, name = self._scope, self._names[index]
        label = scope.attempt.session.secrets.hide(str(name)) if isinstance(name, str | int) else ""
        return replace(
            scope,
            path=f"{scope.path}/{self._name}[{label[:LONGEST_LABEL] or index}]",
            prefix=f"{self._keys[index]}/",
            branches=(*scope.branches, branch),
        )
