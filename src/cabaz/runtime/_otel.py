"""Opt-in export of a run's events as OpenTelemetry spans."""

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from cabaz.runtime._errors import Critical
from cabaz.runtime._values import Event

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider


def export_spans(events: Iterable[Event], provider: "TracerProvider | None" = None) -> int:
    """Send `events` as one trace a run, with no values or messages. Returns the number of spans.

    Without a `provider` they go by OTLP over HTTP to where OTEL_EXPORTER_OTLP_ENDPOINT says.
    """
    try:
        from opentelemetry import trace
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk import trace as sdk
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    except ImportError as error:
        raise Critical("missing_extra", 'Install the extra: pip install ".[otel]"') from error

    if provider is None:
        collected = InMemorySpanExporter()
        own = sdk.TracerProvider(resource=Resource.create({"service.name": "cabaz"}))
        own.add_span_processor(SimpleSpanProcessor(collected))
        count = export_spans(events, own)
        if OTLPSpanExporter().export(collected.get_finished_spans()) != SpanExportResult.SUCCESS:
            message = "The collector took no spans. Check OTEL_EXPORTER_OTLP_ENDPOINT."
            raise Critical("export_failed", message)
        return count

    tracer, count = provider.get_tracer("cabaz.runtime"), 0
    for run, grouped in groupby(events, key=lambda event: event.run):
        steps = list(grouped)
        spans = {"": tracer.start_span(f"run {run}", start_time=_start(steps[0]))}
        ends = {}
        for event in steps:
            path, parent = "", spans[""]
            ends[""] = _nanoseconds(event)
            for name in filter(None, (event.parent or event.task or "").split("/")):
                path += f"/{name}"
                if path not in spans:
                    within = trace.set_span_in_context(parent)
                    spans[path] = tracer.start_span(name, within, start_time=_start(event))
                parent, ends[path] = spans[path], _nanoseconds(event)
            span = parent
            if event.kind == "call":
                within = trace.set_span_in_context(parent)
                span = tracer.start_span(event.tool or "", within, start_time=_start(event))
                count += 1
            if event.kind in ("call", "task", "run"):
                span.set_attributes(_attributes(event))
                if event.error and (event.kind == "call" or event.status == "failed"):
                    span.set_status(trace.StatusCode.ERROR, event.error.code)
            if span is not parent:
                span.end(_nanoseconds(event))
        for path, span in spans.items():
            span.end(ends[path])
        count += len(spans)
    return count


def _attributes(event: Event) -> dict[str, str | int | float]:
    fields = event.model_dump(
        mode="json",
        include={"run", "step", "role", "model", "status", "tokens", "money"},
        exclude_defaults=True,
    )
    return {f"cabaz.{name}": value for name, value in fields.items()}


def _nanoseconds(event: Event) -> int:
    return int(event.at.timestamp() * 1e9)


def _start(event: Event) -> int:
    return _nanoseconds(event) - int(event.seconds * 1e9)
