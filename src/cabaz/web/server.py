"""Serves the page for as long as a `with` block lasts."""

import asyncio
import ipaddress
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import ifaddr
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cabaz.app.home import Home
from cabaz.grocery.values import BadInput, Declined
from cabaz.runtime import Runtime
from cabaz.web import assistant, editing, household, live, runs
from cabaz.web.gate import LOOPBACK_NAMES, Gate
from cabaz.web.photos import ShopHost
from cabaz.web.site import Site, page, site_of, visitor_of
from cabaz.web.trace import pages as trace
from cabaz.web.work import EXPECTED, reason_for

ROUTES = [
    *live.routes,
    *editing.routes,
    *runs.routes,
    *household.routes,
    *assistant.routes,
    *trace.routes,
]
"""A new page adds its routes here, and its link to `site.NAVIGATION`."""
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "utun", "tun", "wg", "vethernet")


@dataclass(frozen=True)
class Serving:
    link: str
    lan_link: str | None
    """For another device on the same network."""


@asynccontextmanager
async def serving(
    home: Home, *, port: int = 0, lan: bool = False, journal: Runtime | None = None
) -> AsyncIterator[Serving]:
    """Runs in the current loop, installs no signal handler and logs nothing."""
    token, address = secrets.token_urlsafe(24), lan_address() if lan else None
    with ExitStack() as held:
        sockets = [held.enter_context(_listen("127.0.0.1", port))]
        port = sockets[0].getsockname()[1]
        sockets += [held.enter_context(_listen(address, port))] if address else []
        entrance = f"{port}/{'trace' if journal else ''}?token={token}"
        lan_link = f"http://{address}:{entrance}" if address else None
        site = Site(home, ShopHost(home.shop.cart_url), lan_link, journal)
        gate = Gate(
            _application(site),
            token=token,
            port=port,
            hosts=(*LOOPBACK_NAMES, *filter(None, [address])),
            photo_origin=site.shop.photo_origin,
            refusal=_refusal,
        )
        server = _QuietServer(gate)
        running = asyncio.create_task(server.serve(sockets))
        try:
            yield Serving(f"http://127.0.0.1:{entrance}", lan_link)
        finally:
            site.closing = server.should_exit = True
            site.nudge()
            await running
            await site.work.stop()


def lan_address() -> str:
    """This computer's address on the home network, from its own interfaces."""
    found = [
        (adapter.nice_name.lower().startswith(_VIRTUAL), not ip.ip.startswith("192.168."), ip.ip)
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        if isinstance(ip.ip, str) and _is_at_home(ipaddress.IPv4Address(ip.ip))
    ]
    if not found:
        raise BadInput("web.no_network")
    return min(found)[-1]


def _is_at_home(address: ipaddress.IPv4Address) -> bool:
    return address.is_private and not (address.is_loopback or address.is_link_local)


def _listen(address: str, port: int) -> socket.socket:
    try:
        return socket.create_server((address, port))
    except OSError as error:
        raise BadInput("web.no_port", port=port, address=address) from error


class _QuietServer(uvicorn.Server):
    def __init__(self, gate: Gate) -> None:
        logging.getLogger("uvicorn").addHandler(logging.NullHandler())
        config = uvicorn.Config(
            gate,
            log_config=None,
            access_log=False,  # it would hold the token
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


def _application(site: Site) -> Starlette:
    application = Starlette(
        routes=[
            *ROUTES,
            Route("/photo/{pid}", _photo),
            Mount("/static", StaticFiles(packages=[("cabaz.web", "static")])),
        ],
        exception_handlers=dict.fromkeys((*EXPECTED, HTTPException, Exception), _explain),
    )
    application.state.site = site
    return application


async def _photo(request: Request) -> Response:
    return await site_of(request).shop.relay(request.path_params["pid"])


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _refusal(request, error.status_code)
    status = 400 if isinstance(error, BadInput) and not isinstance(error, Declined) else 409
    words = visitor_of(request).say.say(reason_for(error))
    return _notice(request, status if isinstance(error, EXPECTED) else 500, words)


def _refusal(request: Request, status: int) -> Response:
    say, code = visitor_of(request).say, f"web.refused_{status}"
    return _notice(request, status, say(code if say.knows(code) else "web.bad_request"))


def _notice(request: Request, status: int, words: str) -> Response:
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        return page(request, "notice.html", status, words=words, invited=status not in (401, 403))
    return PlainTextResponse(words, status)
