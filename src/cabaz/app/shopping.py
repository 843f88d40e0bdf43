"""Starting a shopping run, and carrying one on."""

import secrets
from decimal import Decimal

from cabaz.agents.coordinator import shopping
from cabaz.agents.state import AWAITING_APPROVAL, Deps, Request
from cabaz.app.home import Home
from cabaz.app.report import (
    RESUMABLE,
    Report,
    find_run_id,
    latest_run_id,
    open_follow_up,
    report,
    review_of,
)
from cabaz.app.verdicts import Watcher, abandon_follow_up, drive_follow_up
from cabaz.grocery.lists import ShoppingList
from cabaz.grocery.review.edits import reviewed
from cabaz.grocery.review.lessons import chosen_amounts
from cabaz.grocery.slots import read_preference
from cabaz.grocery.values import LISBON, Declined

SIGN_IN_CODES = ("signed_out", "human_check", "bad_credentials", "sign_in_changed")
"""Questions that a person answers in the shop's own window, through `sign_in`."""


def make_request(
    home: Home,
    shopping_list: ShoppingList | None = None,
    *,
    slot: str | None = None,
    budget: Decimal | None = None,
    merge: int | None = None,
    dry_run: bool = False,
) -> Request:
    """Fills in the household's settings, and refuses a slot preference that makes no sense."""
    slot = slot or home.settings.slot
    read_preference(slot)
    return Request(
        shopping_list=shopping_list,
        slot=slot,
        budget=budget or home.settings.budget,
        merge=merge or home.settings.merge,
        dry_run=dry_run,
    )


async def prepare(home: Home, request: Request, watch: Watcher | None = None) -> Report:
    """Draft the cart. Returns at the review, or when the run fails or needs a person."""
    async with home.at_the_shop("run.doing_run") as deps:
        return await _drive(home, record_run(home, request), deps, watch)


def record_run(home: Home, request: Request) -> str:
    """Make a new run the current one, without driving it. Hold the household's lock."""
    if previous := latest_run_id(home):
        _supersede(home, previous)
    home.memory.forget_notices()
    run_id = f"{home.clock.now().astimezone(LISBON):%Y%m%d}-{secrets.token_hex(2)}"
    home.runtime.start(shopping, run_id, input=request)
    return run_id


def _supersede(home: Home, run_id: str) -> None:
    abandon_follow_up(home, run_id)
    old = review_of(home, run_id)
    home.runtime.cancel(run_id, by="a newer run")  # if it never reached its review
    if home.runtime.get(run_id).status == AWAITING_APPROVAL and old.pack:
        if old.pack.last_order == home.memory.cycle().last_order:
            # A substitute is written only on approval, even one that the person picked.
            others = tuple(choice for choice in old.pack.choices if choice.kind != "substitute")
            edited = reviewed(old.pack.but(choices=others), old.edits)
            chosen = chosen_amounts(edited, home.memory.claims.all())
            home.memory.claims.put({claim.product.pid: claim for claim in chosen})
        home.runtime.conclude(run_id, "superseded", by="a newer run")


async def resume(home: Home, run_id: str | None = None, watch: Watcher | None = None) -> Report:
    """Carry on with a run, or with its approval or undo. A finished one is only reported."""
    run_id = find_run_id(home, run_id)
    if (shown := report(home, run_id)).status not in RESUMABLE:
        return shown
    async with home.at_the_shop("run.doing_run") as deps:
        if run_id != latest_run_id(home):
            raise Declined("run.not_latest", run=run_id)
        return await _drive(home, run_id, deps, watch)


async def _drive(home: Home, run_id: str, deps: Deps, watch: Watcher | None) -> Report:
    if follow_up := open_follow_up(home, run_id):
        await drive_follow_up(home, follow_up, deps, watch)
    else:
        await home.runtime.resume(run_id, deps=deps, on_event=watch)
    return report(home, run_id)


def needs_sign_in(shown: Report) -> bool:
    return any(question.code in SIGN_IN_CODES for question in shown.run.questions)


async def sign_in(home: Home) -> None:
    """Open the shop's own sign-in page on this computer, and wait for the person. Then `resume`."""
    async with home.at_the_shop("run.doing_sign_in") as deps:
        await deps.shop.sign_in_by_hand()
