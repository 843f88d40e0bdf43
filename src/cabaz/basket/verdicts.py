"""Approve, refresh, reject and undo. Only a person's surface calls these."""

from collections.abc import Callable

from cabaz.agents import follow_ups
from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import Verdict, Withdrawal
from cabaz.agents.history import BOUGHT
from cabaz.agents.state import AWAITING_APPROVAL, Deps
from cabaz.basket.basket import Basket
from cabaz.basket.report import (
    Report,
    find_run_id,
    follow_ups_of,
    latest_run_id,
    open_follow_up,
    report,
    review_of,
)
from cabaz.grocery.review.edits import Rechecked, reviewed
from cabaz.grocery.review.lessons import approved_rules, chosen_amounts, listed_amounts
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.values import LISBON, Declined, Value
from cabaz.runtime import Event, Failure, Graph, Run

Watcher = Callable[[Event], None]


class Outdated(Declined):
    """The pack changed after the person saw it. Show `Report.edits[seen - 1:]`, then ask again."""


async def approve(
    basket: Basket, run_id: str | None, *, version: int, by: str, watch: Watcher | None = None
) -> Report:
    """Write the pack that was seen at `version`, and read it back.

    The status stays `awaiting-user-approval` when a line sold out or grew dearer, or when someone
    edited the pack meanwhile.
    """
    run_id = _awaiting(basket, run_id, version)
    async with basket.lock_cart("run.doing_approval") as deps:
        seen = report(basket, _awaiting(basket, run_id, version))
        if seen.stale:
            fresh = await _check(basket, run_id, by, deps, watch, write=False)
            if fresh.status != AWAITING_APPROVAL or _differs(seen, fresh):
                return fresh
        return await _check(basket, run_id, by, deps, watch, write=True)


async def refresh(
    basket: Basket, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Check the pack against today's cart, prices and slots, writing nothing."""
    async with basket.lock_cart("run.doing_approval") as deps:
        return await _check(basket, _awaiting(basket, run_id), by, deps, watch, write=False)


async def reject(
    basket: Basket, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Turn the pack down, and take the draft out of the cart."""
    return await _withdraw(basket, _awaiting(basket, run_id), "rejected", by, watch)


async def undo(
    basket: Basket, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Take back our own changes to the cart, and no one else's."""
    return await _withdraw(basket, find_run_id(basket, run_id), "undone", by, watch)


def _awaiting(basket: Basket, run_id: str | None, version: int | None = None) -> str:
    run_id = find_run_id(basket, run_id)
    if (status := basket.runtime.get(run_id).status) != AWAITING_APPROVAL:
        raise Declined("run.not_awaiting", run=run_id, status=f"status.{status}")
    if version not in (None, current := review_of(basket, run_id).version):
        raise Outdated("run.outdated", seen=version, current=current)
    return run_id


def _differs(seen: Report, fresh: Report) -> bool:
    def substance(shown: Report) -> object:
        lines = shown.pack.wanted if shown.pack else ()
        return {line.pid: (line.quantity, line.product.price) for line in lines}

    return fresh.version != seen.version + 1 or substance(seen) != substance(fresh)


async def _check(
    basket: Basket, run_id: str, by: str, deps: Deps, watch: Watcher | None, *, write: bool
) -> Report:
    review = review_of(basket, run_id)
    verdict = Verdict(
        pack=review.pack,
        edits=review.edits,
        version=review.version,
        by=by,
        slot=report(basket, run_id).request.slot,
        write=write,
    )
    return await _follow_up(basket, run_id, follow_ups.approval, verdict, deps, watch)


async def _withdraw(
    basket: Basket, run_id: str, ends_as: str, by: str, watch: Watcher | None
) -> Report:
    async with basket.lock_cart("run.doing_undo") as deps:
        status = basket.runtime.get(run_id).status
        if status == "bought":
            raise Declined("run.bought")
        if run_id != latest_run_id(basket):
            raise Declined("run.not_latest", run=run_id)
        basket.runtime.cancel(run_id, by=by)  # if it never reached its review
        pack = review_of(basket, run_id).pack or Pack(
            lines=(), checked_at=basket.clock.now(), last_order=basket.memory.cycle().last_order
        )
        withdrawal = Withdrawal(pack=pack, by=by, ends_as=ends_as)
        return await _follow_up(basket, run_id, follow_ups.undo, withdrawal, deps, watch)


async def _follow_up(
    basket: Basket, run_id: str, graph: Graph, given: Value, deps: Deps, watch: Watcher | None
) -> Report:
    abandon_follow_up(basket, run_id)
    number = len(follow_ups_of(basket, run_id)) + 1
    run = basket.runtime.start(graph, f"{run_id}.{number}", input=given)
    await drive_follow_up(basket, run, deps, watch)
    return report(basket, run_id)


def abandon_follow_up(basket: Basket, run_id: str) -> None:
    if run := open_follow_up(basket, run_id):
        basket.runtime.cancel(run.id, by="a newer request")


async def drive_follow_up(basket: Basket, run: Run, deps: Deps, watch: Watcher | None) -> None:
    """Each step of taking the result in is safe to repeat, and the last one marks it as taken."""
    runtime, run_id = basket.runtime, run.id.partition(".")[0]
    run = await runtime.resume(run.id, deps=deps, on_event=watch)
    has_review = runtime.get(run_id).status != "cancelled"
    if run.error and run.error.code == BOUGHT:
        runtime.cancel(run.id, by="a newer order")
        if has_review:
            _conclude(basket, run_id, "bought", "a newer order")
        raise Declined("run.bought")
    if run.status != "success" or not has_review:
        return
    if run.graph == follow_ups.undo.name:
        withdrawal: Withdrawal = runtime.input(follow_ups.undo, run.id)
        by, pack = withdrawal.by, runtime.result(run.id, follow_ups.confirm_undone)
        _conclude(basket, run_id, withdrawal.ends_as, by)
    else:
        verdict: Verdict = runtime.input(follow_ups.approval, run.id)
        checked = runtime.result(run.id, follow_ups.hand_over)
        by, pack = verdict.by, checked.pack
        if verdict.write and not checked.brought_back and _approved(basket, run_id, verdict):
            _learn(basket, pack, reviewed(pack, verdict.edits))
    rechecked = Rechecked(id=run.id, by=by, at=basket.clock.now())
    runtime.update(shopping, run_id, by=by, pack=pack, edits=(rechecked,))


def _approved(basket: Basket, run_id: str, verdict: Verdict) -> bool:
    """False when an edit, from any process, came after the version that was approved."""
    state_version = basket.runtime.state_version(run_id)
    if review_of(basket, run_id).version != verdict.version:
        return False
    try:
        _conclude(basket, run_id, "approved", verdict.by, state_version)
    except Failure as failure:
        if failure.code != "state_changed":
            raise
        return False
    return True


def _conclude(
    basket: Basket, run_id: str, outcome: str, by: str, expect: int | None = None
) -> None:
    if basket.runtime.get(run_id).status != outcome:
        basket.runtime.conclude(run_id, outcome, by=by, expect=expect)


def _learn(basket: Basket, proposed: Pack, approved: Pack) -> None:
    memory = basket.memory
    memory.learn(approved_rules(proposed, approved, approved.checked_at.astimezone(LISBON).date()))
    for keep in (listed_amounts, chosen_amounts):
        kept = keep(approved, memory.claims.all())
        memory.claims.put({claim.product.pid: claim for claim in kept})
