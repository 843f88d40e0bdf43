"""Approve, refresh, reject and undo. Only a person's surface calls these."""

from collections.abc import Callable

from cabaz.agents import follow_ups
from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import Verdict, Withdrawal
from cabaz.agents.history import BOUGHT
from cabaz.agents.state import AWAITING_APPROVAL, Deps
from cabaz.app.editing import new_edit_id
from cabaz.app.home import Home
from cabaz.app.report import UNFINISHED, Report, find_run_id, latest_run_id, report, review_of
from cabaz.grocery.review.edits import Rechecked, reviewed
from cabaz.grocery.review.lessons import approved_rules, chosen_amounts
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.values import LISBON, Refused, Value
from cabaz.runtime import Event, Graph

Watcher = Callable[[Event], None]


class Outdated(Refused):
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
        raise Refused("run.not_awaiting", run=run_id, status=f"status.{status}")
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
            raise Refused("run.bought")
        if run_id != latest_run_id(home):
            raise Refused("run.not_latest", run=run_id)
        if status in UNFINISHED:
            home.runtime.cancel(run_id, by=by)
        pack = review_of(home, run_id).pack or Pack(
            lines=(), checked_at=home.runtime.now(), last_order=home.memory.cycle().last_order
        )
        withdrawal = Withdrawal(pack=pack, by=by, ends_as=ends_as)
        return await _follow_up(home, run_id, follow_ups.undo, withdrawal, deps, watch)


async def _follow_up(
    home: Home, run_id: str, graph: Graph, given: Value, deps: Deps, watch: Watcher | None
) -> Report:
    abandon_follow_up(home, run_id)
    earlier = [run for run in home.runtime.runs() if run.id.startswith(f"{run_id}.")]
    follow_up = f"{run_id}.{len(earlier) + 1}"
    home.runtime.start(graph, follow_up, input=given)
    home.runtime.update(shopping, run_id, by=graph.name, follow_up=follow_up)
    await drive_follow_up(home, run_id, deps, watch)
    return report(home, run_id)


def abandon_follow_up(home: Home, run_id: str) -> None:
    if follow_up := review_of(home, run_id).follow_up:
        if home.runtime.get(follow_up).status in UNFINISHED:
            home.runtime.cancel(follow_up, by="a newer request")
        home.runtime.update(shopping, run_id, by="a newer request", follow_up=None)


async def drive_follow_up(home: Home, run_id: str, deps: Deps, watch: Watcher | None) -> None:
    """Each step of taking the result in is safe to repeat, and the last one marks it as taken."""
    runtime = home.runtime
    run = await runtime.resume(review_of(home, run_id).follow_up, deps=deps, on_event=watch)
    if run.error and run.error.error_code == BOUGHT:
        _conclude(home, run_id, "bought", "a newer order")
        abandon_follow_up(home, run_id)
        raise Refused("run.bought")
    if run.status == "cancelled":
        abandon_follow_up(home, run_id)
    if run.status != "success":
        return
    if run.graph == follow_ups.undo.name:
        withdrawal = Withdrawal.model_validate(run.input)
        by, pack = withdrawal.by, runtime.result(run.id, follow_ups.confirm_undone)
        _conclude(home, run_id, withdrawal.ends_as, by)
    else:
        verdict, checked = (
            Verdict.model_validate(run.input),
            runtime.result(run.id, follow_ups.hand_over),
        )
        by, pack = verdict.by, checked.pack
        unchanged = review_of(home, run_id).version == verdict.version
        if verdict.write and unchanged and not checked.brought_back:
            _conclude(home, run_id, "approved", by)
            _learn(home, pack, reviewed(pack, verdict.edits))
    rechecked = Rechecked(id=new_edit_id(), by=by, at=runtime.now())
    runtime.update(shopping, run_id, by=by, pack=pack, edits=(rechecked,), follow_up=None)


def _conclude(home: Home, run_id: str, outcome: str, by: str) -> None:
    if home.runtime.get(run_id).status != outcome:
        home.runtime.conclude(run_id, outcome, by=by)


def _learn(home: Home, proposed: Pack, approved: Pack) -> None:
    memory = home.memory
    memory.learn(approved_rules(proposed, approved, approved.checked_at.astimezone(LISBON).date()))
    chosen = chosen_amounts(approved, memory.claims.all(), approved=True)
    memory.claims.put({claim.product.pid: claim for claim in chosen})
