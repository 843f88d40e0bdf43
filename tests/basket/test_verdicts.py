import asyncio
import contextvars
from datetime import timedelta
from decimal import Decimal

import pytest

from cabaz.basket import basket as wiring
from cabaz.basket import editing, rules, runs, verdicts
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.values import BadInput, Declined
from tests.households import cart_of, english, line, warnings

AWAITING = "awaiting-user-approval"


def wanted(shown):
    return {each.pid: each.quantity for each in shown.pack.wanted}


async def test_approval_writes_the_edits_and_substitutes_and_nothing_else(we):
    we.sells_out("tuna")
    await we.run()
    await we.set("milk", 4)
    await we.set("rice", 0)
    seen = await we.set("wine", 1)
    assert (we.has("milk"), we.has("wine")) == (6, 0)
    we.store.writes.clear()
    done = await we.approve()
    assert (done.status, done.pack.unconfirmed) == ("approved", [])
    assert cart_of(done) == we.store.cart == wanted(seen)
    assert len(we.store.writes) == 4


async def test_a_rerun_keeps_what_was_approved(we):
    we.sells_out("tuna")
    await we.run()
    await we.set("rice", 0)
    await we.approve()
    we.store.writes.clear()
    await we.run()
    assert (await we.approve()).status == "approved"
    assert we.store.writes == []


async def test_an_approved_list_outlives_a_rerun_until_a_newer_list_differs(we):
    await we.run("12 leites\n4 cebolas")
    await we.approve()
    we.store.writes.clear()
    await we.run()
    assert we.store.writes == []
    await we.run("8 leites\nNÃO comprar cebolas")
    assert (we.has("milk"), we.has("onions") + we.has("onions-red")) == (8, 0)


async def test_a_new_run_supersedes_the_pack_and_keeps_its_edits(we):
    first = await we.run()
    await we.set("milk", 2)
    await we.run()
    assert (await we.report(first.run_id)).status == "superseded"
    assert we.has("milk") == 2
    async with we.open() as home:
        with pytest.raises(Declined):
            await verdicts.approve(home, first.run_id, version=2, by="laptop")


async def test_an_outdated_version_is_refused(we):
    seen = await we.run()
    await we.set("milk", 2)
    with pytest.raises(verdicts.Outdated):
        await we.approve(seen.version)
    assert we.has("milk") == 6


async def test_an_edit_during_the_approval_keeps_the_review_open(we):
    await we.run()
    async with we.open() as home:

        def edit_midway(event):
            if (event.task, event.status) == ("confirm", "success"):
                product = we.store.products[pid_of("milk")]
                loop.call_soon(
                    lambda: editing.set_amount(home, None, product, two, by="phone"),
                    context=outside,
                )

        loop, outside, two = asyncio.get_running_loop(), contextvars.copy_context(), Decimal(2)
        shown = await verdicts.approve(home, None, version=1, by="laptop", watch=edit_midway)
    assert (shown.status, line(shown, "milk").quantity) == (AWAITING, 2)


async def test_a_change_on_the_shop_beats_an_earlier_edit_but_not_a_later_one(we):
    await we.run()
    await we.set("milk", 2)
    await we.set("eggs", 1)
    we.puts("milk", 9)
    we.puts("eggs", 3)
    we.puts("wine", 1)
    async with we.open() as home:
        await verdicts.refresh(home, None, by="laptop")
    await we.set("eggs", 4)
    assert (await we.approve()).status == "approved"
    assert (we.has("milk"), we.has("eggs"), we.has("wine")) == (9, 4, 1)


async def test_only_lines_that_sold_out_or_grew_dearer_come_back(we):
    await we.run()
    await we.set("rice", 0)
    we.sells_out("tuna")
    we.store.set_price(pid_of("coffee"), "9.99")
    shown = await we.approve()
    assert (shown.status, we.has("rice"), we.has("tuna")) == (AWAITING, 0, 0)
    back = {choice.key for choice in shown.pack.choices if choice.kind != "unsure"}
    assert back == {f"substitute:{pid_of('tuna')}", f"dearer:{pid_of('coffee')}"}
    await we.pick("dearer", "coffee", None)
    done = await we.approve()
    assert (done.status, we.has("coffee")) == ("approved", 0)
    assert we.store.cart == wanted(done)


async def test_a_substitute_that_sells_out_comes_back_and_nothing_is_written_for_it(we):
    we.sells_out("tuna")
    (shortage,) = (await we.run()).pack.choices_of("substitute")
    we.store.set_stock(shortage.pick, available=False)
    before = dict(we.store.cart)
    shown = await we.approve()
    assert (shown.status, we.store.cart) == (AWAITING, before)
    assert shown.pack.choice(shortage.key).pick is None
    assert "has sold out since you saw it" in warnings(shown)


