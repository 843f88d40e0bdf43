"""Signing in, with a stored password or by a person's own hand."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from cabaz.auchan.browser import Browser
from cabaz.auchan.endpoints import Site
from cabaz.auchan.failures import failure, refusal
from cabaz.auchan.notices import Notices
from cabaz.auchan.rendered import Rendered, appears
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

    async def unattended(self) -> None:
        """Ends back at the shop. Whether that signed us in is for the caller to read."""
        credentials = await asyncio.to_thread(self._credentials)  # A keyring may block.
        if credentials is None:
            raise failure("signed_out")
        if code := self._stopped.get(hash(credentials)):
            raise failure(code)
        with self._browser.guard.permitting("signing_in"):
            async with self._browser.tab("sign-in") as tab:
                if not await self._browser.open(tab, self._start):
                    return
                if code := await self._submit(
                    Rendered(tab, self._selectors, self._notices), *credentials
                ):
                    self._stopped[hash(credentials)] = code
                    raise failure(code)

    async def by_hand(self) -> bool:
        """True when the person is back at the shop; False if they close the window or stay away."""
        from playwright.async_api import Error

        self._stopped.clear()
        with self._browser.guard.permitting("signing_in"):
            async with self._browser.tab("sign-in") as tab:
                with suppress(Error):
                    await tab.goto(self._start, wait_until="commit")
                with suppress(Error):
                    done = _back_at_the_shop(Rendered(tab, self._selectors, self._notices))
                    return await appears(done, self._browser.patience(_PERSON_SECONDS))
        return False

    async def _submit(self, page: Rendered, email: str, password: str) -> str | None:
        """The code of whatever stopped us."""
        box, error = page.visible("login.password"), page.visible("login.error")
        check, done = page.visible("challenge.page", "login.code"), _back_at_the_shop(page)
        patience = self._browser.patience(_ANSWER_SECONDS)

        if not await appears(box.or_(check).or_(done), patience):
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

        answered = await appears(error.or_(check).or_(done), patience)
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


def _back_at_the_shop(page: Rendered) -> "Locator":
    """A landing page that the guard keeps shut shows as the browser's own error page."""
    signed_in = page.find("page.frame").and_(page.tab.locator("[data-authenticated=true]"))
    return signed_in.or_(page.tab.locator("#main-frame-error"))
