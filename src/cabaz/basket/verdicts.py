"""Approves, refreshes, rejects and undoes a draft. Only a person's surface calls these."""

from collections.abc import Callable

from cabaz.agents import follow_ups
from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import Verdict, Withdrawal
from cabaz.agents.history import BOUGHT
from cabaz.agents.state import Deps, Review
from cabaz.basket import standing_list
from cabaz.basket.basket import Basket
from cabaz.basket.editing import take_back_since_approval
from cabaz.basket.list_results import list_results
from cabaz.basket.lookup import (
    MOST_CANCELLED,
    find_run_id,
    follow_ups_of,
    last_follow_up_number,
    open_follow_up,
    pack_if_readable,
    require_latest,
    review_of,
    skipping_damage,
)
from cabaz.basket.recovery import recover_ownership
from cabaz.basket.report import Report, own_status, report
from cabaz.basket.status import RESUMABLE, Status
from cabaz.grocery.ownership import Approved
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.comparing import promised
from cabaz.grocery.review.decisions import decisions_in
from cabaz.grocery.review.edits import Priced, Rechecked
from cabaz.grocery.review.lessons import approved_rules, ended_rules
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

    The run stays in review when a line is no longer as it was seen, or when someone edited the
    pack meanwhile.
    """
    run_id = find_run_id(basket, run_id)
    _require_seen(basket, run_id, version)  # Refuse before waiting for the lock.
    async with basket.lock_cart("run.doing_approval") as deps:
        review, seen = _require_seen(basket, run_id, version), report(basket, run_id)
        if seen.stale:
            fresh = await _check(basket, run_id, review, by, deps, watch, write=False)
            review = review_of(basket, run_id)
            before, after = seen.require_pack(), fresh.require_pack()
            unchanged = (
                review.version == seen.version + 1
                and promised(before) == promised(after)
                and before.total_with_delivery == after.total_with_delivery
            )
            if fresh.status != Status.IN_REVIEW or not unchanged:
                return fresh
        return await _check(basket, run_id, review, by, deps, watch, write=True)


async def refresh(
    basket: Basket, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Check the pack against today's cart, prices and slots, writing nothing."""
    run_id = find_run_id(basket, run_id)
    async with basket.lock_cart("run.doing_approval") as deps:
        _require_in_review(basket, run_id)
        return await _check(basket, run_id, review_of(basket, run_id), by, deps, watch, write=False)


