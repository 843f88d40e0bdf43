"""The screen is a promise, in the stories that once went wrong."""

from decimal import Decimal

import pytest

from cabaz.basket import editing, rules
from cabaz.basket.status import Status
from cabaz.basket.view import view_of
from cabaz.demo.catalogue import pid_of
from cabaz.display.json_report import report_as_json
from cabaz.grocery.values import Declined
from cabaz.runtime import Degraded
from tests.basket.watched_shop import WatchedShop
from tests.households import english, line, small_store, warnings

MILK, TUNA, WINE, BANANAS = map(pid_of, ("milk", "tuna", "wine", "bananas"))


@pytest.fixture
def we(new_household):
    we = new_household(small_store({"milk": 6, "tuna": 4}, orders=2))
    we.shop = WatchedShop(we.store)
    return we


async def add_as_once_bought(we, key, quantity, **then):
    async with we.open() as home:
        product = we.store.products[pid_of(key)].but(available=True, **then)
        return editing.set_amount(home, None, product, Decimal(quantity), by="phone")


async def check_prices(we):
    async with we.open() as home:
        return await editing.check_prices(home, None, by="phone")


async def take_back(we, edit):
    async with we.open() as home:
        return editing.take_back(home, None, edit.id, by="phone")


async def pick(we, choice, pid):
    async with we.open() as home:
        return editing.pick(home, None, choice.key, pid, by="phone")


async def test_an_added_line_is_an_estimate_until_one_request_prices_it(we):
    await we.run()
    we.store.set_price(WINE, "14.99")
    added = await add_as_once_bought(we, "wine", 1, price=Decimal("9.74"))
    assert line(added, "wine").is_estimate and view_of(added).totals.is_estimate
    before = we.shop.requests
    await check_prices(we)
    priced = await check_prices(we)
    assert (line(priced, "wine").cost, we.shop.requests - before) == (Decimal("14.99"), 1)
    assert not view_of(priced).totals.is_estimate
    with pytest.raises(Declined, match="outdated"):
        await we.approve(added.version)
    assert (await we.approve()).status == Status.APPROVED


async def test_a_price_check_that_changes_nothing_does_not_outdate_an_approval(we):
    await we.run()
    added = await we.set("wine", 1)
    await check_prices(we)
    assert (await we.approve(added.version)).status == Status.APPROVED


async def test_an_added_line_that_is_sold_out_leaves_the_draft_at_once(we):
    await we.run()
    we.sells_out("wine")
    await add_as_once_bought(we, "wine", 1)
    wine = line(await check_prices(we), "wine")
    assert (wine.quantity, wine.reason.code) == (0, "line.sold_out")


@pytest.mark.parametrize("key", ["wine", "milk"])
async def test_a_rise_brings_back_a_line_that_was_added_or_edited(we, key):
    await we.run()
    await we.set(key, 2)
    for price in ("14.99", "15.00"):
        we.store.set_price(pid_of(key), price)
        shown = await we.approve()
        (rise,) = (choice for choice in view_of(shown).decisions if choice.kind == "dearer")
        assert (shown.status, rise.subject, rise.decided_by) == (
            Status.IN_REVIEW,
            pid_of(key),
            None,
        )
        assert line(await pick(we, rise, rise.subject), key).quantity == 2
    assert (await we.approve()).status == Status.APPROVED


async def test_the_hand_off_gives_the_total_that_was_seen_or_says_why_not(we):
    seen = view_of(await we.run()).totals
    hand_off = view_of(await we.approve()).hand_off
    assert (hand_off.totals.total, hand_off.total_changes) == (seen.total, ())
    await we.run()
    we.store.set_price(TUNA, we.store.products[TUNA].price - Decimal("0.10"))
    hand_off = view_of(await we.approve()).hand_off
    assert hand_off.totals.total == seen.total - Decimal("0.40")
    headline, tuna = map(english.say, hand_off.total_changes)
    assert english.money(seen.total) in headline and "ATUM" in tuna


@pytest.mark.parametrize("checked", [True, False])
async def test_the_shops_step_is_shown_before_a_weight_is_approved(we, checked):
    we.store.products[BANANAS] = we.store.products[BANANAS].but(step=Decimal("1.3"))
    await we.run()
    await add_as_once_bought(we, "bananas", "1.5", step=None)
    shown = await (check_prices(we) if checked else we.approve())
    assert (shown.status, line(shown, "bananas").quantity) == (Status.IN_REVIEW, Decimal("1.3"))
    assert ((await we.approve()).status, we.has("bananas")) == (Status.APPROVED, Decimal("1.3"))


@pytest.mark.parametrize(("text", "for_item"), [("xyzzy", "xyzzy"), ("vinho", None)])
async def test_a_list_line_that_a_search_resolved_is_matched_and_ticked(we, text, for_item):
    we.store.search = lambda query: []
    (before,) = view_of(await we.run(text)).listed
    await we.set("wine", 1, for_item=for_item)
    done = await we.approve()
    assert (before.outcome, view_of(done).hand_off.to_tick[0].text) == ("not_found", text)
    (printed,) = report_as_json(done, english)["list"]
    assert (printed["outcome"], printed["pid"]) == ("matched", WINE)


