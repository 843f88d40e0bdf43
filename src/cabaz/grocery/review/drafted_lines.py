"""Tells which lines of the standing list were bought although no cart was approved."""

from collections.abc import Collection, Sequence

from pydantic import Field

from cabaz.grocery.forecast import is_purchase
from cabaz.grocery.orders import Order
from cabaz.grocery.values import Value


class DraftedLines(Value):
    """The lines of the standing list for which a draft had a product."""

    pids: dict[str, str] = Field(default_factory=dict)
    """By the text of the line."""
    after: str | None = None
    """The newest order at that time."""

    def only(self, texts: Collection[str]) -> "DraftedLines":
        return self.but(pids={text: pid for text, pid in self.pids.items() if text in texts})

    def bought_in(self, orders: Sequence[Order]) -> list[str]:
        """Return the text of each line whose product is in a later order. Give the oldest first."""
        ids = [None, *(order.id for order in orders)]
        later = orders[ids.index(self.after) :] if self.after in ids else ()
        lines = (line for order in later if order.status != "cancelled" for line in order.lines)
        bought = {line.pid for line in lines if is_purchase(line)}
        return [text for text, pid in self.pids.items() if pid in bought]
