"""Signing in, with a stored password or by a person's own hand."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from cabaz.auchan.browser import Browser
from cabaz.auchan.endpoints import Site, is_human_check, origin_of
from cabaz.auchan.failures import failure, refusal
from cabaz.auchan.guard import Mode
from cabaz.auchan.notices import Notices
from cabaz.auchan.rendered import RenderedPage, appears
from cabaz.auchan.selectors import Selectors
from cabaz.runtime import Transient

if TYPE_CHECKING:
    from playwright.async_api import Locator, Response

Credentials = Callable[[], tuple[str, str] | None]

_PERSON_SECONDS = 15 * 60
_ANSWER_SECONDS = 20


class SignIn:
    def __init__(
        self,
        site: Site,
        browser: Browser,
        selectors: Selectors,
        notices: Notices,
        credentials: Credentials,
    ) -> None:
        self._site, self._browser, self._selectors = site, browser, selectors
        self._notices, self._credentials = notices, credentials
        self._start = site.url(
            "Login-OAuthLogin", oauthProvider="Salesforce", oauthLoginTargetEndPoint="1"
        )
        self._stopped: dict[int, str] = {}
        """Why a password did not get in, by its hash. Trying again could lock the account."""
        self.blocked: str | None = None
        """The request on the shop's host whose denial may have stopped the last attempt."""

    async def unattended(self) -> None:
        """Ends back at the shop. Whether that signed us in is for the caller to read."""
        self.blocked = None
        credentials = await asyncio.to_thread(self._credentials)  # A keyring may block.
        if credentials is None:
            raise failure("signed_out")
        if code := self._stopped.get(hash(credentials)):
            raise failure(code)
        async with self._attempt("signing_in") as page:
            if not await self._browser.open(page.tab, self._start):
                return
            if code := await self._submit(page, *credentials):
                self._stopped[hash(credentials)] = code
                raise failure(code)

    async def by_hand(self) -> bool:
        """True when the person is back at the shop; False if they close the window or stay away."""
        from playwright.async_api import Error

        self._stopped.clear()
        async with self._attempt("by_hand") as page:
            with suppress(Error):
                await page.tab.goto(self._start, wait_until="commit")
            with suppress(Error):
                done = _back_at_the_shop(page)
                return await appears(done, self._browser.timeout_ms(_PERSON_SECONDS))
        return False

    async def show_check(self, url: str, is_passed: Callable[[], Awaitable[bool]]) -> bool:
        """Show the page that has a human check. False if the person leaves it unanswered.

        A check may be answered without a new page, so each reply that could be its end is
        followed by asking the shop again.
        """
        from playwright.async_api import Error

        changed = asyncio.Event()

        def on_reply(reply: "Response") -> None:
            could_end_it = reply.request.is_navigation_request() or (
                is_human_check(reply.url) and reply.request.resource_type in ("fetch", "xhr")
            )
            if could_end_it and reply.status < 400 and origin_of(reply.url) == self._site.origin:
                changed.set()

        async with self._attempt("by_hand", ("Document", "Fetch", "XHR")) as page:
            page.tab.on("response", on_reply)
            page.tab.on("close", lambda _: changed.set())
            with suppress(Error):
                await page.tab.goto(url, wait_until="commit")
            with suppress(TimeoutError):
                async with asyncio.timeout(_PERSON_SECONDS):
                    while await changed.wait() and not page.tab.is_closed():
                        changed.clear()
                        if await is_passed():
                            return True
        return False

    @asynccontextmanager
    async def _attempt(
        self, mode: Mode, needed: tuple[str, ...] = ("Document",)
    ) -> AsyncIterator[RenderedPage]:
        """Open a tab for signing in, and note the last denied request of the `needed` kinds."""
        log = self._browser.denials
        log.save()
        try:
            with self._browser.guard.permitting(mode):
                async with self._browser.tab("sign-in") as tab:
                    yield RenderedPage(tab, self._selectors, self._notices)
        finally:
            denied = [d.request for d in log.unsaved if d.on_shop_host and d.kind in needed]
            self.blocked = denied[-1] if denied else None

    async def _submit(self, page: RenderedPage, email: str, password: str) -> str | None:
        """The code of whatever stopped us."""
        box, error = page.visible("login.password"), page.visible("login.error")
        check, done = page.visible("challenge.page", "login.code"), _back_at_the_shop(page)
        timeout_ms = self._browser.timeout_ms(_ANSWER_SECONDS)

        if not await appears(box.or_(check).or_(done), timeout_ms):
            raise failure("sign_in_changed")
        if await check.count():
            return "human_check"
        if await done.count():
            return None  # The sign-in host still knew us.
        await self._type(await page.pick("login.email"), email)
        await self._type(await page.pick("login.password"), password)
        if not (button := await page.pick("login.submit")):
            raise failure("sign_in_changed")
        replies: list[Response] = []
        page.tab.on("response", lambda reply: replies.append(reply))
        await button.click(no_wait_after=True)

        answered = await appears(error.or_(check).or_(done), timeout_ms)
        if await check.count():
            return "human_check"
        if await error.count():
            return "bad_credentials"
        statuses = [reply.status for reply in replies if reply.request.is_navigation_request()]
        if statuses and isinstance(refused := refusal(statuses[-1]), Transient):
            raise refused
        # A page that we do not know is more likely a second step than a wrong password.
        return None if answered else "human_check"

    async def _type(self, box: "Locator | None", text: str) -> None:
        # A handle belongs to one document, so the page cannot change between check and typing.
        handle = await box.element_handle() if box else None
        origin = "box => box.ownerDocument.location.origin"
        if not handle or not self._site.is_sign_in_host(await handle.evaluate(origin)):
            raise failure("sign_in_changed")
        await handle.fill(text)


def _back_at_the_shop(page: RenderedPage) -> "Locator":
    """A landing page that the guard keeps shut shows as the browser's own error page."""
    signed_in = page.find("page.frame").and_(page.tab.locator("[data-authenticated=true]"))
    return signed_in.or_(page.tab.locator("#main-frame-error"))
