"""Whose line it is, in the stories that once went wrong."""

import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest

from cabaz.agents.tools import set_quantity
from cabaz.basket import control, runs, verdicts
from cabaz.basket.status import Status
from cabaz.basket.view import view_of
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.values import Declined
from cabaz.runtime.testing import crash_at
from tests.basket.watched_shop import WatchedShop
from tests.households import cart_of, small_store, warnings

MILK, TUNA, WINE = map(pid_of, ("milk", "tuna", "wine"))


@pytest.fixture
def we(new_household):
    we = new_household(small_store({"milk": 6, "tuna": 4}, orders=2))
    we.shop = WatchedShop(we.store)
    return we


async def killed(we, work, pid, act=lambda: None):
    """End the process as it begins to change this line."""
    task = asyncio.create_task(work)
    we.shop.before_write_of(pid, lambda: (act(), task.cancel()))
    with suppress(asyncio.CancelledError):
        await task
    we.shop = WatchedShop(we.store)


async def cancel(we):
    async with we.open() as home:
        control.cancel(home, None, by="laptop")
    return await we.report()


async def test_what_they_add_during_a_run_is_theirs_though_the_draft_wants_it(we):
    we.shop.before_write_of(TUNA, lambda: we.puts("tuna", 4))
    await we.run()
    await we.undo()
    assert we.store.cart == {TUNA: 4}


@pytest.mark.parametrize("amount", [2, 6])
async def test_what_they_add_after_a_refused_write_is_theirs(we, amount):
    we.store.faults.no_delivery_context = True
    assert (await we.run()).status == Status.WAITING
    we.store.faults.no_delivery_context = False
    we.puts("milk", amount)
    we.puts("tuna", amount)
    await we.resume()
    assert we.store.cart == {MILK: amount, TUNA: amount}
    await we.undo()
    assert we.store.cart == {MILK: amount, TUNA: amount}


async def test_an_add_that_the_browser_sent_twice_is_ours(we):
    we.store.faults.dropped_connection = 1
    await we.run()
    assert we.store.cart == {MILK: 6, TUNA: 4}
    await we.undo()
    assert we.store.cart == {}


async def test_an_amount_that_an_interrupted_write_does_not_explain_is_theirs_and_we_say_so(we):
    await killed(we, we.run(), MILK, lambda: we.puts("milk", 2))
    assert "cannot tell who made it 2" in warnings(await we.resume())
    await we.undo()
    assert we.store.cart == {MILK: 2}


@pytest.mark.parametrize("dry_run", [True, False])
async def test_rejecting_a_later_draft_leaves_the_approved_cart(we, dry_run):
    await we.run()
    await we.set("tuna", 0)
    await we.approve()
    await we.run("8 leites\n6 ovos", dry_run=dry_run)
    assert ((await we.reject()).status, we.store.cart) == (Status.REJECTED, {MILK: 6})
    await we.run()
    assert we.store.cart == {MILK: 6}
    await we.undo()
    assert we.store.cart == {}


async def test_rejecting_a_dry_run_writes_nothing(we):
    await we.run()
    await we.run(dry_run=True)
    await we.reject()
    assert we.store.cart == {MILK: 6, TUNA: 4}


async def test_a_reject_that_waited_for_an_approval_is_refused(we):
    await we.run()
    async with we.open() as home, asyncio.TaskGroup() as both:
        both.create_task(verdicts.approve(home, None, version=1, by="laptop"))
        await asyncio.sleep(0)  # The approval now holds the lock.
        with pytest.raises(Declined, match="not_awaiting"):
            await verdicts.reject(home, None, by="phone")
    assert ((await we.report()).status, len(we.store.cart)) == (Status.APPROVED, 2)


async def test_an_undo_that_is_killed_and_cancelled_is_no_longer_an_approved_cart(we):
    await we.run()
    await we.approve()
    with crash_at("before_effect", set_quantity, nth=2):
        await we.undo()
    shown = await cancel(we)
    assert (shown.status, cart_of(shown)) == (Status.PARTLY_UNDONE, we.store.cart)
    assert len(we.store.cart) == 1
    assert ((await we.undo()).status, we.store.cart) == (Status.UNDONE, {})


async def test_an_undo_that_is_cancelled_before_it_writes_leaves_the_cart_approved(we):
    await we.run()
    await we.approve()
    we.store.lapsed = True
    await we.undo()
    assert (await cancel(we)).status == Status.APPROVED


async def test_an_undo_that_the_shop_ignores_does_not_say_undone(we):
    await we.run()
    we.store.write = lambda pid, quantity: True
    shown = await we.undo()
    assert (shown.status, len(we.store.cart)) == (Status.PARTLY_UNDONE, 2)


def lose_the_memory(we):
    (we.settings.folder / "household.db").unlink()


@pytest.fixture
def on_files(we):
    if we.settings.database_url:
        pytest.skip("one database holds both the journal and the memory")


@pytest.mark.usefixtures("on_files")
async def test_undo_works_from_the_journal_when_the_memory_is_lost(we):
    we.puts("milk", 2)
    await we.run()
    await we.run()
    we.puts("wine", 1)
    lose_the_memory(we)
    assert ((await we.undo()).status, we.store.cart) == (Status.UNDONE, {MILK: 2, WINE: 1})


