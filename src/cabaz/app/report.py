"""Where a shopping run stands, as every surface shows it."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.coordinator import shopping
from cabaz.agents.state import AWAITING_APPROVAL, Request, Review
from cabaz.app.home import Home
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import Edit, reviewed
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.shop import Cart
from cabaz.grocery.values import BadInput
from cabaz.runtime import Run

FRESH_FOR = timedelta(days=1)
UNFINISHED = ("running", "waiting", "paused", "interrupted")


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


def latest_run_id(home: Home) -> str | None:
    return next((run.id for run in home.runtime.runs(graph=shopping.name, limit=1)), None)


def find_run_id(home: Home, run_id: str | None) -> str:
    """The shopping run that an id names or belongs to; by default the latest."""
    if run_id is None:
        if latest := latest_run_id(home):
            return latest
        raise BadInput("run.none_yet")
    own = run_id.partition(".")[0]
    if not any(run.id == own for run in home.runtime.runs(graph=shopping.name)):
        raise BadInput("run.unknown", run=run_id)
    return own


def review_of(home: Home, run_id: str) -> Review:
    return home.runtime.state(shopping, run_id)


def report(home: Home, run_id: str | None = None) -> Report:
    run_id = find_run_id(home, run_id)
    own, review = home.runtime.get(run_id), review_of(home, run_id)
    run = home.runtime.get(review.follow_up) if review.follow_up else own
    # A follow-up that ended well but was never taken in was cut off at the very end.
    status = "interrupted" if run is not own and run.status == "success" else run.status
    pack = reviewed(review.pack, review.edits) if review.pack else None
    return Report(
        run_id=run_id,
        status=status,
        request=Request.model_validate(own.input),
        run=run,
        pack=pack,
        version=review.version,
        edits=review.edits,
        editable=own.status in (AWAITING_APPROVAL, *UNFINISHED),
        stale=bool(pack and home.runtime.now() - pack.checked_at > FRESH_FOR),
        cart=_cart(home, run, pack),
        cart_url=home.shop.cart_url,
    )


def _cart(home: Home, run: Run, pack: Pack | None) -> tuple[tuple[Product, Decimal], ...] | None:
    if pack:
        return tuple((line.product, line.in_cart) for line in pack.lines if line.in_cart)
    reads = [s for s in home.runtime.trace(run=run.id, tool=tools.read_cart.name) if s.result]
    if not reads:
        return None
    return tuple(
        (line.product, line.quantity) for line in Cart.model_validate(reads[-1].result).lines
    )
