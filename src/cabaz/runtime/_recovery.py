"""Mutations that the journal holds, made into calls again so as to check or undo them."""

from cabaz.runtime._calls import Call, MakeContext
from cabaz.runtime._codec import REDACTED
from cabaz.runtime._failures import ToolFailed
from cabaz.runtime._journal import Entry
from cabaz.runtime._scope import Attempt, Scope
from cabaz.runtime._values import Budget


def recorded_call(scope: Scope, make_context: MakeContext, entry: Entry) -> Call | None:
    """The call behind an entry, unless its tool or its arguments can no longer be had."""
    session = scope.attempt.session
    tool, text = session.host.tool_of(entry), session.load(entry, entry.input)
    if tool is None or REDACTED in text:
        return None
    try:
        return Call(scope, make_context, tool, tool.parse(text), text, entry.data["key"])
    except ValueError:
        return None


async def settle_unfinished(scope: Scope, make_context: MakeContext) -> None:
    """Check what an earlier attempt left open, since this one may never make that call again."""
    attempt = scope.attempt
    progress = attempt.progress
    for key, intent in list(progress.intents.items()):
        if key in progress.errors:
            continue
        if call := recorded_call(_scope_of(attempt, intent), make_context, intent):
            attempt.sequencer.in_flight += 1
            try:
                await call.back_off()
                await call.settle()
            except ToolFailed as failed:
                raise failed.failure from failed.failure.__cause__
            finally:
                attempt.sequencer.in_flight -= 1


def _scope_of(attempt: Attempt, entry: Entry) -> Scope:
    """The place where a call was made, so that its recovery is traced and charged there."""
    data = entry.data
    return Scope(
        attempt,
        data.get("role"),
        data["parent"],
        subruns=tuple((name, Budget()) for name in data.get("subruns", ())),
        parent_step=data.get("parent_step"),
        decision=data.get("decision"),
    )
