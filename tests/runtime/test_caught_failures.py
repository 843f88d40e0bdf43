"""A failure that a task caught is part of what its replay is given."""

from contextlib import suppress
from decimal import Decimal

import pytest

from cabaz.runtime import Failure, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import add, result, single


class Declined(Failure):
    def __init__(self, short_by):
        super().__init__("declined", "Declined.")
        self.short_by, self.connection = short_by, object()


@pytest.fixture
def down():
    return ["visa", "the rest"]


@pytest.fixture
def charge(down):
    @tool(effect="mutate_external", already_done=lambda ctx, card: card in ctx.deps)
    async def charge(ctx, card: str) -> None:
        if card in down:
            raise Declined(Decimal("1.50"))
        ctx.deps.append(card)

    return charge


@pytest.mark.parametrize("in_child", [False, True])
async def test_a_replayed_failure_has_its_attributes(runtime, charge, in_child):
    async def body(ctx):
        try:
            first = single(lambda ctx: ctx.call(charge, "visa"))
            await (ctx.run_child(first) if in_child else ctx.call(charge, "visa"))
        except Declined as declined:
            await ctx.call(add, repr(declined.short_by))

    graph, world = single(body), []
    with crash_at("after_effect", add):
        await runtime.run(graph, "r", deps=world)
    result(runtime, graph, await runtime.run(graph, "r", deps=world))
    assert world == ["Decimal('1.50')"]


@pytest.mark.parametrize("early_resumes", [0, 2])
async def test_a_resume_does_not_make_both_a_call_and_its_fallback(
    runtime, charge, down, early_resumes
):
    async def body(ctx):
        try:
            await ctx.call(charge, "visa")
        except Declined:
            await ctx.call(charge, "amex")
        if down:
            raise KeyError("a bug")
        await ctx.ask("Ship it?")

    graph, world = single(body), []
    await runtime.run(graph, "r", deps=world)
    for _ in range(early_resumes):
        assert "a bug" in (await runtime.resume("r", deps=world)).error.message
    down.clear()
    (question,) = (await runtime.resume("r", deps=world)).questions
    runtime.answer("r", question.id, "yes")
    assert ((await runtime.run(graph, "r", deps=world)).status, world) == ("success", ["amex"])


@pytest.mark.parametrize("acted_on_it", [True, False])
async def test_a_caught_read_is_made_again_unless_that_changes_what_was_done(
    runtime, down, acted_on_it
):
    @tool(effect="read")
    async def live_price() -> str:
        if down:
            raise Failure("down", "Down.")
        return "live"

    async def body(ctx):
        price = "listed"
        with suppress(Failure):
            price = await ctx.call(live_price)
        await ctx.call(add, price if acted_on_it else "listed")
        if down:
            raise KeyError("a bug")
        return price

    await runtime.run(graph := single(body), "r", deps=(world := []))
    down.clear()
    price = result(runtime, graph, await runtime.resume("r", deps=world))
    assert (price, world) == ("listed" if acted_on_it else "live", ["listed"])


async def test_a_resume_retries_the_branch_that_failed_and_not_the_one_that_fell_back(
    runtime, charge, down
):
    async def branch(ctx, card):
        if card == "the rest":
            return await ctx.call(charge, card)
        try:
            await ctx.call(charge, card)
        except Declined:
            await ctx.call(charge, "amex")

    graph, world = single(lambda ctx: ctx.map(branch, ["the rest", "visa"])), []
    await runtime.run(graph, "r", deps=world)
    down.clear()
    run = await runtime.resume("r", deps=world)
    assert (run.status, world) == ("success", ["amex", "the rest"])


async def test_a_question_is_not_asked_again_once_its_expiry_was_acted_on(runtime, clock, down):
    async def body(ctx):
        try:
            await ctx.ask("Approve?")
        except Failure:
            await ctx.call(add, "escalated")
        if down:
            raise KeyError("a bug")

    await runtime.run(graph := single(body), "r", deps=(world := []))
    clock.advance(2 * 86_400)
    assert (await runtime.run(graph, "r", deps=world)).status == "failed"
    down.clear()
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["escalated"])


async def test_a_person_can_have_a_caught_call_retried(runtime, charge, down):
    async def body(ctx):
        failed = 2
        for card in ("visa", "amex"):
            with suppress(Declined):
                await ctx.call(charge, card)
                failed -= 1
        if failed:
            raise Failure("some_failed", "Some failed.")

    await runtime.run(single(body), "r", deps=(world := []))
    down.clear()
    (question,) = (await runtime.resume("r", deps=world)).questions
    assert (question.code, world) == ("replay_diverged", ["amex"])
    runtime.answer("r", question.id, "continue")
    assert ((await runtime.resume("r", deps=world)).status, world) == ("success", ["amex", "visa"])


async def test_the_retry_of_a_failed_mutation_has_the_same_recorded_values(runtime, clock):
    keys = []

    @tool(effect="mutate_external", idempotent=True)
    async def pay(ctx, reference: str) -> None:
        keys.append(ctx.idempotency_key)
        if len(keys) == 1:
            raise KeyError("The reply could not be read.")

    await runtime.run(single(lambda ctx: ctx.call(pay, f"{ctx.uuid()} {ctx.recorded_now()}")), "r")
    clock.advance(60)
    assert ((await runtime.resume("r")).status, keys) == ("success", [keys[0]] * 2)


@pytest.mark.parametrize(("block", "gaps"), [("except", ["clean_up_stands"]), ("finally", [])])
async def test_a_retry_names_the_clean_up_that_it_went_on_without(
    runtime, charge, down, block, gaps
):
    async def body(ctx):
        await ctx.call(add, "hotel")
        try:
            await ctx.call(charge, "visa")
        except Declined:
            await ctx.call(add, "cancel hotel")
            raise
        if block == "finally":
            await ctx.call(add, "cancel hotel")

    await runtime.run(single(body), "r", deps=(world := []))
    down.clear()
    run = await runtime.resume("r", deps=world)
    assert (run.status, [gap.code for gap in run.gaps]) == ("success", gaps)
    assert world == ["hotel", "cancel hotel", "visa"]
