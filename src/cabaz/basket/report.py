"""Where a shopping run stands, as every surface shows it."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import confirm_undone
from cabaz.agents.state import AWAITING_APPROVAL, Request, Review
from cabaz.basket.basket import Basket
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import Edit, reviewed
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.grocery.values import BadInput, Declined
from cabaz.runtime import Failure, Run

FRESH_FOR = timedelta(days=1)
UNFINISHED = ("pending", "running", "waiting", "paused", "interrupted")
RESUMABLE = (*UNFINISHED, "failed", "budget-exhausted")


@dataclass(frozen=True)
class Report:
    run_id: str
    status: str
    """A status of the runtime, `awaiting-user-approval`, or one that follows it: `approved`,
    `rejected`, `undone`, `superseded` or `bought`."""
    request: Request
    run: Run
    """The run at work, with its tasks, questions and error: the approval or undo if one is."""
    pack: Pack | None
    """With every edit applied."""
    version: int
    edits: tuple[Edit, ...]
    """The whole log. Those after version v are `edits[v - 1:]`."""
    editable: bool
    """Not yet approved or closed."""
    stale: bool
    cart: tuple[tuple[Product, Decimal], ...] | None
    """As last read back. None when it could not be read."""
    cart_url: str

    def require_pack(self) -> Pack:
        if not self.pack:
            raise Declined("run.no_pack", status=f"status.{self.status}")
        return self.pack

    def require_editable(self) -> None:
        if not self.editable:
            raise Declined("edit.closed", status=f"status.{self.status}")


def latest_run_id(basket: Basket) -> str | None:
    return next((run.id for run in basket.runtime.runs(graph=shopping.name, limit=1)), None)


def find_run_id(basket: Basket, run_id: str | None) -> str:
    """The shopping run that an id names or belongs to; by default the latest."""
    if run_id is None:
        if latest := latest_run_id(basket):
            return latest
        raise BadInput("run.none_yet")
    run = find_run(basket, run_id.partition(".")[0])
    if not run or run.graph != shopping.name:
        raise BadInput("run.unknown", run=run_id)
    return run.id


def review_of(basket: Basket, run_id: str) -> Review:
    review: Review = basket.runtime.state(shopping, run_id)
    return review


def follow_ups_of(basket: Basket, run_id: str) -> list[Run]:
    """Its approvals, refreshes and undos, oldest first. Their ids are `RUN.1`, `RUN.2`..."""
    runs: list[Run] = []
    while run := find_run(basket, f"{run_id}.{len(runs) + 1}"):
        runs.append(run)
    return sorted(runs, key=lambda run: run.created_at)  # The id of a pruned one is used again.


def open_follow_up(basket: Basket, run_id: str) -> Run | None:
    """The latest one, unless it was cancelled or its result is already part of the review."""
    last = next(reversed(follow_ups_of(basket, run_id)), None)
    if last is None or last.status == "cancelled":
        return None
    closed = basket.runtime.get(run_id).status in ("superseded", "bought")
    edits = review_of(basket, run_id).edits
    taken_in = any(edit.id == last.id and edit.at >= last.created_at for edit in edits)
    return None if closed or taken_in else last


def report(basket: Basket, run_id: str | None = None) -> Report:
    run_id = find_run_id(basket, run_id)
    own, review = basket.runtime.get(run_id), review_of(basket, run_id)
    run = open_follow_up(basket, run_id) or own
    status = run.status
    withdrawn = status in ("undone", "rejected")  # and the edits with it
    pack = reviewed(review.pack, () if withdrawn else review.edits) if review.pack else None
    if status == "success" and own.status == "cancelled":  # undone before it had a review
        status, pack = "undone", basket.runtime.result(run.id, confirm_undone)
    elif status == "success":  # cut off just before its result was taken in
        status = "interrupted"
    return Report(
        run_id=run_id,
        status=status,
        request=basket.runtime.input(shopping, run_id),
        run=run,
        pack=pack,
        version=review.version,
        edits=review.edits,
        editable=own.status in (AWAITING_APPROVAL, *UNFINISHED),
        stale=bool(pack and basket.clock.now() - pack.checked_at > FRESH_FOR),
        cart=_cart(basket, run, pack),
        cart_url=basket.shop.cart_url,
    )


def find_run(basket: Basket, run_id: str) -> Run | None:
    try:
        return basket.runtime.get(run_id)
    except Failure as failure:
        if failure.code == "unknown_run":
            return None
        raise


def _cart(
    basket: Basket, run: Run, pack: Pack | None
) -> tuple[tuple[Product, Decimal], ...] | None:
    """A run that stopped on its way knows more than the pack: its last read, and writes since."""
    held = {line.pid: (line.product, line.in_cart) for line in pack.lines} if pack else None
    stopped_short = pack is None or run.status in RESUMABLE
    for event in basket.runtime.trace(run.id) if stopped_short and not run.driven else ():
        if event.output and event.tool == tools.read_cart.name:
            lines = Cart.model_validate(event.output).lines
            held = {line.product.pid: (line.product, line.quantity) for line in lines}
        elif event.output and event.tool == tools.set_quantity.name and held is not None:
            product = CartChange.model_validate(event.input["change"]).product
            held[product.pid] = (product, Written.model_validate(event.output).quantity)
    return None if held is None else tuple(line for line in held.values() if line[1])
