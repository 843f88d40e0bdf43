"""Finds a household's shopping runs, and the approvals and undos that belong to each.

Order comes from the journal and from the numbers in ids, never from a clock.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import approval, undo
from cabaz.agents.state import Review
from cabaz.basket.basket import Basket
from cabaz.basket.status import Status
from cabaz.grocery.review.edits import is_reopened
from cabaz.grocery.review.pack import Pack
from cabaz.grocery.values import BadInput, Declined
from cabaz.runtime import Failure, Run

MOST_CANCELLED = 50
"""Cancelled reruns in a row behind which a waiting draft is still found."""


@contextmanager
def skipping_damage(basket: Basket) -> Iterator[None]:
    """Skip the rest of the block if a run is damaged, and note that run for a warning."""
    try:
        yield
    except Failure as failure:
        if failure.code != "storage_damaged" or not (damaged := basket.runtime.damaged()):
            raise
        basket.runtime.skipped.update(damaged)


def find_run(basket: Basket, run_id: str) -> Run | None:
    try:
        return basket.runtime.get(run_id)
    except Failure as failure:
        if failure.code == "unknown_run":
            return None
        raise


def latest_run_id(basket: Basket) -> str | None:
    """Return the newest run or, if that was cancelled, the draft that was waiting before it."""
    newest = basket.runtime.runs(shopping, limit=1)
    if newest and newest[0].status == Status.CANCELLED:
        runs = basket.runtime.runs(shopping, limit=MOST_CANCELLED)
        earlier = next((run for run in runs if run.status != Status.CANCELLED), None)
        if earlier and (
            earlier.status == Status.IN_REVIEW
            or _was_reopened(basket, earlier)
            or _was_last_acted_on(basket, earlier)
        ):
            return earlier.id
    return newest[0].id if newest else None


def _was_reopened(basket: Basket, run: Run) -> bool:
    return run.status == Status.APPROVED and is_reopened(review_of(basket, run.id).edits)


def _was_last_acted_on(basket: Basket, run: Run) -> bool:
    """True if it was approved, rejected or undone after any newer run began."""
    graphs = (shopping.name, approval.name, undo.name)
    recent = (each for each in basket.runtime.runs(limit=MOST_CANCELLED) if each.graph in graphs)
    return next((each.id for each in recent), "").startswith(f"{run.id}.")


def require_latest(basket: Basket, run_id: str) -> None:
    if run_id != latest_run_id(basket):
        raise Declined("run.not_latest", run=run_id)


def find_run_id(basket: Basket, run_id: str | None) -> str:
    """Return the shopping run that an id names or belongs to; by default the latest."""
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


def pack_if_readable(basket: Basket, run_id: str) -> Pack | None:
    """Return a run's pack as drafted. None if it has none, or is damaged."""
    with skipping_damage(basket):
        return review_of(basket, run_id).pack
    return None


def last_follow_up_number(basket: Basket, run_id: str) -> int:
    """Return the highest N of any `RUN.N` so far. Earlier ones may have been pruned."""
    ids = [run.id for graph in (approval, undo) for run in basket.runtime.runs(graph, limit=1)]
    ids += [edit.id for edit in review_of(basket, run_id).edits]
    parts = (each.partition(".") for each in ids)
    number = max((int(n) for owner, _, n in parts if owner == run_id), default=0)
    while find_run(basket, f"{run_id}.{number + 1}"):
        number += 1
    return number


def follow_ups_of(basket: Basket, run_id: str) -> list[Run]:
    """Return a run's approvals, refreshes and undos, oldest first."""
    numbers = range(1, last_follow_up_number(basket, run_id) + 1)
    return [run for n in numbers if (run := find_run(basket, f"{run_id}.{n}"))]


def follow_ups_not_taken_in(basket: Basket, run_id: str) -> list[Run]:
    """Return the follow-ups whose results are not yet part of the review, oldest first."""
    taken_in = {edit.id for edit in review_of(basket, run_id).edits}
    runs: list[Run] = []
    for number in range(last_follow_up_number(basket, run_id), 0, -1):
        run = find_run(basket, f"{run_id}.{number}")
        # The first release used a pruned run's id again, so an unfinished one may be in the log.
        if f"{run_id}.{number}" in taken_in and (not run or run.status == "success"):
            break
        runs[:0] = [run] if run else []
    return runs


def open_follow_up(basket: Basket, run_id: str) -> Run | None:
    """Return the approval, refresh or undo that is under way or was cut short, if any."""
    if basket.runtime.get(run_id).status in (Status.SUPERSEDED, Status.BOUGHT):
        return None
    runs = follow_ups_not_taken_in(basket, run_id)
    return runs[-1] if runs and runs[-1].status != Status.CANCELLED else None
