"""What a model may ask for: the agent's tools, and the loop's own moves such as `done`."""

import json
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from cabaz.runtime._codec import explain, loads
from cabaz.runtime._context import Context
from cabaz.runtime._errors import Critical, Failure, NeedsUser
from cabaz.runtime._failures import as_failure, fault
from cabaz.runtime._tools import Tool
from cabaz.runtime.agents._messages import Offer
from cabaz.runtime.agents._transcript import Transcript

A = TypeVar("A", bound=BaseModel)

SURE_ENOUGH = 0.6
CONFIDENCE = {
    "type": "number",
    "description": "From 0 to 1: how sure you are that the person wants exactly this change.",
}


@dataclass(frozen=True)
class Action:
    offer: Offer
    perform: Callable[[Context[Any], dict[str, Any]], Awaitable[str]]
    """Gives the text that the model reads next."""
    only_reads: bool = False


class Rejected(Failure):
    """A request that the loop turns down by itself, before any tool is called."""

    default_fixer = "fallback"


def stops_the_run(failure: Failure) -> bool:
    """Whether it is for the runtime or a person, rather than for a model to work around."""
    if failure.code == "tool_denied":
        return False
    return isinstance(failure, Critical | NeedsUser) or failure.code == "human_timeout"


def move(
    name: str,
    arguments: type[A],
    perform: Callable[[Context[Any], A], Awaitable[str]],
    description: str = "",
) -> Action:
    """Make one of the loop's own actions. By default the docstring of `arguments` describes it."""
    schema = arguments.model_json_schema()

    async def checked(ctx: Context[Any], given: dict[str, Any]) -> str:
        try:
            valid = arguments.model_validate_json(json.dumps(given))
        except ValueError as error:
            raise Rejected("bad_arguments", f"{name}: {explain(error)}") from None
        return await perform(ctx, valid)

    description = schema.pop("description", description)
    return Action(Offer(name=name, description=description, parameters=schema), checked)


def tool_action(
    tool: Tool[Any],
    transcript: Transcript,
    beside: Collection[Tool[Any]],
    *,
    require_confidence: bool,
) -> Action:
    """Offer a tool. `beside` holds the agent's tools, of which one may need this one's token."""
    schema = tool.schema
    own = schema.get("properties", {})
    # The runtime asks before an irreversible call, however sure the model is.
    gated = tool.effect in ("mutate_local", "mutate_external")
    if gated and "confidence" not in own:
        schema = schema | {
            "properties": own | {"confidence": CONFIDENCE},
            "required": [*schema.get("required", ()), "confidence"],
        }

    async def perform(ctx: Context[Any], given: dict[str, Any]) -> str:
        args = {k: v for k, v in given.items() if k != "confidence" or k in own}
        try:
            tool.check_limits(tool.validate(args)[0], ctx)  # Nobody is asked about a doomed call.
        except ValueError as error:
            raise Rejected("bad_arguments", f"{tool.name}: {explain(error)}") from None
        except Failure as refusal:
            raise Rejected(refusal.code, refusal.message) from None
        if gated and "confidence" in given:
            await _ask_if_unsure(ctx, tool, args, given["confidence"])
        elif gated and require_confidence:
            doubt = f"The model did not say how sure it is about {tool.name}."
            await _ask_to_go_ahead(ctx, doubt, tool, args, None)
        value = loads(tool.result.encode(await ctx.call(tool, **args)))
        if any(other.confirm_with is tool for other in beside):
            return transcript.data(value, confirmation=ctx.confirmation(tool, **args))
        return transcript.data(value)

    offer = Offer(name=tool.name, description=tool.description, parameters=schema)
    return Action(offer, perform, only_reads=tool.effect == "read")


def sequence_contract(function: Callable[..., Awaitable[Any]]) -> Tool[Any]:
    """Read a `@sequence`'s schema and result type as a tool's are read. It is never called."""
    if hasattr(function, "__wrapped__"):
        contract: Tool[Any] = Tool(function, name=function.__name__, effect="read")
        if contract.takes_context:
            return contract
    name = getattr(function, "__name__", function)
    raise ValueError(f"{name} must be a @tool, an Agent, or a @sequence that takes `ctx` first.")


def sequence_action(contract: Tool[Any], transcript: Transcript) -> Action:
    """Offer a `@sequence`. The calls in it are journalled one by one, as in a task."""

    async def perform(ctx: Context[Any], given: dict[str, Any]) -> str:
        try:
            args, _ = contract.validate(given)
        except ValueError as error:
            raise Rejected("bad_arguments", f"{contract.name}: {explain(error)}") from None
        secrets = ctx._session.secrets
        try:
            text = contract.result.encode(await contract.function(ctx, **args))
        except Exception as error:
            failure = as_failure(error)
            failure.message = secrets.hide(failure.message)
            raise failure from failure.__cause__
        return transcript.data(loads(secrets.hide_in_json(text)))

    offer = Offer(name=contract.name, description=contract.description, parameters=contract.schema)
    return Action(offer, perform)


async def _ask_if_unsure(
    ctx: Context[Any], tool: Tool[Any], args: dict[str, Any], confidence: object
) -> None:
    if not isinstance(confidence, int | float) or not 0 <= confidence <= 1:
        raise Rejected("bad_arguments", f"{tool.name}: confidence is a number from 0 to 1.")
    if confidence < SURE_ENOUGH:
        doubt = f"The model is unsure ({confidence:.0%}) about {tool.name}."
        await _ask_to_go_ahead(ctx, doubt, tool, args, confidence)


async def _ask_to_go_ahead(
    ctx: Context[Any], doubt: str, tool: Tool[Any], args: dict[str, Any], confidence: float | None
) -> None:
    answer = await ctx.ask(
        f"{doubt} Go ahead?",
        options=("yes", "no"),
        context={"tool": tool.name, "arguments": args, "confidence": confidence},
    )
    if answer != "yes":
        raise fault("not_approved", f"The person said no to this {tool.name}.")
