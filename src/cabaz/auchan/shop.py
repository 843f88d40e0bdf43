"""`Shop` for Auchan.pt."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from cabaz.auchan.browser import Browser, Reply, uninterrupted
from cabaz.auchan.cart import RemoteCart
from cabaz.auchan.changes import Changes
from cabaz.auchan.endpoints import Site
from cabaz.auchan.failures import failure
from cabaz.auchan.folder import Folder
from cabaz.auchan.pages import (
    Page,
    Unreadable,
    parse_order,
    parse_orders,
    parse_search,
    parse_slots,
)
from cabaz.auchan.rendered import Rendered, appears
from cabaz.auchan.session import Session
from cabaz.auchan.sign_in import Credentials
from cabaz.grocery.orders import Order, OrderSummary
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Slot, Written
from cabaz.grocery.substitutes import queries
from cabaz.grocery.values import Reason
from cabaz.runtime import Degraded

T = TypeVar("T")

_SLOT_PARAMETERS = {
    "storeId": "data-store-id",
    "deliveryOption": "data-delivery-option",
    "shippingMethod": "data-shipping-method",
    "serviceType": "data-service-type",
}
"""Named after the attributes of the list's placeholder. The real request has not been seen."""


class AuchanShop:
    """One call at a time goes to the shop; the others wait their turn.

    `url` is a stand-in shop on loopback, and only there does `pace`, the seconds between
    requests, go below one. `credentials` is asked whenever the session has lapsed.
    """

    def __init__(
        self,
        folder: Path,
        *,
        url: str | None = None,
        pace: float = 1.0,
        credentials: Credentials,
        browser: str | None = None,
        profile: str = "profile",
        may_write: Callable[[], bool] = lambda: True,
    ) -> None:
        site = Site.at(url)
        files = Folder(folder, site.origin)
        self._url = site.url
        self._browser = Browser(site, files, max(pace, 1) if site.live else pace, browser, profile)
        self._browser.guard.may_write = may_write
        self._session = Session(site, files, self._browser, credentials)
        self._cart = RemoteCart(self._session)
        self._changes = Changes(self._session, self._cart, self._in_stock)
        self._lock = asyncio.Lock()
        self._drawn_by_script: set[str] = set()
        self._searched_ahead: dict[str, list[Product]] = {}

    @property
    def cart_url(self) -> str:
        return self._url("Cart-Show")

    async def sign_in(self) -> None:
        async with self._turn():
            await self._cart.check_sign_in()

    async def sign_in_by_hand(self) -> None:
        async with self._turn():
            await self._session.sign_in_by_hand()

    async def list_orders(self) -> list[OrderSummary]:
        async with self._turn():
            return await self._read(self._url("Order-History"), parse_orders, "orders.row")

    async def read_order(self, order_id: str) -> Order:
        async with self._turn():
            url = self._url("Order-Details", orderID=order_id)
            return await self._read(url, parse_order, "order.line")

    async def read_cart(self) -> Cart:
        async with self._turn():
            cart = await self._cart.read()
            self._changes.forget_writes_not_in(cart)
            return cart

    async def set_quantity(self, change: CartChange) -> Written:
        async with self._turn():
            # Lowering is a removal and an add, and must not stop between them.
            return await uninterrupted(self._changes.apply(change))

    def last_seen(self) -> Cart | None:
        return self._cart.seen if self._cart.known else None

    async def search(self, query: str) -> list[Product]:
        async with self._turn():
            return self._searched_ahead.pop(query, None) or await self._search(query)

    async def read_product(self, pid: str) -> Product | None:
        async with self._turn():
            return await self._session.product(pid)

    async def read_slots(self) -> list[Slot]:
        """Never rendered: these pages belong to checkout, and their scripts must not run."""
        async with self._turn():
            session = self._session
            reply, page = await session.page(self._url("Delivery-BookDelivery"))
            holder = page.first("slots.placeholder")
            if holder and not page.first("slots.slot"):
                query = {name: holder[attribute] for name, attribute in _SLOT_PARAMETERS.items()}
                if listing := await session.request(
                    self._url("Delivery-Slots", **query), ajax=True
                ):
                    reply, page = listing, session.read(listing)
                    session.notices.add("shop.slots_from_list")
            return session.parse(reply, page, parse_slots)

    async def check_ready_to_write(self) -> None:
        """Raises what a write would be stopped by, as of the cart's last read."""
        async with self._turn():
            if self._cart.editing_order:
                raise failure("order_being_edited")
            await self._cart.require_delivery()

    def take_notices(self) -> list[Reason]:
        return self._session.notices.take()

    async def close(self) -> None:
        async with self._turn():
            self._searched_ahead.clear()
            await self._session.close()

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._lock:
            try:
                yield
            except Unreadable as error:
                # A shopper's next step is the same for all. The message keeps page and problem.
                raise Degraded("unreadable_page", error.message, fixer="shop") from error

    async def _search(self, query: str) -> list[Product]:
        return await self._read(self._url("Search-Show", q=query), parse_search, "search.tile")

    async def _in_stock(self, refused: Product) -> bool:
        """Asks with the search that finding a substitute starts with, and keeps it for that."""
        for query in queries(refused)[:1]:
            with suppress(Degraded):
                self._searched_ahead[query] = await self._search(query)
                for listed in self._searched_ahead[query]:
                    if listed.pid == refused.pid:
                        return listed.available
        product = await self._session.product(refused.pid)
        return product is not None and product.available

    async def _read(self, url: str, parser: Callable[[Page], T], part: str) -> T:
        """From the page as sent or, if that lacks `part`, once its scripts have drawn it."""
        if part in self._drawn_by_script:
            with suppress(Unreadable):  # Perhaps the session has lapsed: start from the top.
                return await self._read_rendered(url, parser, part)
        reply, page = await self._session.page(url)
        try:
            return self._session.parse(reply, page, parser)
        except Unreadable as error:
            if error.problem == "unrecognised" or page.first(part):
                raise
        parsed = await self._read_rendered(url, parser, part)
        self._drawn_by_script.add(part)
        return parsed

    async def _read_rendered(self, url: str, parser: Callable[[Page], T], part: str) -> T:
        session = self._session
        async with self._browser.tab(part) as tab:
            if not await self._browser.open(tab, url):
                raise Unreadable("unknown", "unrecognised", "the shop led to another page")
            drawn = Rendered(tab, session.selectors, session.notices).find(part)
            await appears(drawn, self._browser.patience(5))
            page = session.read(Reply(200, url, await tab.content()))
            if page.signed_in is False:
                raise Unreadable(page.kind, "unrecognised", "it is a guest's")
            parsed = parser(page)
        session.notices.add("shop.used_rendered_page")
        session.notices.add_selectors(page.fallbacks)
        return parsed
