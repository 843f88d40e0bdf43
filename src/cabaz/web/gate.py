"""No one gets in uninvited: every request passes here before any route sees it."""

import secrets
import time
from collections.abc import Callable, Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
PUBLIC = "/static/"
"""Styles and scripts, which say nothing about the household."""
INVITED_RATE = (600, 100.0)
STRANGER_RATE = (40, 2.0)
"""Requests at once, and then each second, from one address."""
LARGEST_REQUEST = 2**20
COOKIE_DAYS = 30


class Allowance:
    """A token bucket for each address."""

    def __init__(self, burst: int, per_second: float) -> None:
        self._burst, self._per_second = burst, per_second
        self._left: dict[str, tuple[float, float]] = {}

    def take(self, address: str) -> bool:
        now = time.monotonic()
        left, then = self._left.get(address, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._left[address] = (left - 1 if left >= 1 else left, now)
        return left >= 1


def host_of(request: Request) -> str:
    return request.headers.get("host", "").partition(":")[0].lower()


class Gate:
    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str,
        port: int,
        hosts: Collection[str],
        photo_origin: str,
        refusal: Callable[[Request, int], Response],
    ) -> None:
        self._app, self._token, self._hosts, self._refusal = app, token, hosts, refusal
        # Browsers share cookies between ports, and two households may be served at once.
        self._cookie = f"cabaz-{port}"
        self._invited, self._strangers = Allowance(*INVITED_RATE), Allowance(*STRANGER_RATE)
        self._headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                f"img-src 'self' {photo_origin}; base-uri 'none'; form-action 'self'; "
                "frame-ancestors 'none'"
            ),
            "Cache-Control": "no-store",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        by_link = self._is_token(request.query_params.get("token"))
        invited = by_link or self._is_token(request.cookies.get(self._cookie))
        status = self._objection(request, invited)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
                if by_link and not status:
                    headers.append(
                        "Set-Cookie",
                        f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Lax; "
                        f"Max-Age={COOKIE_DAYS * 24 * 3600}",
                    )
            await send(message)

        answer = self._refusal(request, status) if status else self._app
        await answer(scope, receive, send_guarded)

    def _objection(self, request: Request, invited: bool) -> int | None:
        address = request.client.host if request.client else ""
        if not (self._invited if invited else self._strangers).take(address):
            return 429
        # Any other name that leads here is someone else's, pointed at us by DNS rebinding.
        if host_of(request) not in self._hosts:
            return 403
        if not invited and not request.scope["path"].startswith(PUBLIC):
            return 401
        origin, own = request.headers.get("origin"), f"http://{request.headers['host']}"
        if origin != own and (origin or request.method not in ("GET", "HEAD")):
            return 403
        if "transfer-encoding" in request.headers:  # a body of unknown length
            return 411
        return 413 if int(request.headers.get("content-length", 0)) > LARGEST_REQUEST else None

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())
