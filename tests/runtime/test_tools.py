from pathlib import Path

import pytest

from cabaz.runtime import Context, Degraded, Failure, NeedsUser, Refused, Transient, sequence, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import add, echo, result, single


def test_the_signature_is_the_contract():
    @tool(effect="read")
    async def search(ctx: Context, query: str, json: int = 3) -> list[str]:
        """Find things."""

    assert search.description == "Find things."
    assert list(search.schema["properties"]) == ["query", "json"]
    assert search.schema["required"] == ["query"]
    with pytest.raises(TypeError, match=r"ctx\.call"):
        search(query="x")


@pytest.mark.parametrize(
    "options",
    [
        {"effect": "write"},
        {"effect": "read", "idempotent": True},
        {"effect": "mutate_local", "fresh": True},
        {"effect": "mutate_local", "already_done": lambda typo: True},
        {"effect": "irreversible", "compensate": lambda: None},
        {"effect": "read", "allow": {"value": "a*"}},
        {"effect": "mutate_local", "confirm_with": echo},
    ],
)
def test_a_contradictory_tool_is_refused(options):
    with pytest.raises(ValueError, match="Tool echo"):
        tool(**options)(echo.function)


@tool(effect="read")
async def lie() -> int:
    return "text"


@tool(effect="read")
async def nest(ctx) -> int:
    return await ctx.call(echo, value=1)


@tool(effect="read", allow={"path": ["notes/*"]}, deny={"path": ["notes/private*"]})
async def peek(path: Path) -> None:
    pass


@pytest.mark.parametrize(
    ("called", "args", "code"),
    [
        (echo, {"value": "x"}, "bad_arguments"),
        (echo, {"value": 1, "more": 2}, "bad_arguments"),
        (lie, {}, "bad_result"),
        (nest, {}, "tool_in_tool"),
        (peek, {"path": "notes/../other"}, "argument_denied"),
        (peek, {"path": "notes/private.txt"}, "argument_denied"),
        (peek, {"path": "notes/a.txt"}, None),
    ],
)
async def test_a_bad_call_fails_and_is_recorded(runtime, called, args, code):
    run = await runtime.run(single(lambda ctx: ctx.call(called, **args)))
    assert (run.error and run.error.code) == code
    assert list(runtime.trace(tool=called.name, error_code=code))


async def test_a_denied_tool_is_refused_at_both_doors(connect):
    runtime, world = connect(deny=["AD*"]), []
    with pytest.raises(Refused):
        runtime.register(add)
    run = await runtime.run(single(lambda ctx: ctx.call(add, item="a")), deps=world)
    assert (run.error.code, world) == ("tool_denied", [])
    assert [e.kind for e in runtime.trace(tool="add", error_code="tool_denied")] == ["refused"] * 2


async def test_a_transient_is_retried_at_the_call_and_no_sooner_than_asked(runtime, clock):
    keys = []

    @tool(effect="mutate_external", idempotent=True)
    async def busy(ctx) -> None:
        keys.append(ctx.idempotency_key)
        raise Transient("busy", "Later.", retry_after=40)

    run = await runtime.run(single(lambda ctx: ctx.call(busy)))
    assert (run.error.retryable, run.tasks[0].attempts) == (True, 1)
    assert (len(keys), len(set(keys))) == (3, 1)
    assert clock.slept == pytest.approx([40, 40])
    assert "retry" in [e.status for e in runtime.events(run.id) if e.kind == "task"]


@pytest.mark.parametrize("lands_on", [1, 3])
async def test_a_lost_reply_is_checked_not_repeated(runtime, lands_on):
    tries = []

    @tool(effect="mutate_external", already_done=lambda: len(tries) >= lands_on)
    async def send() -> None:
        tries.append(1)
        raise Transient("lost", "No reply.")

    run = await runtime.run(single(lambda ctx: ctx.call(send)))
    assert (run.status, len(tries)) == ("success", lands_on)


async def test_the_same_arguments_again_are_a_new_call(runtime):
    async def body(ctx):
        for item in "aba":
            await ctx.call(add, item=item)

    await runtime.run(single(body), deps=(world := []))
    assert world == list("aba")


class Unreadable(Degraded):
    pass