async def test_a_list_line_follows_its_budget_swap(new_household):
    we = new_household(small_store({"milk-branded": 6}))
    swap = view_of(await we.run("leite", budget=Decimal(1))).savings[0]
    await pick(we, swap, swap.options[1].product.pid)
    view = view_of(await we.approve())
    assert (view.listed[0].line.pid, view.hand_off.still_open) == (swap.options[1].product.pid, [])


async def test_a_list_line_whose_substitute_was_refused_is_not_ticked(we):
    we.sells_out("tuna")
    await we.run("atum")
    we.store.write = lambda pid, quantity: True
    hand_off = view_of(await we.approve()).hand_off
    assert (hand_off.to_tick, len(hand_off.still_open)) == ([], 1)


async def another_substitute(we):
    we.sells_out("milk")
    (shortage,) = view_of(await we.run()).shortages
    return shortage, next(o.product.pid for o in shortage.options if o.product.pid != shortage.pick)


async def test_a_substitute_that_was_turned_down_does_not_come_back_ticked(we):
    shortage, other = await another_substitute(we)
    await pick(we, shortage, other)
    we.store.set_stock(other, available=False)
    shown = await we.approve()
    assert (shown.status, shown.pack.choice(shortage.key).pick) == (Status.IN_REVIEW, None)
    await we.approve()
    assert we.store.cart == {TUNA: 4}


async def test_keeping_a_dearer_substitute_and_then_switching_buys_only_the_second(we):
    shortage, other = await another_substitute(we)
    we.store.set_price(shortage.pick, "9.99")
    rise = (await we.approve()).pack.choice(f"dearer:{shortage.pick}")
    await pick(we, rise, shortage.pick)
    await pick(we, shortage, other)
    assert ((await we.approve()).status, we.store.cart.keys()) == (Status.APPROVED, {TUNA, other})


@pytest.mark.parametrize("approved", [True, False])
async def test_no_substitute_holds_until_the_next_order(we, approved):
    shortage, _ = await another_substitute(we)
    await pick(we, shortage, None)
    if approved:
        await we.approve()
    await we.run()
    assert [choice.pick for choice in view_of(await we.run()).shortages] == [None]


async def test_buy_keeps_an_edited_amount(we):
    saving = view_of(await we.run(budget=Decimal(1))).savings[0]
    key = "milk" if saving.subject == MILK else "tuna"
    await we.set(key, 9)
    assert line(await pick(we, saving, saving.subject), key).quantity == 9
    await pick(we, saving, None)
    assert line(await pick(we, saving, saving.subject), key).quantity == 9


async def test_an_edit_that_a_later_one_replaced_cannot_be_said_to_be_undone(we):
    await we.run()
    await we.set("milk", 7)
    first, second = view_of(await we.set("milk", 8)).log
    assert (first.can_take_back, second.can_take_back) == (False, True)
    with pytest.raises(Declined, match="replaced"):
        await take_back(we, first.edit)
    await take_back(we, second.edit)
    assert line(await take_back(we, first.edit), "milk").quantity == 6


async def test_an_edit_and_a_change_on_the_shop_that_conflict_come_back_to_the_person(we):
    await we.run()
    we.puts("milk", 9)
    await we.set("milk", 2)
    shown = await we.approve()
    assert (shown.status, we.has("milk"), view_of(shown).log[0].overruled) == (
        Status.IN_REVIEW,
        9,
        True,
    )
    assert "was set to 2 here, and to 9 on the shop" in warnings(shown)
    await we.set("milk", 2)
    assert ((await we.approve()).status, we.has("milk")) == (Status.APPROVED, 2)


async def test_a_rule_added_during_the_review_changes_the_draft_until_it_is_deleted(we):
    we.sells_out("milk")
    await we.run()
    async with we.open() as home:
        rules.add_rule(home, "never", "atum")
        rules.add_rule(home, "never", "leite")
    assert (await we.report()).pack.wanted == []
    async with we.open() as home:
        ids = [id for id, rule in rules.list_rules(home).items() if rule.subject == "atum"]
        rules.delete_rule(home, *ids)
    await we.approve()
    assert we.store.cart == {TUNA: 4}


@pytest.mark.parametrize("later", ["not_this_time", "ran_out"])
async def test_taking_an_edit_back_restores_what_was_said_earlier_that_day(we, later):
    await we.run()
    await we.set("milk", 0, why="still_have")
    shown = await we.set("milk", 0, why=later)
    async with we.open() as home:
        said = [rule.kind for rule in rules.list_rules(home).values()]
    assert said == ["still_have" if later == "not_this_time" else "ran_out"]
    await take_back(we, shown.edits[-1])
    async with we.open() as home:
        assert [rule.kind for rule in home.memory.rules()] == ["still_have"]


async def test_a_first_read_of_the_cart_that_fails_is_told_in_words(we):
    read = we.shop.read_cart

    async def unreadable_once():
        we.shop.read_cart = read
        raise Degraded("page_changed", "The page is not as expected.")

    we.shop.read_cart = unreadable_once
    assert "could not be read at first" in report_as_json(await we.run(), english)["warnings"][0]


async def test_no_to_a_dearer_line_of_their_own_takes_it_out(we):
    we.puts("wine", 2)
    await we.run()
    we.store.set_price(WINE, "99")
    await pick(we, (await we.approve()).pack.choice(f"dearer:{WINE}"), None)
    assert ((await we.approve()).status, we.has("wine")) == (Status.APPROVED, 0)
