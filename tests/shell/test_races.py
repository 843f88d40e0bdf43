"""Each ordering is forced: by a gate in the shop, or by acting twice before the loop turns."""

import asyncio

import pytest

from cabaz.shell.state import Phase
from tests.shell.seat import Gate, seated

AWAITING = "awaiting-user-approval"


@pytest.fixture
async def seat(we):
    await we.run()
    await we.set("milk", 9)
    async with seated(we) as seat:
        yield seat


def approvals(seat):
    return [run.status for run in seat.home.runtime.runs(graph="approval")]


async def test_a_cancel_before_the_question_means_it_is_never_asked(seat, we):
    seat.type("/approve")
    await asyncio.sleep(0)
    assert seat.state.phase is Phase.DISPATCHING
    seat.type("cancela", "y")
    assert "/approve Cancelled." in await seat.settled()
    assert (seat.state.question, approvals(seat), we.has("milk")) == (None, [], 6)


async def test_a_cancel_during_the_question_is_a_cancel_and_not_a_no(seat):
    await seat.say("/approve")
    assert seat.state.phase is Phase.AWAITING_CONFIRMATION
    assert await seat.say("cancel") == "Cancelled."
    assert (seat.exchanges[-1].outcome, approvals(seat)) == ("cancelled", [])


async def test_a_cancel_just_after_a_yes_still_wins(seat, we):
    await seat.say("/approve")
    seat.type("y")
    seat.state.cancel()
    await seat.settled()
    assert (approvals(seat), we.has("milk"), seat.report.status) == ([], 6, AWAITING)


async def test_a_yes_just_after_a_cancel_answers_nothing(seat):
    await seat.say("/approve")
    asked = seat.state.question
    seat.state.cancel()
    seat.state.answer(asked, "yes")
    await seat.settled()
    assert approvals(seat) == []


async def test_a_late_answer_never_reaches_the_next_question(seat, we):
    await seat.say("/approve")
    first = seat.state.question
    seat.type("/undo", "cancel")
    await seat.settled()
    second = seat.state.question
    assert second not in (None, first)

    assert seat.controller.enter("y", seen=first).kind == "ignore"
    seat.state.answer(first, "yes")
    assert seat.state.question is second
    await seat.say("")
    assert we.has("milk") == 6


async def test_a_yes_typed_ahead_is_not_consent(seat):
    seat.type("/approve", "y")
    await seat.settled()
    assert seat.state.question and seat.controller.queued == ("y",)
    assert "No question is open" in await seat.say("")
    assert approvals(seat) == []


async def test_other_text_waits_behind_the_question_and_runs_in_order(seat):
    await seat.say("/approve")
    seat.type("junta 1 leite", "junta 2 leites")
    assert seat.state.phase is Phase.AWAITING_CONFIRMATION
    said = await seat.say("n")
    assert said.index("Not approved") < said.index("9 → 10") < said.index("10 → 12")


async def test_a_cancel_stops_the_tool_and_does_not_leak_into_the_next_turn(seat, we):
    gate = Gate(we.shop, "set_quantity")
    await seat.say("/approve")
    seat.type("y", "/approve")
    await gate.reached.wait()
    await seat.say("cancel")
    assert (gate.stopped, approvals(seat), we.has("milk")) == (True, ["cancelled"], 6)

    gate.opened.set()
    await seat.say("y")
    assert (seat.report.status, we.has("milk")) == ("approved", 9)


async def test_clean_up_neither_undoes_a_cancel_nor_is_cut_short_by_another(we):
    gate = Gate(we.shop, "set_quantity", slow_to_stop=True)
    async with seated(we) as seat:
        seat.type("/run", "/cost")
        await gate.reached.wait()
        seat.state.cancel()
        await gate.stopping.wait()
        seat.state.cancel()
        seat.state.send_to_background()
        assert (seat.state.phase, seat.controller.queued) == (Phase.CANCELLING, ("/cost",))
        seat.controller.leave()
        gate.may_stop.set()
        await seat.serving
        assert (gate.stopped, seat.report.status, we.store.writes) == (True, "cancelled", [])


async def test_a_cancel_that_comes_too_late_says_so(seat, we):
    gate = Gate(we.shop, "close")
    await seat.say("/approve")
    seat.type("y")
    await gate.reached.wait()
    assert "nothing left to cancel: approved" in await seat.say("cancel")


async def test_leaving_drops_queued_turns_by_name_and_keeps_the_run_to_resume(we):
    gate = Gate(we.shop, "set_quantity")
    async with seated(we) as seat:
        seat.type("/run", "junta 2 leites")
        await gate.reached.wait()
        seat.controller.leave()
        await seat.serving
        seat.host.say_goodbye(seat.controller.queued)
        said = seat.read()
        assert "Not run: junta 2 leites" in said and "cabaz --resume" in said
        assert (gate.stopped, seat.report.status, seat.report.edits) == (True, "interrupted", ())

    gate.opened.set()
    async with seated(we, greet=True) as seat:
        await seat.settled()
        assert "interrupted" in seat.state.question.text
        await seat.say("sim")
        assert (seat.report.status, we.has("milk")) == (AWAITING, 6)


async def test_leaving_stops_a_background_run_and_accounts_for_it_once(we):
    gate = Gate(we.shop, "set_quantity")
    async with seated(we) as seat:
        await seat.say("/run &")
        await gate.reached.wait()
        assert "running" in await seat.say("/tasks")
        seat.controller.leave()
        await seat.serving
        assert (gate.stopped, seat.report.status) == (True, "interrupted")
        assert sorted(each.text for each in seat.exchanges) == ["/run &", "/tasks"]


async def test_background_news_waits_for_the_gap_between_turns(we):
    gate = Gate(we.shop, "set_quantity")
    async with seated(we) as seat:
        seat.type("/run")
        await gate.reached.wait()
        seat.state.send_to_background()
        await seat.say("leite\novos")
        asked = seat.state.question
        gate.opened.set()
        await seat.until(lambda: not seat.state.background)
        assert (seat.read(), seat.state.question) == ("", asked)
        assert "The cart is drafted" in await seat.say("n")


async def test_cancelling_a_turn_spares_the_background_and_slash_cancel_does_not(we):
    gate = Gate(we.shop, "set_quantity")
    async with seated(we) as seat:
        await seat.say("prepara as compras em segundo plano")
        await gate.reached.wait()
        assert "in the background" in await seat.say("/run")
        await seat.say("leite\novos", "cancel")
        assert seat.report.status == "running"
        assert "Cancelled" in await seat.say("/cancel")
        assert (gate.stopped, seat.report.status) == (True, "cancelled")


async def test_slash_cancel_stops_a_run_that_something_else_is_driving(we):
    gate = Gate(we.shop, "set_quantity")
    elsewhere = asyncio.create_task(we.run())
    await gate.reached.wait()
    async with seated(we) as seat:
        assert "running" in await seat.say("/tasks")
        assert (await seat.say("/cancel")).endswith("cancelled.")
    assert (await elsewhere).status == "cancelled"
