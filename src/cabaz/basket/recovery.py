"""Rebuilds from the journal which cart lines are cabaz's, when the memory has lost that."""

from collections.abc import Iterator

from cabaz.agents import follow_ups, tools
from cabaz.agents.coordinator import shopping
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import MOST_CANCELLED, review_of, skipping_damage
from cabaz.basket.status import WITHDRAWN, Status
from cabaz.grocery.ownership import (
    Answered,
    Approved,
    CartEvent,
    Claims,
    NotApplied,
    Read,
    Released,
    Sent,
)
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.runtime import Event

_GRAPHS = (shopping.name, follow_ups.approval.name, follow_ups.undo.name)


def recover_ownership(basket: Basket) -> None:
    """Fill in from the journal what the memory does not know of the cart. Hold the lock."""
    if not basket.memory.knows_the_cart():
        _replay_journal(basket)
    claims = basket.memory.claims()
    if claims and all(claim.approved is None for claim in claims.values()):
        with skipping_damage(basket):
            _recall_approval(basket, claims)


def _recall_approval(basket: Basket, claims: Claims) -> None:
    """Find the last approval of this cart, which a lost memory or one of format 1 does not hold."""
    runs = basket.runtime.runs(shopping, limit=MOST_CANCELLED)
    ended = next((run for run in runs if run.status in (Status.APPROVED, *WITHDRAWN)), None)
    pack = review_of(basket, ended.id).pack if ended and ended.status == Status.APPROVED else None
    if pack and pack.last_order == basket.memory.cycle().last_order:
        unmoved = {
            line.pid: line.in_cart
            for line in pack.lines
            if (claim := claims.get(line.pid))
            and claim.theirs == line.theirs
            and claim.moved_at in (None, line.moved_at)
        }
        basket.memory.record(Approved(unmoved))


def _replay_journal(basket: Basket) -> None:
    events: list[CartEvent] = []
    last_order = None
    for run in reversed(basket.runtime.runs()):
        entries: list[Event] = []
        with skipping_damage(basket):
            entries += basket.runtime.trace(run.id) if run.graph in _GRAPHS else ()
        for entry in entries:
            if entry.tool == tools.keep_last_order.name and entry.status == "success":
                if last_order != entry.input["order_id"]:
                    last_order, events = entry.input["order_id"], []
            else:
                events += _cart_events(entry)
    if events:
        with basket.memory.transaction():
            basket.memory.note_last_order(last_order)
            basket.memory.record(*events)


def _cart_events(entry: Event) -> Iterator[CartEvent]:
    if entry.tool == tools.read_cart.name and entry.output:
        yield Read(Cart.model_validate(entry.output), entry.at)
    elif entry.tool == tools.release_claims.name and entry.status == "success":
        yield Released(frozenset(entry.input["but"]))
    elif entry.tool == tools.set_quantity.name and entry.kind in ("intent", "call"):
        change = CartChange.model_validate(entry.input["change"])
        if entry.kind == "intent":
            yield Sent(change)
        elif entry.output:
            yield Answered(change.product.pid, Written.model_validate(entry.output), entry.at)
        elif entry.error and not entry.error.retryable and entry.error.code != "interrupted":
            yield NotApplied(change.product.pid)  # In doubt, what comes next is the person's.