async def reject(
    basket: Basket, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Turn the draft down, and put the cart back as it was when last approved, or before it."""
    run_id = find_run_id(basket, run_id)
    _require_in_review(basket, run_id)
    async with basket.lock_cart("run.doing_undo") as deps:
        _require_in_review(basket, run_id)
        if (shown := report(basket, run_id)).reopened:
            shown = take_back_since_approval(basket, shown, by=by)
            if shown.status == Status.APPROVED:  # Nothing had reached the shop.
                return shown
        approvals = (r for r in follow_ups_of(basket, run_id) if r.graph != follow_ups.undo.name)
        dry = shown.request.dry_run and not any(r.input["write"] for r in approvals)
        withdrawal = Withdrawal(
            pack=_pack(basket, run_id),
            by=by,
            ends_as=Status.REJECTED.value,
            scope="nothing" if dry else "draft",
        )
        return await _follow_up(basket, run_id, follow_ups.undo, withdrawal, deps, watch)


async def undo(
    basket: Basket, run_id: str | None, *, by: str, watch: Watcher | None = None
) -> Report:
    """Take back our own changes to the cart, and no one else's."""
    run_id = find_run_id(basket, run_id)
    async with basket.lock_cart("run.doing_undo") as deps:
        if own_status(basket, run_id) == Status.BOUGHT:
            raise Declined("run.bought")
        if run_id != basket.runtime.runs(shopping, limit=1)[0].id:
            require_latest(basket, run_id)
        supersede_earlier(basket, run_id)
        if own_status(basket, run_id) in RESUMABLE:
            basket.runtime.cancel(run_id, by=by)
        withdrawal = Withdrawal(pack=_pack(basket, run_id), by=by, ends_as=Status.UNDONE.value)
        return await _follow_up(basket, run_id, follow_ups.undo, withdrawal, deps, watch)


def supersede_earlier(basket: Basket, run_id: str) -> None:
    """Close any draft that was still waiting when this run began. Hold the household's lock."""
    runs = basket.runtime.runs(shopping, limit=MOST_CANCELLED)
    for run in runs:
        if run.status == Status.IN_REVIEW and run.id != run_id:
            with skipping_damage(basket):
                _move(basket, run.id, Status.SUPERSEDED, by="a newer run")


def close_follow_up(basket: Basket, run_id: str) -> None:
    """Take in the result of an approval or undo that was cut short, or else cancel it."""
    if run := open_follow_up(basket, run_id):
        if run.status == "success":
            _take_in(basket, run)
        else:
            basket.runtime.cancel(run.id, by="a newer request")


async def drive_follow_up(basket: Basket, run: Run, deps: Deps, watch: Watcher | None) -> None:
    run = await basket.runtime.resume(run.id, deps=deps, on_event=watch)
    if run.error and run.error.code == BOUGHT:
        basket.runtime.cancel(run.id, by="a newer order")
        if basket.runtime.get(run_id := run.id.partition(".")[0]).status != Status.CANCELLED:
            _move(basket, run_id, Status.BOUGHT, by="a newer order")
        raise Declined("run.bought")
    if run.status == "success":
        _take_in(basket, run)


def _move(basket: Basket, run_id: str, to: Status, *, by: str, expect: int | None = None) -> None:
    """Change a run's status after its review. Nothing else does, and only under the lock."""
    status = Status(basket.runtime.get(run_id).status)
    if status == to:
        return
    if not status.may_become(to):
        raise Declined("run.not_awaiting", run=run_id, status=status.message)
    basket.runtime.conclude(run_id, to.value, by=by, expect=expect)


def _require_in_review(basket: Basket, run_id: str) -> None:
    if (status := own_status(basket, run_id)) != Status.IN_REVIEW:
        raise Declined("run.not_awaiting", run=run_id, status=status.message)


def _require_seen(basket: Basket, run_id: str, version: int) -> Review:
    """Return the review, unless it has changed since that version."""
    _require_in_review(basket, run_id)
    review = review_of(basket, run_id)
    pack, seen, since = review.pack, review.edits[: version - 1], review.edits[version - 1 :]
    # A price check that only confirmed what they saw is no change.
    if not (
        pack
        and 0 < version <= review.version
        and all(isinstance(edit, Priced) for edit in since)
        and promised(reviewed(pack, seen)) == promised(reviewed(pack, review.edits))
    ):
        raise Outdated("run.outdated", seen=version, current=review.version)
    return review


def _pack(basket: Basket, run_id: str) -> Pack:
    recover_ownership(basket)
    now, last_order = basket.clock.now(), basket.memory.cycle().last_order
    return review_of(basket, run_id).pack or Pack(lines=(), checked_at=now, last_order=last_order)


async def _check(
    basket: Basket,
    run_id: str,
    review: Review,
    by: str,
    deps: Deps,
    watch: Watcher | None,
    *,
    write: bool,
) -> Report:
    recover_ownership(basket)
    verdict = Verdict(
        pack=review.pack,
        edits=review.edits,
        version=review.version,
        by=by,
        slot=basket.runtime.input(shopping, run_id).slot,
        write=write,
    )
    return await _follow_up(basket, run_id, follow_ups.approval, verdict, deps, watch)


async def _follow_up(
    basket: Basket, run_id: str, graph: Graph, given: Value, deps: Deps, watch: Watcher | None
) -> Report:
    if unfinished := open_follow_up(basket, run_id):
        basket.runtime.cancel(unfinished.id, by="a newer request")
    number = last_follow_up_number(basket, run_id) + 1
    run = basket.runtime.start(graph, f"{run_id}.{number}", input=given)
    await drive_follow_up(basket, run, deps, watch)
    return report(basket, run_id)


def _take_in(basket: Basket, run: Run) -> None:
    """Make a follow-up's result part of the review. Each step is safe to repeat, but the last."""
    run_id = run.id.partition(".")[0]
    take_in = _take_in_undo if run.graph == follow_ups.undo.name else _take_in_check
    pack, approved_version = take_in(basket, run_id, run)
    by = run.input["by"]
    if basket.runtime.get(run_id).status != Status.CANCELLED:
        rechecked = Rechecked(
            id=run.id, by=by, at=basket.clock.now(), approved_version=approved_version
        )
        basket.runtime.update(shopping, run_id, by=by, pack=pack, edits=(rechecked,))


def _take_in_undo(basket: Basket, run_id: str, run: Run) -> tuple[Pack, int]:
    given: Withdrawal = basket.runtime.input(follow_ups.undo, run.id)
    pack, memory = basket.runtime.result(run.id, follow_ups.confirm_undone), basket.memory
    if given.scope == "all":
        standing_list.note_undone(basket)
        _close_earlier_approvals(basket, run_id, pack)
    if given.scope != "nothing":
        approved = given.scope == "draft" and any(c.approved for c in memory.claims().values())
        memory.replace_decisions(
            {
                pid: decision
                for pid, decision in memory.decisions().items()
                if approved and decision.chosen in (None, pack.quantity(pid))
            }
        )
    if basket.runtime.get(run_id).status != Status.CANCELLED:
        ends_as = Status.PARTLY_UNDONE if follow_ups.left_something(pack) else Status(given.ends_as)
        _move(basket, run_id, ends_as, by=given.by)
    return pack, 0


def _close_earlier_approvals(basket: Basket, run_id: str, undone: Pack) -> None:
    for run in basket.runtime.runs(shopping, limit=MOST_CANCELLED):
        if run.status == Status.APPROVED and run.id != run_id:
            pack = pack_if_readable(basket, run.id)
            if not pack or pack.last_order != undone.last_order:
                return
            _move(basket, run.id, Status.SUPERSEDED, by="a newer run")


def _take_in_check(basket: Basket, run_id: str, run: Run) -> tuple[Pack, int]:
    """Return the pack as checked, and the version that is now approved, or zero."""
    verdict: Verdict = basket.runtime.input(follow_ups.approval, run.id)
    checked, memory = basket.runtime.result(run.id, follow_ups.hand_over), basket.memory
    if not verdict.write or checked.brought_back or not _approve(basket, run_id, verdict):
        return checked.pack, 0
    used = basket.runtime.input(shopping, run_id).shopping_list
    pack = standing_list.with_newer_lines(basket, run_id, checked.pack, used)
    approved = reviewed(pack, verdict.edits)
    memory.record(Approved({line.pid: line.in_cart for line in pack.lines}))
    memory.learn(approved_rules(pack, approved, pack.checked_at.astimezone(LISBON).date()))
    for rule in ended_rules(approved, memory.rules()):
        memory.unlearn(rule)
    memory.replace_decisions(decisions_in(pack, verdict.edits, memory.decisions(), approved=True))
    met = (r for r in list_results(approved) if r.in_cart or r.outcome == "kept_out")
    standing_list.note_approved(
        basket, run_id, approved, {r.entry.text: r.line.pid if r.line else None for r in met}
    )
    return pack, verdict.version


def _approve(basket: Basket, run_id: str, verdict: Verdict) -> bool:
    """Mark the run approved. False if any process edited it after the approved version."""
    state_version = basket.runtime.state_version(run_id)
    if review_of(basket, run_id).version != verdict.version:
        return False
    try:
        _move(basket, run_id, Status.APPROVED, by=verdict.by, expect=state_version)
    except Failure as failure:
        if failure.code != "state_changed":
            raise
        return False
    return True
