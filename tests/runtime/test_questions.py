import asyncio
from datetime import timedelta

import pytest

from cabaz.runtime import Graph, NeedsUser, Refused, tool
from cabaz.runtime.testing import crash_at
from tests.runtime.kit import Gate, add, result, single, states


def refusal(act, *args):
    with pytest.raises(Refused) as caught:
        act(*args)
    return caught.value.code


async def test_two_waiting_questions_get_their_own_answers(runtime, connect):
    graph = single(lambda ctx: asyncio.gather(ctx.ask("Milk?"), ctx.ask("Rice?")))
    milk, rice = (await runtime.run(graph, "r")).questions
    connect().answer("r", rice.id, "two")
    assert (await runtime.run(graph, "r")).questions == (milk,)
    connect().answer("r", milk.id, "six")
    assert result(runtime, graph, await runtime.run(graph, "r")) == ["six", "two"]


async def test_a_question_in_a_loop_repeats_no_earlier_effect(runtime):
    async def body(ctx):
        for _ in range(3):
            await ctx.call(add, item=await ctx.ask("Next?"))

    graph, world = single(body), []
    for answer in "abc":
        (question,) = (await runtime.run(graph, "r", deps=world)).questions
        runtime.answer("r", question.id, answer)
    assert (await runtime.run(graph, "r", deps=world)).status == "success"
    assert world == list("abc")


async def test_the_first_valid_answer_wins_and_is_attributed(runtime, connect, clock):
    graph = single(lambda ctx: ctx.ask("Which?", options=["A", "B"], context={"n": 1}))
    (question,) = (await runtime.run(graph, "r")).questions
    assert question.context == {"n": 1}
    assert refusal(runtime.answer, "r", question.id, "C") == "bad_answer"
    connect().answer("r", question.id, "b", by="phone")
    assert refusal(runtime.answer, "r", question.id, "A") == "already_answered"
    (answer,) = [event for event in runtime.events("r") if event.kind == "answer"]
    assert (answer.by, answer.at) == ("phone", clock.now())
    assert result(runtime, graph, await runtime.run(graph, "r")) == "B"


async def test_a_late_answer_is_refused_and_waiting_costs_nothing(runtime, clock):
    graph = single(lambda ctx: ctx.ask("Well?"))
    run = await runtime.run(graph, "r")
    assert run.wake_at == clock.now() + timedelta(hours=24)
    clock.advance(timedelta(hours=24))
    assert refusal(runtime.answer, "r", run.questions[0].id, "x") == "question_expired"
    failed = await runtime.run(graph, "r")
    assert (failed.error.code, failed.spend.seconds) == ("human_timeout", 0)
    (again,) = (await runtime.resume("r")).questions
    assert again.id != run.questions[0].id


async def test_an_answer_enters_while_another_branch_works(runtime, connect):
    graph, gate = Graph("g"), Gate()

    @graph.task()
    async def asks(ctx):
        await ctx.ask("Open?")
        gate.opened.set()

    @graph.task()
    async def waits(ctx):
        await ctx.call(gate.tool)

    driving = asyncio.create_task(runtime.run(graph, "r"))
    await gate.reached.wait()
    connect().answer("r", runtime.get("r").questions[0].id, "yes")
    assert (await driving).status == "success"


@pytest.mark.parametrize("how", ["answer", "resume", "expire"])
async def test_branches_that_need_the_same_help_share_a_question(runtime, clock, how):
    graph, signed_in = Graph("g"), []

    @tool(effect="read")
    async def read() -> None:
        if not signed_in:
            raise NeedsUser("signed_out", "Sign in.")

    async def body(ctx):
        await ctx.call(read)

    for name in "ab":
        graph.task(name=name)(body)
    await runtime.run(graph, "r")
    run = await runtime.resume("r")
    assert [question.code for question in run.questions] == ["signed_out"]
    assert states(run) == {"a": "blocked", "b": "blocked"}
    signed_in.append(True)
    if how == "answer":
        runtime.answer("r", run.questions[0].id, "done")
        run = await runtime.run(graph, "r")
    else:
        if how == "expire":
            clock.advance(timedelta(days=2))
            assert (await runtime.run(graph, "r")).error.code == "human_timeout"
        run = await runtime.resume("r")
    assert (run.status, run.questions) == ("success", ())


@tool(effect="irreversible")
async def launch(ctx, what: str) -> None:
    ctx.deps.append(what)


async def test_an_approval_holds_for_exact_arguments_and_once(runtime):
    wanted, world = ["a"], []
    graph = single(lambda ctx: ctx.call(launch, what=wanted[0]))

    async def answer(text):
        question = (await runtime.run(graph, "r", deps=world)).questions[-1]
        runtime.answer("r", question.id, text)
        return question.code, question.context["arguments"]["what"]

    assert await answer("yes") == ("approval", "a")
    wanted[0] = "b"
    assert await answer("yes") == ("approval", "b")
    with crash_at("before_effect", launch):
        await runtime.run(graph, "r", deps=world)
    assert await answer("no") == ("effect_unknown", "b")
    assert await answer("no") == ("approval", "b")
    assert (await runtime.run(graph, "r", deps=world)).error.code == "not_approved"
    assert world == []


async def test_an_effect_that_a_person_confirms_is_not_repeated(runtime):
    graph, world = single(lambda ctx: ctx.call(launch, what="a")), []
    for _ in range(2):
        runtime.answer("r", (await runtime.run(graph, "r", deps=world)).questions[0].id, "yes")
        with crash_at("after_effect", launch):
            await runtime.run(graph, "r", deps=world)
    assert (runtime.get("r").status, world) == ("success", ["a"])


async def test_no_approver_means_no(runtime, clock):
    graph, world = single(lambda ctx: ctx.call(launch, what="a")), []
    await runtime.run(graph, "r", deps=world)
    assert (await runtime.resume("r", deps=world)).status == "waiting"
    clock.advance(timedelta(days=1))
    assert ((await runtime.resume("r", deps=world)).status, world) == ("failed", [])
