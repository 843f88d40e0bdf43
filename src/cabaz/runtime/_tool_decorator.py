"""`@tool`, typed so that a checker can hold each `ctx.call` to the tool's signature."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from cabaz.runtime._tools import Matcher, Retry, Tool
from cabaz.runtime._values import Cost, Effect

R = TypeVar("R")
P = ParamSpec("P")


class Declare(Protocol):
    @overload
    def __call__(self, function: Callable[P, Coroutine[Any, Any, R]], /) -> Tool[R, P]: ...
    @overload
    def __call__(self, function: Callable[P, R], /) -> Tool[R, P]: ...


def tool(
    *,
    effect: Effect,
    name: str | None = None,
    cost: Cost = "free",
    already_done: Callable[..., object] | None = None,
    compensate: Callable[..., object] | None = None,
    idempotent: bool = False,
    idempotency_key: Callable[..., object] | None = None,
    fresh: bool = False,
    confirm_with: Tool[Any] | None = None,
    secrets: Sequence[str] = (),
    allow: Mapping[str, Matcher] | None = None,
    deny: Mapping[str, Matcher] | None = None,
    retry: Retry | None = None,
    retry_on: type[Exception] | Sequence[type[Exception]] = (),
    timeout: float | None = None,
) -> Declare:
    """Declare a function as a tool: one interaction with the world, made through `ctx.call`.

    Its annotations validate its arguments and result. A plain `def` runs in a thread.

    Args:
        effect: "read", "mutate_local", "mutate_external" or "irreversible", which always asks
            first. It has no default, because the wrong one would repeat a write.
        name: What the journal and models call it. The function's name by default.
        cost: "free", "network" or "paid". A paid call needs tokens and money to be left.
        already_done: Tells whether a mutation that was cut short took place: True or
            `Happened(result)`, False, or None for "unknown". It takes any of the tool's
            parameters by name, and `ctx`.
        compensate: Undoes the mutation in a rollback. It may also take `result`.
        idempotent: Whether a mutation that was cut short may simply be made again.
        idempotency_key: Makes `ctx.idempotency_key` from any of the tool's parameters, by name.
        fresh: Whether a read is made again in a replay, so that the task may decide otherwise.
        confirm_with: A read whose `ctx.confirmation` must be given as `confirmation`.
        secrets: The names that it may read with `ctx.secret`.
        allow: By parameter, the only values and glob patterns that it accepts, or a predicate.
            A predicate takes the value, and `ctx` if it has a parameter of that name.
        deny: As `allow`, for what it refuses.
        retry: How a transient failure is retried.
        retry_on: Exceptions that count as transient, beside time-outs and connection errors.
        timeout: Seconds for each try. A try that takes longer is a transient failure.
    """

    def declare(function: Callable[..., Any]) -> Tool[Any]:
        return Tool(
            function,
            name=name or function.__name__,
            effect=effect,
            cost=cost,
            already_done=already_done,
            compensate=compensate,
            idempotent=idempotent,
            idempotency_key=idempotency_key,
            fresh=fresh,
            confirm_with=confirm_with,
            secrets=secrets,
            allow=allow or {},
            deny=deny or {},
            retry=retry or Retry(),
            retry_on=tuple(retry_on) if isinstance(retry_on, Sequence) else (retry_on,),
            timeout=timeout,
        )

    return cast(Declare, declare)
