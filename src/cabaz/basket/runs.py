"""Starting a shopping run, and carrying one on."""

import secrets

from cabaz.agents.coordinator import shopping
from cabaz.agents.state import AWAITING_APPROVAL, Deps, Request
from cabaz.basket.basket import Basket
from cabaz.basket.report import (
    RESUMABLE,
    Report,
    find_run_id,
    latest_run_id,
    open_follow_up,
    report,
    review_of,
)
from cabaz.basket.verdicts import Watcher, abandon_follow_up, drive_follow_up
from cabaz.grocery.review.edits import reviewed
from cabaz.grocery.review.lessons import chosen_amounts
from cabaz.grocery.values import LISBON, Declined

SIGN_IN_CODES = ("signed_out", "human_check", "bad_credentials", "sign_in_changed")
"""Questions that a person answers in the shop's own window, through `sign_in`."""


async def prepare(basket: Basket, request: Request, watch: Watcher | None = None) -> Report:
    """Draft the cart. Returns at the review, or when the run fails or needs a person."""
    async with basket.lock_cart("run.doing_run") as deps:
        return await _drive(basket, record_run(basket, request), deps, watch)


def record_run(basket: Basket, request: Request) -> str:
    """Make a new run the current one, without driving it. Hold the household's lock."""
    if previous := latest_run_id(basket):
        _supersede(basket, previous)
    basket.memory.forget_notices()
    run_id = f"{basket.clock.now().astimezone(LISBON):%Y%m%d}-{secrets.token_hex(2)}"
    basket.runtime.start(shopping, run_id, input=request)
    return run_id


def _supersede(basket: Basket, run_id: str) -> None:
    abandon_follow_up(basket, run_id)
    old = review_of(basket, run_id)
    basket.runtime.cancel(run_id, by="a newer run")  # if it never reached its review
    if basket.runtime.get(run_id).status == AWAITING_APPROVAL and old.pack:
        if old.pack.last_order == basket.memory.cycle().last_order:
            # A substitute is written only on approval, even one that the person picked.
            others = tuple(choice for choice in old.pack.choices if choice.kind != "substitute")
            edited = reviewed(old.pack.but(choices=others), old.edits)
            chosen = chosen_amounts(edited, basket.memory.claims.all())
            basket.memory.claims.put({claim.product.pid: claim for claim in chosen})
        basket.runtime.conclude(run_id, "superseded", by="a newer run")


async def resume(basket: Basket, run_id: str | None = None, watch: Watcher | None = None) -> Report:
    """Carry on with a run, or with its approval or undo. A finished one is only reported."""
    run_id = find_run_id(basket, run_id)
    if (shown := report(basket, run_id)).status not in RESUMABLE:
        return shown
    async with basket.lock_cart("run.doing_run") as deps:
        if run_id != latest_run_id(basket):
            raise Declined("run.not_latest", run=run_id)
        return await _drive(basket, run_id, deps, watch)


async def _drive(basket: Basket, run_id: str, deps: Deps, watch: Watcher | None) -> Report:
    if follow_up := open_follow_up(basket, run_id):
        await drive_follow_up(basket, follow_up, deps, watch)
    else:
        await basket.runtime.resume(run_id, deps=deps, on_event=watch)
    return report(basket, run_id)


def needs_sign_in(shown: Report) -> bool:
    return any(question.code in SIGN_IN_CODES for question in shown.run.questions)


async def sign_in(basket: Basket) -> None:
    """Open the shop's own sign-in page on this computer, and wait for the person. Then `resume`."""
    async with basket.lock_cart("run.doing_sign_in") as deps:
        await deps.shop.sign_in_by_hand()
