"""The loop that every shape shares: take a turn, do what it asks, show what came of it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby, takewhile
from typing import Any, Literal

from pydantic_core import from_json, to_json

from cabaz.runtime._admission import stem
from cabaz.runtime._context import Context
from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import BudgetExhausted
from cabaz.runtime._insight import TURN
from cabaz.runtime._journal import Entry
from cabaz.runtime._scope import Scope
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import Value
from cabaz.runtime.agents._actions import Action, Rejected, stops_the_run
from cabaz.runtime.agents._messages import Call, Reply, Request
from cabaz.runtime.agents._model import Model
from cabaz.runtime.agents._output_limit import within_budget
from cabaz.runtime.agents._transcript import MAX_CALLS, Transcript, error, is_error

FRAMING = 1000
"""Tokens allowed for what a provider adds to a request, such as its own words on tools."""
CUT_OFF = "Your reply was cut off, so none of it was acted on. Reply more briefly."
NO_CALL = "Call a tool. To finish, call done or fail."
CHARACTERS_A_TOKEN = 3
"""A low estimate, for fitting JSON and Portuguese into a context that is counted in tokens."""
MIN_CONTEXT_CHARS = 2000
logger = logging.getLogger("cabaz.runtime")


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
        parallel_reads: bool,
        on_text: Callable[[str], object] | None,
    ) -> None:
        self.model, self.transcript = model, transcript
        self.pinned = ""
        """JSON that is shown after the instruction, so never evicted."""
        self._scope, self._agent, self._text_is_result = ctx._scope, agent, text_is_result
        self._parallel_reads, self._on_text = parallel_reads, on_text
        self._actions: dict[str, Action] = {}
        self._turns = 0
        self._news = [transcript.instruction.text]
        self._tool: Tool[Turn] = Tool(self._take_turn, name=TURN, effect="read", cost="paid")

    def offer(self, actions: Sequence[Action]) -> None:
        """Set what the model may ask for, and leave room for it in the model's context."""
        self._actions = {action.offer.name: action for action in actions}
        if model_context := self.model.context_tokens:
            offered = len(to_json([action.offer for action in actions]))
            room = (model_context - self.model.max_output) * CHARACTERS_A_TOKEN - offered
            if room < MIN_CONTEXT_CHARS:
                message = (
                    f"A context of {model_context:,} tokens is too small for the tools of"
                    f" {self._agent} and a reply. Give the model a larger one."
                )
                raise Failure("context_too_small", message, fixer="user")
            self.transcript.shrink_to(room)

    def place(self, name: str, decision: str | None = None) -> Context[Any]:
        """A context with keys of its own, so that passing over it in a replay shifts no others."""
        prefix = f"{self._scope.prefix}{self._turns}/{name}/"
        return Context(replace(self._after_turn(self._turns), prefix=prefix, decision=decision))

    def _after_turn(self, turn: int) -> Scope:
        """The agent's scope, for steps that the trace shows as following from this turn."""
        entry = self._entry_of(turn)
        return replace(self._scope, parent_step=entry.step) if entry else self._scope

    def recorded_turn(self) -> Turn | None:
        """The next turn, if an earlier attempt took it."""
        entry, session = self._entry_of(self._turns + 1), self._scope.attempt.session
        return entry and self._tool.result.decode(session.load(entry, entry.output))

    def retries(self, reason: str) -> int:
        """Count the times that the task was tried again after the agent stopped at this turn.

        A task that caught the agent's failure, and changed something instead, must meet the same
        failure again. So its later failures count only if they quote `reason`.
        """
        attempt, turn = self._scope.attempt, self._entry_of(self._turns)
        history, since = attempt.session.history, turn.step if turn else 0
        later = [*takewhile(lambda entry: entry.step > since, reversed(history.standing))]
        count, changed_something = 0, False
        for entry in reversed(later):
            if "task" in entry.data and history.name(entry.data["task"]) == attempt.name:
                changed_something |= entry.kind == "intent"
                if entry.kind == "task" and entry.data.get("failed"):
                    count += not changed_something or reason in entry.data["error"]["message"]
        return count

    def _entry_of(self, turn: int) -> Entry | None:
        key = stem(self._scope, self._tool, {"turn": turn})
        return self._scope.attempt.progress.calls.get(f"{key}/1")

    async def step(self) -> None:
        scope = self._after_turn(self._turns)
        if self._entry_of(self._turns + 1):
            scope.attempt.pass_over(f"{scope.prefix}{self._turns}/")
        self._turns += 1
        # A turn counts against the budget, but no list of allowed tools names it.
        unlisted: Context[Any] = Context(replace(scope, tools=None))
        reply = (await unlisted.call(self._tool, turn=self._turns)).reply
        calls = tuple(
            call.model_copy(update={"id": f"call_{self._turns}_{n}"})
            for n, call in enumerate(() if reply.cut_off else reply.calls)
        )
        if later := self.recorded_turn():
            # What a model has read is final: a call that it saw fail is not tried again.
            self._news, self.pinned = list(later.shown), later.pinned
        elif calls:
            self._news = await self._perform_all(calls)
        else:
            self._news = [await self._answer_text(reply)]
        self.transcript.add(reply, calls, self._news)

    async def _take_turn(self, ctx: Context[Any], turn: int) -> Turn:
        # The prompt is no argument: the journal would hold the whole of it again at every turn.
        messages, evicted = self.transcript.view(self.pinned)
        offers = tuple(action.offer for action in self._actions.values())
        request, model = Request(agent=self._agent, messages=messages, tools=offers), self.model
        # No token is shorter than a byte, so this is the most that the turn can cost.
        most = len(to_json(request)) + FRAMING
        model = within_budget(model, self._scope, most)
        ctx.reserve(tokens=most + model.max_output, money=model.price.of(most, model.max_output))
        reply = await (model.stream(request, self._show) if self._on_text else model.reply(request))
        used = (reply.input_tokens, reply.output_tokens)
        if reply.input_tokens <= 0 or reply.output_tokens < 0:
            used = (most, model.max_output)  # A server that counts nothing is not thereby free.
        ctx.charge(tokens=sum(used), money=model.price.of(*used), model=model.name)
        ctx._usage().decision = (
            ", ".join(call.name[:64] for call in reply.calls[:MAX_CALLS]) or "reply"
        )
        return Turn(shown=tuple(self._news), pinned=self.pinned, evicted=evicted, reply=reply)

    def _show(self, text: str) -> None:
        try:
            if self._on_text and text:
                self._on_text(text)
        except Exception:  # A broken display must not lose a reply that was paid for.
            logger.exception("on_text failed")

    async def _answer_text(self, reply: Reply) -> str:
        if reply.cut_off:
            return error(Rejected("cut_off", CUT_OFF))
        if not (self._text_is_result and reply.text.strip()):
            return error(Rejected("no_call", NO_CALL))
        arguments = to_json({"result": reply.text.strip()}).decode()
        return await self._perform(Call(name="done", arguments=arguments), 0, ())

    async def _perform_all(self, calls: Sequence[Call]) -> list[str]:
        """Run neighbouring reads together, and everything else alone and in order."""
        answers: list[str] = []
        for reads, group in groupby(enumerate(calls), lambda each: self._runs_in_parallel(each[1])):
            batch = list(group)
            if reads and len(batch) > 1:
                answers += await join(self._perform(call, n, answers) for n, call in batch)
            else:
                for n, call in batch:
                    answers.append(await self._perform(call, n, answers))
        return answers

    def _runs_in_parallel(self, call: Call) -> bool:
        action = self._actions.get(call.name)
        return self._parallel_reads and action is not None and action.only_reads

    async def _perform(self, call: Call, position: int, earlier: Sequence[str]) -> str:
        """`earlier` is what came of the calls before it in the same reply."""
        if position >= MAX_CALLS:
            return error(Rejected("too_many_calls", f"Not run: at most {MAX_CALLS} a reply."))
        if call.name == "done" and any(map(is_error, earlier)):
            return error(Rejected("not_done", "A call before this one failed. Read its error."))
        try:
            action = self._find(call.name)
            return await action.perform(self.place(str(position), call.name), _parse(call))
        except Rejected as refusal:
            self._after_turn(self._turns).refuse_once(refusal, call.name[:64])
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


async def join(jobs: Iterable[Awaitable[str]]) -> list[str]:
    """Run jobs in parallel. All end first, so one that waits for a person cuts no other short."""
    ends = await asyncio.gather(*jobs, return_exceptions=True)
    if stops := [end for end in ends if isinstance(end, BaseException)]:
        raise next((stop for stop in stops if isinstance(stop, Exception)), stops[0])
    return list(map(str, ends))


def _parse(call: Call) -> dict[str, Any]:
    try:
        # pydantic's parser, since it bounds nesting and refuses NaN and half a surrogate pair.
        arguments = from_json(call.arguments, allow_inf_nan=False)
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise Rejected("bad_arguments", f"The arguments of {call.name} must be one JSON object.")
    return arguments
