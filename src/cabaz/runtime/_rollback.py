"""Takes a run back to an earlier step. It undoes effects, newest first, and deletes nothing."""

from cabaz.runtime._calls import Call
from cabaz.runtime._context import Context
from cabaz.runtime._failures import Refused, ToolFailed, encode
from cabaz.runtime._host import inside_task
from cabaz.runtime._journal import Entry
from cabaz.runtime._recovery import recorded_call
from cabaz.runtime._scope import Attempt, GraphRun, Scope
from cabaz.runtime._session import STOPPED, Session


async def finish_rollback(session: Session, begun: Entry) -> None:
    """Each compensation is journalled, so a rollback that was cut short goes on where it was."""
    to, kept, graph = begun.data["to"], [], GraphRun(session, session.graph)
    effects = [
        entry
        for task in session.history.tasks.values()
        for entry in (*task.calls.values(), *task.intents.values())
        if entry.step > to and "effect" in entry.data
    ]
    for entry in sorted(effects, key=lambda entry: entry.step, reverse=True):
        name = session.history.name(entry.data["task"])
        scope = Scope(Attempt(graph, name), entry.data.get("role"), f"{name}/rollback")
        call = recorded_call(scope, Context, entry)
        if call is None and session.host.tool_of(entry) is None:
            message = f"To undo {entry.data['tool']}, register that tool and roll back again."
            raise Refused("unknown_tool", message)
        token = inside_task.set(scope.violate)
        try:
            undone = call is not None and await _undo(call, entry)
        except ToolFailed as failed:
            fields = encode(failed.failure, session.secrets)
            scope.record("undo", {"tool": entry.data["tool"], "status": "failed", **fields})
            raise failed.failure from failed.failure.__cause__
        finally:
            inside_task.reset(token)
        if not undone:
            # It stays in the journal's view, so that going forward again does not repeat it.
            progress, key = scope.attempt.progress, entry.data["key"]
            if standing := progress.calls.get(key) or progress.intents.get(key):
                kept.append(standing.step)
    data = {"status": "paused", "rewound_to": to, "kept": kept, "by": begun.data["by"]}
    session.record("run", data | {"error": begun.data["error"]})


async def _undo(call: Call, entry: Entry) -> bool:
    session, tool = call.session, call.tool
    if tool.compensate is None:
        return False
    if session.host.switch.engaged():
        raise Refused("stopped", STOPPED)
    if entry.kind == "intent":
        verdict = await call.check()
        if verdict is None:
            return False
        call.note(verdict)
        if verdict is False:
            call.record("undo", {"status": "success"})
            return True
        entry = call.attempt.progress.calls[call.key]
    tried = any(
        each.kind == "undo"
        and (each.data["task"], each.data.get("key")) == (call.attempt.name, call.key)
        for each in session.history.entries[entry.step :]
    )
    if not (tried and await call.check() is False):
        output = session.load(entry, entry.output)
        result = None if entry.data.get("result_lost") else tool.result.decode(output)
        call.record("undo", {"status": "executing"})
        session.reach("before_effect", tool.name)
        await call.run_hook(tool.compensate, result=result)
        session.reach("after_effect", tool.name)
    call.record("undo", {"status": "success"})
    return True
