"""Takes one line to an exact quantity: by request, then by the page's own controls."""

from collections.abc import Awaitable, Callable
from typing import Literal

from cabaz.auchan.cart import RemoteCart
from cabaz.auchan.client import ShopClient
from cabaz.auchan.controls import Controls
from cabaz.auchan.failures import failure
from cabaz.auchan.progress import Progress, Reading, Write
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.runtime import Failure, Transient

Outcome = Literal["done", "short", "unavailable", "refused", "moved"]

_MOST_WRITES = 8
_REFUSALS = ("no_delivery_context", "human_check", "rate_limited", "signed_out")
"""Failures by which the shop says that it did not store the request in the household's cart."""


class CartWriter:
    def __init__(
        self, client: ShopClient, cart: RemoteCart, in_stock: Callable[[Product], Awaitable[bool]]
    ) -> None:
        self._client, self._cart, self._controls = client, cart, Controls(client)
        self._in_stock = in_stock
        self._reading_proven = False
        self._unfinished: dict[str, Progress] = {}
        self._refused: set[str] = set()
        """Kinds of request that the shop refused while its own controls worked."""

    async def apply(self, change: CartChange) -> Written:
        pid = change.product.pid
        progress = self._unfinished.get(pid)
        resumed = progress is not None and progress.change == change
        if progress and progress.last:
            progress.last.judged_late = True
        if progress is None or not resumed:
            self._unfinished.pop(pid, None)
            progress = Progress(
                change, self.reading(), change.before, change.note, self._reading_proven
            )
        if resumed or not self._can_skip_read(change):
            await self._cart.read()
        if not resumed and await self._would_hide_sold_out(change):
            return Written(quantity=change.before, outcome="unavailable")
        self._unfinished[pid] = progress
        outcome = await self._write_until_settled(progress)
        note_lost = not await self._keep_note(progress)
        if progress.proven and progress.reading != self.reading():
            self._client.folder.save("facts", {"weighed_quantity": progress.reading})
        self._reading_proven |= progress.proven
        del self._unfinished[pid]
        return Written(
            quantity=self._cart.seen.quantity(pid),
            outcome=outcome,
            note_lost=note_lost and change.quantity > 0,
        )

    def forget_writes_not_in(self, cart: Cart) -> None:
        """A write that a read does not show was not stored, so no later change can be its doing."""
        for pid, progress in self._unfinished.items():
            if cart.quantity(pid) == progress.held:
                progress.last = None

    def _can_skip_read(self, change: CartChange) -> bool:
        """An add sums with what a person did meanwhile. A removal would wipe it out."""
        line = self._cart.seen.line(change.product.pid)
        as_expected = self._cart.seen.quantity(change.product.pid) == change.before
        harmless = change.quantity > change.before or bool(line and not line.product.available)
        return self._cart.fresh and as_expected and harmless

    async def _would_hide_sold_out(self, change: CartChange) -> bool:
        """The shop may take a sold-out product, and the cart's data would not show it as one."""
        as_expected = self._cart.seen.quantity(change.product.pid) == change.before
        if self._cart.from_page or not as_expected or change.quantity <= change.before:
            return False
        in_stock = await self._in_stock(change.product)
        if not self._cart.fresh:
            await self._cart.read()
        return not in_stock

    async def _write_until_settled(self, progress: Progress) -> Outcome:
        for _ in range(_MOST_WRITES):
            if outcome := await self._outcome(progress):
                return outcome
            await self._write(progress)
        if outcome := await self._outcome(progress):
            return outcome
        raise failure("shop_down")

    async def _outcome(self, progress: Progress) -> Outcome | None:
        """None when another write is called for."""
        pid, target, last = progress.change.product.pid, progress.change.quantity, progress.last
        line = self._cart.seen.line(pid)
        verdict = progress.judge(line)
        if verdict == "done" and last and last.kind == "controls":
            self._refused |= progress.ruled_out - {"controls"}
        if verdict == "moved":
            return verdict
        # Lowering a sold-out line would lose it: it cannot be added again.
        if line and target and not line.product.available and (last or verdict != "done"):
            return "unavailable"
        if verdict == "done" or verdict == "short":
            return verdict
        if verdict == "ruled_out" and last:
            sign_ins = self._client.sign_ins
            product = progress.change.product
            in_stock = not target or last.kind == "remove" or await self._in_stock(product)
            if sign_ins != self._client.sign_ins:  # It was a guest who was refused.
                progress.failures.clear()
                await self._cart.read()
                return await self._outcome(progress)
            if not in_stock:
                return "unavailable"
            if last.kind == "controls":
                return "refused"
            progress.try_whole_pieces_after(last)
        return None

    async def _choose(self, progress: Progress) -> Write:
        target = progress.change.quantity
        lowering = progress.held > target
        needed = {"remove" if lowering else "add", "add" if target else "remove"}
        if needed & (self._refused | progress.ruled_out) or not await self._client.token():
            return Write("controls")
        if lowering and target:
            if not self._cart.shows_notes:  # A removal could take a note that we cannot see.
                return Write("controls")
            await self._cart.require_delivery()  # Or the add after it would be refused.
        return Write("remove") if lowering else progress.next_add()

    async def _write(self, progress: Progress) -> None:
        """Send one write, and leave the cart as seen after it."""
        if self._cart.editing_order:
            raise failure("order_being_edited")
        write, guard = await self._choose(progress), self._client.browser.guard
        progress.last, sign_ins, sent_before = write, self._client.sign_ins, guard.writes_sent
        self._cart.expire()
        self._cart.known = False
        try:
            await self._send(write, progress)
        except Failure as error:
            sent = guard.writes_sent - sent_before
            # The controls may take two requests, of which the first was stored.
            if not sent or (error.code in _REFUSALS and (sent == 1 or write.kind != "controls")):
                write.answer = "unsent"
                self._cart.known = True
            if not isinstance(error, Transient) or error.retry_after:
                raise
        if not self._cart.fresh:
            await self._cart.read()
        if sign_ins != self._client.sign_ins and write.answer != "unsent":
            write.answer = "unknown"  # Whatever it said, it may have said to a guest.

    async def _send(self, write: Write, progress: Progress) -> None:
        cart, pid = self._cart, progress.change.product.pid
        if write.kind == "controls":
            self._client.notices.add("shop.used_controls")
            write.answer = await self._controls.set(pid, progress.held, progress.change.quantity)
            return
        if write.kind == "add":
            write.answer = await cart.add(pid, write.number, progress.unit)
            write.left = cart.replied.quantity(pid) if cart.replied else None
        else:
            write.answer = await cart.remove(pid)
        write.maybe_resent = cart.reconnected

    async def _keep_note(self, progress: Progress) -> bool:
        pid, note = progress.change.product.pid, progress.note
        if not self._cart.shows_notes:
            return not (note and progress.was_absent)
        line = self._cart.seen.line(pid)
        if note and line and not line.note:
            await self._cart.save_note(pid, note)
            line = self._cart.seen.line(pid)
        return not note or bool(line and line.note)

    def reading(self) -> Reading:
        pieces = self._client.folder.load("facts") == {"weighed_quantity": "pieces"}
        return "pieces" if pieces else "kg"
