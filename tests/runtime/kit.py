"""Small graphs and tools for the runtime's tests."""

import asyncio

from cabaz.runtime import Graph, Happened, tool


def single(body, *, graph=None, **options):
    """A graph whose one task, `work`, is `body`."""
    built = Graph("single", **(graph or {}))

    @built.task(**options)
    async def work(ctx):
        return await body(ctx)

    return built


def result(runtime, graph, run):
    assert run.status == "success", run.error
    return runtime.result(run.id, graph.tasks["work"])


def states(run):
    return {task.name: task.state for task in run.tasks}


@tool(effect="read")
async def echo(value: int) -> int:
    return value


@tool(
    effect="mutate_external",
    already_done=lambda ctx, item: item in ctx.deps and Happened(item),
    compensate=lambda ctx, result: ctx.deps.remove(result),
)
async def add(ctx, item: str) -> str:
    """Appends to the list in `deps`, so that a repeat shows."""
    ctx.deps.append(item)
    return item


class Gate:
    """Holds a tool at a known point until the test lets it through."""

    def __init__(self):
        self.reached, self.opened = asyncio.Event(), asyncio.Event()

        @tool(effect="read")
        async def wait() -> None:
            self.reached.set()
            await self.opened.wait()

        self.tool = wait
