"""A model, its price, and everything that is checked before the first request."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from importlib.util import find_spec
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import Field

from cabaz.runtime._errors import Critical
from cabaz.runtime._values import Value
from cabaz.runtime.agents._hosts import check_host
from cabaz.runtime.agents._messages import Reply, Request

MAX_OUTPUT = 4096


class Price(Value):
    """What a model's tokens cost.

    Attributes:
        input: For a million tokens that it reads.
        output: For a million tokens that it writes.
    """

    input: Decimal = Field(ge=0, allow_inf_nan=False)
    output: Decimal = Field(ge=0, allow_inf_nan=False)

    def of(self, input_tokens: int, output_tokens: int) -> Decimal:
        """Return the cost of reading `input_tokens` and writing `output_tokens`."""
        return (self.input * input_tokens + self.output * output_tokens) / 1_000_000


class Provider(NamedTuple):
    sdk: str
    url: str
    key_variable: str | None


PROVIDERS = {
    "anthropic": Provider("anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": Provider("openai", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "local": Provider("openai", "http://127.0.0.1:11434/v1", None),
}


class Model(ABC):
    """Answers one request. The agent's loop does the journalling, budgeting and retrying.

    Use `Model.named`, or subclass this and write `reply`.

    Args:
        name: What the trace calls it.
        price: What its tokens cost.
        max_output: The most tokens in a reply, reasoning included. Budgets rely on it.
        context_tokens: The size of its context, if an agent's messages must be cut to fit it.
    """

    context_tokens: int | None = None
    _least_output: int | None = None
    """If set, `max_output` may be lowered this far to fit a budget."""

    def __init__(
        self, name: str, price: Price, max_output: int, *, context_tokens: int | None = None
    ) -> None:
        if max_output < 1:
            raise ValueError("max_output must be at least one token.")
        if context_tokens is not None and context_tokens <= max_output:
            raise ValueError("context_tokens must be more than max_output.")
        self.name, self.price, self.max_output = name, price, max_output
        self.context_tokens = context_tokens

    @abstractmethod
    async def reply(self, request: Request) -> Reply:
        """Answer `request`. Raise `Transient` to be asked again, or another `Failure` to stop."""

    async def stream(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """Answer `request`, and give the text to `on_text` as it arrives, or all at once."""
        reply = await self.reply(request)
        on_text(reply.text)
        return reply

    @staticmethod
    def named(
        name: str,
        *,
        url: str | None = None,
        price: Price | None = None,
        hosts: Sequence[str] = (),
        max_output: int | None = None,
        context_tokens: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> "Model":
        """Return a model behind HTTP. Nothing is sent until an agent runs.

        Args:
            name: `anthropic:NAME`, `openai:NAME` or `local:NAME`.
            url: Its address, if not the provider's usual one.
            price: Needed for a local model, and for one that the installed price table lacks.
            hosts: The hosts that `url` may name, besides this machine and the provider's own.
            max_output: The most tokens in a reply. By default 4,096, with more room for a model
                that reasons, and at most a quarter of `context_tokens`.
            context_tokens: The size of the context that the server gives it.
            settings: pydantic-ai's model settings, such as `temperature`, `seed` or `thinking`.

        Raises:
            Critical: The name, address, key, price or a setting is missing or not allowed.
        """
        kind, _, model = name.partition(":")
        if kind not in PROVIDERS or not model:
            forms = ", ".join(f"{each}:NAME" for each in PROVIDERS)
            raise Critical("unknown_model", f"Name the model as one of {forms}.")
        provider = PROVIDERS[kind]
        url = url or provider.url
        check_host(url, [urlsplit(provider.url).netloc, *hosts])
        if not all(find_spec(module) for module in ("pydantic_ai", provider.sdk)):
            raise Critical("missing_extra", 'Models need an extra: pip install ".[models]"')
        key = _key(provider.key_variable) if provider.key_variable else None
        price = price or _listed_price(kind, model)

        from cabaz.runtime.agents._providers import ServedModel, check_settings, reasoning_room

        settings = check_settings(provider.sdk, settings or {})
        least = None
        if max_output is None:
            max_output = MAX_OUTPUT + reasoning_room(kind, model, settings)
            if context_tokens:
                max_output = min(max_output, context_tokens // 4)
            # Reasoning that nobody asked for must not price a small budget out of any reply.
            if max_output > MAX_OUTPUT and not any("thinking" in each for each in settings):
                least = MAX_OUTPUT
        served = ServedModel(name, price, max_output, context_tokens, url, key, settings)
        served._least_output = least
        return served


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise Critical("key_missing", f"Set {variable} to your API key.")
    return key


def _listed_price(provider: str, model: str) -> Price:
    """From the table that ships with pydantic-ai. Nothing is downloaded."""
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(
            Usage(input_tokens=1000, output_tokens=1000), model, provider_id=provider
        )
    except LookupError:
        listed = None
    if not (listed and listed.input_price and listed.output_price):
        message = (
            f"The price of {provider}:{model} is not known. Give what a million input and output "
            "tokens cost: 0 and 0 if it is free."
        )
        raise Critical("price_unknown", message)
    return Price(input=listed.input_price * 1000, output=listed.output_price * 1000)
