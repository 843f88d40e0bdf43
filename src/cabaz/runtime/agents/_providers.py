"""A model behind HTTP, through pydantic-ai's direct API, which is imported at the first request."""

import asyncio
import importlib
from typing import TYPE_CHECKING, Any

from cabaz.runtime._codec import REDACTED
from cabaz.runtime._errors import Failure, Transient
from cabaz.runtime.agents._hosts import http_client
from cabaz.runtime.agents._messages import Reply, Request
from cabaz.runtime.agents._model import Model, Price

if TYPE_CHECKING:
    from httpx2 import AsyncClient

TIMEOUT = 120
LONGEST_WAIT = 60
"""Seconds. A provider that asks for more is treated as down."""


class ServedModel(Model):
    def __init__(
        self, name: str, price: Price, max_output: int, sdk: str, url: str, key: str | None
    ) -> None:
        super().__init__(name, price, max_output)
        self._sdk, self._url, self._key = sdk, url, key

    async def reply(self, request: Request) -> Reply:
        # The import takes seconds, in which the loop would hear no cancel.
        await asyncio.to_thread(importlib.import_module, f"pydantic_ai.models.{self._sdk}")
        from pydantic_ai.direct import model_request

        from cabaz.runtime.agents import _wire

        async with http_client(self._url) as http:
            try:
                response = await model_request(
                    self._connect(http),
                    _wire.messages(request),
                    model_settings={"max_tokens": self.max_output, "timeout": TIMEOUT},
                    model_request_parameters=_wire.parameters(request),
                    instrument=False,
                )
            except Exception as error:
                raise self._failure(error) from None
        return _wire.reply(response)

    def _connect(self, http: "AsyncClient") -> Any:
        kind, _, model = self.name.partition(":")
        # The SDKs would retry unseen. The runtime retries, and records each try.
        options: dict[str, Any] = {
            "api_key": self._key or "none",
            "base_url": self._url,
            "max_retries": 0,
            "http_client": http,
        }
        if self._sdk == "anthropic":
            from anthropic import AsyncAnthropic
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(anthropic_client=AsyncAnthropic(**options))
            return AnthropicModel(model, provider=anthropic)
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIChatModel(
            model,
            provider=OpenAIProvider(openai_client=AsyncOpenAI(**options)),
            # Other servers may ignore OpenAI's newer name for the limit on a reply.
            profile=OpenAIModelProfile(openai_chat_supports_max_completion_tokens=kind == "openai"),
        )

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
