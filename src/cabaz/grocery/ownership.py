"""Works out which part of each cart line is ours, from what was read, sent and answered.

`apply` is the only function that changes a claim. A line with no claim is the person's.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.grocery.values import Value


class Claim(Value):
    """What we know of a line that we sent a change for, until the cart is bought or undone."""

    product: Product
    theirs: Decimal
    """The person's own amount, which undo restores."""
    left: Decimal
    """What the line held when it was last seen."""
    approved: Decimal | None = None
    """What it held when a cart was last approved, which rejecting a later draft restores."""
    writing: Decimal | None = None
    """The target of a change that was sent and not yet answered."""
    denied: Decimal | None = None
    """An amount that the shop would not give, and that is not worth asking for again."""
    moved_at: datetime | None = None
    """When the person's latest change was noticed. It tells changes apart, and orders nothing."""
    in_doubt: bool = False
    """That change came under an unanswered write, so it may have been ours."""
    note: str = ""
    """The person's note to the picker, kept since lowering a line removes it for a moment."""


Claims = Mapping[str, Claim]


@dataclass(frozen=True)
class Read:
    cart: Cart
    at: datetime


@dataclass(frozen=True)
class Sent:
    change: CartChange


@dataclass(frozen=True)
class Answered:
    pid: str
    written: Written
    at: datetime


@dataclass(frozen=True)
class NotApplied:
    """A change failed, and the line was then seen to hold what it held before."""

    pid: str


@dataclass(frozen=True)
class Restocked:
    product: Product


@dataclass(frozen=True)
class Approved:
    """The person approved the cart with these amounts."""

    amounts: Mapping[str, Decimal]


@dataclass(frozen=True)
class Released:
    """Every line is the person's from now on, except for those kept."""

    kept: frozenset[str] = frozenset()


CartEvent = Read | Sent | Answered | NotApplied | Restocked | Approved | Released


def apply(claims: Claims, event: CartEvent) -> dict[str, Claim]:
    """Return the claims as they stand after one more event."""
    match event:
        case Read(cart, at):
            return {pid: _after_read(claim, cart, at) for pid, claim in claims.items()}
        case Sent(change):
            pid, before = change.product.pid, change.before
            claim = claims.get(pid) or Claim(product=change.product, theirs=before, left=before)
            claim = claim.but(product=change.product, writing=change.quantity, note=change.note)
            return {**claims, pid: claim}
        case Answered(pid, written, at) if pid in claims:
            return {**claims, pid: _after_answer(claims[pid], written, at)}
        case NotApplied(pid) if pid in claims:
            return {**claims, pid: claims[pid].but(writing=None)}
        case Restocked(product) if product.pid in claims:
            return {**claims, product.pid: claims[product.pid].but(product=product)}
        case Approved(amounts):
            return {pid: claim.but(approved=amounts.get(pid)) for pid, claim in claims.items()}
        case Released(kept):
            return {pid: claim for pid, claim in claims.items() if pid in kept}
    return dict(claims)


def _after_read(claim: Claim, cart: Cart, at: datetime) -> Claim:
    line, amount = cart.line(claim.product.pid), cart.quantity(claim.product.pid)
    ours = [claim.left]
    if (target := claim.writing) is not None:  # Only what that write explains exactly is ours.
        ours += [target, (line.product if line else claim.product).rounded(target)]
        ours += [Decimal(0)] if target < claim.left else []  # Lowering is remove-and-add.
    if amount in ours:
        return claim.but(left=amount, writing=None)
    return _given_up(claim, amount, at).but(in_doubt=target is not None)


def _after_answer(claim: Claim, written: Written, at: datetime) -> Claim:
    if written.outcome == "moved":
        return _given_up(claim, written.quantity, at)
    sold_out = written.outcome == "unavailable"
    return claim.but(
        product=claim.product.but(available=False) if sold_out else claim.product,
        left=written.quantity,
        writing=None,
        denied=claim.writing if written.outcome == "short" else None,
    )


def _given_up(claim: Claim, amount: Decimal, at: datetime) -> Claim:
    if claim.moved_at:  # Even a clock that stands still or steps back must give a new value.
        at = max(at, claim.moved_at + timedelta(microseconds=1))
    return Claim(product=claim.product, theirs=amount, left=amount, moved_at=at)


def theirs(pid: str, cart: Cart, claims: Claims) -> Decimal:
    """Return the person's own amount of a product."""
    return claims[pid].theirs if pid in claims else cart.quantity(pid)


def amount_to_restore(claim: Claim, *, keep_approved: bool) -> Decimal:
    return claim.approved if keep_approved and claim.approved is not None else claim.theirs


def undoing(claims: Claims, cart: Cart, *, keep_approved: bool) -> list[CartChange]:
    """Return the changes that take back all that we did, or all since the last approval."""
    changes = []
    for pid, claim in claims.items():
        line, target = cart.line(pid), amount_to_restore(claim, keep_approved=keep_approved)
        if claim.left == target or (line and target and not line.product.available):
            continue  # Lowering a sold-out line would lose it: it cannot be added again.
        changes.append(
            CartChange(
                product=line.product if line else claim.product,
                before=claim.left,
                quantity=target,
                note=line.note if line else claim.note,
            )
        )
    return changes
