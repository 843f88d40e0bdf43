"""Requests as the signed-in household: statuses become errors, and a lapse is put right."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from cabaz.auchan.browser import Browser, Reply
from cabaz.auchan.endpoints import Site
from cabaz.auchan.failures import failure, refusal
from cabaz.auchan.folder import Folder
from cabaz.auchan.notices import Notices
from cabaz.auchan.pages import Page, Unreadable, parse_product, parse_variation
from cabaz.auchan.selectors import Selectors
from cabaz.auchan.sign_in import Credentials, SignIn
from cabaz.grocery.products import Product
from cabaz.runtime import Failure, Transient

T = TypeVar("T")

_SHORT_PAUSE = 10
"""Seconds of `Retry-After` that are waited out here. A longer pause is the runtime's to wait."""
_MOST_PAUSES = 3


class Session:
    def __init__(
        self, site: Site, folder: Folder, browser: Browser, credentials: Credentials
    ) -> None:
        self.site, self.folder, self.browser = site, folder, browser
        self.selectors = Selectors.load(folder.path / "selectors.toml")
        self.notices = Notices()
        self.sign_ins = 0
        """Goes up whenever the session may have changed hands."""
        self._sign_in = SignIn(site, browser, self.selectors, self.notices, credentials)
        self._token: str | None = None

    async def request(
        self, url: str, form: Mapping[str, str] | None = None, *, ajax: bool = False
    ) -> Reply | None:
        """None when the shop led to somewhere that the guard does not allow."""
        pauses = 0
        while reply := await self.browser.fetch(url, form, ajax=ajax):
            refused = refusal(reply.status, reply.retry_after)
            # The platform says no to a write with status 500 and its reason as JSON.
            if not refused or (reply.status == 500 and reply.text.lstrip().startswith("{")):
                break
            if reply.status == 429 and isinstance(refused, Transient):
                self.browser.pacer.hold(min(refused.retry_after, _SHORT_PAUSE))
                if refused.retry_after <= _SHORT_PAUSE and (pauses := pauses + 1) <= _MOST_PAUSES:
                    continue
            self.folder.capture(refused.code, reply.text)
            raise failure("human_check") if self.read(reply).kind == "challenge" else refused
        return reply

    async def page(self, url: str) -> tuple[Reply, Page]:
        """A page as the household sees it. A guest has another cart, other prices and no orders."""
        got = await self._get(url)
        if not (got and got[1].signed_in):
            sign_ins = self.sign_ins
            await self.cart_page()
            if sign_ins != self.sign_ins:
                got = await self._get(url)
        if got is None:
            raise failure("wrong_page")
        return got

    async def cart_page(self) -> tuple[Reply, Page] | None:
        """The cart's page says who is signed in and carries a token, so it is the session check."""
        for last_try in (False, True):
            got = await self._get(self.site.url("Cart-Show"))
            if await self._vouched(got):
                return got
            self._token = None
            self.sign_ins += 1
            await self.browser.drop_identity()
            if not last_try:
                await self._sign_in.unattended()
        raise failure("signed_out")

    async def token(self) -> str | None:
        """Only from a page of the household's own: a bad token signs the customer out."""
        if self._token is None:
            await self._sees_orders()
        return self._token

    async def product(self, pid: str) -> Product | None:
        try:
            reply, page = await self.page(self.site.url("Product-Show", pid=pid))
            return None if reply.status in (404, 410) else self.parse(reply, page, parse_product)
        except Unreadable:
            data = await self.request(self.site.url("Product-Variation", pid=pid, quantity="1"))
            if data is None:
                raise
        product = parse_variation(data.text, self.site.origin)
        self.notices.add("shop.product_from_data")
        return product

    def read(self, reply: Reply) -> Page:
        return Page(reply.text, self.site.origin, self.selectors)

    def parse(self, reply: Reply, page: Page, parser: Callable[[Page], T]) -> T:
        try:
            parsed = parser(page)
        except Unreadable as error:
            self.folder.capture(error.code, reply.text)
            raise
        self.notices.add_selectors(page.fallbacks)
        return parsed

    async def sign_in_by_hand(self) -> None:
        await self.close()
        try:
            await self.browser.show()
            with suppress(Failure):  # Whatever stops us here, the person is about to see it.
                if await self._signed_in():
                    return
                await self.browser.drop_identity()
            if not (await self._sign_in.by_hand() and await self._signed_in()):
                raise failure("signed_out")
        finally:
            await self.close()

    async def close(self) -> None:
        try:
            if self._token and self.browser.running:
                with suppress(Failure, OSError):
                    await self.browser.save_cookies()  # The shop may have renewed them.
        finally:
            self._token = None
            self.sign_ins += 1
            await self.browser.close()

    async def _signed_in(self) -> bool:
        return await self._vouched(await self._get(self.site.url("Cart-Show")))

    async def _vouched(self, cart: tuple[Reply, Page] | None) -> bool:
        if cart is None or cart[1].signed_in is None:
            return await self._sees_orders()
        if cart[1].signed_in:
            await self._note_token(cart[1])
        return cart[1].signed_in

    async def _get(self, url: str) -> tuple[Reply, Page] | None:
        reply = await self.request(url)
        if reply is None:
            return None
        page = self.read(reply)
        if page.kind == "challenge":
            self.folder.capture("human_check", reply.text)
            raise failure("human_check")
        return reply, page

    async def _sees_orders(self) -> bool:
        """The second witness: a guest who asks for the orders is sent to sign in."""
        got = await self._get(self.site.url("Order-History"))
        if got and got[1].signed_in is None:
            self.folder.capture("session", got[0].text)
            raise Unreadable("orders", "unrecognised", "no page says who is signed in")
        if got and got[1].signed_in:
            await self._note_token(got[1])
            return True
        return False

    async def _note_token(self, page: Page) -> None:
        if self._token is None:
            await self.browser.save_cookies()
        self._token = page.csrf_token or self._token
