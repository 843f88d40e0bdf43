"""Starts a shopping run, or resumes one."""

import secrets

from cabaz.agents.coordinator import shopping
from cabaz.agents.state import Deps, Request
from cabaz.basket.basket import Basket
from cabaz.basket.editing import check_prices_under_lock
from cabaz.basket.list_results import list_results
from cabaz.basket.lookup import (
    find_run,
    find_run_id,
    latest_run_id,
    open_follow_up,
    require_latest,
    review_of,
    skipping_damage,
)
from cabaz.basket.recovery import recover_ownership
from cabaz.basket.report import Report, own_status, report
from cabaz.basket.retention import prune_old_runs
from cabaz.basket.standing_list import note_drafted
from cabaz.basket.status import RESUMABLE, Status
from cabaz.basket.verdicts import Watcher, close_follow_up, drive_follow_up, supersede_earlier
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.decisions import decisions_in
from cabaz.grocery.review.edits import Change, standing
from cabaz.grocery.values import LISBON
from cabaz.runtime import Run

SIGN_IN_CODES = (
    "signed_out",
    "human_check",
    "bad_credentials",
    "sign_in_changed",
    "sign_in_blocked",
)
"""Questions that a person answers in the shop's own window, through `sign_in`."""


async def prepare(basket: Basket, request: Request, watch: Watcher | None = None) -> Report:
    """Draft the cart. Returns at the review, or when the run fails or needs a person."""
    async with basket.lock_cart("run.doing_run") as deps:
        return await _drive(basket, record_run(basket, request), deps, watch)


def record_run(basket: Basket, request: Request) -> str:
    """Make a new run the latest one, without driving it. Hold the household's lock."""
    recover_ownership(basket)
    early_edits: list[Change] = []
    if previous := latest_run_id(basket):
        with skipping_damage(basket):
            if own_status(basket, previous) in RESUMABLE:
                early_edits = standing(review_of(basket, previous).edits)
            close_follow_up(basket, previous)
            _carry_over(basket, previous)
            if own_status(basket, previous) == Status.IN_REVIEW:
                supersede_earlier(basket, previous)
            basket.runtime.cancel(previous, by="a newer run")  # if it never reached its review
    prune_old_runs(basket)
    basket.memory.forget_notices()
    day = f"{basket.clock.now().astimezone(LISBON):%Y%m%d}"
    while find_run(basket, run_id := f"{day}-{secrets.token_hex(3)}"):
        pass
    basket.runtime.start(shopping, run_id, input=request)
    if early_edits:  # Their run never reached its review, so they belong to this one.
        basket.runtime.update(shopping, run_id, by=early_edits[-1].by, edits=tuple(early_edits))
    return run_id


def _carry_over(basket: Basket, run_id: str) -> None:
    """Keep what the person decided in a run, for the one that follows it."""
    memory, review, status = basket.memory, review_of(basket, run_id), own_status(basket, run_id)
    pack, earlier = review.pack, memory.decisions()
    if status == Status.IN_REVIEW and pack and pack.last_order == memory.cycle().last_order:
        memory.replace_decisions(decisions_in(pack, review.edits, earlier, approved=False))


async def resume(basket: Basket, run_id: str | None = None, watch: Watcher | None = None) -> Report:
    """Resume a run, or its approval or undo. A finished one is only reported."""
    run_id = find_run_id(basket, run_id)
    if (shown := report(basket, run_id)).status not in RESUMABLE:
        return shown
    async with basket.lock_cart("run.doing_run") as deps:
        require_latest(basket, run_id)
        recover_ownership(basket)
        return await _drive(basket, run_id, deps, watch)


async def _drive(basket: Basket, run_id: str, deps: Deps, watch: Watcher | None) -> Report:
    if follow_up := open_follow_up(basket, run_id):
        await drive_follow_up(basket, follow_up, deps, watch)
    else:
        run = await basket.runtime.resume(run_id, deps=deps, on_event=watch)
        await open_review(basket, run, deps)
    return report(basket, run_id)


async def open_review(basket: Basket, run: Run, deps: Deps) -> None:
    """If a run has reached its review, close earlier drafts and price what was added meanwhile."""
    if run.status == Status.IN_REVIEW:
        supersede_earlier(basket, run.id)
        review = review_of(basket, run.id)
        if pack := review.pack:
            listed = list_results(reviewed(pack, review.edits))
            note_drafted(basket, pack, {r.entry.text: r.line.pid for r in listed if r.line})
        if edits := review.edits:
            await check_prices_under_lock(basket, run.id, deps, edits[-1].by)


def needs_sign_in(shown: Report) -> bool:
    return any(question.code in SIGN_IN_CODES for question in shown.run.questions)


async def sign_in(basket: Basket) -> None:
    """Open the shop's own sign-in page on this computer, and wait for the person. Then `resume`."""
    async with basket.lock_cart("run.doing_sign_in") as deps:
        await deps.shop.sign_in_by_hand()
