"""What is said to a model and what it answers, in our own format rather than a provider's."""

from typing import Any, Literal

from cabaz.runtime._values import Value


class Call(Value):
    name: str
    arguments: str
    """As the model wrote them, which need not be JSON."""
    id: str = ""


class Message(Value):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    """Those that an assistant message makes, or the one that a tool message answers."""


class Offer(Value):
    """A tool, as a model sees it."""

    name: str
    description: str
    parameters: dict[str, Any]


class Request(Value):
    agent: str
    messages: tuple[Message, ...]
    tools: tuple[Offer, ...]


class Reply(Value):
    text: str = ""
    calls: tuple[Call, ...] = ()
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
