"""Single stories that the random ones in stories.py seldom or never tell."""

from contextlib import suppress
from datetime import timedelta

import pytest

from cabaz.agents.tools import set_quantity
from cabaz.basket import control, editing, verdicts
from cabaz.demo.catalogue import pid_of
from cabaz.demo.memory_shop import MemoryShop
from cabaz.grocery.values import Declined, reason
from cabaz.runtime import NeedsUser
from cabaz.runtime.testing import crash_at
from tests.households import small_store

AWAITING = "awaiting-user-approval"


@pytest.fixture
def we(new_household):
    return new_household(small_store({"milk": 6, "tuna": 4}, orders=2))


@pytest.mark.parametrize("changed_after_the_draft", [False, True])
async def test_their_sold_out_line_stays_when_its_stock_returns(we, changed_after_the_draft):
    we.puts("wine", 2)
    we.sells_out("wine")
    await we.run()
    if changed_after_the_draft:
        we.puts("wine", 3)
        await we.approve()
    had = we.has("wine")
    we.store.set_stock(pid_of("wine"), available=True)
    await (we.run() if changed_after_the_draft else we.approve())
    assert we.has("wine") == had


async def test_an_edit_that_was_replaced_does_not_remove_their_sold_out_line(we):
    we.puts("wine", 2)
    await we.run()
    await we.set("wine", 0)
    await we.set("wine", 2)
    we.sells_out("wine")
    await we.approve()
    assert we.has("wine") == 2


async def test_a_substitute_that_was_picked_but_never_approved_is_not_written(we):
    we.sells_out("milk")
    (shortage,) = (await we.run()).pack.choices_of("substitute")
    async with we.open() as home:
        editing.pick(home, None, shortage.key, shortage.options[1].product.pid, by="phone")
    await we.run()
    assert we.store.cart == {pid_of("tuna"): 4}


async def test_an_approved_substitute_stays_in_the_pack_when_they_add_the_original(we):
    we.sells_out("milk")
    await we.run()
    we.puts("milk", 2)
    done = await we.approve()
    assert (done.status, done.pack.unconfirmed, len(we.store.cart)) == ("approved", [], 3)


async def test_the_original_stands_in_once_when_its_substitute_sells_out(we):
    we.sells_out("milk")
    (shortage,) = (await we.run()).pack.choices_of("substitute")
    await we.approve()
    we.store.set_stock(pid_of("milk"), available=True)
    we.store.set_stock(shortage.pick, available=False)
    for _ in range(2):
        await we.run()
        async with we.open() as home:
            key = f"substitute:{shortage.pick}"
            shown = editing.pick(home, None, key, pid_of("milk"), by="phone")
        assert shown.pack.line(pid_of("milk")).quantity == 6


async def test_a_rerun_keeps_our_approved_line_beside_a_like_one_that_they_added(we):
    await we.run()
    await we.set("milk-branded", 2)
    await we.approve()
    await we.run()
    assert (we.has("milk"), we.has("milk-branded")) == (6, 2)


async def test_undo_of_a_first_run_that_never_saw_the_orders_finds_nothing_bought(we):
    with crash_at("after_commit"):
        await we.run()
    assert (await we.undo()).status == "undone"


async def test_an_approval_that_is_resumed_after_the_order_writes_nothing(we):
    await we.run()
    await we.set("milk", 7)
    await we.set("wine", 1)
    await we.set("eggs", 1)
    we.store.faults.lapse_after = 1
    assert (await we.approve()).status == "waiting"
    we.store.place_order()
    we.store.lapsed = False
    with suppress(Declined):
        await we.resume()
    assert ((await we.report()).status, we.store.cart) == ("bought", {})


async def test_a_draft_that_is_resumed_after_an_order_writes_nothing(we):
    we.puts("wine", 1)
    assert (await we.run("\n".join(["manteiga", *["coisa"] * 408]))).status == "waiting"
    we.store.place_order()
    async with we.open() as home:
        control.answer(home, None, None, "1", by="laptop")
    assert ((await we.resume()).run.error.code, we.store.cart) == ("cart_was_bought", {})


async def test_a_cart_that_was_read_before_a_pause_is_read_again(we):
    async def signed_out():
        raise NeedsUser("signed_out", "Sign in again.")

    we.puts("wine", 1)
    we.shop.list_orders = signed_out
    assert (await we.run()).status == "waiting"
    we.store.place_order()
    we.shop = MemoryShop(we.store)
    assert "review.gone_from_cart" not in [each.code for each in (await we.resume()).pack.warnings]


async def test_an_approval_is_resumed_though_its_forerunner_was_pruned(we):
    await we.run()
    async with we.open() as home:
        await verdicts.refresh(home, None, by="laptop")
        assert len(home.runtime.prune(timedelta(0))) == 1
    we.store.lapsed = True
    assert (await we.approve()).status == "waiting"
    we.store.lapsed = False
    assert (await we.resume()).status == "approved"


async def test_after_undo_the_pack_wants_only_what_the_cart_has(we):
    await we.run()
    await we.set("wine", 1)
    assert (await we.undo()).pack.wanted == []


async def test_a_fallback_is_told_though_another_process_ends_the_run(we):
    notices = [reason("shop.used_controls")]
    we.shop.take_notices = lambda: [notices.pop()] if notices and we.store.writes else []
    with crash_at("after_effect", set_quantity, nth=2):
        await we.run()
    we.shop = MemoryShop(we.store)
    assert reason("shop.used_controls") in (await we.resume()).pack.warnings
    assert reason("shop.used_controls") not in (await we.run()).pack.warnings


@pytest.mark.parametrize(
    ("text", "milk"),
    [
        ("leite\nLeite", 6),
        ("leite\n2 leite", 2),
        ("2 leite\nleite", 2),
        ("2 leite\n2 leite", 2),
        ("2 leite\n3 leite", 5),
    ],
)
async def test_the_same_words_twice_on_the_list(we, text, milk):
    shown = await we.run(text)
    assert (we.has("milk"), len(shown.pack.entries)) == (milk, 2)


async def test_the_same_open_words_twice_are_one_question_for_both_amounts(we):
    (question,) = (await we.run("2 queijo\n3 queijo")).pack.choices_of("list")
    assert {option.quantity for option in question.options} == {5}


async def test_a_household_without_orders(new_household):
    we = new_household(small_store(orders=0))
    assert ((await we.run()).status, we.store.cart) == (AWAITING, {})
    assert (await we.approve()).status == "approved"
    await we.run("2 manteiga sem sal")
    assert we.store.cart == {pid_of("butter-unsalted"): 2}
    we.store.place_order()
    with pytest.raises(Declined, match="bought"):
        await we.undo()


async def test_a_history_that_was_only_imported_serves_the_list_from_the_first_run(new_household):
    we = new_household(small_store({"milk-branded": 4, "bananas": "1.2"}))
    orders, we.store.orders = we.store.orders, []
    bare = {"pid": None, "url": None, "image": None, "category": ""}
    async with we.open() as home:
        home.memory.add_orders(o.but(lines=tuple(n.but(**bare) for n in o.lines)) for o in orders)
    (entry,) = (await we.run("leite")).pack.entries
    assert (entry.pid, we.has("milk-branded"), len(we.store.cart)) == (pid_of("milk-branded"), 4, 2)
    we.store.writes.clear()
    await we.run("leite")
    assert ((await we.approve()).status, we.store.writes) == ("approved", [])
