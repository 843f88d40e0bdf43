"""The loop that every shape shares: take a turn, do what it asks, show what came of it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic_core import from_json, to_json

from cabaz.runtime._calls import stem
from cabaz.runtime._context import Context
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import BudgetExhausted
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import Value
from cabaz.runtime.agents._actions import Action, Rejected, stops_the_run
from cabaz.runtime.agents._messages import Call, Reply, Request
from cabaz.runtime.agents._model import Model
from cabaz.runtime.agents._transcript import MAX_CALLS, Transcript, error, is_error

FRAMING = 1000
"""Tokens allowed for what a provider adds to a request, such as its own words on tools."""
CUT_OFF = "Your reply was cut off, so none of it was acted on. Reply more briefly."
NO_CALL = "Call a tool. To finish, call done or fail."


class Turn(Value):
    """What the journal keeps of a turn: what was new to the model, and its reply."""

    version: Literal[1] = 1
    shown: tuple[str, ...]
    """The instruction at the first turn; then what came of each call in the reply before."""
    pinned: str
    evicted: int
    """How many of the oldest exchanges the model was no longer shown."""
    reply: Reply


class Loop:
    """One run of one agent."""

    def __init__(
        self,
        ctx: Context[Any],
        agent: str,
        model: Model,
        transcript: Transcript,
        *,
        text_is_result: bool,
    ) -> None:
        self.model, self.transcript = model, transcript
        self.pinned = ""
        """JSON that is shown after the instruction, so never evicted."""
        self._scope, self._agent, self._text_is_result = ctx._scope, agent, text_is_result
        self._actions: dict[str, Action] = {}
        self._turns = 0
        self._news = [transcript.instruction.text]
        self._tool = Tool(self._take_turn, name="model_turn", effect="read", cost="paid")

    def offer(self, actions: Sequence[Action]) -> None:
        self._actions |= {action.offer.name: action for action in actions}

    def place(self, name: str) -> Context[Any]:
        """A context with keys of its own, so that passing over it in a replay shifts no others."""
        prefix = f"{self._scope.prefix}{self._turns}/{name}/"
        return Context(replace(self._scope, prefix=prefix))

    def recorded_turn(self) -> Turn | None:
        """The next turn, if an earlier attempt took it."""
        attempt = self._scope.attempt
        key = stem(self._scope, self._tool, {"turn": self._turns + 1})
        entry = attempt.progress.calls.get(f"{key}/1")
        return entry and self._tool.result.decode(attempt.session.load(entry, entry.output))

    async def step(self) -> None:
        self._turns += 1
        # A turn counts against the budget, but no list of allowed tools names it.
        unlisted: Context[Any] = Context(replace(self._scope, tools=None))
        reply = (await unlisted.call(self._tool, turn=self._turns)).reply
        calls = tuple(
            call.model_copy(update={"id": f"call_{self._turns}_{n}"})
            for n, call in enumerate(() if reply.cut_off else reply.calls)
        )
        if later := self.recorded_turn():
            # What a model has read is final: a call that it saw fail is not tried again.
            self._news, self.pinned = list(later.shown), later.pinned
            self._pass_over_updates()
        elif calls:
            self._news = []
            for call in calls:
                self._news.append(await self._perform(call, self._news))
        else:
            self._news = [await self._answer_text(reply)]
        self.transcript.add(reply.text, calls, self._news)

    async def _take_turn(self, ctx: Context[Any], turn: int) -> Turn:
        # The prompt is no argument: the journal would hold the whole of it again at every turn.
        messages, evicted = self.transcript.view(self.pinned)
        offers = tuple(action.offer for action in self._actions.values())
        request, model = Request(agent=self._agent, messages=messages, tools=offers), self.model
        # No token is shorter than a byte, so this is the most that the turn can cost.
        most = len(to_json(request)) + FRAMING
        ctx.reserve(tokens=most + model.max_output, money=model.price.of(most, model.max_output))
        reply = await model.reply(request)
        used = (reply.input_tokens, reply.output_tokens)
        if reply.input_tokens <= 0 or reply.output_tokens < 0:
            used = (most, model.max_output)  # A server that counts nothing is not thereby free.
        ctx.charge(tokens=sum(used), money=model.price.of(*used), model=model.name)
        return Turn(shown=tuple(self._news), pinned=self.pinned, evicted=evicted, reply=reply)

    async def _answer_text(self, reply: Reply) -> str:
        if reply.cut_off:
            return error(Rejected("cut_off", CUT_OFF))
        if not (self._text_is_result and reply.text.strip()):
            return error(Rejected("no_call", NO_CALL))
        arguments = to_json({"result": reply.text.strip()}).decode()
        return await self._perform(Call(name="done", arguments=arguments), ())

    async def _perform(self, call: Call, earlier: Sequence[str]) -> str:
        """`earlier` is what came of the calls before it in the same reply."""
        if len(earlier) >= MAX_CALLS:
            return error(Rejected("too_many_calls", f"Not run: at most {MAX_CALLS} a reply."))
        if call.name == "done" and any(map(is_error, earlier)):
            return error(Rejected("not_done", "A call before this one failed. Read its error."))
        try:
            return await self._find(call.name).perform(self.place(str(len(earlier))), _parse(call))
        except Rejected as refusal:
            self._scope.refuse_once(refusal, call.name[:64])
            return error(refusal)
        except Failure as failure:
            if stops_the_run(failure) or isinstance(failure, BudgetExhausted):
                raise
            return error(failure)

    def _find(self, name: str) -> Action:
        if name not in self._actions:
            message = f"There is no such tool. Yours are: {', '.join(self._actions)}."
            raise Rejected("unknown_tool", message)
        return self._actions[name]

    def _pass_over_updates(self) -> None:
        """Lets `ctx.state` show the updates that this step made in an earlier attempt."""
        waiting, prefix = self._scope.attempt.unreplayed, f"{self._scope.prefix}{self._turns}/"
        for key in [key for key in waiting if key.startswith(prefix)]:
            del waiting[key]


def _parse(call: Call) -> dict[str, Any]:
    try:
        # pydantic's parser, since it bounds nesting and refuses NaN and half a surrogate pair.
        arguments = from_json(call.arguments, allow_inf_nan=False)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise Rejected("bad_arguments", f"The arguments of {call.name} must be one JSON object.")
    return arguments
