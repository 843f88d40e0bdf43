"""A model behind HTTP, through pydantic-ai's direct API, which is imported when first needed."""

import asyncio
import importlib
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from cabaz.runtime._codec import REDACTED
from cabaz.runtime._errors import Critical, Failure, Transient
from cabaz.runtime.agents._hosts import http_client
from cabaz.runtime.agents._messages import Reply, Request
from cabaz.runtime.agents._model import MAX_OUTPUT, PROVIDERS, Model, Price

if TYPE_CHECKING:
    from httpx2 import AsyncClient

TIMEOUT = 120
LONG_TIMEOUT = 600
"""Seconds for a request whose reply may be longer than the usual limit."""
REASONING_TOKENS = 16_384
HIGHEST_EFFORT_TOKENS = 32_768
NOT_SETTINGS = {"max_tokens": "Give max_output instead", "max_retries": "The runtime retries"}
LONGEST_WAIT = 60
"""Seconds. A provider that asks for more is treated as down."""


def check_settings(sdk: str, settings: Mapping[str, Any]) -> Mapping[str, Any]:
    """Refuse what would spend past a budget, and what pydantic-ai would silently ignore."""
    for name in settings:
        from pydantic_ai.settings import ModelSettings

        known = name in ModelSettings.__annotations__ or name.startswith(f"{sdk}_")
        if not known or name in NOT_SETTINGS:
            advice = NOT_SETTINGS.get(name, "See pydantic-ai's ModelSettings")
            raise Critical("bad_model_setting", f"{name} is not a model setting here. {advice}.")
    return settings


def reasoning_room(kind: str, model: str, settings: Mapping[str, Any]) -> int:
    """Return the tokens to add to a reply's limit, since reasoning counts against it."""
    if budget := settings.get("anthropic_thinking", {}).get("budget_tokens"):
        return int(budget)
    effort = settings.get("openai_reasoning_effort", settings.get("thinking"))
    if effort in ("xhigh", "max"):
        return HIGHEST_EFFORT_TOKENS
    if effort not in (None, False, "none") or "anthropic_thinking" in settings:
        return REASONING_TOKENS
    if kind == "local":
        return 0
    profiles = importlib.import_module(f"pydantic_ai.profiles.{kind}")
    profile = getattr(profiles, f"{kind}_model_profile")(model) or {}
    by_default = effort is None and profile.get("thinking_enabled_by_default")
    return REASONING_TOKENS if by_default or profile.get("thinking_always_enabled") else 0


class ServedModel(Model):
    def __init__(
        self,
        name: str,
        price: Price,
        max_output: int,
        context_tokens: int | None,
        url: str,
        key: str | None,
        settings: Mapping[str, Any],
    ) -> None:
        super().__init__(name, price, max_output, context_tokens=context_tokens)
        self._kind, _, self._model = name.partition(":")
        self._url, self._key = url, key
        self._settings: Any = {
            "timeout": TIMEOUT if max_output <= MAX_OUTPUT else LONG_TIMEOUT,
            # The Responses API keeps conversations unless it is told not to.
            **({"openai_store": False} if self._kind == "openai" else {}),
            **settings,
        }

    async def reply(self, request: Request) -> Reply:
        return await self._send(request, None)

    async def stream(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        return await self._send(request, on_text)

    async def _send(self, request: Request, on_text: Callable[[str], None] | None) -> Reply:
        # The import takes seconds, in which the loop would hear no cancel.
        module = f"pydantic_ai.models.{PROVIDERS[self._kind].sdk}"
        await asyncio.to_thread(importlib.import_module, module)
        from pydantic_ai.direct import model_request, model_request_stream

        from cabaz.runtime.agents import _wire

        messages = _wire.messages(request, self.name)
        options: dict[str, Any] = {
            "model_settings": {**self._settings, "max_tokens": self.max_output},
            "model_request_parameters": _wire.parameters(request),
            "instrument": False,
        }
        async with http_client(self._url) as http:
            try:
                model = self._connect(http)
                if on_text is None:
                    return _wire.reply(await model_request(model, messages, **options), self.name)
                async with model_request_stream(model, messages, **options) as events:
                    async for event in events:
                        on_text(_wire.new_text(event))
                response = events.get()
                # The provider's own reason: pydantic-ai makes one up where it is missing.
                if not (response.provider_details or {}).get("finish_reason"):
                    raise ConnectionError("its stream ended in the middle of the reply")
            except Exception as error:
                raise self._failure(error) from None
        return _wire.reply(response, self.name)

    def _connect(self, http: "AsyncClient") -> Any:
        # The SDKs would retry unseen. The runtime retries, and records each try.
        options: dict[str, Any] = {
            "api_key": self._key or "none",
            "base_url": self._url,
            "max_retries": 0,
            "http_client": http,
        }
        if self._kind == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(anthropic_client=AsyncAnthropic(**options))
            return AnthropicModel(self._model, provider=anthropic)
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = OpenAIProvider(openai_client=AsyncOpenAI(**options))
        if self._kind == "openai":
            return OpenAIResponsesModel(self._model, provider=openai)
        # Other servers have Chat Completions, and may ignore its newer name for the token limit.
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
        return OpenAIChatModel(self._model, provider=openai, profile=profile)

    def _failure(self, error: Exception) -> Failure:
        from pydantic_ai import exceptions as kinds

        if isinstance(error, kinds.ModelAuthenticationError):
            # Its message is left out, since providers quote part of the key in it.
            return Failure("model_key_refused", f"{self.name} refused the API key.", fixer="user")
        said = (str(error).replace(self._key, REDACTED) if self._key else str(error))[:300]
        status = getattr(error.__cause__, "status_code", 500)
        passing = status >= 500 or status in (200, 408, 409, 429)
        if not passing or isinstance(error, kinds.ModelQuotaExceededError | kinds.UserError):
            return Failure(
                "model_refused", f"{self.name} refused the request: {said}", fixer="user"
            )
        wait = getattr(error, "retry_after", None) or 0
        if wait > LONGEST_WAIT:
            message = f"{self.name} asks for a wait of {wait:.0f} seconds. Try again then."
            return Failure("model_unavailable", message, fixer="shop")
        return Transient(
            "model_unavailable", f"{self.name} gave no answer: {said}", retry_after=wait
        )
