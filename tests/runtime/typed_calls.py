"""Checked by mypy, and never run. An ignore that is not needed fails the check."""

from typing import assert_type

from cabaz.runtime import Context, Spend, tool

Typed = Context[list[str], int, Spend]


@tool(effect="read")
async def with_context(ctx: Typed, n: int) -> str:
    return ctx.deps[n]


@tool(effect="read")
def blocking(word: str) -> int:
    return len(word)


async def task(ctx: Typed) -> None:
    assert_type(ctx.input, int)
    assert_type(ctx.state, Spend)
    assert_type(await ctx.call(with_context, n=1), str)
    assert_type(await ctx.map(lambda ctx, word: ctx.call(blocking, word), ["a"]), list[int])
    assert_type(await ctx.wait_for_signal("spent", Spend), Spend)
    await ctx.call(with_context, n="1")  # type: ignore[call-overload]
    await ctx.call(blocking, wrod="a")  # type: ignore[call-overload]
    await ctx.call(blocking)  # type: ignore[call-overload]
