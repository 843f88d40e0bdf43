"""Checks every request's token, host, origin, size and rate before any route sees it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cabaz.messages import plain
from cabaz.web.addresses import Addresses
from cabaz.web.pairing import Pairing, same_token

PUBLIC = "/static/"
"""Styles, scripts and icons, which say nothing about the household."""
INVITED_RATE = (600, 100.0)
STRANGER_RATE = (40, 2.0)
"""Requests at once, and then each second, from one address."""
LARGEST_REQUEST = 2**20
COOKIE_DAYS = 400
"""The most that browsers allow. Each page that a device opens starts it again."""
LONGEST_NAME = 24


class RateLimit:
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


@dataclass(frozen=True)
class Admission:
    """How a request got in."""

    at_the_computer: bool = False
    device_token: str | None = None


def admission_of(request: Request) -> Admission:
    admission: Admission = request.scope.get("cabaz.admission", Admission())
    return admission


def chosen_name(request: Request) -> str:
    """What the person called this device, or nothing."""
    return plain(unquote(request.cookies.get("cabaz-name", "")))[:LONGEST_NAME].strip()


class Gate:
    """Lets in the link that was printed at this start, an invitation, or a paired device."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str,
        household: str,
        addresses: Addresses,
        pairing: Pairing,
        photo_origin: str,
        refusal: Callable[[Request, int], Response],
    ) -> None:
        self._app, self._token, self._refusal = app, token, refusal
        self._addresses, self._pairing = addresses, pairing
        # Browsers share cookies between ports, and two households may be served at once.
        self._link_cookie = f"cabaz-{addresses.port}"
        self._device_cookie = f"cabaz-device-{household}"
        self._invited, self._strangers = RateLimit(*INVITED_RATE), RateLimit(*STRANGER_RATE)
        self._headers = {
            "Content-Security-Policy": (
                "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
                f"img-src 'self' {photo_origin}; manifest-src 'self'; base-uri 'none'; "
                "form-action 'self'; frame-ancestors 'none'"
            ),
            "Cache-Control": "no-store",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        status, cookie = self._admit(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
                if cookie:
                    headers.append("Set-Cookie", cookie)
            await send(message)

        answer = self._refusal(request, status) if status else self._app
        await answer(scope, receive, send_guarded)

    def _admit(self, request: Request) -> tuple[int | None, str | None]:
        """Returns the status that refuses the request, or else any cookie that it earns."""
        given, host = request.query_params.get("token"), request.headers.get("host", "")
        local = self._addresses.is_local(host)
        by_link = same_token(given, self._token)
        has_link = by_link or same_token(request.cookies.get(self._link_cookie), self._token)
        device = request.cookies.get(self._device_cookie, "")
        paired = bool(device) and self._pairing.is_valid(device)
        by_invitation = given is not None and same_token(given, self._pairing.invitation)

        if status := self._objection(request, invited=has_link or paired or by_invitation):
            return status, None
        if has_link and not paired:
            request.scope["cabaz.admission"] = Admission(at_the_computer=local)
            return None, self._cookie(self._link_cookie, self._token, host) if by_link else None
        if not (paired or by_invitation):
            return None, None
        if local and not has_link:  # A proxy has replaced the Host header with our own address.
            return None if request.scope["path"].startswith(PUBLIC) else 421, None
        if paired:
            user_agent = request.headers.get("user-agent", "")
            self._pairing.note_visit(device, chosen_name(request), user_agent)
        else:
            device = self._pairing.issue_token()
        request.scope["cabaz.admission"] = Admission(local, device)
        renew = by_invitation or "text/html" in request.headers.get("accept", "")
        return None, self._cookie(self._device_cookie, device, host) if renew else None

    def _objection(self, request: Request, invited: bool) -> int | None:
        address = request.client.host if request.client else ""
        if not (self._invited if invited else self._strangers).take(address):
            return 429
        # Any other name that leads here is someone else's, pointed at us by DNS rebinding.
        if not (own := self._addresses.origin_for(request.headers.get("host", ""))):
            return 403
        if not invited and not request.scope["path"].startswith(PUBLIC):
            return 401
        origin = request.headers.get("origin")
        if origin != own and (origin or request.method not in ("GET", "HEAD")):
            return 403
        if "transfer-encoding" in request.headers:  # a body of unknown length
            return 411
        return 413 if int(request.headers.get("content-length", 0)) > LARGEST_REQUEST else None

    def _cookie(self, name: str, value: str, host: str) -> str:
        secure = "; Secure" if self._addresses.origin_for(host) == self._addresses.proxy else ""
        age = COOKIE_DAYS * 24 * 3600
        return f"{name}={value}; Path=/; HttpOnly; SameSite=Lax; Max-Age={age}{secure}"
