"""An orchestrator hands jobs to subagents, which run in parallel and are joined."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import Field

from cabaz.runtime._context import Context
from cabaz.runtime._errors import Failure
from cabaz.runtime._values import Value
from cabaz.runtime.agents._actions import Action, Rejected, move, stops_the_run
from cabaz.runtime.agents._agent import RULES, Agent
from cabaz.runtime.agents._loop import Loop
from cabaz.runtime.agents._transcript import MAX_CALLS, error

R = TypeVar("R")


class Job(Value):
    agent: str
    instruction: str = Field(min_length=1, description="All it will know. It sees nothing else.")


class Jobs(Value):
    """Run jobs in parallel, and get their results in the same order."""

    jobs: list[Job] = Field(min_length=1, max_length=MAX_CALLS)


@dataclass(eq=False, kw_only=True)
class Orchestrator(Agent[R]):
    """Each job has its subagent's tools, result type and budget, within the orchestrator's."""

    subagents: Sequence[Agent[Any]]

    _MOVES = (*Agent._MOVES, "delegate")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._team = {agent.name: agent for agent in self.subagents}
        if not self._team or len(self._team) < len(self.subagents):
            raise ValueError(f"Agent {self.name} needs subagents, each with a name of its own.")

    def _rules(self) -> str:
        team = (f"- {a.name}: {a.instructions}".strip().splitlines()[0] for a in self.subagents)
        return "\n".join((RULES, "Call delegate to give jobs to these agents:", *team))

    def _moves(self, loop: Loop) -> list[Action]:
        async def work(ctx: Context[Any], job: Job) -> str:
            try:
                result = await self._team[job.agent].run(ctx, loop.model, job.instruction)
            except Failure as failure:
                if stops_the_run(failure):
                    raise
                ctx.flag(failure.code, f"{job.agent}: {failure.message}")
                return error(failure)
            return loop.transcript.data(result)

        async def delegate(ctx: Context[Any], given: Jobs) -> str:
            if any(job.agent not in self._team for job in given.jobs):
                raise Rejected("unknown_agent", f"Your agents are: {', '.join(self._team)}.")
            # Every job ends first, so that one that waits for a person cuts no other short.
            ends = await asyncio.gather(
                *(work(ctx, job) for job in given.jobs), return_exceptions=True
            )
            if stops := [end for end in ends if isinstance(end, BaseException)]:
                raise next((stop for stop in stops if isinstance(stop, Exception)), stops[0])
            return f"[{','.join(map(str, ends))}]"

        return [move("delegate", Jobs, delegate), *super()._moves(loop)]
