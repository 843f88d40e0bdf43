"""Our messages as pydantic-ai's, and back."""

import json
from collections.abc import Iterator

from pydantic_ai import messages as theirs
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from cabaz.runtime.agents._messages import Call, Message, Reply, Request


def messages(request: Request) -> list[theirs.ModelMessage]:
    converted: list[theirs.ModelMessage] = []
    for message in request.messages:
        if message.role == "assistant":
            converted.append(theirs.ModelResponse(list(_said(message))))
        elif converted and isinstance(last := converted[-1], theirs.ModelRequest):
            last.parts = [*last.parts, _told(message)]
        else:
            converted.append(theirs.ModelRequest([_told(message)]))
    return converted


def parameters(request: Request) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=tool.parameters,
            strict=False,
        )
        for tool in request.tools
    ]
    return ModelRequestParameters(function_tools=tools)


def reply(response: theirs.ModelResponse) -> Reply:
    return Reply(
        text=_whole(response.text or ""),
        calls=tuple(
            Call(name=_whole(c.tool_name), arguments=_text(c.args)) for c in response.tool_calls
        ),
        cut_off=response.finish_reason in ("length", "content_filter", "error"),
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
    )


def _text(arguments: object) -> str:
    if arguments and isinstance(arguments, str):
        return _whole(arguments)
    return json.dumps(arguments or {})


def _whole(text: str) -> str:
    """Half a surrogate pair, which JSON can carry, could not be stored."""
    return text.encode(errors="replace").decode()


def _said(message: Message) -> Iterator[theirs.ModelResponsePart]:
    if message.text or not message.calls:
        yield theirs.TextPart(message.text or "(nothing)")
    for call in message.calls:
        yield theirs.ToolCallPart(call.name, call.arguments, call.id)


def _told(message: Message) -> theirs.ModelRequestPart:
    if message.role == "tool":
        return theirs.ToolReturnPart(message.calls[0].name, message.text, message.calls[0].id)
    if message.role == "system":
        return theirs.SystemPromptPart(message.text)
    return theirs.UserPromptPart(message.text)
