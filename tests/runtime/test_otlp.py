"""Spans over real OTLP, to a collector on loopback."""

from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from cabaz.runtime import Critical, export_spans
from tests.runtime.kit import add, single


@pytest.fixture
def collector(monkeypatch):
    class Collect(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Collect) as server:
        server.posts, server.status = [], 200
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.delenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


async def test_a_collector_gets_one_trace_without_values_or_its_refusal_is_told(runtime, collector):
    await runtime.run(single(lambda ctx: ctx.call(add, item="aspirin")), "r", deps=[])
    assert export_spans(runtime.trace("r")) == 3
    ((path, body),) = collector.posts
    spans = ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    assert (path, {span.name for span in spans}) == ("/v1/traces", {"run r", "work", "add"})
    assert (len({span.trace_id for span in spans}), b"aspirin" in body) == (1, False)

    collector.status = 400
    with pytest.raises(Critical, match="took no spans"):
        export_spans(runtime.trace("r"))
