"""uvicorn, made to run quietly inside another program's event loop, on every system."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp


def _is_not_about_a_reset(record: logging.LogRecord) -> bool:
    """Windows' event loop logs a traceback for each reset, which can fill a pipe and block it."""
    error = record.exc_info[1] if record.exc_info else None
    in_the_loop = ("accept_coro", "_call_connection_lost")
    return not (isinstance(error, OSError) and any(name in str(record.msg) for name in in_the_loop))


class HttpServer(uvicorn.Server):
    """Installs no signal handler, logs nothing, and outlives a connection that fails early.

    On Windows, asyncio's own server closes its listening socket for good when a client resets a
    connection before it is accepted. Playwright needs that event loop, so this class accepts
    connections itself.
    """

    def __init__(self, app: ASGIApp) -> None:
        logging.getLogger("uvicorn").addHandler(logging.NullHandler())
        logging.getLogger("asyncio").addFilter(_is_not_about_a_reset)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # it would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._accepting: list[asyncio.Task[None]] = []

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets=[])
        self._accepting = [asyncio.create_task(self._accept(each)) for each in sockets or []]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._accepting:
            task.cancel()
        await asyncio.gather(*self._accepting, return_exceptions=True)
        await super().shutdown(sockets)

    async def _accept(self, listener: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            try:
                connection, _ = await loop.sock_accept(listener)
                await loop.connect_accepted_socket(self._new_protocol, connection)
            except OSError:
                await asyncio.sleep(0.05)  # The cause may last, as when descriptors run out.

    def _new_protocol(self) -> asyncio.Protocol:
        return self.config.http_protocol_class(  # type: ignore[call-arg]
            config=self.config, server_state=self.server_state, app_state=self.lifespan.state
        )
