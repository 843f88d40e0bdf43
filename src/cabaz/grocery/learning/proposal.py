"""What cabaz proposed for one cart, kept through its reruns until the cart is bought."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal

from pydantic import Field

from cabaz.grocery.ownership import Claims
from cabaz.grocery.products import Product
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.decisions import DECIDED, Decisions
from cabaz.grocery.review.pack import Line, Pack
from cabaz.grocery.text import fold
from cabaz.grocery.values import Value


class Guess(Value):
    """A line whose product or amount cabaz chose, so that a change to it is a correction."""

    product: Product
    quantity: Decimal | None
    """None when the list gave the amount."""
    item: str | None = None
    """The words on the list that it was matched to. None for a line of the forecast."""


class Proposal(Value):
    """A draft, kept to be compared with the order that follows it."""

    products: tuple[Product, ...]
    """What the score counts. A top-up has none."""
    listed: dict[str, str]
    """The pid that each item of the list was matched to."""
    guesses: dict[str, Guess] = Field(default_factory=dict)
    usual_period: bool = True
    on: date | None = None
    """The day of this cart's first draft. Format 1 did not keep it."""
    earlier_orders: tuple[str, ...] = ()
    """The orders of that day or later that came before the draft."""
    compared: bool = False


def proposal_of(
    pack: Pack, earlier: Proposal | None, *, counted: Collection[str], written: bool
) -> Proposal:
    """Return what a draft proposes, with the guesses of an earlier one that the person changed.

    `counted` are the items for which the list gave an amount.
    """
    items = {entry.pid: entry.item for entry in pack.entries if entry.pid}
    counted_pids = {entry.pid for entry in pack.entries if entry.item in counted}
    over_budget = {choice.subject for choice in pack.choices_of("budget")}
    guesses = {
        line.pid: Guess(
            product=line.product,
            # The shop may have given less than was drafted, which is no correction.
            quantity=None if line.pid in counted_pids else line.in_cart or line.quantity,
            item=items.get(line.pid),
        )
        for line in pack.lines_from("usual", "list")
        if line.quantity and (line.in_cart or not written) and line.pid not in over_budget
    }
    corrected = {
        pid: guess
        for pid, guess in (earlier.guesses if earlier else {}).items()
        if _is_decided(pack.line(pid))
    }
    products = {line.pid: line.product for line in reviewed(pack, ()).wanted}
    products |= {pid: guess.product for pid, guess in corrected.items()}
    return Proposal(
        products=tuple(products.values()), listed=_listed(pack), guesses=guesses | corrected
    )


def with_top_up(approved: Proposal | None, pack: Pack) -> Proposal:
    """Return the proposal of an approved cart, if there is one, with a top-up's list added."""
    listed = _listed(pack)
    if approved is None:
        return Proposal(products=(), listed=listed)
    guesses = {pid: guess for pid, guess in approved.guesses.items() if pid not in listed.values()}
    return approved.but(listed=approved.listed | listed, guesses=guesses)


def at_checkout(proposal: Proposal, claims: Claims, decisions: Decisions) -> Proposal:
    """Return the proposal without what sold out, or the guesses that were undone or never sent."""
    sold_out = {pid for pid, claim in claims.items() if not claim.product.available}
    offered = (claims.keys() | decisions.keys()) - sold_out
    return proposal.but(
        products=tuple(product for product in proposal.products if product.pid not in sold_out),
        guesses={pid: guess for pid, guess in proposal.guesses.items() if pid in offered},
    )


def _listed(pack: Pack) -> dict[str, str]:
    return {fold(entry.item): entry.pid for entry in pack.entries if entry.pid}


def _is_decided(line: Line | None) -> bool:
    return line is not None and line.reason.code in DECIDED
