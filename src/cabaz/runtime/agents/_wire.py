"""Our messages as pydantic-ai's, and back."""

import json
from typing import Any

from pydantic_ai import messages as theirs
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from cabaz.runtime.agents._messages import Call, Message, Reply, Request


def messages(request: Request, model: str) -> list[theirs.ModelMessage]:
    converted: list[theirs.ModelMessage] = []
    for message in request.messages:
        if message.role == "assistant":
            converted.append(_said(message, model))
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


def reply(response: theirs.ModelResponse, model: str) -> Reply:
    return Reply(
        text=_whole(response.text or ""),
        calls=tuple(
            Call(name=_whole(c.tool_name), arguments=_text(c.args)) for c in response.tool_calls
        ),
        cut_off=response.finish_reason in ("length", "content_filter", "error"),
        input_tokens=response.usage.input_tokens,
        output_tokens=response.usage.output_tokens,
        provider_data=_kept(response, model),
    )


def new_text(event: theirs.ModelResponseStreamEvent) -> str:
    """Return the text that an event of a stream adds to the reply, if any."""
    if isinstance(event, theirs.PartStartEvent) and isinstance(event.part, theirs.TextPart):
        return event.part.content
    if isinstance(event, theirs.PartDeltaEvent) and isinstance(event.delta, theirs.TextPartDelta):
        return event.delta.content_delta
    return ""


def _text(arguments: object) -> str:
    if arguments and isinstance(arguments, str):
        return _whole(arguments)
    return json.dumps(arguments or {})


def _whole(text: str) -> str:
    """Half a surrogate pair, which JSON can carry, could not be stored."""
    return text.encode(errors="replace").decode()


def _kept(response: theirs.ModelResponse, model: str) -> dict[str, Any]:
    """Return a reply's reasoning blocks, with their places among its other parts."""
    if not any(isinstance(part, theirs.ThinkingPart) for part in response.parts):
        return {}
    parts = []
    for part in response.parts:
        if isinstance(part, theirs.ThinkingPart | theirs.TextPart | theirs.ToolCallPart):
            kept = {"kind": part.part_kind, "id": part.id, "details": part.provider_details}
            if isinstance(part, theirs.ThinkingPart):
                kept |= {"text": _whole(part.content), "signature": part.signature}
            parts.append(kept)
    return {"model": model, "provider": response.provider_name, "parts": parts}


def _said(message: Message, model: str) -> theirs.ModelResponse:
    texts = [message.text or "(nothing)"] if message.text or not message.calls else []
    calls = list(message.calls)
    # Reasoning is signed for the model that wrote it, and a run may be resumed with another.
    kept = message.provider_data if message.provider_data.get("model") == model else {}
    parts: list[theirs.ModelResponsePart] = []
    for part in kept.get("parts", ()):
        origin = {
            "id": part["id"],
            "provider_name": kept["provider"],
            "provider_details": part["details"],
        }
        if part["kind"] == "thinking":
            parts.append(theirs.ThinkingPart(part["text"], signature=part["signature"], **origin))
        elif part["kind"] == "text" and texts:
            parts.append(theirs.TextPart(texts.pop(), **origin))
        elif part["kind"] == "tool-call" and calls:
            call = calls.pop(0)
            parts.append(theirs.ToolCallPart(call.name, call.arguments, call.id, **origin))
    parts += [theirs.TextPart(text) for text in texts]
    parts += [theirs.ToolCallPart(call.name, call.arguments, call.id) for call in calls]
    return theirs.ModelResponse(parts, provider_name=kept.get("provider"))


def _told(message: Message) -> theirs.ModelRequestPart:
    if message.role == "tool":
        return theirs.ToolReturnPart(message.calls[0].name, message.text, message.calls[0].id)
    if message.role == "system":
        return theirs.SystemPromptPart(message.text)
    return theirs.UserPromptPart(message.text)
