"""Approve, refresh, reject and undo. Only a person's surface calls these."""

from collections.abc import Callable

from cabaz.agents import follow_ups
from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import Verdict, Withdrawal
from cabaz.agents.history import BOUGHT
from cabaz.agents.state import AWAITING_APPROVAL, Deps
from cabaz.app.home import Home
from cabaz.app.report import (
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
    home: Home, run_id: str | None, *, version: int, by: str, watch: Watcher | None = None
) -> Report:
    """Write the pack that was seen at `version`, and read it back.

    The status stays `awaiting-user-approval` when a line sold out or grew dearer, or when someone
    edited the pack meanwhile.
    """
    run_id = _awaiting(home, run_id, version)
    async with home.at_the_shop("run.doing_approval") as deps:
        seen = report(home, _awaiting(home, run_id, version))
        if seen.stale:
            fresh = await _check(home, run_id, by, deps, watch, write=False)
            if fresh.status != AWAITING_APPROVAL or _differs(seen, fresh):
                return fresh
        return await _check(home, run_id, by, deps, watch, write=True)


async def refresh(
    home: Home, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Check the pack against today's cart, prices and slots, writing nothing."""
    async with home.at_the_shop("run.doing_approval") as deps:
        return await _check(home, _awaiting(home, run_id), by, deps, watch, write=False)


async def reject(
    home: Home, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Turn the pack down, and take the draft out of the cart."""
    return await _withdraw(home, _awaiting(home, run_id), "rejected", by, watch)


async def undo(home: Home, run_id: str | None, *, by: str, watch: Watcher | None = None) -> Report:
    """Take back our own changes to the cart, and no one else's."""
    return await _withdraw(home, find_run_id(home, run_id), "undone", by, watch)


def _awaiting(home: Home, run_id: str | None, version: int | None = None) -> str:
    run_id = find_run_id(home, run_id)
    if (status := home.runtime.get(run_id).status) != AWAITING_APPROVAL:
        raise Declined("run.not_awaiting", run=run_id, status=f"status.{status}")
    if version not in (None, current := review_of(home, run_id).version):
        raise Outdated("run.outdated", seen=version, current=current)
    return run_id


def _differs(seen: Report, fresh: Report) -> bool:
    def substance(shown: Report) -> object:
        lines = shown.pack.wanted if shown.pack else ()
        return {line.pid: (line.quantity, line.product.price) for line in lines}

    return fresh.version != seen.version + 1 or substance(seen) != substance(fresh)


async def _check(
    home: Home, run_id: str, by: str, deps: Deps, watch: Watcher | None, *, write: bool
) -> Report:
    review = review_of(home, run_id)
    verdict = Verdict(
        pack=review.pack,
        edits=review.edits,
        version=review.version,
        by=by,
        slot=report(home, run_id).request.slot,
        write=write,
    )
    return await _follow_up(home, run_id, follow_ups.approval, verdict, deps, watch)


async def _withdraw(
    home: Home, run_id: str, ends_as: str, by: str, watch: Watcher | None
) -> Report:
    async with home.at_the_shop("run.doing_undo") as deps:
        status = home.runtime.get(run_id).status
        if status == "bought":
            raise Declined("run.bought")
        if run_id != latest_run_id(home):
            raise Declined("run.not_latest", run=run_id)
        home.runtime.cancel(run_id, by=by)  # if it never reached its review
        pack = review_of(home, run_id).pack or Pack(
            lines=(), checked_at=home.clock.now(), last_order=home.memory.cycle().last_order
        )
        withdrawal = Withdrawal(pack=pack, by=by, ends_as=ends_as)
        return await _follow_up(home, run_id, follow_ups.undo, withdrawal, deps, watch)


async def _follow_up(
    home: Home, run_id: str, graph: Graph, given: Value, deps: Deps, watch: Watcher | None
) -> Report:
    abandon_follow_up(home, run_id)
    number = len(follow_ups_of(home, run_id)) + 1
    run = home.runtime.start(graph, f"{run_id}.{number}", input=given)
    await drive_follow_up(home, run, deps, watch)
    return report(home, run_id)


def abandon_follow_up(home: Home, run_id: str) -> None:
    if run := open_follow_up(home, run_id):
        home.runtime.cancel(run.id, by="a newer request")


async def drive_follow_up(home: Home, run: Run, deps: Deps, watch: Watcher | None) -> None:
    """Each step of taking the result in is safe to repeat, and the last one marks it as taken."""
    runtime, run_id = home.runtime, run.id.partition(".")[0]
    run = await runtime.resume(run.id, deps=deps, on_event=watch)
    has_review = runtime.get(run_id).status != "cancelled"
    if run.error and run.error.code == BOUGHT:
        runtime.cancel(run.id, by="a newer order")
        if has_review:
            _conclude(home, run_id, "bought", "a newer order")
        raise Declined("run.bought")
    if run.status != "success" or not has_review:
        return
    if run.graph == follow_ups.undo.name:
        withdrawal: Withdrawal = runtime.input(follow_ups.undo, run.id)
        by, pack = withdrawal.by, runtime.result(run.id, follow_ups.confirm_undone)
        _conclude(home, run_id, withdrawal.ends_as, by)
    else:
        verdict: Verdict = runtime.input(follow_ups.approval, run.id)
        checked = runtime.result(run.id, follow_ups.hand_over)
        by, pack = verdict.by, checked.pack
        if verdict.write and not checked.brought_back and _approved(home, run_id, verdict):
            _learn(home, pack, reviewed(pack, verdict.edits))
    rechecked = Rechecked(id=run.id, by=by, at=home.clock.now())
    runtime.update(shopping, run_id, by=by, pack=pack, edits=(rechecked,))


def _approved(home: Home, run_id: str, verdict: Verdict) -> bool:
    """False when an edit, from any process, came after the version that was approved."""
    state_version = home.runtime.state_version(run_id)
    if review_of(home, run_id).version != verdict.version:
        return False
    try:
        _conclude(home, run_id, "approved", verdict.by, state_version)
    except Failure as failure:
        if failure.code != "state_changed":
            raise
        return False
    return True


def _conclude(home: Home, run_id: str, outcome: str, by: str, expect: int | None = None) -> None:
    if home.runtime.get(run_id).status != outcome:
        home.runtime.conclude(run_id, outcome, by=by, expect=expect)


def _learn(home: Home, proposed: Pack, approved: Pack) -> None:
    memory = home.memory
    memory.learn(approved_rules(proposed, approved, approved.checked_at.astimezone(LISBON).date()))
    for keep in (listed_amounts, chosen_amounts):
        kept = keep(approved, memory.claims.all())
        memory.claims.put({claim.product.pid: claim for claim in kept})
