"""What the review sets apart, and that each product is shown once."""

from dataclasses import replace
from decimal import Decimal

import pytest

from cabaz.basket import editing
from cabaz.basket.amounts import likely_amounts
from cabaz.basket.view import require_something_to_approve, view_of
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.period import Plan
from cabaz.grocery.values import Declined, reason
from tests.households import HABITS, line, order


def in_sight(view):
    rows = [need.row for need in view.needs if need.row]
    rows += [row for aisle in view.aisles for row in aisle.rows]
    suggested = [line.pid for aisle in view.aisles for line in aisle.suggestions]
    return [row.line.pid for row in rows] + suggested


def kinds(shown):
    return [need.kind for need in view_of(shown).needs]


async def test_a_clear_substitute_takes_its_products_place_and_needs_nobody(we):
    we.sells_out("tuna")
    shown = await we.run("☐ atum\n☐ unicórnio")
    view, stand_in = view_of(shown), shown.pack.choice(f"substitute:{pid_of('tuna')}").pick
    assert kinds(shown) == ["not_found"]
    assert sorted(in_sight(view)) == sorted(line.pid for line in shown.pack.wanted)
    assert {"list", "stand_in"} <= set(view.rows[stand_in].marks)

    declined = view_of(await we.pick("substitute", "tuna", None))
    assert [need.kind for need in declined.needs] == ["not_found"]
    assert in_sight(declined).count(pid_of("tuna")) == 1


async def test_a_shortage_of_their_own_line_waits_for_an_answer(we):
    we.puts("tuna", 9)
    we.sells_out("tuna")
    shown = await we.run()
    assert kinds(shown) == ["sold_out"]
    assert in_sight(view_of(shown)).count(pid_of("tuna")) == 1
    assert kinds(await we.pick("substitute", "tuna", None)) == []


async def test_a_price_that_jumped_is_set_apart_until_it_is_kept(we):
    eggs = we.store.products[pid_of("eggs")]
    we.store.products[eggs.pid] = eggs.but(price=eggs.price * 2)
    shown = await we.run()
    assert kinds(shown) == ["keep"]
    assert in_sight(view_of(shown)).count(eggs.pid) == 1
    assert kinds(await we.set("eggs", line(shown, "eggs").quantity)) == []


async def test_the_budget_and_the_minimum_order_count_as_needs(we):
    shown = await we.run()
    pack = shown.pack.but(budget=Decimal(1), minimum_order=shown.pack.total + 5)
    assert kinds(replace(shown, pack=pack)) == ["minimum", "budget"]


async def test_a_dropped_row_keeps_its_place_and_an_empty_draft_offers_no_approval(we):
    before = in_sight(view_of(shown := await we.run()))
    require_something_to_approve(shown)
    for key in HABITS:
        shown = await we.set(key, 0)
    assert in_sight(view_of(shown)) == before
    with pytest.raises(Declined, match=r"review\.empty"):
        require_something_to_approve(shown)


async def test_savings_are_said_to_fall_short_only_once_they_were_looked_for(we):
    we.store.faults.lapse_after = 1
    view = view_of(await we.run(budget=Decimal(1)))
    assert (view.totals.over_budget > 0, view.budget_shortfall) == (True, 0)
    we.store.lapsed = False
    view = view_of(await we.resume())
    assert view.budget_shortfall > 0

    # Its sum, and the amount of a swap, were worked out for the drafted amount.
    saving = view.savings[0]
    async with we.open() as home:
        more = saving.about.quantity + 1
        shown = editing.set_amount(home, None, saving.about.product, more, by="phone")
    assert [each.key for each in view_of(shown).savings] == [each.key for each in view.savings[1:]]


async def test_a_top_up_shows_its_own_products_before_any_suggestion(we):
    aisles = view_of(await we.run("café", plan=Plan(top_up=True))).aisles
    assert [bool(aisle.rows) for aisle in aisles[:2]] == [True, False]


async def test_another_brand_than_the_list_asked_for_is_a_close_call(we):
    shown = await we.run("atum")
    entry = shown.pack.entries[0].but(reason=reason("list.other_brand", item="atum"))
    other = replace(shown, pack=shown.pack.but(entries=(entry,)))
    marks = [view_of(each).rows[entry.pid].marks for each in (shown, other)]
    assert marks == [("list",), ("list", "close_call")]


async def test_a_line_offers_the_amounts_bought_before_and_its_neighbours(we):
    milk = line(await we.run(), "milk")
    orders = [order(we.store, days, {"milk": amount}) for days, amount in ((9, 24), (5, 12))]
    assert likely_amounts(milk, orders) == [4, 5, 6, 7, 8, 12, 24]
    assert likely_amounts(milk.but(quantity=Decimal(1)), []) == [1, 2, 3, 4, 5, 6, 7]