@pytest.mark.usefixtures("on_files")
async def test_undo_says_so_when_neither_memory_nor_journal_has_the_writes(we):
    await we.run()
    await we.run()
    async with we.open() as home:
        home.runtime.prune(timedelta(0))
    lose_the_memory(we)
    shown = await we.undo()
    assert (shown.status, len(we.store.cart)) == (Status.PARTLY_UNDONE, 2)
    assert "no record of adding it" in warnings(shown)


async def test_a_clock_that_steps_back_hides_no_undo_and_no_edit(we):
    await we.run()
    we.puts("milk", 9)
    await we.refresh()
    we.clock.advance(timedelta(hours=-2))
    await we.set("milk", 10)
    assert ((await we.approve()).status, we.has("milk")) == (Status.APPROVED, 10)
    we.clock.advance(timedelta(hours=-2))
    we.store.lapsed = True
    assert (await we.undo()).status == Status.WAITING


@pytest.mark.parametrize("first", ["taken in", "cancelled"])
async def test_pruning_a_first_approval_hides_no_later_one(we, first):
    await we.run()
    we.store.lapsed = first == "cancelled"
    await we.refresh()
    we.store.lapsed = True
    waiting = await we.approve()
    async with we.open() as home:
        assert home.runtime.prune(timedelta(0)) == [f"{waiting.run_id}.1"]
    assert (await we.report()).run.id == f"{waiting.run_id}.2"


async def test_a_run_never_takes_an_id_that_is_in_use(we, monkeypatch):
    drawn = iter(["aaaaaa", "aaaaaa", "bbbbbb"])
    monkeypatch.setattr(runs.secrets, "token_hex", lambda _: next(drawn))
    first, second = await we.run(), await we.run()
    assert (first.run_id[-6:], second.run_id[-6:]) == ("aaaaaa", "bbbbbb")


@pytest.mark.parametrize("moment", range(4, 12))
async def test_after_a_checkout_during_a_run_the_new_cart_is_left_empty(we, moment):
    we.puts("wine", 1)
    we.shop.at_moment(moment, we.store.place_order)
    shown = await we.run()
    assert (shown.run.error.code, we.store.cart) == ("cart_was_bought", {})


@pytest.mark.parametrize("earlier_list", [None, "2 leites"])
@pytest.mark.parametrize("noticed", [True, False])
async def test_a_newer_list_beats_an_older_removal_on_the_shop(we, earlier_list, noticed):
    await we.run(earlier_list)
    we.store.cart.clear()
    if noticed:
        await we.refresh()
    for _ in range(2):
        (result,) = view_of(await we.run("2 leites")).listed
        assert (result.outcome, we.store.cart) == ("matched", {MILK: 2})


async def test_an_edit_beats_the_same_list_and_says_so_but_not_a_newer_one(we):
    await we.run("2 leites")
    await we.set("milk", 0)
    (result,) = view_of(await we.run("2 leites")).listed
    assert (result.outcome, we.has("milk")) == ("left_out", 0)
    await we.run("3 leites")
    assert we.has("milk") == 3


async def test_a_line_of_their_own_that_they_removed_stays_out_of_a_rerun(we):
    we.puts("milk", 6)
    await we.run()
    we.puts("milk", 0)
    await we.run()
    assert we.has("milk") == 0


async def test_cancelling_a_rerun_brings_back_the_draft_that_was_waiting(we):
    first = await we.run()
    await we.set("tuna", 1)
    await killed(we, we.run("1 vinho tinto\n9 leites"), TUNA)
    assert (await we.report(first.run_id)).status == Status.SUPERSEDED
    shown = await cancel(we)
    assert (shown.run_id, shown.status) == (first.run_id, Status.IN_REVIEW)
    assert cart_of(shown) == we.store.cart
    assert ((await we.approve()).status, we.store.cart) == (Status.APPROVED, {MILK: 6, TUNA: 1})
    shown = await we.report()
    assert (shown.run_id, shown.status, shown.can_add) == (first.run_id, Status.APPROVED, True)
    await we.undo()
    assert ((await we.report()).status, we.store.cart) == (Status.UNDONE, {})


async def test_edits_made_before_the_review_outlive_their_run(we):
    we.puts("milk", 2)
    we.store.lapsed = True
    await we.run()
    await we.set("milk", 3)
    await we.set("wine", 1)
    we.store.lapsed = False
    await we.run()
    assert we.store.cart == {MILK: 3, TUNA: 4, WINE: 1}


async def test_a_rollback_after_a_checkout_leaves_the_new_cart_alone(we):
    await we.run()
    we.store.place_order()
    we.puts("milk", 6)
    async with we.open() as home:
        await control.rollback(home, None, 1, why=None, by="laptop")
    assert we.store.cart == {MILK: 6}


async def test_an_approved_run_is_no_longer_so_once_a_later_one_undoes_its_cart(we):
    first = await we.run()
    await we.approve()
    await we.run()
    await we.undo()
    assert (await we.report(first.run_id)).status == Status.SUPERSEDED


async def test_rejecting_does_not_refill_an_approved_cart_that_the_person_emptied(we):
    await we.run()
    await we.approve()
    we.store.cart.clear()
    await we.run()
    await we.reject()
    assert not we.store.cart
