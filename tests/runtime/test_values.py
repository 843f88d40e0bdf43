"""A value comes back unchanged, or is refused when it is returned."""

import enum
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr, field_serializer

from cabaz.runtime import Graph, tool
from cabaz.runtime._codec import Codec
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import single

LISBON = ZoneInfo("Europe/Lisbon")
MORNING = datetime(2026, 3, 28, 9, tzinfo=LISBON)


class Accepted(BaseModel, frozen=True):
    reference: str


class Declined(BaseModel, frozen=True):
    reference: str


class Disputed(Accepted):
    reason: str


@dataclass(frozen=True, slots=True)
class Visit:
    at: datetime
    verdict: Accepted | Declined


class Span(NamedTuple):
    start: datetime
    hours: int


class Colour(enum.StrEnum):
    RED = "red"


class Login(BaseModel):
    password: SecretStr


class Masked(BaseModel):
    password: str

    @field_serializer("password")
    def mask(self, password):
        return "***"


class Hidden(BaseModel):
    password: str = Field(default="", exclude=True)


class Summer(tzinfo):
    def utcoffset(self, moment):
        return moment and timedelta(hours=moment.month > 3)


def program(annotation, value):
    """A graph that passes a value through a tool's result and a task's."""
    graph, seen = Graph("values"), []

    @tool(effect="read")
    async def give() -> annotation:
        return value

    @graph.task()
    async def first(ctx) -> annotation:
        return await ctx.call(give)

    @graph.task(after=[first])
    async def second(ctx) -> None:
        seen.append(ctx.result(first))

    return graph, seen


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Accepted | Declined, Declined(reference="r")),
        (datetime, MORNING),
        (datetime, datetime(2026, 10, 25, 1, 30, fold=1, tzinfo=LISBON)),
        (dict[datetime, list[Visit]], {MORNING: [Visit(MORNING, Declined(reference="r"))]}),
        (Span, Span(MORNING, 2)),
        (frozenset[datetime], frozenset({MORNING})),
        (Sequence[int], (1, 2)),
        (str | date, date(2026, 3, 28)),
        (float | None, math.inf),
        (dict, {1: (Path("a"), Decimal("1.50"), {2}), "b": [Colour.RED, UUID(int=1), b"x"]}),
        (list, [Visit(MORNING, Declined(reference="r")), Counter(a=1)]),
        (dict, {"$restore": [], "value": 1}),
    ],
)
async def test_a_value_reaches_the_next_task_unchanged(runtime, annotation, value):
    graph, seen = program(annotation, value)
    run = await runtime.run(graph)
    assert run.status == "success", run.error
    assert repr(seen) == repr([value])


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (SecretStr, SecretStr("hunter2")),
        (Any, {"login": Login(password="hunter2")}),
        (Masked, Masked(password="hunter2")),
        (Hidden, Hidden(password="hunter2")),
        (Accepted, Disputed(reference="r", reason="hunter2")),
        (float, math.inf),
        (Any, {"limit": math.inf}),
        (list[float], [math.nan]),
        (datetime, datetime(2026, 3, 28, tzinfo=Summer())),
    ],
)
async def test_a_value_that_would_change_is_refused_where_it_is_returned(
    runtime, annotation, value
):
    graph, seen = program(annotation, value)
    run = await runtime.run(graph)
    assert (run.status, run.error.code, seen) == ("failed", "bad_result", [])
    assert run.error.message.startswith("give returned")
    assert "hunter2" not in str(runtime.events(run.id))


async def test_without_an_annotation_a_value_comes_back_as_json_data(runtime):
    graph, seen = program(Any, (Decimal("1.50"), Declined(reference="r")))
    await runtime.run(graph)
    assert seen == [["1.50", {"reference": "r"}]]


async def test_the_trace_shows_plain_json(runtime):
    run = await runtime.run(program(list[datetime], [MORNING])[0])
    assert [e.output for e in runtime.trace(run.id, tool="give")] == [["2026-03-28T09:00:00Z"]]


def test_plain_json_from_an_earlier_release_is_still_read():
    assert Codec(datetime).decode('"2026-03-28T09:00:00Z"') == MORNING
    assert Codec(datetime).encode(MORNING.astimezone(UTC)) == '"2026-03-28T09:00:00Z"'


LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(max_size=3),
    st.dates(),
    st.decimals(allow_nan=False, allow_infinity=False),
    st.datetimes(datetime(1980, 1, 1), timezones=st.just(LISBON)),  # noqa: DTZ001
    st.builds(Declined, reference=st.just("r")),
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.recursive(
        LEAVES,
        lambda inner: (
            st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.integers(), inner)
        ),
        max_leaves=6,
    )
)
def test_any_mixture_comes_back_from_a_list(value):
    codec = Codec(list)
    assert repr(codec.decode(codec.encode([value]))) == repr([value])


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Any, Decimal("1.50")),
        (Accepted | Declined, Declined(reference="r")),
        (dict, {"size": (1, 2)}),
        (SecretStr, SecretStr("hunter2")),
    ],
)
async def test_after_a_crash_already_done_gets_the_same_arguments(runtime, annotation, value):
    sent = []

    @tool(effect="mutate_external", already_done=lambda what: what in sent)
    async def send(what: annotation) -> None:
        sent.append(what)

    graph = single(lambda ctx: ctx.call(send, value))
    with crash_at("after_effect"):
        await runtime.run(graph, "r")
    assert ((await runtime.run(graph, "r")).status, sent) == ("success", [value])
    assert {tuple(event.input) for event in runtime.trace(tool="send")} == {("what",)}
