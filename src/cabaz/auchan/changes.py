"""Takes one line to an exact quantity: by request, then by the page's own controls."""

from collections import Counter
from decimal import Decimal
from typing import Literal

from cabaz.auchan.cart import RemoteCart
from cabaz.auchan.controls import Controls
from cabaz.auchan.failures import failure
from cabaz.auchan.progress import Progress, Reading, Write
from cabaz.auchan.session import Session
from cabaz.grocery.shop import CartChange, Written
from cabaz.runtime import Transient

Outcome = Literal["done", "short", "unavailable", "refused", "moved"]

_MOST_WRITES = 8


class Changes:
    def __init__(self, session: Session, cart: RemoteCart) -> None:
        self._session, self._cart, self._controls = session, cart, Controls(session)
        self._unfinished: dict[str, Progress] = {}
        self._refused: set[str] = set()
        """Kinds of request that the shop refused while its own controls worked."""

    async def apply(self, change: CartChange) -> Written:
        pid = change.product.pid
        progress = self._unfinished.get(pid)
        resumed = progress is not None and progress.change == change
        if progress is None or not resumed:
            progress = Progress(change, self._reading(), change.before, change.note)
        if resumed or not self._needs_no_look(change):
            await self._cart.read()
        self._unfinished[pid] = progress
        outcome = await self._drive(progress)
        note_lost = not await self._keep_note(pid, progress.note)
        if progress.proven and progress.reading != self._reading():
            self._session.folder.save("facts", {"weighed_quantity": progress.reading})
        del self._unfinished[pid]
        return Written(
            quantity=self._cart.seen.quantity(pid),
            outcome=outcome,
            note_lost=note_lost and change.quantity > 0,
        )

    def _needs_no_look(self, change: CartChange) -> bool:
        """An add sums with what a person did meanwhile. A removal would wipe it out."""
        line = self._cart.seen.line(change.product.pid)
        as_expected = self._cart.seen.quantity(change.product.pid) == change.before
        harmless = change.quantity > change.before or bool(line and not line.product.available)
        return self._cart.fresh and as_expected and harmless

    async def _drive(self, progress: Progress) -> Outcome:
        change, pid = progress.change, progress.change.product.pid
        failed: Counter[str] = Counter()
        for writes in range(_MOST_WRITES + 1):
            line, last = self._cart.seen.line(pid), progress.last
            step = (line and line.product.step) or change.product.step
            step = step if change.product.weighed else None
            progress.note = (line and line.note) or progress.note
            verdict = progress.judge(self._cart.seen.quantity(pid), step)
            sold_out = bool(line and not line.product.available and change.quantity)
            if verdict == "done":
                if last and last.kind == "controls":
                    self._refused.update(kind for kind in ("add", "remove") if failed[kind] >= 2)
                return "unavailable" if sold_out and last else "done"
            if verdict == "moved" or verdict == "short":
                return verdict
            if sold_out:
                return "unavailable"  # Lowering it would lose it: it cannot be added again.
            if last and verdict != "go_on":
                # An accepted write that did nothing was read back, so one more try is safe.
                failed[last.kind] += 2 if verdict == "refused" else 1
                if last.kind == "add" and failed["add"] >= 2:
                    sign_ins = self._session.sign_ins
                    if not await self._in_stock(pid):
                        return "unavailable"
                    if sign_ins != self._session.sign_ins:  # It was a guest who was refused.
                        failed.clear()
                        await self._cart.read()
                        continue
                if (
                    verdict == "ignored"
                    and failed[last.kind] >= 2
                    and 0 < progress.held < change.quantity
                ):
                    return "short"
                if failed["controls"] >= 2:
                    return "refused" if await self._in_stock(pid) else "unavailable"
            if writes < _MOST_WRITES:
                ruled_out = self._refused | {kind for kind in failed if failed[kind] >= 2}
                await self._write(progress, step, ruled_out)
        raise failure("shop_down")

    async def _write(self, progress: Progress, step: Decimal | None, ruled_out: set[str]) -> None:
        """Send one write, and leave the cart as seen after it."""
        if self._cart.editing_order:
            raise failure("order_being_edited")
        product, target = progress.change.product, progress.change.quantity
        lowering = progress.held > target
        needed = {"remove" if lowering else "add", "add" if target else "remove"}
        if needed & ruled_out or not await self._session.token():
            write = Write("controls")
        elif lowering:
            if target:
                await self._cart.require_delivery()  # Or the add would be refused.
            write = Write("remove")
        else:
            write = progress.next_add(step)

        progress.last, sign_ins = write, self._session.sign_ins
        self._cart.doubt()
        try:
            if write.kind == "add":
                write.answer = await self._cart.add(product, write.number)
            elif write.kind == "remove":
                write.answer = await self._cart.remove(product)
            else:
                self._session.notices.add("shop.used_controls")
                write.answer = await self._controls.set(product.pid, progress.held, target)
        except Transient as error:
            if error.retry_after:
                raise
        if not self._cart.fresh:
            await self._cart.read()
        if sign_ins != self._session.sign_ins:
            write.answer = "unknown"  # Whatever it said, it may have said to a guest.

    async def _in_stock(self, pid: str) -> bool:
        product = await self._session.product(pid)
        return product is not None and product.available

    async def _keep_note(self, pid: str, note: str) -> bool:
        line = self._cart.seen.line(pid)
        if note and line and not line.note:
            await self._cart.save_note(pid, note)
            line = self._cart.seen.line(pid)
        return not note or bool(line and line.note)

    def _reading(self) -> Reading:
        pieces = self._session.folder.load("facts") == {"weighed_quantity": "pieces"}
        return "pieces" if pieces else "kg"
