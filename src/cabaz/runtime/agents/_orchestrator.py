"""An orchestrator hands jobs to subagents, which run in parallel and are joined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import Field

from cabaz.runtime._context import Context
from cabaz.runtime._values import Value
from cabaz.runtime.agents._actions import Action, Rejected, move
from cabaz.runtime.agents._agent import Agent
from cabaz.runtime.agents._loop import Loop, join
from cabaz.runtime.agents._subagents import INSTRUCTION, run_subagent, summary
from cabaz.runtime.agents._transcript import MAX_CALLS

R = TypeVar("R")


class Job(Value):
    agent: str
    instruction: str = INSTRUCTION


class Jobs(Value):
    """Run jobs in parallel, and get their results in the same order."""

    jobs: list[Job] = Field(min_length=1, max_length=MAX_CALLS)


@dataclass(eq=False, kw_only=True)
class Orchestrator(Agent[R]):
    """An agent that hands jobs to others, which run in parallel. It takes `Agent`'s arguments too.

    Args:
        subagents: Who may be given a job. Each has its own tools, result type and `model`, and its
            own budget within the orchestrator's.
    """

    subagents: Sequence[Agent[Any]]

    _MOVES = (*Agent._MOVES, "delegate")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._team = {agent.name: agent for agent in self.subagents}
        if not self._team or len(self._team) < len(self.subagents):
            raise ValueError(f"Agent {self.name} needs subagents, each with a name of its own.")

    def _rules(self) -> str:
        team = (f"- {agent.name}: {summary(agent)}" for agent in self.subagents)
        return "\n".join((super()._rules(), "Call delegate to give jobs to these agents:", *team))

    def _moves(self, loop: Loop) -> list[Action]:
        async def delegate(ctx: Context[Any], given: Jobs) -> str:
            if any(job.agent not in self._team for job in given.jobs):
                raise Rejected("unknown_agent", f"Your agents are: {', '.join(self._team)}.")
            results = await join(
                run_subagent(self._team[job.agent], ctx, loop, job.instruction)
                for job in given.jobs
            )
            return f"[{','.join(results)}]"

        return [move("delegate", Jobs, delegate), *super()._moves(loop)]
