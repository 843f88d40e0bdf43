"""Requests as the signed-in household: statuses become errors, and a lapse is put right."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from cabaz.auchan.browser import Browser, Reply
from cabaz.auchan.endpoints import Site, action_of, origin_of
from cabaz.auchan.failures import failure, refusal
from cabaz.auchan.folder import Folder
from cabaz.auchan.guard import READS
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


class ShopClient:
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
            if refused.code == "human_check" or self.read(reply).kind == "challenge":
                raise self._met_check(url)
            raise refused
        return reply

    async def page(self, url: str) -> tuple[Reply, Page]:
        """A page as the household sees it. A guest has another cart, other prices and no orders."""
        got = await self._get(url)
        wrong_page = self.browser.wrong_page()
        if not (got and got[1].signed_in):
            sign_ins = self.sign_ins
            await self.cart_page()
            if sign_ins != self.sign_ins:
                got = await self._get(url)
                wrong_page = self.browser.wrong_page()
        if got is None:
            raise wrong_page
        return got

    async def cart_page(self) -> tuple[Reply, Page] | None:
        """The cart's page says who is signed in and carries a token, so it is the session check."""
        for last_try in (False, True):
            got = await self._get(self.site.url("Cart-Show"))
            if await self._confirms_sign_in(got):
                return got
            self._token = None
            self.sign_ins += 1
            await self.browser.drop_identity()
            if not last_try:
                await self._sign_in.unattended()
        raise self._not_signed_in()

    async def token(self) -> str | None:
        """Only from a page of the household's own: a bad token signs the customer out."""
        if self._token is None:
            await self._can_read_orders()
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
        """Let a person answer any human check and sign in, in whichever order the shop asks."""
        await self.close()
        try:
            await self.browser.show()
            await self._have_check_answered()
            with suppress(Failure):  # Whatever stops us here, the person is about to see it.
                if await self._signed_in():
                    return
                await self.browser.drop_identity()
            if not await self._sign_in.by_hand():
                raise self._not_signed_in()
            await self._have_check_answered()
            if not await self._signed_in():
                raise self._not_signed_in()
        finally:
            await self.close()

    async def _have_check_answered(self) -> None:
        """If the page on which a check was last met still has one, show it and wait."""
        url = self.folder.load("check")
        if not isinstance(url, str) or origin_of(url) != self.site.origin:
            url = self.site.url("Cart-Show")

        async def is_passed() -> bool:
            try:
                await self._get(url)
            except Failure as error:
                return error.code not in ("human_check", "browser_stopped")
            return True

        if not (await is_passed() or await self._sign_in.show_check(url, is_passed)):
            raise self._not_signed_in("human_check")
        await self.browser.save_cookies()

    def _not_signed_in(self, code: str = "signed_out") -> Failure:
        blocked = self._sign_in.blocked
        return failure("sign_in_blocked", blocked) if blocked else failure(code)

    def _met_check(self, url: str) -> Failure:
        """Remember the page, for the sign-in window to open. A write's address is never kept."""
        is_page = action_of(url) in READS
        with suppress(OSError):
            self.folder.save("check", url if is_page else None)
        return failure("human_check")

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
        return await self._confirms_sign_in(await self._get(self.site.url("Cart-Show")))

    async def _confirms_sign_in(self, cart: tuple[Reply, Page] | None) -> bool:
        if cart is None or cart[1].signed_in is None:
            return await self._can_read_orders()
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
            raise self._met_check(url)
        return reply, page

    async def _can_read_orders(self) -> bool:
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
