"""Runs an agent on behalf of another one."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from cabaz.runtime._context import Context
from cabaz.runtime._errors import Failure
from cabaz.runtime._values import Value
from cabaz.runtime.agents._actions import Action, move, stops_the_run
from cabaz.runtime.agents._loop import Loop
from cabaz.runtime.agents._transcript import error

if TYPE_CHECKING:
    from cabaz.runtime.agents._agent import Agent

INSTRUCTION = Field(min_length=1, description="All it will know. It sees nothing else.")


class Assignment(Value):
    instruction: str = INSTRUCTION


def summary(agent: "Agent[Any]") -> str:
    """Return the first line of an agent's instructions, which is what other agents are shown."""
    return agent.instructions.strip().partition("\n")[0]


async def run_subagent(agent: "Agent[Any]", ctx: Context[Any], loop: Loop, instruction: str) -> str:
    """Return the subagent's result or error, as `loop`'s model reads it. An error is a gap too."""
    try:
        result = await agent.run(ctx, agent.model or loop.model, instruction)
    except Failure as failure:
        if stops_the_run(failure):
            raise
        ctx.flag(failure.code, f"{agent.name}: {failure.message}")
        return error(failure)
    return loop.transcript.data(result)


def agent_action(agent: "Agent[Any]", loop: Loop) -> Action:
    """Offer an agent as a tool that takes an instruction."""

    async def perform(ctx: Context[Any], given: Assignment) -> str:
        return await run_subagent(agent, ctx, loop, given.instruction)

    return move(agent.name, Assignment, perform, description=summary(agent))
