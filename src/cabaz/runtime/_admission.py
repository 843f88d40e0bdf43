"""Gives a call its key, and checks it against every rule before it may begin."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cabaz.runtime._calls import MAX_VALUE, Call, MakeContext
from cabaz.runtime._codec import explain, fingerprint, loads
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import Refused, fault
from cabaz.runtime._host import inside_tool
from cabaz.runtime._scope import Attempt, Scope
from cabaz.runtime._tools import Tool


def admit(
    scope: Scope, make_context: MakeContext, tool: Tool[Any], given: Mapping[str, object]
) -> Call:
    """Make a call, unless a rule refuses it. A refusal is recorded, and costs a step."""
    attempt, session = scope.attempt, scope.attempt.session
    try:
        if outer := inside_tool.get():
            message = f"{outer} called {tool.name}. Compose tools in a task or a @sequence."
            raise Refused("tool_in_tool", message)
        attempt.admit_step()
        session.host.admit(tool)
        if scope.tools is not None and tool not in scope.tools:
            raise fault("tool_not_allowed", f"This sub-run may not use {tool.name}.")
        try:
            args, text = tool.validate(given)
            key = attempt.key(stem(scope, tool, args))
        except ValueError as error:
            raise fault("bad_arguments", f"{tool.name}: {explain(error)}") from None
        if len(text) > MAX_VALUE:
            raise fault("bad_arguments", f"The arguments exceed {MAX_VALUE:,} characters.")
        # A rule may read what the call itself has changed, so a replay does not ask it again.
        if tool.fresh or key not in attempt.progress.calls:
            if tool.allow or tool.deny:
                tool.check_limits(args, make_context(replace(scope, prefix=f"{key}/limits/")))
            if tool.confirm_with:
                _check_confirmation(attempt, tool, tool.confirm_with, args, key)
    except Failure as refusal:
        attempt.gate_entry()
        scope.refuse_once(refusal, tool.name, steps=1)
        raise
    text = session.secrets.hide_in_json(tool.for_hooks(args, text))
    return Call(scope, make_context, tool, args, text, key)


def stem(scope: Scope, tool: Tool[Any], args: Mapping[str, Any]) -> str:
    """A call's key, without its occurrence."""
    attempt, start = scope.attempt, f"{scope.prefix}{tool.name}/"
    current = start + fingerprint(args)
    if not tool.defaults or attempt.progress.attempts < 2 or _is_recorded(attempt, current):
        return current
    # The call may have been recorded before the tool gained a parameter with a default.
    for names in _recorded_parameters(attempt, tool):
        added = args.keys() - names
        if added and all(tool.is_default(name, args[name]) for name in added):
            earlier = start + fingerprint({k: v for k, v in args.items() if k in names})
            if _is_recorded(attempt, earlier):
                return earlier
    return current


def _is_recorded(attempt: Attempt, stem: str) -> bool:
    progress, key = attempt.progress, f"{stem}/1"
    begun = attempt.session.history.ledger(attempt.name).begun
    return key in progress.calls or key in progress.positions or key in begun


def _recorded_parameters(attempt: Attempt, tool: Tool[Any]) -> set[frozenset[str]]:
    if tool.name not in attempt.recorded_parameters:
        progress, session = attempt.progress, attempt.session
        attempt.recorded_parameters[tool.name] = {
            frozenset(loads(session.load(entry, entry.input)))
            for entries in (progress.calls, progress.errors, progress.intents)
            for entry in entries.values()
            if entry.input and entry.data.get("tool") == tool.name
        }
    return attempt.recorded_parameters[tool.name]


def _check_confirmation(
    attempt: Attempt, tool: Tool[Any], read: Tool[Any], args: Mapping[str, Any], key: str
) -> None:
    session, history, token = attempt.session, attempt.session.history, args["confirmation"]
    proof = next((t.calls[token] for t in history.tasks.values() if token in t.calls), None)
    if proof and proof.data.get("tool") == read.name:
        seen = read.parse(session.load(proof, proof.input))
        since = [entry.data for entry in history.standing[-(history.step - proof.step + 1) :]]
        spent = any(
            data.get("confirmation") == token
            and (history.name(data["task"]), data["key"]) != (attempt.name, key)
            for data in (*since, *(draft.data for draft in session.queued))
        )
        if not spent and all(args.get(name, seen[name]) == seen[name] for name in seen):
            return
    message = f"{tool.name} needs an unused token from {read.name}, for the same thing."
    raise fault("not_confirmed", message)
