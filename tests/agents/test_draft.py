from decimal import Decimal

import pytest

from cabaz.basket import control, editing, rules, runs
from cabaz.basket.explain import why
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.values import BadInput
from tests.households import HABITS, cart_of, english, line, order, small_store, warnings


async def test_a_run_fills_the_cart_and_stops_for_approval(we):
    shown = await we.run()
    assert shown.status == "awaiting-user-approval"
    assert cart_of(shown) == we.store.cart == {pid_of(k): Decimal(n) for k, n in HABITS.items()}
    assert shown.pack.total == we.store.read_cart().total
    assert len(shown.pack.slots.best) == 3
    assert not shown.pack.warnings


async def test_reruns_set_amounts_and_never_pile_them_up(we):
    we.puts("milk", 2)
    await we.run()
    writes = list(we.store.writes)
    await we.run()
    await we.run()
    assert we.has("milk") == 6
    assert we.store.writes == writes


async def test_the_draft_only_adds_to_what_the_person_put_in(we):
    we.puts("milk", 10)
    we.puts("wine", 1)
    shown = await we.run("NÃO comprar vinho")
    assert (we.has("milk"), we.has("wine")) == (10, 1)
    assert line(shown, "wine").source == line(shown, "milk").source == "yours"


async def test_a_line_changed_or_removed_on_the_shop_is_theirs_from_then_on(we):
    await we.run()
    we.puts("milk", 3)
    we.puts("rice", 0)
    we.store.writes.clear()
    await we.run()
    shown = await we.run()
    assert (we.has("milk"), we.has("rice"), we.store.writes) == (3, 0, [])
    assert english.say(line(shown, "rice").reason) == "you took it out"


async def test_a_dry_run_writes_nothing(we):
    shown = await we.run(dry_run=True)
    assert (we.store.writes, shown.cart) == ([], ())
    assert line(shown, "milk").quantity == 6


async def test_a_sold_out_line_gets_a_substitute_that_is_not_yet_written(we):
    we.sells_out("tuna")
    we.store.set_price(pid_of("tuna"), "1.75")
    shown = await we.run()
    (shortage,) = shown.pack.choices_of("substitute")
    assert shortage.subject == pid_of("tuna")
    assert shortage.about.product.price == Decimal("1.75")
    assert "ATUM" in shortage.picked.product.name
    assert shortage.pick not in we.store.cart
    assert line(shown, "tuna").quantity == 0


async def test_our_line_that_sells_out_is_taken_out_and_comes_back_with_its_stock(we):
    await we.run()
    we.sells_out("tuna")
    await we.run()
    assert we.has("tuna") == 0
    we.store.set_stock(pid_of("tuna"), available=True)
    shown = await we.run()
    assert (we.has("tuna"), shown.pack.choices_of("substitute")) == (4, [])


async def test_their_sold_out_line_stays_with_a_warning(we):
    we.puts("wine", 1)
    we.sells_out("wine")
    shown = await we.run()
    assert we.has("wine") == 1
    assert "The shop will ask you to remove it" in warnings(shown)


async def test_the_list_beats_the_pruner(new_household):
    store = small_store(orders=14)
    for n in (0, 4, 8, 12):
        store.orders[n] = order(store, 14 * (n + 1), HABITS | {"laundry": 1})
    we = new_household(store)
    left_out = line(await we.run(), "laundry")
    assert (left_out.source, we.has("laundry")) == ("at_home", 0)
    assert english.say(left_out.reason).startswith("bought 14 days ago, usually lasts")
    await we.run("detergente roupa")
    assert we.has("laundry") == 1


async def test_an_order_on_its_way_counts_and_a_cancelled_one_does_not(new_household):
    store = small_store(HABITS | {"toilet-paper": 1}, orders=6)
    store.orders[:0] = [
        order(store, 1, {"toilet-paper": 1}, status="on_its_way"),
        order(store, 2, {"coffee": 2}, status="cancelled"),
    ]
    we = new_household(store)
    shown = await we.run()
    assert (we.has("toilet-paper"), we.has("coffee")) == (0, 2)
    assert any("still on its way" in english.say(note) for note in shown.pack.notes)


