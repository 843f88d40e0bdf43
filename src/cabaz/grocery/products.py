"""A product as the shop lists it."""

from decimal import Decimal
from math import ceil
from typing import Literal

from cabaz.grocery.values import Value

PriceBasis = Literal["kg", "l", "un", "dose"]


class Product(Value):
    pid: str
    name: str
    brand: str | None = None
    category: str = ""
    """From department to shelf, like `alimentação/produtos-lácteos/leites`. Accents may be lost."""
    url: str | None = None
    image: str | None = None
    price: Decimal | None = None
    """Of one pack, or of one kilo when weighed."""
    list_price: Decimal | None = None
    """The struck-out price, during a reduction."""
    unit_price: Decimal | None = None
    unit_price_basis: PriceBasis | None = None
    weighed: bool = False
    """Quantities of a weighed product are kilos; all others are packs."""
    step: Decimal | None = None
    """Kilos in one step of a weighed product, which is about one piece. None until seen."""
    minimum: Decimal | None = None
    """The least that the shop sells, where that is more than one step or pack."""
    labels: tuple[str, ...] = ()
    promotion: str | None = None
    available: bool = True

    def rounded(self, quantity: Decimal) -> Decimal:
        """What the shop puts in the cart for a quantity: whole steps, and at least the minimum."""
        if not quantity:
            return quantity
        quantity = max(quantity, self.minimum or quantity)
        return ceil(quantity / self.step) * self.step if self.step else quantity
