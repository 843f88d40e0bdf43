"""A planner writes the steps, and an executor takes each of them with a fresh context."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field
from pydantic_core import to_json

from cabaz.runtime._context import Context
from cabaz.runtime._errors import Failure
from cabaz.runtime._values import Value
from cabaz.runtime.agents._actions import Action, Rejected, move, stops_the_run
from cabaz.runtime.agents._agent import Agent
from cabaz.runtime.agents._loop import Loop

R = TypeVar("R")

MAX_STEPS = 20
MAX_OUTCOME = 500


class Step(Value):
    text: str
    status: Literal["pending", "done", "failed"] = "pending"
    outcome: str = ""


class Plan(Value):
    """A planner's plan, as the graph's state holds it.

    Attributes:
        revision: How many times it has been written. Each revision keeps the steps that are done.
        reason: Why the planner wrote this revision.
        steps: Each has its `text`, its `status` (pending, done or failed) and its `outcome`.
    """

    revision: int = 0
    reason: str = ""
    steps: tuple[Step, ...] = ()


class Revision(Value):
    """Replace the steps still to do. They are then carried out in order, until one fails."""

    steps: list[Annotated[str, Field(min_length=1, max_length=500)]]
    reason: str = Field(min_length=1, max_length=500, description="Why this plan, or this change.")


@dataclass(eq=False, kw_only=True)
class Planner(Agent[R]):
    """An agent that writes a plan for another to carry out. It takes `Agent`'s arguments too.

    Args:
        executor: Takes each step with a fresh context, and with its own `model` if it has one.
        state_field: The field of the graph's state that holds the `Plan`.
    """

    executor: Agent[Any]
    state_field: str = "plan"

    _MOVES = (*Agent._MOVES, "plan")

    def _rules(self) -> str:
        return (
            f"{super()._rules()}\nCall plan with the steps. Someone else carries them out. If one "
            "fails, call plan again. Once you have a plan, it follows the instruction."
        )

    def _moves(self, loop: Loop) -> list[Action]:
        async def plan(ctx: Context[Any], given: Revision) -> str:
            old = _plan_of(loop)
            steps = [step for step in old.steps if step.status == "done"]
            first = len(steps)
            steps += [Step(text=text) for text in given.steps]
            if len(steps) > MAX_STEPS:
                raise Rejected("plan_too_long", f"At most {MAX_STEPS} steps, with those done.")

            def save() -> None:
                new = Plan(revision=old.revision + 1, reason=given.reason, steps=tuple(steps))
                ctx.update(**{self.state_field: new})
                loop.pinned = new.model_dump_json()

            save()
            for n in range(first, len(steps)):
                steps[n] = await self._execute(ctx, loop, steps[n], steps[:n])
                save()
                if steps[n].status == "failed":
                    break
            return loop.transcript.data(steps[first:])

        return [move("plan", Revision, plan), *super()._moves(loop)]

    async def _execute(self, ctx: Context[Any], loop: Loop, step: Step, before: list[Step]) -> Step:
        goal = loop.transcript.instruction.text
        instruction = f"Do only this step: {step.text}\n\nIt is part of: {goal}"
        if before:
            instruction += f"\n\nEarlier steps, latest first: {loop.transcript.data(before[::-1])}"
        try:
            result = await self.executor.run(ctx, self.executor.model or loop.model, instruction)
        except Failure as failure:
            if stops_the_run(failure):
                raise
            return Step(text=step.text, status="failed", outcome=failure.message[:MAX_OUTCOME])
        outcome = result if isinstance(result, str) else to_json(result).decode()
        return Step(text=step.text, status="done", outcome=outcome[:MAX_OUTCOME])

    async def _objection(self, ctx: Context[Any], loop: Loop, result: R) -> str | None:
        if any(step.status != "done" for step in _plan_of(loop).steps):
            return "The plan has steps that are not done. Revise it, with a reason, or call fail."
        return await super()._objection(ctx, loop, result)


def _plan_of(loop: Loop) -> Plan:
    return Plan.model_validate_json(loop.pinned or "{}")
