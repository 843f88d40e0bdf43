"""What the household has told us, by word or by deed."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from typing import Literal

from cabaz.grocery.products import Product
from cabaz.grocery.values import Value

RuleKind = Literal[
    "never",  # never choose this product, or anything that these words name
    "diet",  # every automatic choice must suit this diet
    "never_substitute",  # when it is out of stock, offer nothing
    "accepted",  # `other` is a good stand-in for it
    "refused",  # `other` is not
    "means",  # these words mean the product `other`, or without a pid, the words `other`
    "always",  # this product is in every draft
    "amount",  # whenever it is drafted, it is in this `quantity`
    "stays_out",  # it was removed from two drafts running, so only the person puts it in
    "not_this_time",  # out of this draft; teaches nothing
    "still_have",  # it lasts longer than we thought
    "ran_out",  # it lasts less than we thought
]


class Rule(Value):
    kind: RuleKind
    subject: str
    """A product's name, a few words, or a diet."""
    on: date
    pid: str | None = None
    other: str | None = None
    other_pid: str | None = None
    quantity: Decimal | None = None
    """Packs, or kilos of a weighed product."""
    weighed: bool = False
    learned: bool = False
    """Drawn from what the household did, rather than stated by them."""

    @property
    def unit(self) -> str:
        """What follows its quantity in a sentence."""
        return " kg" if self.weighed else ""


def fixed_amount(product: Product, rules: Iterable[Rule]) -> Decimal | None:
    """Return the amount that the latest rule sets for this product, if any does."""
    stated = [rule for rule in rules if rule.pid == product.pid and rule.quantity]
    return max(reversed(stated), key=lambda rule: rule.on).quantity if stated else None
