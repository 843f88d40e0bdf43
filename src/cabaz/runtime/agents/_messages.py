"""What is said to a model and what it answers, in our own format rather than a provider's."""

from typing import Any, Literal

from pydantic import Field

from cabaz.runtime._values import Value


class Call(Value):
    """A model's request to run one tool.

    Attributes:
        name: The tool's name.
        arguments: The arguments as the model wrote them, which need not be valid JSON.
        id: Pairs the call with the message that answers it. The agent's loop sets it.
    """

    name: str
    arguments: str
    id: str = ""


class Message(Value):
    """One message of a conversation with a model.

    Attributes:
        role: Who it is from. A `tool` message is the result of one call.
        text: Its content.
        calls: Those that an assistant message makes, or the one that a tool message answers.
        provider_data: In an assistant message, the `provider_data` of the reply that it repeats.
            Older messages lose theirs when the context is full.
    """

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    provider_data: dict[str, Any] = Field(default_factory=dict)


class Offer(Value):
    """A tool, as a model sees it.

    Attributes:
        name: What the model calls it by.
        description: What it does, from its docstring.
        parameters: The JSON Schema of its arguments.
    """

    name: str
    description: str
    parameters: dict[str, Any]


class Request(Value):
    """Everything that a model is shown for one turn.

    Attributes:
        agent: The name of the agent whose turn it is.
        messages: The system prompt, and then the conversation, oldest first.
        tools: What the model may call, including `done` and `fail`.
    """

    agent: str
    messages: tuple[Message, ...]
    tools: tuple[Offer, ...]


class Reply(Value):
    """A model's answer to one request.

    Attributes:
        text: What it said, apart from its calls.
        calls: The tools that it asks for, in order.
        cut_off: True if it stopped early, as at the token limit. None of it is then acted on.
        input_tokens: What the provider counted for the request. With 0, the turn is charged the
            most that it could have cost.
        output_tokens: What the provider counted for the reply, with its reasoning.
        provider_data: JSON data that the provider needs back with this reply, such as reasoning
            blocks. It is journalled, and returned in `Message.provider_data`.
    """

    text: str = ""
    calls: tuple[Call, ...] = ()
    cut_off: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    provider_data: dict[str, Any] = Field(default_factory=dict)
