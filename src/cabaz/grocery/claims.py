"""Whose is each line of the cart: the person's amount, and what we added to it."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal

from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.grocery.values import Value


class Claim(Value):
    """Kept across runs for every product that we wrote, until the cart is bought or undone."""

    product: Product
    theirs: Decimal
    """What undo restores."""
    left: Decimal
    """What the line held when we last looked."""
    writing: Decimal | None = None
    """Set just before a write and cleared after it, so that a crash is not taken for a person."""
    denied: Decimal | None = None
    """An amount that the shop would not give, and that is not worth asking for again."""
    chosen: Decimal | None = None
    """An amount that the person chose. No later draft changes it."""
    listed: Decimal | None = None
    """An amount from a list that was approved. It holds until a newer list says otherwise."""
    moved_at: datetime | None = None
    """When we noticed that the person had changed the line on the shop."""
    note: str = ""

    def handed_over(self, amount: Decimal, now: datetime) -> "Claim":
        return Claim(product=self.product, theirs=amount, left=amount, chosen=amount, moved_at=now)


Claims = Mapping[str, Claim]


def before_write(claim: Claim | None, change: CartChange) -> Claim:
    claim = claim or Claim(product=change.product, theirs=change.before, left=change.before)
    return claim.but(product=change.product, writing=change.quantity, note=change.note)


def after_write(claim: Claim, written: Written, now: datetime) -> Claim:
    if written.outcome == "moved":
        return claim.handed_over(written.quantity, now)
    sold_out = written.outcome == "unavailable"
    return claim.but(
        product=claim.product.but(available=False) if sold_out else claim.product,
        left=written.quantity,
        writing=None,
        denied=claim.writing if written.outcome == "short" else None,
    )


def observe(claims: Claims, cart: Cart, now: datetime) -> dict[str, Claim]:
    """Bring the claims up to date with a cart that was just read."""
    return {pid: _observed(claim, cart.quantity(pid), now) for pid, claim in claims.items()}


def _observed(claim: Claim, amount: Decimal, now: datetime) -> Claim:
    if claim.writing is None:
        return claim if amount == claim.left else claim.handed_over(amount, now)
    # A write was cut short. It can have left anything up to its target, even nothing (lowering is
    # remove-and-add), and more than that when the shop read kilos as pieces.
    if amount <= max(claim.left, claim.writing) or claim.product.weighed:
        return claim.but(left=amount, writing=None)
    return claim.handed_over(amount, now)


def undoing(claims: Claims, cart: Cart) -> list[CartChange]:
    """The changes that give the person back their own amounts."""
    changes = []
    for pid, claim in claims.items():
        line = cart.line(pid)
        if claim.left == claim.theirs or (line and claim.theirs and not line.product.available):
            continue  # Lowering a sold-out line would lose it: it cannot be added again.
        changes.append(
            CartChange(
                product=line.product if line else claim.product,
                before=claim.left,
                quantity=claim.theirs,
                note=line.note if line else claim.note,
            )
        )
    return changes
