"""Tasks and their dependencies. Wiring mistakes surface when the graph is built."""

import inspect
import math
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar, get_type_hints

from pydantic import BaseModel

from cabaz.runtime._codec import Codec
from cabaz.runtime._state import StateRules
from cabaz.runtime._tools import Retry
from cabaz.runtime._values import BUILT_IN, Budget, GraphRecord

R = TypeVar("R")


@dataclass(eq=False, repr=False)
class Task(Generic[R]):
    """One task of a graph, made by `@graph.task`. Give it to `after` and to `ctx.result`."""

    function: Callable[[Any], Awaitable[R]]
    name: str
    after: "tuple[Task[Any], ...]"
    when: Callable[[Any], object] | None
    uses: tuple[str, ...]
    timeout: float
    optional: bool
    role: str | None
    retry: Retry
    aliases: tuple[str, ...]
    ends_as: str | None

    @cached_property
    def result(self) -> Codec:
        return Codec(get_type_hints(self.function, include_extras=True).get("return", Any))

    @cached_property
    def ancestors(self) -> set[str]:
        """Every name, past or present, of the tasks that must finish before this one."""
        names: set[str] = set()
        todo = list(self.after)
        while todo:
            task = todo.pop()
            if task.name not in names:
                names.update((task.name, *task.aliases))
                todo += task.after
        return names


class Graph:
    """A set of tasks and their dependencies. Add tasks with `@graph.task()`.

    Args:
        name: Identifies the graph in the journal, so it must not change under a waiting run.
        budget: The limits of each run. `Budget()` by default.
        input: The type of a run's input.
        state: A frozen pydantic model whose fields all have defaults.
        resources: By name, how many tasks of one run may use each at once.
        rules: Functions of the state. One that raises ValueError refuses an update.
    """

    def __init__(
        self,
        name: str,
        *,
        budget: Budget | None = None,
        input: Any = None,
        state: type[BaseModel] | None = None,
        resources: Mapping[str, int] | None = None,
        rules: Sequence[Callable[[Any], object]] = (),
    ) -> None:
        self.name = name
        self.budget = budget or Budget()
        self.resources = dict(resources or {})
        self.tasks: dict[str, Task[Any]] = {}
        self.outcome: str | None = None
        self.input = Codec(Any if input is None else input)
        self.state = StateRules(state, rules)
        self._names: set[str] = set()
        if type(self.budget) is not Budget:
            raise ValueError(f"Graph {name}: `budget` takes a Budget, like Budget(steps=100).")
        if any(limit < 1 for limit in self.resources.values()):
            raise ValueError(f"Graph {name}: each resource needs a limit of at least 1.")

    def task(
        self,
        *,
        name: str | None = None,
        after: Sequence[Task[Any]] = (),
        when: Callable[[Any], object] | None = None,
        uses: Sequence[str] = (),
        timeout: float = 600,
        optional: bool = False,
        role: str | None = None,
        retry: Retry | None = None,
        aliases: Sequence[str] = (),
        ends_as: str | None = None,
    ) -> Callable[[Callable[[Any], Awaitable[R]]], Task[R]]:
        """Add an `async def name(ctx)` as a task. Its return annotation types its result.

        Args:
            name: Identifies it in the journal. The function's name by default.
            after: Tasks that must finish first. They exist already, so no cycle can be written.
            when: A function of `ctx`. If it gives False the task is skipped, and others go on.
            uses: The graph's resources that it holds while it runs.
            timeout: Seconds for each attempt. Waiting for an answer, signal or timer ends one.
            optional: Whether a failure, unless critical, only leaves a gap.
            role: A label for the trace.
            retry: How a transient failure of its own code, or its time-out, is retried.
            aliases: Its former names, so that a waiting run still finds what it did.
            ends_as: The run's outcome, which only this task can reach. It must come last.
        """

        def add(function: Callable[[Any], Awaitable[R]]) -> Task[R]:
            task = Task(
                function,
                name or function.__name__,
                after=tuple(after),
                when=when,
                uses=tuple(sorted(set(uses))),
                timeout=timeout,
                optional=optional,
                role=role,
                retry=retry or Retry(),
                aliases=tuple(aliases),
                ends_as=ends_as,
            )
            if mistake := self._mistake(task):
                raise ValueError(f"Task {task.name} of graph {self.name}: {mistake}.")
            self.tasks[task.name] = task
            self._names.update((task.name, *task.aliases))
            self.outcome = ends_as
            return task

        return add

    def record(self) -> GraphRecord:
        """Describe the graph as plain data."""
        return GraphRecord(
            name=self.name, budget=self.budget, resources=self.resources, tasks=self.shape()
        )

    def shape(self) -> dict[str, Any]:
        """Return what the journal keeps of the graph, so that a reader needs none of its code."""
        return {
            task.name: {
                "after": [each.name for each in task.after],
                "role": task.role,
                "optional": task.optional,
                "aliases": list(task.aliases),
                "ends_as": task.ends_as,
            }
            for task in self.tasks.values()
        }

    def _mistake(self, task: Task[Any]) -> str | None:
        function = task.function
        if not inspect.iscoroutinefunction(function) or not inspect.signature(function).parameters:
            return "write it as `async def name(ctx)`"
        if inspect.iscoroutinefunction(task.when):
            return "`when` may not be async: decide in a task, and read its result"
        if type(task.retry) is not Retry:
            return "`retry` takes a Retry, like Retry(attempts=3)"
        if taken := self._names & {task.name, *task.aliases}:
            return f"the name {min(taken)} is taken"
        if any(self.tasks.get(getattr(each, "name", "")) is not each for each in task.after):
            return "`after` takes tasks of this same graph"
        if unknown := set(task.uses) - set(self.resources):
            return f"the graph declares no resource {min(unknown)}"
        if not 0 < task.timeout < math.inf:
            return "its time-out must be positive and finite"
        if self.outcome:
            return f"nothing may be added after the task that ends as {self.outcome}"
        if task.ends_as is None:
            return None
        if task.ends_as in BUILT_IN or task.optional:
            return "`ends_as` needs a name of its own, and a task that is not optional"
        if loose := set(self.tasks) - task.ancestors:
            return f"to end the run it must come after {', '.join(sorted(loose))}"
        return None


def with_dependants(graph: Graph, names: Iterable[str]) -> list[str]:
    """These tasks and all after them, which must take their results into account."""
    found = dict.fromkeys(names)
    for task in graph.tasks.values():
        if any(each.name in found for each in task.after):
            found[task.name] = None
    return list(found)
