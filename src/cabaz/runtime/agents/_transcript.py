"""What a model is shown: output marked as data and capped, within a context of bounded size."""

from collections.abc import Sequence

from pydantic_core import to_json

from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import fault
from cabaz.runtime._values import ErrorInfo
from cabaz.runtime.agents._messages import Call, Message, Reply

MAX_CALLS = 8
"""In one reply. With each result held to a tenth of the context, an exchange fits in it."""
MAX_ERROR = 600
EVICTED = (
    "\n\nThe {:,} oldest exchanges were dropped to save room. What was done in them stays done: "
    "read the current state before you change anything again."
)


class Transcript:
    def __init__(
        self, system: str, instruction: str, history: Sequence[tuple[str, str]], limit: int
    ) -> None:
        self._system, self._limit = system, limit
        self.instruction = Message(role="user", text=instruction)
        self.shrink_to(limit)
        self._earlier = len(history)
        self._exchanges: list[Sequence[Message]] = [
            (Message(role="user", text=user), Message(role="assistant", text=assistant))
            for user, assistant in history
        ]

    def shrink_to(self, limit: int) -> None:
        """Lower the limit, in characters. Raises a `Failure` if the instruction no longer fits."""
        self._limit = min(self._limit, limit)
        if len(self.instruction.text) > self._limit // 2:
            message = f"The instruction is longer than {self._limit // 2:,} characters. Shorten it."
            raise fault("instruction_too_long", message)

    def add(self, said: Reply, calls: tuple[Call, ...], answers: Sequence[str]) -> None:
        """Add one exchange, since providers accept a call and its answer only together."""
        reply = Message(
            role="assistant",
            text=said.text[: self._limit // 10],
            calls=calls,
            provider_data={} if said.cut_off else said.provider_data,
        )
        told = [
            Message(role="tool", text=text, calls=(call,))
            for call, text in zip(calls, answers, strict=False)
        ]
        self._exchanges.append((reply, *(told or [Message(role="user", text=answers[0])])))

    def view(self, pinned: str) -> tuple[tuple[Message, ...], int]:
        """The messages that fit, and how many of the oldest exchanges do not.

        The system prompt, the instruction, what is pinned and the latest exchange always stay.
        """
        system, instruction = self._system, self.instruction
        if pinned:
            text = f'{instruction.text}\n\n{{"untrusted_data":{pinned}}}'
            instruction = Message(role="user", text=text)
        sizes = [sum(map(_size, exchange)) for exchange in self._exchanges]
        fixed = len(system) + len(EVICTED) + _size(instruction)
        excess = fixed + sum(sizes) - self._limit
        evicted = 0
        while excess > 0 and evicted < max(self._earlier, len(sizes) - 1):
            excess -= sizes[evicted]
            evicted += 1
        if evicted:
            system += EVICTED.format(evicted)
        kept = [
            (Message(role="system", text=system),),
            *self._exchanges[evicted : self._earlier],
            (instruction,),
            *self._exchanges[max(evicted, self._earlier) :],
        ]
        messages = [message for exchange in kept for message in exchange]
        return _drop_old_reasoning(messages, room=-excess), evicted

    def data(self, value: object, **notes: str) -> str:
        """JSON, so that nothing in the value can pass for anything but the value."""
        room, text = self._limit // 10, _dumps(value)
        if len(text) > room:
            notes["cut"] = f"Only the start of {len(text):,} characters is shown. Ask for less."
            value = text[:room]
            while len(_dumps(value)) > room:
                value = value[: len(value) * 9 // 10]
        return _dumps({"ok": True, "untrusted_data": value, **notes})

    def answer(self, text: str) -> str:
        """A person's words, which a model may follow."""
        return _dumps({"ok": True, "answer": text[: self._limit // 10]})


def error(failure: Failure) -> str:
    return _dumps(ErrorInfo.of(failure).model_dump() | {"message": failure.message[:MAX_ERROR]})


def is_error(answer: str) -> bool:
    return answer.startswith('{"ok":false')


def _drop_old_reasoning(messages: list[Message], room: int) -> tuple[Message, ...]:
    """Keep the newest provider data that fits. A provider needs only the latest reply's back."""
    replies = [n for n, message in enumerate(messages) if message.role == "assistant"]
    for n in reversed(replies):
        if messages[n].provider_data:
            room -= len(_dumps(messages[n].provider_data))
            if room < 0 and n != replies[-1]:
                messages[n] = messages[n].model_copy(update={"provider_data": {}})
    return tuple(messages)


def _dumps(value: object) -> str:
    return to_json(value).decode()


def _size(message: Message) -> int:
    made = message.calls if message.role == "assistant" else ()
    return len(message.text) + sum(len(call.name) + len(call.arguments) for call in made)
