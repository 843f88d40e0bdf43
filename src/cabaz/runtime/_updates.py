"""A task's changes to its graph's state."""

from collections.abc import Mapping

from cabaz.runtime._codec import fingerprint
from cabaz.runtime._errors import Critical
from cabaz.runtime._scope import Attempt, Scope


def update(scope: Scope, fields: Mapping[str, object]) -> None:
    attempt = scope.attempt
    graph, rules = attempt.graph, attempt.graph.graph.state
    change = attempt.session.secrets.hide_in_json(rules.encode(fields))
    key = attempt.key(f"{scope.prefix}state/{fingerprint(fields)}")

    def check() -> None:
        attempt.admit_step()
        attempt.gate_entry()
        state = graph.state.at(graph.progress.updates)
        rules.check(state, change)
        for name in fields.keys() - rules.merges.keys():
            if (rival := _rival(attempt, name)) and getattr(state, name) != fields[name]:
                message = f"{rival} and {attempt.name} both set {name}, which has no Merge rule."
                raise Critical("state_conflict", message)

    if key not in attempt.progress.updates:
        scope.record("state", {"key": key, "fields": list(fields)}, None, change, check)
    attempt.sequencer.recording.match(key)
    attempt.own_version = max(attempt.own_version, attempt.progress.updates[key][1] + 1)


def _rival(attempt: Attempt, field: str) -> str | None:
    """Who last set a field, if that was neither this task nor known to come before it."""
    graph = attempt.graph
    entry = graph.progress.writers.get(field)
    if entry is None:
        return None
    if "task" not in entry.data:
        return entry.data["by"] if entry.step > attempt.progress.first_step else None
    writer = attempt.session.history.name(entry.data["task"])
    own, other = graph.task_named(attempt.name), graph.task_named(writer)
    if own is None or other is None or other is own or other in own.after:
        return None
    return None if other.name in own.ancestors or own.name in other.ancestors else writer
