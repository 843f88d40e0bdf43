"""The input, state and dependencies of a shopping run."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated, Literal

from cabaz.grocery.lists import ShoppingList
from cabaz.grocery.review.drafted_lines import DraftedLines
from cabaz.grocery.review.edits import Edit
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.shop import Shop
from cabaz.grocery.values import Value
from cabaz.household.memory import Memory
from cabaz.runtime import Context, Merge, Spend
from cabaz.runtime.agents import Model

AWAITING_APPROVAL = "awaiting-user-approval"


class Request(Value):
    shopping_list: ShoppingList | None = None
    slot: str = ""
    budget: Decimal | None = None
    merge: int = 3
    dry_run: bool = False
    top_up: bool = False
    """Draft the list alone."""
    days: int | None = None
    """Until the next shop, when that is not as usual."""
    days_away: int = 0
    drafted_before: DraftedLines = DraftedLines()
    """Lines of the list that may have been bought since, which only the orders can tell."""


class Review(Value):
    """The state of a shopping run. It outlives the run's tasks: the review goes on in it."""

    pack: Pack | None = None
    edits: Annotated[tuple[Edit, ...], Merge(operator.add)] = ()

    @property
    def version(self) -> int:
        return 1 + len(self.edits)


def sold_out_lines_have_no_quantity(review: Review) -> None:
    for line in review.pack.wanted if review.pack else ():
        if not line.product.available:
            raise ValueError(f"{line.product.name} is unavailable, yet {line.quantity} is wanted")


@dataclass(frozen=True)
class Deps:
    """The dependencies that a run is given at every start and resume. They are never saved."""

    shop: Shop
    memory: Memory
    model: Callable[[], Model] | None = None
    """None when no model is set. Raises a `Failure` when one is set wrongly."""
    left_today: Callable[[], Spend] = Spend
    """Of the daily cap on tokens and money."""
    read: set[Literal["orders", "cart"]] = field(default_factory=set)
    """What was read since this start or resume. Anything older may predate a checkout."""


Shopping = Context[Deps]