async def test_an_old_pack_is_refreshed_before_anything_is_written(we):
    await we.run()
    await we.set("rice", 0)
    we.clock.advance(timedelta(days=2))
    we.store.set_price(pid_of("coffee"), "9.99")
    assert ((await we.approve()).status, we.has("rice")) == (AWAITING, 1)
    assert ((await we.approve()).status, we.has("rice")) == ("approved", 0)


async def test_an_old_pack_comes_back_when_only_its_delivery_fee_has_changed(we):
    assert not (await we.run(dry_run=True)).pack.delivery_fee  # An empty cart shows no slots.
    we.puts("milk", 6)
    we.clock.advance(timedelta(days=2))
    fresh = await we.approve()
    assert fresh.status == AWAITING and fresh.pack.delivery_fee
    assert (await we.approve()).status == "approved"


async def test_what_the_shop_drops_or_caps_is_named(we):
    await we.run()
    await we.set("yoghurt", 8)
    await we.set("wine", 1)
    we.store.faults.stock_cap = 4
    write = we.store.write
    we.store.write = lambda pid, quantity: pid == pid_of("wine") or write(pid, quantity)
    done = await we.approve()
    assert {each.pid for each in done.pack.unconfirmed} == {pid_of("yoghurt"), pid_of("wine")}
    assert "8 wanted, but the cart has 4" in warnings(done)
    assert "1 wanted, but the cart has 0" in warnings(done)


async def test_an_approval_waits_for_a_lapsed_sign_in(we):
    await we.run()
    await we.set("milk", 2)
    we.store.lapsed = True
    assert runs.needs_sign_in(await we.approve())
    we.store.lapsed = False
    assert ((await we.resume()).status, we.has("milk")) == ("approved", 2)


async def test_undo_takes_back_our_changes_and_no_one_elses(we):
    we.puts("milk", 2, note="validade longa")
    we.puts("wine", 1)
    await we.run()
    await we.set("wine", 0)
    await we.approve()
    we.puts("eggs", 5)
    shown = await we.undo()
    assert shown.status == "undone"
    assert (
        cart_of(shown) == we.store.cart == {pid_of("milk"): 2, pid_of("wine"): 1, pid_of("eggs"): 5}
    )
    assert we.store.notes[pid_of("milk")] == "validade longa"


async def test_undo_works_on_a_run_that_never_reached_its_review(we):
    we.store.faults.lapse_after = 3
    await we.run()
    we.store.lapsed = False
    shown = await we.undo()
    assert (shown.status, shown.cart, we.store.cart) == ("undone", (), {})


async def test_rejecting_takes_the_draft_out(we):
    await we.run()
    async with we.open() as home:
        shown = await verdicts.reject(home, None, by="laptop")
    assert (shown.status, we.store.cart) == ("rejected", {})
    with pytest.raises(Declined):
        await we.set("milk", 1)


@pytest.mark.parametrize("verdict", ["approve", "undo"])
async def test_a_bought_cart_can_be_neither_approved_nor_undone(we, verdict):
    await we.run()
    we.store.place_order()
    we.puts("milk", 6)
    we.store.writes.clear()
    with pytest.raises(Declined, match="bought"):
        await getattr(we, verdict)()
    assert ((await we.report()).status, we.store.writes) == ("bought", [])


async def test_accepted_substitutes_come_first_and_refused_ones_stay_away(we):
    we.sells_out("milk")
    (first,) = (await we.run()).pack.choices_of("substitute")
    other = first.options[1].product.pid
    async with we.open() as home:
        editing.pick(home, None, first.key, other, by="phone")
    await we.approve()
    await we.undo()
    (second,) = (await we.run()).pack.choices_of("substitute")
    assert second.pick == other
    assert first.pick not in [option.product.pid for option in second.options]


async def test_never_substitute_holds_next_time(we):
    we.sells_out("tuna")
    await we.run()
    await we.pick("substitute", "tuna", None, never=True)
    (shortage,) = (await we.run()).pack.choices_of("substitute")
    assert shortage.options == ()


async def test_taking_an_edit_back_unlearns_its_rule(we):
    await we.run()
    await we.set("rice", 0, why="never")
    async with we.open() as home:
        (rule,) = rules.list_rules(home).values()
        assert english.say(rules.in_words(rule)).startswith("Never choose ARROZ")
        shown = editing.take_back(home, None, by="phone")
        assert (rules.list_rules(home), line(shown, "rice").quantity) == ({}, 1)


@pytest.mark.parametrize("amount", ["-1", "100", "1.5", "NaN"])
async def test_a_senseless_amount_is_refused(we, amount):
    await we.run()
    with pytest.raises(BadInput):
        await we.set("milk", amount)


async def test_whoever_finds_the_shop_in_use_is_told_by_whom(we, monkeypatch):
    monkeypatch.setattr(wiring, "LOCK_TIMEOUT", 0)
    async with we.open() as home, home.lock_cart("run.doing_undo"):
        with pytest.raises(Declined) as refusal:
            await we.run()
    assert "is taking changes back" in english.say(refusal.value.reason)
