import logging
from datetime import timedelta

import pytest

from cabaz.runtime import Degraded, Refused, export_spans, tool
from tests.runtime.kit import echo, single


@tool(effect="read")
async def stock(ctx, name: str) -> None:
    ctx.deps.advance(2)
    raise Degraded("out_of_stock", f"{name} is out of stock.")


async def shop(ctx):
    await ctx.call(echo, value=1)
    await ctx.call(stock, name="Pão")


async def test_stats_and_filters(runtime, clock):
    for id in "ab":
        await runtime.run(single(shop, role="scout"), id, deps=clock)
    stats = runtime.stats()
    assert [(t.name, t.count, t.error_rate, t.mean_seconds) for t in stats.tools] == [
        ("echo", 2, 0, 0),
        ("stock", 2, 1, 2),
    ]
    assert [(t.name, t.p95_seconds) for t in stats.transitions] == [("executing → failed", 2)]
    assert [(e.code, e.count, e.runs) for e in stats.repeated_errors] == [("out_of_stock", 2, 2)]
    assert [e.run for e in runtime.trace(tool="stock", role="scout")] == ["a", "b"]
    assert [e.tool for e in runtime.trace("a", containing="PÃO")] == ["stock"]
    assert not list(runtime.trace(role="other"))
    assert [e.step for e in runtime.events("a", after=5)] == [6, 7]


async def test_alerts_come_from_the_journal(runtime, clock):
    async def body(ctx):
        for name in "abc":
            with pytest.raises(Degraded):
                await ctx.call(stock, name=name)
        for _ in range(5):
            await ctx.call(echo, value=1)
        await ctx.ask("Well?")

    await runtime.run(single(shop), "calm", deps=clock)
    await runtime.run(single(body), "r", deps=clock)
    assert [alert.kind for alert in runtime.alerts()] == ["repeated_error", "no_progress"]
    clock.advance(timedelta(hours=13))
    assert runtime.alerts()[-1].kind == "question_overdue"


async def test_alerts_clear_once_their_task_succeeds_or_the_run_is_cancelled(runtime, clock):
    async def body(ctx):
        for name in "abc":
            with pytest.raises(Degraded):
                await ctx.call(stock, name=name)
        for _ in range(5):
            await ctx.call(echo, value=1)
        await ctx.ask("Well?")

    recovers = await runtime.run(single(body), deps=clock)
    given_up = await runtime.run(single(body), deps=clock)
    runtime.cancel(given_up.id, by="someone")
    assert {alert.run for alert in runtime.alerts()} == {recovers.id}
    runtime.answer(recovers.id, recovers.questions[0].id, "yes", by="someone")
    await runtime.run(single(body), recovers.id, deps=clock)
    assert runtime.alerts() == []


async def test_one_tool_is_traced_by_its_logger(runtime, clock, caplog):
    with caplog.at_level(logging.DEBUG, "cabaz.trace.stock"):
        await runtime.run(single(shop), deps=clock)
    (line,) = caplog.messages
    assert "Pão" in line


async def test_spans_nest_and_hold_no_values(runtime, clock):
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    await runtime.run(single(shop), "r", deps=clock)
    assert export_spans(runtime.trace("r"), provider) == 4
    spans = {span.name: span for span in exporter.get_finished_spans()}
    assert spans["stock"].parent == spans["work"].context
    assert spans["stock"].end_time - spans["stock"].start_time == 2e9
    assert not any("out of stock" in span.to_json() for span in spans.values())


async def test_prune_and_forget_keep_what_is_not_theirs(runtime, connect, clock):
    neighbour, done = connect(household="neighbour"), single(lambda ctx: ctx.call(echo, value=1))
    await neighbour.run(done, "old")
    await runtime.run(done, "old")
    await runtime.run(single(lambda ctx: ctx.ask("Well?")), "waits")
    clock.advance(timedelta(days=40))
    await runtime.run(done, "new")
    assert runtime.prune(timedelta(days=30)) == ["old"]
    assert [run.id for run in runtime.runs()] == ["new", "waits"]
    with pytest.raises(Refused):
        neighbour.get("new")
    runtime.stop()
    connect().forget()
    assert (runtime.runs(), list(runtime.trace())) == ([], [])
    runtime.stop()
    assert connect().stopped
    assert neighbour.get("old").status == "success"
