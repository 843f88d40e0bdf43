"""Serves the page for as long as a `with` block lasts."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from cabaz.app.home import Home
from cabaz.grocery.values import BadInput, Declined, Reason, reason
from cabaz.household.devices import DeviceStore
from cabaz.runtime import Runtime
from cabaz.web import (
    assistant,
    editing,
    household,
    learning,
    live,
    runs,
    share,
    spending,
    standing_list,
    start,
)
from cabaz.web.addresses import Addresses, lan_address, listen, listen_on_lasting_port, proxy_origin
from cabaz.web.gate import Gate
from cabaz.web.http_server import HttpServer
from cabaz.web.pairing import Pairing, new_token
from cabaz.web.photos import ShopHost
from cabaz.web.site import Site, page, site_of, visitor_of
from cabaz.web.trace import pages as trace
from cabaz.web.work import EXPECTED, reason_for

ROUTES = [
    *live.routes,
    *editing.routes,
    *runs.routes,
    *start.routes,
    *standing_list.routes,
    *household.routes,
    *learning.routes,
    *share.routes,
    *spending.routes,
    *assistant.routes,
    *trace.routes,
]
"""A new page adds its routes here, and its link to `site.NAVIGATION`."""
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webmanifest": "application/manifest+json",
}


@dataclass(frozen=True)
class Serving:
    link: str
    """For this computer, until it stops serving."""
    lan_link: str | None
    """Pairs another device on the same network."""
    proxy_link: str | None
    """Pairs a device through the household's own proxy."""
    notices: tuple[Reason, ...]
    """What whoever started it should know about its address."""


@asynccontextmanager
async def serving(
    home: Home,
    *,
    port: int = 0,
    lan: bool = False,
    url: str | None = None,
    journal: Runtime | None = None,
) -> AsyncIterator[Serving]:
    """Serves in the current loop, installs no signal handler and logs nothing.

    With `lan`, or with the `url` of a proxy, other devices can pair and the port is remembered.
    """
    token, store = new_token(), DeviceStore(home.settings.folder)
    proxy = None if url is None else proxy_origin(url)
    before = store.read() if lan or proxy else None
    address = lan_address(before.address) if lan and before else None
    if before and not port:
        sockets = listen_on_lasting_port(
            address, before.port, in_use_by_devices=bool(before.devices)
        )
    else:
        sockets = listen(address, port)
    with ExitStack() as held:
        for each in sockets:
            held.enter_context(each)
        addresses = Addresses(sockets[0].getsockname()[1], address, proxy)
        notices = _remember(addresses, store) if addresses.shared_origin else []
        pairing = Pairing(store, home.clock)
        site = Site(home, ShopHost(home.shop.cart_url), addresses, pairing, journal)
        gate = Gate(
            _application(site),
            token=token,
            household=home.settings.household,
            addresses=addresses,
            pairing=pairing,
            photo_origin=site.shop.photo_origin,
            refusal=_refusal,
        )
        server = HttpServer(gate)
        running = asyncio.create_task(server.serve(sockets))
        try:
            yield Serving(
                link=f"{addresses.local_origin}{site.first_page}?token={token}",
                lan_link=site.invitation_link(addresses.lan_origin),
                proxy_link=site.invitation_link(proxy),
                notices=tuple(notices),
            )
        finally:
            site.closing = server.should_exit = True
            site.nudge()
            await running
            await site.work.stop()


def _remember(addresses: Addresses, store: DeviceStore) -> list[Reason]:
    """Stores the address for the next start. Returns what the person must do about it."""
    notices = []
    with store.editing() as pairings:
        before = Addresses(pairings.port or 0, pairings.address).lan_origin
        if pairings.devices and before and addresses.lan_origin not in (None, before):
            notices.append(reason("devices.moved", before=before, now=addresses.lan_origin))
        pairings.port, pairings.address = addresses.port, addresses.lan or pairings.address
    if addresses.proxy:
        target = addresses.local_origin
        notices.append(reason("devices.proxy_target", url=addresses.proxy, target=target))
    return notices


class _StaticFiles(StaticFiles):
    """Names each file's type itself, since Windows' registry may call a script plain text."""

    def file_response(
        self,
        full_path: str | os.PathLike[str],
        stat_result: os.stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        if media_type := MEDIA_TYPES.get(Path(full_path).suffix):
            response.headers["Content-Type"] = media_type
        return response


def _application(site: Site) -> Starlette:
    application = Starlette(
        routes=[
            *ROUTES,
            Route("/photo/{pid}", _photo),
            Route("/ping", _ping),
            Mount("/static", _StaticFiles(packages=[("cabaz.web", "static")])),
        ],
        exception_handlers=dict.fromkeys((*EXPECTED, HTTPException, Exception), _explain),
    )
    application.state.site = site
    return application


async def _ping(request: Request) -> Response:
    """Lets a screen learn whether the gate still admits it."""
    return Response(status_code=204)


async def _photo(request: Request) -> Response:
    return await site_of(request).shop.relay(request.path_params["pid"])


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _refusal(request, error.status_code)
    status = 400 if isinstance(error, BadInput) and not isinstance(error, Declined) else 409
    words = visitor_of(request).say.say(reason_for(error))
    return _notice(request, status if isinstance(error, EXPECTED) else 500, words)


def _refusal(request: Request, status: int) -> Response:
    say = visitor_of(request).say
    known = filter(say.knows, (f"devices.refused_{status}", f"web.refused_{status}"))
    return _notice(request, status, say(next(known, "web.bad_request")))


def _notice(request: Request, status: int, words: str) -> Response:
    if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
        invited = status not in (401, 403, 421)
        return page(request, "notice.html", status, words=words, invited=invited)
    return PlainTextResponse(words, status)
