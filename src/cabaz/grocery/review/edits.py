"""The entries of a review's log: a person's edits, and what the shop said meanwhile."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import Value

Why = Literal["not_this_time", "still_have", "ran_out", "never"]


class _Signed(Value):
    id: str
    by: str
    at: datetime


class _Teaching(_Signed):
    replaced_rule: Rule | None = None
    """The rule whose place this edit's own rule took. Taking the edit back restores it."""


class SetAmount(_Teaching):
    kind: Literal["amount"] = "amount"
    product: Product
    quantity: Decimal
    why: Why | None = None
    for_item: str | None = None
    """The item of the shopping list that this product was found for."""


class Pick(_Teaching):
    kind: Literal["pick"] = "pick"
    key: str
    pid: str | None
    never: bool = False
    """On a substitute: do not offer one for this product again."""


class AddRule(_Teaching):
    """A rule that the household made while this draft was open."""

    kind: Literal["rule"] = "rule"
    rule: Rule


class TakeBack(_Signed):
    kind: Literal["take_back"] = "take_back"
    edit: str


class Rechecked(_Signed):
    """The pack was compared with the shop, which may have changed any line."""

    kind: Literal["rechecked"] = "rechecked"
    approved_version: int | None = None
    """The version that this check approved, or zero. Format 1 did not say."""


class Priced(_Signed):
    """The shop was asked about products that an edit added."""

    kind: Literal["priced"] = "priced"
    products: tuple[Product, ...]


Change = SetAmount | Pick | AddRule
Edit = Annotated[Change | TakeBack | Rechecked | Priced, Field(discriminator="kind")]


def standing(edits: Sequence[Edit]) -> list[Change]:
    """Return the edits that nobody took back, oldest first."""
    taken_back = {edit.edit for edit in edits if isinstance(edit, TakeBack)}
    return [e for e in edits if isinstance(e, Change) and e.id not in taken_back]


def since_approval(edits: Sequence[Edit]) -> Sequence[Edit]:
    """Return what an approved review's log has gained since it was last approved."""
    for position, edit in reversed(list(enumerate(edits))):
        if isinstance(edit, Rechecked) and edit.approved_version != 0:
            approved = edit.approved_version - 1 if edit.approved_version else position
            return [*edits[approved:position], *edits[position + 1 :]]
    return ()


def is_reopened(edits: Sequence[Edit]) -> bool:
    """True if an approved review has changed since, and so needs approving again."""
    later = since_approval(edits)
    own = {edit.id for edit in later}
    undid_older = any(isinstance(e, TakeBack) and e.edit not in own for e in later)
    return bool(standing(later)) or undid_older or any(isinstance(e, Rechecked) for e in later)


def subject(edit: Change) -> str:
    """Return what an edit is about. Of two edits with one subject, the later replaces the other."""
    if isinstance(edit, SetAmount):
        return edit.product.pid
    if isinstance(edit, AddRule):
        return edit.id
    kind, _, about = edit.key.partition(":")
    return edit.key if kind in ("substitute", "list") else about