async def test_every_open_line_of_the_list_is_accounted_for(we):
    shown = await we.run("☐ 8 leites\n☐ NÃO comprar arroz\n☐ 4 cebolas\n☐ xyzzy\n☐ ovos?\n☑ canela")
    outcomes = [entry.outcome for entry in shown.pack.entries]
    assert outcomes == ["matched", "kept_out", "matched", "not_found", "question"]
    assert (we.has("milk"), we.has("rice"), we.has("cinnamon")) == (8, 0, 0)
    assert 0 < we.has("onions") + we.has("onions-red") < 2


async def test_a_long_list_without_ticks_is_asked_about(we):
    shown = await we.run(
        "\n".join(["manteiga", "canela", *(f"coisa {chr(97 + n % 26)}" for n in range(407))])
    )
    assert (shown.status, we.store.writes) == ("waiting", [])
    async with we.open() as home:
        control.answer(home, None, None, "no idea", by="laptop")
        assert (await runs.resume(home)).status == "waiting"
        control.answer(home, None, None, "1", by="laptop")
    shown = await we.resume()
    assert [entry.item for entry in shown.pack.entries] == ["manteiga"]
    assert shown.pack.ticked == 408


async def test_pieces_of_something_that_turns_out_to_be_weighed_are_not_kilos(we):
    def as_packs(past):
        lines = [x.but(measure="un", quantity=4) if x.measure != "un" else x for x in past.lines]
        return past.but(lines=tuple(lines))

    we.store.orders = [as_packs(past) for past in we.store.orders]
    await we.run()
    assert we.has("bananas") == 4 * we.store.products[pid_of("bananas")].step
    we.store.writes.clear()
    await we.run()
    assert we.store.writes == []


async def test_never_rules_bind_the_forecast(we):
    async with we.open() as home:
        rules.add_rule(home, "never", "atum")
    shown = await we.run()
    assert (we.has("tuna"), line(shown, "tuna").source) == (0, "left_out")


async def test_over_budget_proposes_savings_and_takes_nothing_out(we):
    shown = await we.run(budget=Decimal(35))
    assert shown.pack.over_budget > 0
    assert len(we.store.cart) == len(HABITS)
    async with we.open() as home:
        for choice in shown.pack.choices_of("budget"):
            cheaper = choice.options[1].product.pid if choice.options[1:] else None
            shown = editing.pick(home, None, choice.key, cheaper, by="phone")
    assert shown.pack.over_budget == 0


async def test_a_lost_reply_doubles_nothing(we):
    we.store.faults.lost_reply = 2
    shown = await we.run()
    assert cart_of(shown) == {pid_of(key): Decimal(n) for key, n in HABITS.items()}
    assert len(we.store.writes) == len(HABITS)


async def test_a_lapsed_sign_in_asks_once_and_carries_on(we):
    we.store.faults.lapse_after = 3
    shown = await we.run()
    assert (shown.status, len(shown.run.questions), len(we.store.cart)) == ("waiting", 1, 3)
    assert runs.needs_sign_in(shown)
    async with we.open() as home:
        await runs.sign_in(home)
    assert (await we.resume()).status == "awaiting-user-approval"
    assert len(we.store.writes) == len(HABITS)


async def test_unreadable_slots_are_not_no_slots(we):
    we.store.faults.slots_unreadable = True
    shown = await we.run()
    assert (shown.status, shown.pack.slots) == ("awaiting-user-approval", None)
    assert "Could not read slots" in warnings(shown)


async def test_the_next_run_scores_the_last_draft_and_asks_about_the_list(we):
    await we.run("manteiga com sal auchan")
    we.puts("rice", 0)
    we.puts("wine", 1)
    we.store.place_order()
    we.clock.advance(14 * 86400)
    shown = await we.run("manteiga com sal auchan")
    assert "Last time you kept 7 of 8 lines and added 1." in map(english.say, shown.pack.notes)
    assert [choice.subject for choice in shown.pack.choices_of("again")] == [pid_of("butter-own")]
    assert we.has("rice") == 1


async def test_why_follows_a_line_back_to_orders_list_and_write(we):
    await we.run("8 leites")
    async with we.open() as home:
        found, story = why(home, "leite")
        with pytest.raises(BadInput):
            why(home, "foguetão")
    told = "\n".join(map(english.say, story))
    assert found.pid == pid_of("milk")
    assert "“8 leites”" in told and "bought on 18 February: 6" in told
    assert "asked the shop for 8, and the cart then held 8" in told
