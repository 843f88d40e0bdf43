"""A graph that runs as one step of a task, in its parent's journal."""

from dataclasses import replace
from typing import Any, TypeVar

from cabaz.runtime import _event_loop
from cabaz.runtime._calls import MakeContext
from cabaz.runtime._codec import explain, fingerprint
from cabaz.runtime._failures import Refused, decode, fault
from cabaz.runtime._graph import Graph, Task, with_dependants
from cabaz.runtime._journal import Entry
from cabaz.runtime._scheduler import Scheduler
from cabaz.runtime._scope import GraphRun, Scope
from cabaz.runtime._step import Step
from cabaz.runtime._values import Budget
from cabaz.runtime._waits import wait_in_step

R = TypeVar("R")


class Child:
    """A child graph that has ended, from `ctx.run_child`."""

    def __init__(self, run: GraphRun) -> None:
        self._run = run

    @property
    def outcome(self) -> str:
        """How it ended: "success", or what its `ends_as` task or `ctx.done` named."""
        return self._run.progress.outcome or "success"

    @property
    def state(self) -> Any:
        """Its final state."""
        return self._run.state.at(self._run.progress.updates)

    def result(self, task: Task[R]) -> R:
        """Return the result of one `task` of its graph, or raise the error that it failed with."""
        if self._run.graph.tasks.get(task.name) is not task:
            raise Refused("no_result", f"{task.name} is no task of {self._run.graph.name}.")
        return self._run.result(task)


class ChildStep(Step):
    is_effect = True

    def __init__(
        self, scope: Scope, make_context: MakeContext, graph: Graph, input: object, budget: Budget
    ) -> None:
        attempt, session = scope.attempt, scope.attempt.session
        try:
            self._input = session.secrets.hide_in_json(graph.input.encode(input))
            name = f"{graph.name}#{fingerprint(graph.input.decode(self._input))[:16]}"
        except ValueError as error:
            raise fault("bad_input", f"The input of {graph.name}: {explain(error)}") from None
        super().__init__(scope, attempt.key(f"{scope.prefix}{name}"))
        id = f"{session.history.ledger(attempt.name).origin}/{self.key}"
        within = replace(
            scope, path=f"{scope.path}/{graph.name}", subruns=(*scope.subruns, (id, budget))
        )
        self._run, self._make_context = GraphRun(session, graph, id, within), make_context

    async def perform(self) -> Child:
        self._begin()
        tasks = Scheduler(self._run, self._make_context)
        token = _event_loop.owner.set(None)
        try:
            failed = await self._drive(tasks)
        finally:
            await tasks.stop()
            _event_loop.owner.reset(token)
        if failed:
            raise decode(failed.data)
        self._record("success")
        return Child(self._run)

    def recorded_value(self, entry: Entry) -> Child:
        return Child(self._run)

    def record_cancel(self) -> None:
        self._record("cancelled", cancelled=True)

    def record_refusal(self, fields: dict[str, Any]) -> None:
        self._record("failed", **fields)

    def _begin(self) -> None:
        """Record the start, or another try for a child whose failure its parent has forgotten."""
        run, graph = self._run, self._run.graph
        self.attempt.gate()
        ends = {name: run.progress_of(task) for name, task in graph.tasks.items()}
        failed = [name for name, end in ends.items() if end.state == "failed"]
        if run.progress.start is None:
            self._record("running", self._input)
        elif any((last := ends[name].last) and not last.data["gap"] for name in failed):
            again = [run.name_of(graph.tasks[name]) for name in with_dependants(graph, failed)]
            self._record("running", self._input, again=again)

    async def _drive(self, tasks: Scheduler) -> Entry | None:
        """Run the graph to its end. Returns the entry of the task that failed it, if one did."""
        while True:
            tasks.collect()
            failed = tasks.advance()
            if failed or self._run.progress.outcome or not tasks.reached:
                return failed
            if not tasks.workers:
                self.attempt.gate()
                if awaited := tasks.awaited():
                    await wait_in_step(self.scope, awaited)
            if not self.session.ending:
                tasks.start_ready()
            tasks.poll()
            await tasks.wait()

    def _record(self, status: str, input: str | None = None, **fields: Any) -> None:
        names = {"key": self.key, "graph": self._run.graph.name, "child": self._run.id}
        self.scope.record("child", {"status": status, **names, **fields}, input)
