"""Rebuilds the record of whose each line is from the journal, when the memory has been lost."""

from collections.abc import Iterator

from cabaz.agents import follow_ups, tools
from cabaz.agents.coordinator import shopping
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import skipping_damage
from cabaz.basket.status import Status
from cabaz.grocery.ownership import Answered, Approved, CartEvent, NotApplied, Read, Released, Sent
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.runtime import Event

_GRAPHS = (shopping.name, follow_ups.approval.name, follow_ups.undo.name)


def recover_ownership(basket: Basket) -> None:
    """Do nothing unless the journal has runs that the memory knows nothing of. Hold the lock."""
    if basket.memory.knows_the_cart():
        return
    events: list[CartEvent] = []
    last_order, was_approved = None, False
    for run in reversed(basket.runtime.runs()):
        if run.graph == shopping.name:
            events += [Approved()] if was_approved else []
            was_approved = run.status == Status.APPROVED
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
