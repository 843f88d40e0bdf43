"""The shop's cart as last seen, and the requests that read and change it."""

import json
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from time import monotonic

from cabaz.auchan.browser import Reply
from cabaz.auchan.client import ShopClient
from cabaz.auchan.failures import failure
from cabaz.auchan.pages import CartPage, Page, Unreadable, parse_cart, parse_cart_json
from cabaz.auchan.pages.notation import dig, json_object
from cabaz.auchan.progress import Answer, Unit
from cabaz.grocery.shop import Cart, CartLine
from cabaz.runtime import Transient

_FRESH_SECONDS = 10
"""Writes further apart than this are another batch, which checks the sign-in again."""
_CHECK_REUSE_SECONDS = 3
"""Seconds, besides the pauses between requests, for which the sign-in check's page is the cart."""
_BAG_TOLERANCE = Decimal("0.15")
"""How far a total may move beyond the line that was added."""


class RemoteCart:
    def __init__(self, client: ShopClient) -> None:
        self.editing_order = False
        self.from_page = True
        """Only the page shows notes and what is sold out."""
        self.replied: Cart | None = None
        """The cart in the last write's reply, whoever's it was."""
        self.reconnected = False
        """Whether the browser may have sent the last write twice."""
        self.known = False
        """Whether the cart has been seen since the last write that may have been stored."""
        self._client, self._url = client, client.site.url
        self._last = CartPage(Cart())
        self._fresh_until, self._sign_ins = 0.0, 0
        self._has_delivery = False
        self._checked: tuple[Reply, Page] | None = None
        self._checked_until = 0.0

    @property
    def seen(self) -> Cart:
        return self._last.cart

    @property
    def shows_notes(self) -> bool:
        return self._last.shows_notes

    @property
    def fresh(self) -> bool:
        """Whether `seen` is recent, is the household's, and has no write in doubt since."""
        return monotonic() < self._fresh_until and self._sign_ins == self._client.sign_ins

    def expire(self) -> None:
        self._fresh_until = self._checked_until = 0

    async def check_sign_in(self) -> None:
        """That check fetches the cart's page, which one read straight after it need not repeat."""
        self.expire()
        self._checked, self._sign_ins = await self._client.cart_page(), self._client.sign_ins
        self._checked_until = (
            monotonic() + _CHECK_REUSE_SECONDS + 2 * self._client.browser.pacer.seconds
        )

    async def read(self) -> Cart:
        just_checked = monotonic() < self._checked_until
        self.expire()
        if just_checked and self._sign_ins == self._client.sign_ins:
            got = self._checked
        else:
            got = await self._client.cart_page()
        try:
            if got is None:
                raise Unreadable("cart", "unrecognised", "the shop led to another page")
            self.editing_order = got[1].editing_order
            self._has_delivery = bool(got[1].has_delivery_context)
            self._accept(self._client.parse(*got, parse_cart))
            self.from_page = True
        except Unreadable:
            self.from_page = False
            self._accept(await self._read_data())
            self._client.notices.add("shop.cart_from_data")
        return self.seen

    async def require_delivery(self) -> None:
        """A page's header can say no until its script has asked, so we ask too."""
        if not self._has_delivery:
            reply = await self._client.request(self._url("Delivery-Header"), ajax=True)
            if reply and self._client.read(reply).has_delivery_context is False:
                raise failure("no_delivery_context")

    async def add(self, pid: str, number: Decimal, unit: Unit) -> Answer:
        """Add to what the line holds. The flags are those that the shop's own boxes carry."""
        form = {
            "pid": pid,
            "quantity": f"{number.normalize():f}",
            "options": "[]",
            "pview": "pdp",
            "variant": "",
            "purchasedByUnit": json.dumps(unit != "kg"),
            "purchasedByUnitMeasure": json.dumps(unit == "kg"),
            "isUnitSwitched": json.dumps(unit == "pieces"),
        }
        reply = await self._send("Cart-AddProduct", form)
        if reply and json_object(reply.text).get("showDeliveryOptionsModal"):
            sign_ins = self._client.sign_ins
            with suppress(Transient):  # The refusal stands, even if this cannot be asked now.
                await self.read()  # A guest has no delivery either.
            if sign_ins == self._client.sign_ins:
                raise failure("no_delivery_context")
            return "unsent"
        return self._answer(reply, pid)

    async def remove(self, pid: str) -> Answer:
        query = {"pid": pid, "uuid": self._last.uuids[pid]}
        return self._answer(await self._send("Cart-RemoveProductLineItem", query), pid)

    async def save_note(self, pid: str, note: str) -> None:
        if await self._client.token():
            form = {"pid": pid, "uuid": self._last.uuids[pid], "preparationNotes": note}
            await self._send("Cart-SavePreparationNotes", form | {"savedNotes": ""})
            await self.read()

    async def _send(self, action: str, fields: dict[str, str]) -> Reply | None:
        fields = fields | {"csrf_token": await self._client.token() or ""}
        self.expire()
        self.replied, self.reconnected = None, False
        with self._client.browser.guard.permitting("writing"):
            if action == "Cart-RemoveProductLineItem":
                reply = await self._client.request(self._url(action, **fields), ajax=True)
            else:
                reply = await self._client.request(self._url(action), fields, ajax=True)
        self.reconnected = bool(reply and reply.reconnected)
        return reply

    def _answer(self, reply: Reply | None, pid: str) -> Answer:
        if reply is None:
            return "unknown"  # A token that has lapsed leads away from the cart.
        said = json_object(reply.text)
        if reply.status == 200 and said.get("error") is True and "csrfError" not in said:
            if not reply.reconnected:  # Or it may be only the second copy that was refused.
                self._accept(self._last)
            return "refused"
        if reply.status >= 400:
            return "refused"
        if replied := self._in_kilos(reply.text, pid):
            self.replied = replied.cart
            if after := self._after_write(replied, pid):
                self._accept(after)
        return "accepted" if said else "unknown"

    def _after_write(self, after: CartPage, pid: str) -> CartPage | None:
        """The cart in a reply, if it is the household's and only our line has changed.

        No reply says who is signed in. What does is a line that we knew before: no guest has it.
        """
        before = self._last
        if after.cart.quantity(pid) == before.cart.quantity(pid):
            return None
        others = (before.uuids.keys() | after.uuids.keys()) - {pid}
        if any(_state(before, other) != _state(after, other) for other in others):
            return None
        if not others and pid in after.uuids and after.uuids[pid] != before.uuids.get(pid):
            return None
        lines = tuple(
            _updated(before.cart.line(line.product.pid), line) for line in after.cart.lines
        )
        cart = before.cart.but(lines=lines, total=after.cart.total)
        return replace(after, cart=cart, shows_notes=before.shows_notes)

    def _in_kilos(self, text: str, pid: str) -> CartPage | None:
        """A new weighed line may count kilos or pieces. The rise in the total tells which."""
        known = self._last.counts_pieces
        try:
            one, other = (parse_cart_json(text, {pid: guess} | known) for guess in (False, True))
        except Unreadable:
            return None
        line = one.cart.line(pid)
        if line is None or one.cart == other.cart:
            return one
        rise, price = one.cart.total - self.seen.total, line.product.price or 0
        fitting = [
            c for c in (one, other) if abs(price * c.cart.quantity(pid) - rise) <= _BAG_TOLERANCE
        ]
        return fitting[0] if len(fitting) == 1 else None

    async def _read_data(self) -> CartPage:
        """The data does not say whose it is, and a guest's would pass for an empty cart."""
        for _ in range(2):
            sign_ins = self._client.sign_ins
            data = await self._client.request(self._url("Cart-Get"), ajax=True)
            if data is None:
                raise self._client.browser.wrong_page()
            cart = await self._parse_data(data)
            if not cart.uuids.items() & self._last.uuids.items():
                await self._client.cart_page()
            if sign_ins == self._client.sign_ins:
                return cart
        raise failure("signed_out")

    async def _parse_data(self, data: Reply) -> CartPage:
        try:
            try:
                return parse_cart_json(data.text)
            except Unreadable as error:
                if error.problem != "unclear":
                    raise
                return parse_cart_json(data.text, await self._ask_what_boxes_count(data))
        except Unreadable as error:
            self._client.folder.capture(error.code, data.text)
            raise

    async def _ask_what_boxes_count(self, data: Reply) -> dict[str, bool]:
        """Each product's own page shows its line's box, and says what that counts."""
        uuids = {
            str(dig(item, "id")): dig(item, "quantitySelector", "uuid")
            for item in json_object(data.text).get("items", [])
            if dig(item, "measuresInfo", "salesUnit") == "KG"
        }
        counts_pieces = {}
        for pid, uuid in uuids.items():
            if self._last.uuids.get(pid) == uuid and pid in self._last.counts_pieces:
                counts_pieces[pid] = self._last.counts_pieces[pid]
                continue
            _, page = await self._client.page(self._url("Product-Show", pid=pid))
            detail = page.first("product.detail")
            if detail and detail.attribute_of("card.quantity", "data-uuid") == uuid:
                switched = detail.flag_of("card.control", "data-is-unit-switched")
                if switched is not None:
                    counts_pieces[pid] = switched
        return counts_pieces

    def _accept(self, cart: CartPage) -> None:
        self._last, self._sign_ins, self.known = cart, self._client.sign_ins, True
        self._fresh_until = monotonic() + _FRESH_SECONDS + 2 * self._client.browser.pacer.seconds


def _updated(known: CartLine | None, replied: CartLine) -> CartLine:
    """A reply has a line's amount and price. Only the page has its note, stock and total."""
    if known is None:
        return replied
    product = known.product.but(price=replied.product.price or known.product.price)
    unchanged = (product, replied.quantity) == (known.product, known.quantity)
    return known if unchanged else known.but(product=product, quantity=replied.quantity, total=None)


def _state(cart: CartPage, pid: str) -> tuple[str | None, Decimal]:
    return cart.uuids.get(pid), cart.cart.quantity(pid)
