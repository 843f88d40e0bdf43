"""Shops that are not the usual one."""

from decimal import Decimal

import pytest

from cabaz.demo.catalogue import pid_of
from cabaz.grocery.period import Plan
from cabaz.grocery.values import BadInput
from tests.households import order, small_store

HABITS = {"milk": 6, "bananas": "1.2", "yoghurt": 4, "tuna": 4}


@pytest.fixture
def we(new_household):
    return new_household(small_store(HABITS))


@pytest.mark.parametrize(
    ("plan", "amounts"),
    [
        (Plan(days=28), (12, "1.2", 4, 8)),
        (Plan(days=7), (3, "0.6", 2, 2)),
        (Plan(away=True, days_away=7), (3, "0.6", 2, 2)),
        (Plan(away=True, days_away=14), (3, 0, 0, 2)),
        (Plan(days=28, away=True, days_away=14), (6, "1.2", 4, 4)),
    ],
)
async def test_amounts_follow_the_days_at_home_and_fresh_food_never_grows(we, plan, amounts):
    await we.run(plan=plan)
    assert [we.has(key) for key in HABITS] == list(map(Decimal, amounts))


async def test_a_longer_shop_takes_what_would_run_out_meanwhile(we):
    we.store.orders = [
        order(we.store, 14 * n, HABITS | ({"rice": 1} if n % 3 == 1 else {})) for n in range(1, 11)
    ]
    for plan, rice in ((Plan(), 0), (Plan(days=42), 1)):
        await we.run(plan=plan)
        assert we.has("rice") == rice


async def test_an_amount_on_the_list_is_as_written(we):
    await we.run("2 leites", plan=Plan(days=28))
    assert we.has("milk") == 2


async def test_a_top_up_drafts_only_the_list(we):
    shown = await we.run("bananas", plan=Plan(top_up=True))
    assert we.store.cart == {pid_of("bananas"): Decimal("1.2")}
    assert shown.pack.line(pid_of("milk")).source == "extra"


async def test_a_top_up_leaves_an_approved_cart_as_it_is(we):
    await we.run()
    await we.approve()
    we.store.writes.clear()
    await we.run("2 manteiga sem sal\n2 leites", plan=Plan(top_up=True))
    assert we.store.writes == [(pid_of("butter-unsalted"), 2)]


@pytest.mark.parametrize("plan", [Plan(top_up=True), Plan(away=True), Plan(days=0), Plan(days=999)])
async def test_a_plan_that_cannot_be_followed_is_refused(we, plan):
    with pytest.raises(BadInput, match="period"):
        await we.run(plan=plan)
