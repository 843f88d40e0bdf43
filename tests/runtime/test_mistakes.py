"""What a programmer who is new to the runtime gets wrong, and is told."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from cabaz.runtime import Critical, Failure, Graph, Runtime, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import add, echo, result, single


@dataclass
class Receipt:
    total: Decimal
    at: datetime
    file: Path


class Socket:
    pass


async def idle(ctx):
    pass


async def test_a_dataclass_of_everyday_types_is_the_same_live_and_replayed(runtime):
    @tool(effect="read")
    async def copy(receipt: Receipt) -> Receipt:
        return receipt

    async def body(ctx):
        seen.append(await ctx.call(copy, receipt=receipt))
        await ctx.call(add, item="a")

    receipt, seen = Receipt(Decimal("1.10"), datetime.now(UTC), Path("a.pdf")), []
    with crash_at("after_effect", add):
        await runtime.run(graph := single(body), "r", deps=[])
    result(runtime, graph, await runtime.resume("r", deps=["a"]))
    assert seen == [receipt, receipt]


async def gives_a_socket(ctx) -> Socket:
    ctx.deps.append("ran")


async def takes_a_socket(ctx, socket: Socket = None): ...


async def misnames_its_context(context: Socket = None): ...


async def names_nothing(ctx) -> "Missing": ...  # noqa: F821


@pytest.mark.parametrize(
    "function", [gives_a_socket, takes_a_socket, misnames_its_context, names_nothing]
)
async def test_an_annotation_that_json_cannot_hold_is_named_before_the_effect(runtime, function):
    odd = tool(effect="mutate_local")(function)
    run = await runtime.run(single(lambda ctx: ctx.call(odd)), deps=(world := []))
    assert (run.error.code, world) == ("bad_annotation", [])
    assert function.__name__ in run.error.message


async def test_a_task_result_that_json_cannot_hold(runtime):
    graph = Graph("odd")
    graph.task()(gives_a_socket)
    error = (await runtime.run(graph, deps=[])).error
    assert (error.code, "cannot be stored as JSON" in error.message) == ("bad_result", True)


@pytest.mark.parametrize(
    "step", [lambda ctx: ctx.call(echo, value=1), lambda ctx: ctx.ask("Sure?")]
)
async def test_a_step_that_is_not_awaited_fails_its_task(runtime, step):
    async def body(ctx):
        step(ctx)
        await ctx.call(echo, value=2)

    assert (await runtime.run(single(body))).error.code == "not_awaited"


@pytest.mark.parametrize("given", [{"options": "yes"}, {"options": [1, 2]}, {"expires": 60}])
async def test_a_question_of_the_wrong_shape(runtime, given):
    run = await runtime.run(single(lambda ctx: ctx.ask("Sure?", **given)))
    assert run.error.code == "bad_question"


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        (lambda: Graph("g", state=Receipt), "frozen pydantic model"),
        (lambda: Graph("g", budget=5), "Budget"),
        (lambda: Graph("g").task(when=idle)(idle), "not be async"),
        (lambda: Graph("g").task(retry=3)(idle), "Retry"),
        (lambda: tool(effect="read", retry=3)(idle), "Retry"),
    ],
)
def test_a_wrong_option_is_refused_where_it_is_written(mistake, says):
    with pytest.raises(ValueError, match=says):
        mistake()


async def test_an_async_listener_is_refused(runtime):
    with pytest.raises(TypeError, match="on_event"):
        await runtime.run(single(idle), on_event=idle)


def test_a_plain_failure_needs_no_fixer():
    assert Failure("odd", "Odd.").fixer == "fallback"


async def test_where_the_file_goes(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Critical, match="temporary"):
        Runtime(":memory:")
    async with Runtime("~/runs.db") as runtime:
        await runtime.run(single(idle), "r")
    with pytest.raises(Critical, match="while it is open"):
        runtime.get("r")
    async with Runtime("runs.db") as runtime:
        monkeypatch.chdir(tmp_path.parent)
        assert (await runtime.run(single(idle), "s")).status == runtime.get("r").status
