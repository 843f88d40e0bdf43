"""Timers and signals, and the waiting that they share with questions."""

import math
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from cabaz.runtime import _branches
from cabaz.runtime._codec import Codec, dumps, explain, loads
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import fault
from cabaz.runtime._history import Awaited
from cabaz.runtime._journal import Entry
from cabaz.runtime._progress import BAD_SIGNAL, SIGNAL_TIMEOUT
from cabaz.runtime._scope import Scope
from cabaz.runtime._sequencer import Wait

LAST_DEADLINE = datetime(3000, 1, 1, tzinfo=UTC).timestamp()


async def wait_in_task(
    scope: Scope,
    key: str,
    awaited: Awaited | None,
    outcome: Callable[[], dict[str, Any]],
    allowed: Callable[[], bool] = lambda: True,
) -> None:
    """Wait in the task's own code. The end of the wait is recorded, and so replayed in order."""
    attempt, branches = scope.attempt, scope.branches

    def end() -> int:
        scope.record("wait", {"key": key, **outcome()})
        return attempt.progress.positions[key]

    _branches.count(branches, waits=1)
    try:
        if key in attempt.progress.positions:
            await attempt.sequencer.turn(key, attempt.progress.positions[key])
        else:
            wait = Wait(awaited, lambda: allowed() and _branches.may_work(branches), end)
            await attempt.sequencer.wait(wait)
    finally:
        _branches.count(branches, waits=-1)


async def wait_in_step(scope: Scope, awaited: Awaited) -> None:
    """Wait within a call or a child graph. The task sees only that step's outcome."""
    sequencer, branches = scope.attempt.sequencer, scope.branches
    sequencer.in_flight -= 1
    _branches.count(branches, steps=-1, waits=1)
    try:
        await sequencer.wait(Wait(awaited, lambda: _branches.may_work(branches)))
    finally:
        sequencer.in_flight += 1
        _branches.count(branches, steps=1, waits=-1)


def deadline(when: timedelta | float | datetime, now: float) -> float:
    """The time stamp that is meant by a duration from now, or by a time."""
    if isinstance(when, timedelta):
        at = now + when.total_seconds()
    elif isinstance(when, datetime):
        at = when.timestamp() if when.utcoffset() is not None else math.nan
    else:
        at = now + when if isinstance(when, int | float) else math.nan
    if not at < LAST_DEADLINE:
        message = "Give seconds, a timedelta or a zone-aware datetime, before the year 3000."
        raise fault("bad_duration", message)
    return round(max(at, now), 6)  # As `Run.wake_at` is, so that a run is due when that says so.


async def sleep(scope: Scope, until: float) -> None:
    key = scope.attempt.key(f"{scope.prefix}sleep")
    until = _begin(scope, key, {"until": until}).data["until"]
    await wait_in_task(scope, key, Awaited(until=until), lambda: {"status": "woken"})


async def receive(scope: Scope, name: str, codec: Codec, until: float | None) -> Any:
    """The value of the oldest signal of this name that no other wait has received."""
    attempt, session = scope.attempt, scope.attempt.session
    key = attempt.key(f"{scope.prefix}signal/{name}")
    until = _begin(scope, key, {"signal": name, "until": until}).data["until"]

    def outcome() -> dict[str, Any]:
        kept = session.history.signals[name]
        if kept and (until is None or kept[0].at <= until):
            return {"status": "received", "signal": name, "signal_step": kept[0].step}
        return {"status": "expired", "signal": name}

    await wait_in_task(scope, key, Awaited(signals=(name,), until=until), outcome)
    step = attempt.progress.woken[key].data.get("signal_step")
    if step is None:
        raise Failure(SIGNAL_TIMEOUT, f"The signal {name} did not come in time.", fixer="user")
    signal = session.history.entries[step - 1]
    try:
        return codec.decode(dumps(loads(session.load(signal, signal.output))))
    except ValueError as error:
        advice = "Send another and resume the run."
        failure = fault(BAD_SIGNAL, f"The signal {name}: {explain(error)}. {advice}")
        if key not in attempt.progress.refusals:
            scope.refuse(failure, key=key)
        raise failure from None


def _begin(scope: Scope, key: str, fields: dict[str, Any]) -> Entry:
    """The start of a wait, which is recorded once, so that a replay keeps its deadline."""
    attempt = scope.attempt
    attempt.admit_step()
    if key not in attempt.progress.waits:
        attempt.gate_entry()
        scope.record("wait", {"key": key, "status": "waiting", **fields})
    return attempt.progress.waits[key]
