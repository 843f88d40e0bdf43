"""The `Shop` protocol straight over a `Store`, with no browser and no network."""

import asyncio
from decimal import Decimal

from cabaz.demo.store import Store
from cabaz.grocery.orders import Order, OrderSummary
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Slot, Written
from cabaz.grocery.values import Reason
from cabaz.runtime import Degraded, NeedsUser, Transient


class MemoryShop:
    cart_url = "http://practice-shop.invalid/pt/carrinho-compras"

    def __init__(self, store: Store) -> None:
        self.store = store
        self._seen: Cart | None = None
        self._unanswered: dict[str, tuple[CartChange, Decimal]] = {}
        """By pid: the change whose reply was lost, and what its write left in the line."""

    async def sign_in(self) -> None:
        await self._request()

    async def sign_in_by_hand(self) -> None:
        self.store.lapsed = False

    async def list_orders(self) -> list[OrderSummary]:
        await self._request()
        return [
            OrderSummary(id=o.id, placed_at=o.placed_at, total=o.total, status=o.status)
            for o in self.store.orders
        ]

    async def read_order(self, order_id: str) -> Order:
        await self._request()
        if order := self.store.order(order_id):
            return order
        raise Degraded("unknown_order", f"The shop has no order {order_id}.")

    async def read_cart(self) -> Cart:
        await self._request()
        return self._look()

    async def set_quantity(self, change: CartChange) -> Written:
        await self._request()
        store, pid = self.store, change.product.pid
        held = self._look().quantity(pid)
        if self._unanswered.pop(pid, None) == (change, held) and held != change.before:
            return self._finish(change)
        if held != change.before:
            return Written(quantity=held, outcome="moved")
        product = store.products.get(pid)
        if held == (product or change.product).rounded(change.quantity):
            return Written(quantity=held, outcome="done")
        if change.quantity > held and not (product and product.available):
            return Written(quantity=held, outcome="unavailable")
        if change.quantity and store.faults.no_delivery_context:
            raise NeedsUser("no_delivery_context", "Choose delivery or pickup on the shop.")
        if change.quantity > held and store.faults.strikes("dropped_connection"):
            store.write(pid, 2 * change.quantity - held)  # The write below corrects it.
        # Like the real adapter, read back and ask once more when a write left no trace.
        for _ in range(2):
            before = store.quantity(pid)
            if not store.write(pid, change.quantity):
                self._unanswered[pid], self._seen = (change, store.quantity(pid)), None
                raise Transient("lost_reply", "The shop did not answer. The cart may have changed.")
            if self._look().quantity(pid) != before or before == change.quantity:
                return self._finish(change)
            if store.quantity(pid) == held:
                await self._request()
            if self._look().quantity(pid) != before:
                return Written(quantity=store.quantity(pid), outcome="moved")
        return Written(quantity=store.quantity(pid), outcome="short" if held else "refused")

    def last_seen(self) -> Cart | None:
        return self._seen

    async def search(self, query: str) -> list[Product]:
        await self._request()
        return self.store.search(query)[:24]

    async def read_product(self, pid: str) -> Product | None:
        await self._request()
        return self.store.products.get(pid)

    async def read_slots(self) -> list[Slot]:
        await self._request()
        if self.store.faults.slots_unreadable or not self.store.cart:
            raise Degraded("slots_unreadable", "The shop did not show its delivery slots.")
        return self.store.slots()

    def take_notices(self) -> list[Reason]:
        return []

    async def close(self) -> None:
        """Do nothing, since there is no browser to close."""

    def _look(self) -> Cart:
        self._seen = self.store.read_cart()
        return self._seen

    def _finish(self, change: CartChange) -> Written:
        pid = change.product.pid
        if (held := self.store.quantity(pid)) and change.note:
            self.store.notes[pid] = change.note
        self._look()
        return Written(quantity=held, outcome="short" if held < change.quantity else "done")

    async def _request(self) -> None:
        await asyncio.sleep(0)  # as in a real request, other tasks get their turn
        if self.store.stumbles():
            raise Transient("shop_unavailable", "The shop is not answering.")
        if self.store.lapsed:
            raise NeedsUser("signed_out", "The shop has signed you out. Sign in again.")
