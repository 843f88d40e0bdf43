"""Reads where a shopping run stands from the journal."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from cabaz.agents import follow_ups, tools
from cabaz.agents.coordinator import reconcile, shopping
from cabaz.agents.state import Request
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import (
    find_run_id,
    follow_ups_not_taken_in,
    latest_run_id,
    open_follow_up,
    review_of,
)
from cabaz.basket.standing_list import with_newer_lines
from cabaz.basket.status import EDITABLE, RESUMABLE, WITHDRAWN, Status
from cabaz.grocery.learning.comparison import Comparison
from cabaz.grocery.products import Product
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.edits import Edit, is_reopened
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.grocery.values import Declined
from cabaz.runtime import Run

FRESH_FOR = timedelta(days=1)

Held = tuple[tuple[Product, Decimal], ...]


@dataclass(frozen=True)
class Report:
    run_id: str
    status: Status
    request: Request
    run: Run
    """The run at work, with its tasks, questions and error: the approval or undo if one is."""
    drafted: Pack | None
    """Before any edit. It is there as soon as the run has drafted, before the cart is written."""
    pack: Pack | None
    """With every edit applied."""
    version: int
    edits: tuple[Edit, ...]
    """The whole log. Those after version v are `edits[v - 1:]`."""
    editable: bool
    """Not yet approved or closed."""
    can_add: bool
    """Approved less than a day ago. An edit reopens the review, to be approved by itself."""
    reopened: bool
    stale: bool
    cart: Held | None
    """As last read back. None when it could not be read."""
    cart_url: str
    comparison: Comparison | None = None
    """Of the household's last draft with its order."""

    def require_pack(self) -> Pack:
        if not self.pack:
            raise Declined("run.no_pack", status=self.status.message)
        return self.pack

    def require_editable(self) -> None:
        if not self.editable:
            raise Declined("edit.closed", status=self.status.message)


def own_status(basket: Basket, run_id: str) -> Status:
    """Return the status of the shopping run itself, whatever approval or undo is under way."""
    status = Status(basket.runtime.get(run_id).status)
    if status == Status.IN_REVIEW and run_id != latest_run_id(basket):
        return Status.SUPERSEDED  # It is recorded so once the newer run has a review of its own.
    if status != Status.APPROVED:
        return status
    cut_short = _graphs_that_wrote_since(basket, run_id)
    if follow_ups.undo.name in cut_short:
        return Status.PARTLY_UNDONE
    changed = cut_short or is_reopened(review_of(basket, run_id).edits)
    return Status.IN_REVIEW if changed and run_id == latest_run_id(basket) else status


def report(basket: Basket, run_id: str | None = None) -> Report:
    run_id = find_run_id(basket, run_id)
    review, own = review_of(basket, run_id), own_status(basket, run_id)
    follow_up, drafted = open_follow_up(basket, run_id), review.pack
    if follow_up is None:
        status = own
    elif follow_up.status != "success":
        status = Status(follow_up.status)
    elif own == Status.CANCELLED:  # It was undone before it had a review, and so has no state.
        drafted = basket.runtime.result(follow_up.id, follow_ups.confirm_undone)
        status = Status.PARTLY_UNDONE if follow_ups.left_something(drafted) else Status.UNDONE
    else:  # It was cut off just before its result was taken in.
        status = Status.INTERRUPTED
    request, run = basket.runtime.input(shopping, run_id), basket.runtime.get(run_id)
    if drafted is None and own in RESUMABLE and _has_draft(run):
        drafted = basket.runtime.result(run_id, reconcile)
    if drafted and own == Status.IN_REVIEW:
        drafted = with_newer_lines(basket, run_id, drafted, request.shopping_list)
    pack = drafted and reviewed(drafted, () if status in WITHDRAWN else review.edits)
    stale = bool(pack and abs(basket.clock.now() - pack.checked_at) > FRESH_FOR)
    return Report(
        run_id=run_id,
        status=status,
        request=request,
        run=follow_up or run,
        drafted=drafted,
        pack=pack,
        version=review.version,
        edits=review.edits,
        editable=own in EDITABLE,
        can_add=status == Status.APPROVED and not stale and run_id == latest_run_id(basket),
        reopened=(own, run.status) == (Status.IN_REVIEW, Status.APPROVED),
        stale=stale,
        cart=_cart(basket, run_id, drafted),
        cart_url=basket.shop.cart_url,
        comparison=basket.memory.last_comparison(),
    )


def _has_draft(run: Run) -> bool:
    return any((task.name, task.state) == (reconcile.name, "success") for task in run.tasks)


def _graphs_that_wrote_since(basket: Basket, run_id: str) -> set[str]:
    """Return the kinds of follow-up that have changed the cart since the review last saw it."""
    runs, writes = follow_ups_not_taken_in(basket, run_id), tools.set_quantity.name
    return {run.graph for run in runs if any(basket.runtime.trace(run.id, tool=writes))}


def _cart(basket: Basket, run_id: str, pack: Pack | None) -> Held | None:
    """Return the cart as the pack has it, with whatever runs that stopped short saw since."""
    held = {line.pid: (line.product, line.in_cart) for line in pack.lines} if pack else None
    own = basket.runtime.get(run_id)
    since = [own] if pack is None or own.status in RESUMABLE else []
    if own.status == Status.IN_REVIEW:
        since += _cancelled_reruns(basket, own)
    since += follow_ups_not_taken_in(basket, run_id)
    for event in (e for run in since if not run.driven for e in basket.runtime.trace(run.id)):
        if event.output and event.tool == tools.read_cart.name:
            lines = Cart.model_validate(event.output).lines
            held = {line.product.pid: (line.product, line.quantity) for line in lines}
        elif event.output and event.tool == tools.set_quantity.name and held is not None:
            product = CartChange.model_validate(event.input["change"]).product
            held[product.pid] = (product, Written.model_validate(event.output).quantity)
    return None if held is None else tuple(line for line in held.values() if line[1])


def _cancelled_reruns(basket: Basket, run: Run) -> list[Run]:
    """Return the newest run, if it was cancelled and this one's cart has not been read since."""
    (newest,) = basket.runtime.runs(shopping, limit=1)
    checked = next(iter(basket.runtime.runs(follow_ups.approval, limit=1)), None)
    if newest.status != Status.CANCELLED or (checked and checked.id.startswith(f"{run.id}.")):
        return []
    return [newest]
