"""A model for tests, which says what it is told to."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Self, TypeAlias

from pydantic_core import to_jsonable_python

from cabaz.runtime._errors import Critical, Failure
from cabaz.runtime.agents._messages import Call, Message, Reply, Request
from cabaz.runtime.agents._model import MAX_OUTPUT, Model, Price

Said: TypeAlias = Call | list[Call] | str | Failure
Line: TypeAlias = Said | Callable[[Sequence[Message]], Said]

FREE = Price(input=Decimal(0), output=Decimal(0))
CHARACTERS_A_TOKEN = 4


def call(name: str, /, **arguments: object) -> Call:
    """Return a scripted reply that calls the tool `name` with `arguments`."""
    return Call(name=name, arguments=json.dumps(arguments, default=to_jsonable_python))


class ScriptedModel(Model):
    """Gives its `replies` in order. For agents that run in parallel, map their names to scripts.

    A reply is a `call`, a list of calls, plain text, a `Failure` to raise, or a function from the
    messages so far to one of those. A request beyond the script stops the run. As a context
    manager, it also objects on exit to such a request, and to replies that were left unused. Its
    tokens are charged at `price`.
    """

    def __init__(
        self, replies: Iterable[Line] | Mapping[str, Iterable[Line]], *, price: Price = FREE
    ) -> None:
        super().__init__("scripted", price, MAX_OUTPUT)
        scripts = replies if isinstance(replies, Mapping) else {"": replies}
        self._scripts = {agent: iter(lines) for agent, lines in scripts.items()}
        self._complaints: list[str] = []
        self.requests: list[Request] = []
        """Each has the `agent`, and the `messages` and `tools` that it was shown."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None:
            return
        for script in self._scripts.values():
            if (unused := next(script, None)) is not None:
                self._complaints.append(f"The script has an unused reply: {unused!r}")
        if self._complaints:
            raise AssertionError(" ".join(self._complaints))

    async def reply(self, request: Request) -> Reply:
        self.requests.append(request)
        script = self._scripts.get(request.agent) or self._scripts.get("", iter(()))
        line = next(script, None)
        if line is None:
            last = request.messages[-1].text[:300]
            self._complaints.append(f"The script has no reply for {request.agent}, after: {last}")
            raise Critical("script_exhausted", self._complaints[-1])
        said = line(request.messages) if callable(line) else line
        if isinstance(said, Failure):
            raise said
        if isinstance(said, str):
            reply = Reply(text=said)
        else:
            reply = Reply(calls=(said,) if isinstance(said, Call) else tuple(said))
        length = _tokens(reply)
        counts = {"input_tokens": _tokens(request), "output_tokens": min(length, self.max_output)}
        return reply.model_copy(update={**counts, "cut_off": length > self.max_output})


def _tokens(value: Request | Reply) -> int:
    return len(value.model_dump_json(exclude_defaults=True)) // CHARACTERS_A_TOKEN
