"""What all the runs of one runtime share."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from cabaz.runtime._clock import Clock
from cabaz.runtime._codec import Secrets
from cabaz.runtime._failures import Refused
from cabaz.runtime._journal import Entry, Journal
from cabaz.runtime._log import KillSwitch, Log
from cabaz.runtime._tools import Tool, defined
from cabaz.runtime._values import Budget

inside_task: ContextVar[Callable[[Refused], None] | None] = ContextVar("task", default=None)
"""Set in every task, tool and hook, to the way of failing their run."""
inside_tool: ContextVar[str | None] = ContextVar("tool", default=None)
driven_runs: ContextVar[dict[object, Log] | None] = ContextVar("driven", default=None)
"""Set by an eval, to learn what a case ran even if the case never returns."""


@dataclass
class Host:
    journal: Journal
    clock: Clock
    secrets: Secrets
    switch: KillSwitch
    deny: Iterable[str]
    daily_cap: Budget | None
    tools: dict[str, Tool[Any]] = field(default_factory=dict)

    def admit(self, tool: Tool[Any]) -> None:
        if self.tools.get(tool.name) is tool:
            return
        if any(fnmatchcase(tool.name.lower(), pattern.lower()) for pattern in self.deny):
            raise Refused("tool_denied", f"The tool {tool.name} is on the deny list.")
        self.tools[tool.name] = tool

    def tool_of(self, entry: Entry) -> Tool[Any] | None:
        """The tool behind a recorded mutation, if this process has it."""
        if tool := self.find_tool(entry):
            self.admit(tool)
        return tool

    def note_driven(self, log: Log) -> None:
        if (runs := driven_runs.get()) is not None:
            runs[self.journal.household, log.run, log.history.entries[0].at] = log

    def find_tool(self, entry: Entry) -> Tool[Any] | None:
        known, source = self.tools.get(entry.data["tool"]), entry.data["source"]
        return known if known and known.source == source else defined.get(source, known)

    def try_lock(self, run: str) -> Callable[[], None] | None:
        return self.journal.database.try_lock(f"{self.journal.household}\0{run}")