async def test_a_replay_gives_the_same_results_and_errors_but_fresh_reads_anew(runtime):
    calls = []

    async def count() -> int:
        calls.append("count")
        return len(calls)

    kept, fresh = tool(effect="read")(count), tool(effect="read", fresh=True, name="fresh")(count)

    @tool(effect="read")
    async def page() -> None:
        calls.append("page")
        raise Unreadable("unreadable", "No.")

    async def body(ctx):
        with pytest.raises(Unreadable):
            await ctx.call(page)
        seen = [await ctx.call(kept), await ctx.call(fresh)]
        await ctx.call(add, item="a")
        return seen

    graph, world = single(body), []
    with crash_at("after_effect", add):
        await runtime.run(graph, "r", deps=world)
    assert result(runtime, graph, await runtime.run(graph, "r", deps=world)) == [2, 4]


async def test_a_sequence_groups_its_calls(runtime):
    @sequence
    async def twice(ctx, value):
        return [await ctx.call(echo, value=value) for _ in range(2)]

    await runtime.run(single(lambda ctx: twice(ctx, 7), role="scout"))
    calls = [(e.parent, e.role, e.input, e.output) for e in runtime.trace(tool="echo")]
    assert calls == [("work/twice", "scout", {"value": 7}, 7)] * 2


async def test_secrets_reach_only_their_tool_and_never_the_journal(connect):
    secret = 'sé"cret word'
    runtime, got = connect(secrets={"password": secret}), []

    @tool(effect="read", secrets=["password"])
    async def sign_in(ctx, fail: bool) -> str:
        got.append(ctx.secret("password"))
        if fail:
            raise ValueError(f"refused {got[0]}")
        return f"hello {got[0]}"

    @tool(effect="read")
    async def snoop(ctx) -> str:
        return ctx.secret("password")

    async def body(ctx):
        assert await ctx.call(sign_in, fail=False) == "hello [redacted]"
        with pytest.raises(Refused):
            await ctx.call(snoop)
        await ctx.call(sign_in, fail=True)

    run = await runtime.run(single(body), input={"note": secret})
    assert (got, run.error.message) == ([secret] * 2, "ValueError: refused [redacted]")
    assert "cret word" not in "".join(event.model_dump_json() for event in runtime.trace())


async def test_a_destructive_tool_needs_an_unused_token_for_the_same_thing(runtime):
    deleted = []

    @tool(effect="mutate_local", confirm_with=echo)
    async def delete(value: int, confirmation: str) -> None:
        deleted.append(value)

    async def body(ctx):
        await ctx.call(echo, value=1)
        token, refused = ctx.confirmation(echo, value=1), []
        for value, given in [(1, "invented"), (2, token), (1, token), (1, token)]:
            try:
                await ctx.call(delete, value=value, confirmation=given)
                refused.append(None)
            except Exception as error:
                refused.append(error.code)
        return refused

    graph, no = single(body), "not_confirmed"
    assert result(runtime, graph, await runtime.run(graph)) == [no, no, None, no]
    assert deleted == [1]


async def test_a_refusal_is_recorded_and_charged_once_however_often_it_is_replayed(runtime):
    async def body(ctx):
        for _ in range(2):
            with pytest.raises(Failure, match="integer"):
                await ctx.call(echo, value="x")
        await ctx.ask("Go on?")

    run = await runtime.run(single(body))
    runtime.answer(run.id, run.questions[0].id, "yes")
    run = await runtime.resume(run.id)
    assert (run.status, run.spend.steps, runtime.alerts()) == ("success", 2, [])


async def test_a_task_that_waited_for_help_keeps_to_the_fallback_that_it_took(runtime):
    world, mended = [], []

    @tool(effect="read")
    async def first_choice() -> str:
        if not mended:
            raise Unreadable("unreadable", "No.")
        return "first"

    async def body(ctx):
        try:
            item = await ctx.call(first_choice)
        except Unreadable:
            item = "fallback"
        await ctx.call(add, item=item)
        if not mended:
            raise NeedsUser("signed_out", "Sign in.")

    run = await runtime.run(single(body), deps=world)
    mended.append(True)
    assert ((await runtime.resume(run.id, deps=world)).status, world) == ("success", ["fallback"])
