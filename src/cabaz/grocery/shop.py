"""The one seam to the outside. It has no way to order, pay, book, edit or cancel."""

from decimal import Decimal
from typing import Literal, Protocol

from pydantic import AwareDatetime

from cabaz.grocery.orders import Order, OrderSummary
from cabaz.grocery.products import Product
from cabaz.grocery.values import Reason, Value


class CartLine(Value):
    product: Product
    quantity: Decimal
    """Packs, or kilos when the product is weighed, whatever the shop's box counts."""
    total: Decimal | None = None
    note: str = ""
    """The person's note to the picker."""


class Cart(Value):
    lines: tuple[CartLine, ...] = ()
    total: Decimal = Decimal(0)
    """As the shop prints it: with bags and deposits, without delivery."""
    minimum_order: Decimal | None = None

    def line(self, pid: str) -> CartLine | None:
        return next((line for line in self.lines if line.product.pid == pid), None)

    def quantity(self, pid: str) -> Decimal:
        line = self.line(pid)
        return line.quantity if line else Decimal(0)


class CartChange(Value):
    """Take one line from `before` to `quantity`. Zero removes it."""

    product: Product
    before: Decimal
    quantity: Decimal
    note: str = ""
    """The picker's note that the line must still have afterwards."""


class Written(Value):
    """What the shop holds after a change, as seen and never as assumed."""

    quantity: Decimal
    outcome: Literal["done", "short", "unavailable", "refused", "moved"]
    """`done`: as asked, or as `Product.rounded` gives it. `short`: the shop kept less.
    `unavailable`: not in stock. `refused`: every way of asking failed.
    `moved`: someone else changed the line, and their change was kept."""
    note_lost: bool = False


class Slot(Value):
    id: str
    start: AwareDatetime
    end: AwareDatetime
    price: Decimal
    available: bool = True


class Shop(Protocol):
    """Failures are the runtime's errors. "Could not read" raises; it is never an empty result."""

    @property
    def cart_url(self) -> str:
        """Where a person opens the cart in their own browser."""

    async def sign_in(self) -> None:
        """Make sure that the session is the household's, without asking anyone."""

    async def sign_in_by_hand(self) -> None:
        """Open a window in which a person signs in or passes a check, and wait for them."""

    async def list_orders(self) -> list[OrderSummary]:
        """Newest first."""

    async def read_order(self, order_id: str) -> Order: ...

    async def read_cart(self) -> Cart: ...

    async def set_quantity(self, change: CartChange) -> Written:
        """Compare and set: change the line only if it holds `change.before`.

        A line that holds anything else is `moved`, even when that is the quantity asked for.
        If the call raises after a write that may have been stored, repeating it on the same
        object finishes the change. After a crash, the caller must read the cart and decide.
        """

    def last_seen(self) -> Cart | None:
        """The whole cart as last seen, in a read or in the reply to a write. Sends nothing.

        None before the first read, and while the outcome of a write is unknown.
        """

    async def search(self, query: str) -> list[Product]: ...

    async def read_product(self, pid: str) -> Product | None:
        """None when the shop no longer lists it."""

    async def read_slots(self) -> list[Slot]: ...

    def take_notices(self) -> list[Reason]:
        """The fallbacks used since the last call, for the review to show."""

    async def close(self) -> None:
        """Let go of the browser. The next call opens it again."""
