"""Stands between the browser and the network, and denies every request that it does not know.

It listens on the browser's own DevTools session. Playwright's routes and a page's session both
miss some requests: redirects, popups, workers, and what a page sends as it closes.
"""

import base64
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Literal

from cabaz.auchan.denials import Denial, DenialLog
from cabaz.auchan.endpoints import STATIC, Site, action_of, is_category, is_human_check, origin_of
from cabaz.auchan.pacing import Pacer

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

Mode = Literal["reading", "writing", "signing_in", "by_hand"]
"""`by_hand` is signing in with a person at the window, who may also answer a human check."""

READS = {
    *("Home-Show", "Account-Show", "Order-History", "Order-Details", "Cart-Show", "Cart-Get"),
    *("Search-Show", "Product-Show", "Product-Variation", "Delivery-Header", STATIC),
}
PAGE_PARTS = {"Product-IncludeQuantitySelectors", "Product-QuantitySelector"}
"""Reads that a page's own script needs to draw its controls. Their method is not known."""
SLOTS = {"Delivery-BookDelivery", "Delivery-Slots"}
"""Part of checkout: they may be fetched as text, and never opened as a page or run as a script."""
WRITES = {
    ("POST", "Cart-AddProduct"),
    ("GET", "Cart-RemoveProductLineItem"),
    ("GET", "Cart-UpdateQuantity"),
    ("POST", "Cart-UpdateQuantity"),
    ("POST", "Cart-SavePreparationNotes"),
}
_BLANK = (
    b'<!doctype html><meta name="referrer" content="origin"><link rel="icon" href="data:,">'
    b"<title>cabaz</title><h1>cabaz</h1>"
)


def allows(
    site: Site,
    mode: Mode,
    method: str,
    url: str,
    *,
    as_text: bool = False,
    from_search: bool = False,
) -> bool:
    """Whether a request may leave. `from_search` means that a search redirected to it."""
    signing_in = mode in ("signing_in", "by_hand")
    if origin_of(url) != site.origin:
        return signing_in and site.is_other_host(url)
    if method not in ("GET", "POST"):
        return False
    action = action_of(url) or ""
    if action.startswith("Login-"):
        return signing_in and "logout" not in action.lower()
    if action in PAGE_PARTS:
        return True
    # A check that stands in front of a page posts its answer to that page's own address.
    if mode == "by_hand" and (is_human_check(url) or action in READS):
        return True
    if from_search and as_text and is_category(url):
        return method == "GET"
    if action in READS or (action in SLOTS and as_text):
        return method == "GET"
    return mode == "writing" and (method, action) in WRITES


class Guard:
    """Every request passes through here, so this is also where requests are spaced."""

    def __init__(self, site: Site, pacer: Pacer, log: DenialLog) -> None:
        self.blank_url = f"{site.origin}/cabaz"
        """An empty page on the shop's origin to fetch from. The shop is never asked for it."""
        self.denied: deque[Denial] = deque(maxlen=50)
        """The pages and fetches denied since someone last cleared it."""
        self.fetching = False
        """Whether a fetch is ours. What a page's own script reads is not spaced."""
        self.may_write: Callable[[], bool] = lambda: True
        """Asked at the last moment: a process that stood still may have lost the cart's lock."""
        self.writes_sent = 0
        self._site, self._pacer, self._log = site, pacer, log
        self._search_id: str | None = None
        """The latest request of a search, or of the redirects that followed it."""
        self._mode: Mode = "reading"

    @contextmanager
    def permitting(self, mode: Mode) -> Iterator[None]:
        before, self._mode = self._mode, mode
        try:
            yield
        finally:
            self._mode = before

    async def watch(self, browser: "CDPSession") -> None:
        from playwright.async_api import Error

        async def on_request(event: dict[str, Any]) -> None:
            # A request stays paused until it is answered, so a fault here lets nothing through.
            verdict, details = await self._decide(event)
            with suppress(Error):  # Its page has closed meanwhile.
                await browser.send(verdict, {"requestId": event["requestId"], **details})

        browser.on("Fetch.requestPaused", on_request)
        await browser.send("Fetch.enable", {"patterns": [{"urlPattern": "*"}]})

    async def _decide(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        method, url, kind = (
            event["request"]["method"],
            event["request"]["url"],
            event["resourceType"],
        )
        if url == self.blank_url:
            return "Fetch.fulfillRequest", {
                "responseCode": 200,
                "responseHeaders": [{"name": "Content-Type", "value": "text/html"}],
                "body": base64.b64encode(_BLANK).decode(),
            }
        as_text = kind in ("Fetch", "XHR")
        from_search = event.get("redirectedRequestId", "") == self._search_id
        if not allows(
            self._site, self._mode, method, url, as_text=as_text, from_search=from_search
        ):
            denial = self._log.add(self._mode, kind, method, url)
            if as_text or kind == "Document":
                self.denied.append(denial)
            return "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        if from_search or action_of(url) == "Search-Show":
            self._search_id = event["requestId"]
        writes = (method, action_of(url)) in WRITES
        if kind == "Document" or (as_text and self.fetching) or writes:
            await self._pacer.wait()
        if writes and not self.may_write():
            return "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        self.writes_sent += writes
        return "Fetch.continueRequest", {}
