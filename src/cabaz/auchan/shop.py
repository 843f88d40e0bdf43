"""`Shop` for Auchan.pt."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from cabaz.auchan.browser import Browser, Reply, uninterrupted
from cabaz.auchan.cart import RemoteCart
from cabaz.auchan.client import ShopClient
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
from cabaz.auchan.progress import Reading
from cabaz.auchan.rendered import RenderedPage, appears
from cabaz.auchan.sign_in import Credentials
from cabaz.auchan.writer import CartWriter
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
    requests, go below one. `credentials` is asked whenever the session has lapsed. With `visible`,
    every request is made from a window on the screen.
    """

    def __init__(
        self,
        folder: Path,
        *,
        url: str | None = None,
        pace: float = 1.0,
        credentials: Credentials,
        browser: str | None = None,
        visible: bool = False,
        profile: str = "profile",
        may_write: Callable[[], bool] = lambda: True,
    ) -> None:
        site = Site.at(url)
        files = Folder(folder, site.origin)
        self._url = site.url
        pace = max(pace, 1) if site.live else pace
        self._browser = Browser(site, files, pace, browser, profile, visible)
        self._browser.guard.may_write = may_write
        self._client = ShopClient(site, files, self._browser, credentials)
        self._cart = RemoteCart(self._client)
        self._writer = CartWriter(self._client, self._cart, self._in_stock)
        self._lock = asyncio.Lock()
        self._needs_rendering: set[str] = set()
        self._cached_searches: dict[str, list[Product]] = {}

    @property
    def cart_url(self) -> str:
        return self._url("Cart-Show")

    async def sign_in(self) -> None:
        async with self._exclusive():
            await self._cart.check_sign_in()

    async def sign_in_by_hand(self) -> None:
        async with self._exclusive():
            await self._client.sign_in_by_hand()

    async def list_orders(self) -> list[OrderSummary]:
        async with self._exclusive():
            return await self._read(self._url("Order-History"), parse_orders, "orders.row")

    async def read_order(self, order_id: str) -> Order:
        async with self._exclusive():
            url = self._url("Order-Details", orderID=order_id)
            return await self._read(url, parse_order, "order.line")

    async def read_cart(self) -> Cart:
        async with self._exclusive():
            cart = await self._cart.read()
            self._writer.forget_writes_not_in(cart)
            return cart

    async def set_quantity(self, change: CartChange) -> Written:
        async with self._exclusive():
            # Lowering is a removal and an add, and must not stop between them.
            return await uninterrupted(self._writer.apply(change))

    def last_seen(self) -> Cart | None:
        return self._cart.seen if self._cart.known else None

    async def search(self, query: str) -> list[Product]:
        async with self._exclusive():
            return self._cached_searches.pop(query, None) or await self._search(query)

    async def read_product(self, pid: str) -> Product | None:
        async with self._exclusive():
            return await self._client.product(pid)

    async def read_slots(self) -> list[Slot]:
        """Never rendered: these pages belong to checkout, and their scripts must not run."""
        async with self._exclusive():
            client = self._client
            reply, page = await client.page(self._url("Delivery-BookDelivery"))
            holder = page.first("slots.placeholder")
            if holder and not page.first("slots.slot"):
                query = {name: holder[attribute] for name, attribute in _SLOT_PARAMETERS.items()}
                if listing := await client.request(self._url("Delivery-Slots", **query), ajax=True):
                    reply, page = listing, client.read(listing)
                    client.notices.add("shop.slots_from_list")
            return client.parse(reply, page, parse_slots)

    async def check_ready_to_write(self) -> None:
        """Raises what a write would be stopped by, as of the cart's last read."""
        async with self._exclusive():
            if self._cart.editing_order:
                raise failure("order_being_edited")
            await self._cart.require_delivery()

    @property
    def weighed_unit(self) -> Reading:
        """What the shop takes the quantity of a weighed product to mean, as far as is known."""
        return self._writer.reading()

    def take_notices(self) -> list[Reason]:
        return self._client.notices.take()

    async def close(self) -> None:
        async with self._exclusive():
            self._cached_searches.clear()
            await self._client.close()

    @asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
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
                self._cached_searches[query] = await self._search(query)
                for listed in self._cached_searches[query]:
                    if listed.pid == refused.pid:
                        return listed.available
        product = await self._client.product(refused.pid)
        return product is not None and product.available

    async def _read(self, url: str, parser: Callable[[Page], T], part: str) -> T:
        """From the page as sent or, if that lacks `part`, once its scripts have drawn it."""
        if part in self._needs_rendering:
            with suppress(Unreadable):  # Perhaps the session has lapsed: start from the top.
                return await self._read_rendered(url, parser, part)
        reply, page = await self._client.page(url)
        try:
            return self._client.parse(reply, page, parser)
        except Unreadable as error:
            if error.problem == "unrecognised" or page.first(part):
                raise
        parsed = await self._read_rendered(url, parser, part)
        self._needs_rendering.add(part)
        return parsed

    async def _read_rendered(self, url: str, parser: Callable[[Page], T], part: str) -> T:
        client = self._client
        async with self._browser.tab(part) as tab:
            if not await self._browser.open(tab, url):
                raise Unreadable("unknown", "unrecognised", "the shop led to another page")
            drawn = RenderedPage(tab, client.selectors, client.notices).find(part)
            await appears(drawn, self._browser.timeout_ms(5))
            page = client.read(Reply(200, url, await tab.content()))
            if page.signed_in is False:
                raise Unreadable(page.kind, "unrecognised", "it is a guest's")
            parsed = parser(page)
        client.notices.add("shop.used_rendered_page")
        client.notices.add_selectors(page.fallbacks)
        return parsed
