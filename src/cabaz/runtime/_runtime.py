"""The entry point: starts runs and drives them."""

import asyncio
import inspect
import uuid
from collections.abc import AsyncIterator, Coroutine, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, Self

from cabaz.runtime._clock import Clock
from cabaz.runtime._codec import Secrets, explain
from cabaz.runtime._control import Control
from cabaz.runtime._driver import Driver, opening
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import Halt, Refused, encode
from cabaz.runtime._graph import Graph
from cabaz.runtime._host import Host
from cabaz.runtime._journal import Entry, Journal
from cabaz.runtime._log import KillSwitch
from cabaz.runtime._rollback import finish_rollback
from cabaz.runtime._serve import Server
from cabaz.runtime._session import STOPPED, OnEvent, Session
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import GOING, HALTED, Budget, Run

LOCK_TRIES = 20
"""A reader holds a run's lock for an instant, to learn whether the run is live."""


class Runtime(Control):
    """Starts, drives and reads one household's runs. Use it from one thread.

    Args:
        target: A SQLite file, which is created if need be, or a `postgresql://` address.
        household: Keeps these runs apart from others in the same database.
        deny: Glob patterns for the names of tools that may never be called.
        daily_cap: Limits for all of the household's runs in one UTC day.
        secrets: Values for `ctx.secret`, which are redacted from whatever is stored.
        clock: The source of time, such as a `FakeClock` in a test.
    """

    def __init__(
        self,
        target: Path | str,
        *,
        household: str = "default",
        deny: Iterable[str] = (),
        daily_cap: Budget | None = None,
        secrets: Mapping[str, str] | None = None,
        clock: Clock | None = None,
    ) -> None:
        journal, clock = Journal(target, household), clock or Clock()
        switch, hidden = KillSwitch(journal, clock), Secrets(secrets or {})
        patterns = (deny,) if isinstance(deny, str) else tuple(deny)
        super().__init__(Host(journal, clock, hidden, switch, patterns, daily_cap))
        self._graphs: dict[str, Graph] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database. `async with` does this too."""
        self._host.journal.database.close()

    def register(self, *items: Graph | Tool[Any]) -> None:
        """Let `resume`, `rollback` and `serve` find these `items`, graphs and tools, by name."""
        for item in items:
            if isinstance(item, Graph):
                self._graphs[item.name] = item
                continue
            try:
                self._host.admit(item)
            except Refused as refusal:
                fields = encode(refusal, self._host.secrets)
                self._host.switch.note("refused", {"tool": item.name, **fields})
                raise

    def start(
        self,
        graph: Graph,
        id: str | None = None,
        input: object = None,
        *,
        budget: Budget | None = None,
    ) -> Run:
        """Record a run without driving it. Starting the same run again changes nothing.

        `graph`, `id`, `input` and `budget` are as for `run`.
        """
        self.register(graph)
        id = uuid.uuid4().hex[:12] if id is None else id
        if not 0 < len(id) <= 200 or not id.isprintable():
            raise Refused("bad_input", "A run's id is 1 to 200 printable characters.")
        if not self._host.journal.holds(id):
            log = self._read(id)
            data = {
                "status": "pending",
                "graph": graph.name,
                "shape": graph.shape(),
                "budget": (budget or graph.budget).model_dump(mode="json"),
            }
            log.append("run", data, self._encode(graph, input), check=lambda: not log.history.step)
        stored = self._log(id, graph)
        if input is not None and self.input(graph, id) != graph.input.decode(
            self._encode(graph, input)
        ):
            raise Refused("run_mismatch", f"Run {stored.run} has other input. Choose a new id.")
        return self.get(id)

    async def run(
        self,
        graph: Graph,
        id: str | None = None,
        *,
        input: object = None,
        deps: object = None,
        budget: Budget | None = None,
        on_event: OnEvent | None = None,
    ) -> Run:
        """Start a run, or go on with it, until it is finished or waiting.

        One that is paused, failed or out of budget is left so: that takes `resume`.

        Args:
            graph: What to run.
            id: The same id goes on with the same run. A new one is made up by default.
            input: A value of the graph's `input` type. It is stored with the run.
            deps: What tasks and tools find in `ctx.deps`. It is not stored.
            budget: For a new run, in place of the graph's.
            on_event: A plain function that is called with each new `Event`.
        """
        run = self.start(graph, id, input, budget=budget)
        return await self._drive(run.id, deps, on_event, again=False)

    async def resume(
        self,
        id: str,
        *,
        deps: object = None,
        budget: Budget | None = None,
        on_event: OnEvent | None = None,
    ) -> Run:
        """Go on with run `id`, whatever halted it. Failed tasks, and those that need help, retry.

        A `budget` replaces the run's. `deps` and `on_event` are as for `run`.
        """
        self._only_a_person("resume a run")
        return await self._drive(id, deps, on_event, again=True, budget=budget)

    async def serve(
        self,
        *,
        deps: object = None,
        on_event: OnEvent | None = None,
        until: str | None = None,
        concurrency: int = 16,
    ) -> None:
        """Keep driving every run that is due: new, answered, signalled, woken, expired or crashed.

        It goes on until it is cancelled. It takes only the runs of registered graphs, and leaves
        those that are paused, failed or out of budget for `resume`.

        Args:
            deps: What tasks and tools find in `ctx.deps`.
            on_event: Called with each new `Event`.
            until: Return once the run with this id has ended or halted, and drives in hand have.
            concurrency: How many runs may be driven at once.
        """
        self._only_a_person("drive other runs")
        if concurrency < 1:
            raise ValueError("concurrency must be at least 1.")

        def drive(id: str) -> Coroutine[Any, Any, Run]:
            return self._drive(id, deps, on_event, again=False)

        await Server(self, self._host, self._graphs, drive, concurrency).serve(until)

    async def rollback(
        self,
        id: str,
        to: int = 0,
        *,
        reason: str | None = None,
        by: str = "person",
        deps: object = None,
        on_event: OnEvent | None = None,
    ) -> Run:
        """Undo what came after step `to` of run `id`, and leave the run paused there.

        `reason` and `by` are kept in the trace. `deps` and `on_event` are as for `run`.
        """
        self._only_a_person("roll a run back")
        async with self._session(id, deps, on_event) as session:
            history = session.history
            if not 0 <= to <= history.step:
                raise Refused("unknown_step", f"Run {id} has steps 0 to {history.step}.")
            if self.stopped:
                raise Refused("stopped", STOPPED)
            if history.rollback:
                to = min(to, history.rollback.data["to"])  # Part of that one is undone already.
            cause = Failure("rolled_back", reason or f"Rolled back to step {to}.", fixer="user")
            error = encode(cause, self._host.secrets)["error"]
            if history.error and not reason:
                error = history.error
            session.record("run", {"status": "running", "by": by})
            if begun := session.record("rollback", {"to": to, "by": by, "error": error}):
                await self._roll_back(session, begun)
        return self.get(id)

    async def _drive(
        self,
        id: str,
        deps: object,
        on_event: OnEvent | None,
        *,
        again: bool,
        budget: Budget | None = None,
    ) -> Run:
        movable = (*GOING, *HALTED) if again else GOING
        if self._log(id).history.status in movable:
            async with self._session(id, deps, on_event) as session:
                history = session.history
                if history.status in movable and history.rollback:
                    session.record("run", {"status": "running"})
                    await self._roll_back(session, history.rollback)
                elif history.status in movable:
                    data = opening(session.graph, history, again=again)
                    if budget:
                        data["budget"] = budget.model_dump(mode="json")
                    session.record("run", data)
                    await Driver(session).drive()
        return self.get(id)

    async def _roll_back(self, session: Session, begun: Entry) -> None:
        try:
            await finish_rollback(session, begun)
        except Failure as failure:
            session.record("run", {"status": "failed", **encode(failure, self._host.secrets)})

    @asynccontextmanager
    async def _session(
        self, id: str, deps: object, on_event: OnEvent | None
    ) -> AsyncIterator[Session]:
        name = self._log(id).history.entries[0].data["graph"]
        if inspect.iscoroutinefunction(on_event):
            raise TypeError("on_event takes a plain function. It may put events on a queue.")
        if name not in self._graphs:
            raise Refused("unknown_graph", f"Register the graph {name} before driving run {id}.")
        for _ in range(LOCK_TRIES):
            if release := self._host.try_lock(id):
                break
            await asyncio.sleep(0.01)
        else:
            raise Refused("run_busy", f"Run {id} is being driven already. Wait, or cancel it.")
        try:
            log = self._log(id)
            del self._cache[id]  # The session must not share it with those who only read.
            session = Session(self._host, self._graphs[name], log, deps, on_event)
            with suppress(Halt):
                yield session
            # A person who paused or cancelled just as we took the run has simply come first.
            overtaken = getattr(session.death, "code", None) == "run_taken"
            if session.death and not (overtaken and log.history.status in ("paused", "cancelled")):
                raise session.death
            self._cache[id] = (log, {})  # so that it need not be read back
        finally:
            release()

    def _encode(self, graph: Graph, input: object) -> str:
        try:
            return self._host.secrets.hide_in_json(graph.input.encode(input))
        except ValueError as error:
            raise Refused("bad_input", f"The input of {graph.name}: {explain(error)}") from None
