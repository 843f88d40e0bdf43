"""A minimal HTTP server. It may use threads, since it stands in for a remote machine."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from urllib.parse import parse_qsl, unquote, urlsplit

_MOST_BYTES = 65536


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    fields: dict[str, str]
    """The query and the form together."""
    cookies: dict[str, str]
    user_agent: str
    navigation: bool
    """A browser asked for it in order to show it, and not from a script."""


@dataclass
class Response:
    body: str = ""
    status: int = 200
    kind: str = "text/html"
    headers: dict[str, str] = field(default_factory=dict)
    lost: bool = False
    """Hang up after the headers. Any sooner, and a browser would repeat the request by itself."""
    dropped: bool = False
    """Hang up before the first byte."""


def data(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value, default=float), status, "application/json")


def redirect(url: str) -> Response:
    return Response(status=302, headers={"Location": url})


class Host(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128
    answer: Callable[[Request], Response]
    stopped = False

    def __init__(self, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"

    @contextmanager
    def serving(self, answer: Callable[[Request], Response]) -> Iterator[None]:
        self.answer = answer
        Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            self.stopped = True
            self.shutdown()

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a client may leave at any time
            raise


class _Handler(BaseHTTPRequestHandler):
    server: Host
    wbufsize = -1
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.server.stopped:  # A connection that was kept alive outlasts its server.
            self.close_connection = True
            return
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MOST_BYTES:
            self.send_error(413)
            return
        url, form = urlsplit(self.path), self.rfile.read(int(length)).decode(errors="replace")
        cookies = (
            pair.strip().partition("=") for pair in self.headers.get("Cookie", "").split(";")
        )
        request = Request(
            method=self.command,
            path=unquote(url.path),
            fields=dict(parse_qsl(f"{url.query}&{form}")),
            cookies={name: value for name, _, value in cookies},
            user_agent=self.headers.get("User-Agent", ""),
            navigation=self.headers.get("Sec-Fetch-Mode") == "navigate",
        )
        self._send(self.server.answer(request))

    do_POST = do_GET

    def _send(self, response: Response) -> None:
        self.close_connection |= response.lost or response.dropped
        if response.dropped:
            return
        body = response.body.encode()
        self.send_response(response.status)
        self.send_header("Content-Type", f"{response.kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in ({"Cache-Control": "no-store"} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if not response.lost:
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, to keep requests out of the demo's terminal."""
