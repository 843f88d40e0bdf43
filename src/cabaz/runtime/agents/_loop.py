"""The loop that every shape shares: take a turn, do what it asks, show what came of it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from cabaz.runtime._context import Context
from cabaz.runtime._errors import Failure
from cabaz.runtime._tools import Tool, tool
from cabaz.runtime.agents._actions import Action, Rejected, stops_the_agent
from cabaz.runtime.agents._messages import Call, Message, Reply, Request
from cabaz.runtime.agents._model import Model
from cabaz.runtime.agents._transcript import MAX_CALLS, Transcript, error

FRAMING = 1000
"""Tokens allowed for what a provider adds to a request, such as its own words on tools."""
CUT_OFF = "Your reply was cut off, so none of it was acted on. Reply more briefly."
NO_CALL = "Call a tool. To finish, call done or fail."


class Finished(Exception):
    def __init__(self, result: object = None, failure: Failure | None = None) -> None:
        self.result, self.failure = result, failure


@tool(effect="read")
async def model_request_refused(asked_for: str, code: str, message: str) -> None:
    """Puts a refusal in the journal, at the cost of one step however often it is replayed."""
    raise Rejected(code, message)


class Loop:
    """One run of one agent."""

    def __init__(
        self, ctx: Context[Any], agent: str, model: Model, transcript: Transcript, system: str
    ) -> None:
        self.ctx, self.model, self.transcript, self.system = ctx, model, transcript, system
        self.pinned = ""
        """Shown after the system prompt, so never evicted."""
        self._agent = agent
        self._actions: dict[str, Action] = {}
        self._turns = 0
        # The loop's own steps count against the budget, but no list of allowed tools names them.
        self._own: Context[Any] = Context(replace(ctx._scope, tools=None))
        self._turn = Tool(self._ask_model, name="model_turn", effect="read", cost="paid")

    def offer(self, actions: Sequence[Action]) -> None:
        self._actions |= {action.offer.name: action for action in actions}

    async def step(self, *, text_is_result: bool) -> None:
        """Raises `Finished` at the end."""
        self._turns += 1
        reply = await self._own.call(self._turn, agent=self._agent, turn=self._turns)
        calls = tuple(
            call.model_copy(update={"id": f"call_{self._turns}_{n}"})
            for n, call in enumerate(() if reply.cut_off else reply.calls)
        )
        exchange = [Message(role="assistant", text=reply.text, calls=calls)]
        for call in calls[:MAX_CALLS]:
            exchange.append(Message(role="tool", text=await self._perform(call), calls=(call,)))
        for call in calls[MAX_CALLS:]:
            surplus = Rejected("too_many_calls", f"Not run: at most {MAX_CALLS} calls a reply.")
            exchange.append(Message(role="tool", text=error(surplus), calls=(call,)))
        if not calls:
            if reply.cut_off:
                objection = error(Rejected("cut_off", CUT_OFF))
            elif text_is_result and reply.text.strip():
                arguments = json.dumps({"result": reply.text.strip()})
                objection = await self._perform(Call(name="done", arguments=arguments))
            else:
                objection = error(Rejected("no_call", NO_CALL))
            exchange.append(Message(role="user", text=objection))
        self.transcript.add(exchange)

    async def _ask_model(self, ctx: Context[Any], agent: str, turn: int) -> Reply:
        # The prompt is no argument: the journal would hold the whole of it again at every turn.
        messages, evicted = self.transcript.view(self.system + self.pinned)
        offers = tuple(action.offer for action in self._actions.values())
        request, model = Request(agent=agent, messages=messages, tools=offers), self.model
        # No token is shorter than a byte, so this is the most that the turn can cost.
        most = len(request.model_dump_json(exclude_defaults=True).encode()) + FRAMING
        ctx.reserve(tokens=most + model.max_output, money=model.price.of(most, model.max_output))
        reply = await model.reply(request)
        used = (reply.input_tokens, reply.output_tokens)
        if reply.input_tokens <= 0 or reply.output_tokens < 0:
            used = (most, model.max_output)  # A server that counts nothing is not thereby free.
        ctx.charge(tokens=sum(used), money=model.price.of(*used), model=model.name)
        return reply.model_copy(update={"evicted": evicted})

    async def _perform(self, call: Call) -> str:
        try:
            try:
                return await self._find(call.name).perform(_parse(call))
            except Rejected as refusal:
                await self._own.call(
                    model_request_refused,
                    asked_for=call.name,
                    code=refusal.code,
                    message=refusal.message,
                )
                raise
        except Failure as failure:
            if stops_the_agent(failure):
                raise
            return error(failure)

    def _find(self, name: str) -> Action:
        if name not in self._actions:
            message = f"There is no such tool. Yours are: {', '.join(self._actions)}."
            raise Rejected("unknown_tool", message)
        return self._actions[name]


def _parse(call: Call) -> dict[str, Any]:
    try:
        # pydantic's parser, since it bounds nesting and refuses NaN and half a surrogate pair.
        arguments = from_json(call.arguments, allow_inf_nan=False)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise Rejected("bad_arguments", f"The arguments of {call.name} must be one JSON object.")
    return arguments
