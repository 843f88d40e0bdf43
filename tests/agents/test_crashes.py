"""Wherever a run dies, resuming it gives the same cart and the same pack."""

import asyncio
from contextlib import suppress
from itertools import count

import pytest

from cabaz.agents.tools import set_quantity
from cabaz.basket import control
from cabaz.basket.lookup import latest_run_id
from cabaz.demo.catalogue import pid_of
from cabaz.runtime.testing import crash_at
from tests.households import small_store

POINTS = [
    ("before_commit", None),
    ("after_commit", None),
    ("before_effect", set_quantity),
    ("after_effect", set_quantity),
]


def household(new_household):
    we = new_household(small_store({"milk": 6, "bananas": "1.2", "tuna": 4}, orders=1))
    we.puts("milk", 2)
    we.sells_out("tuna")
    return we


def outcome(we, shown):
    return shown.status, shown.pack.but(checked_at=None), we.store.cart, we.store.writes


async def carry_on(we):
    async with we.open() as home:
        started = latest_run_id(home)
    return await (we.resume() if started else we.run("2 ovos"))


@pytest.mark.faults
@pytest.mark.parametrize(("point", "tool"), POINTS)
async def test_a_crash_anywhere_in_the_draft(new_household, point, tool):
    calm = household(new_household)
    expected = outcome(calm, await calm.run("2 ovos"))
    for nth in count(1):
        we = household(new_household)
        with crash_at(point, tool, nth=nth) as crash:
            await we.run("2 ovos")
        if not crash.happened:
            break
        assert outcome(we, await carry_on(we)) == expected, nth
    assert nth > (3 if tool else 40)


@pytest.mark.faults
@pytest.mark.parametrize(("point", "tool"), POINTS[1:])
async def test_a_crash_anywhere_in_the_approval(new_household, point, tool):
    async def edited():
        we = household(new_household)
        await we.run()
        await we.set("milk", 4)
        return we

    calm = await edited()
    expected = outcome(calm, await calm.approve())
    for nth in count(1):
        we = await edited()
        with crash_at(point, tool, nth=nth) as crash:
            await we.approve()
        if not crash.happened:
            break
        assert outcome(we, await we.resume()) == expected, nth
    assert nth > 2


async def test_an_answer_outlives_a_crash(we):
    await we.run("\n".join(["manteiga", *["coisa"] * 408]))
    async with we.open() as home:
        control.answer(home, None, None, "1", by="laptop")
    with crash_at("after_commit", nth=3) as crash:
        await we.resume()
    assert crash.happened
    assert [entry.item for entry in (await we.resume()).pack.entries] == ["manteiga"]


@pytest.mark.parametrize(("then", "milk"), [("resume", 4), ("undo", 2), ("run", 4)])
async def test_a_line_left_out_between_remove_and_add_is_repaired(we, then, milk):
    we.puts("milk", 2, note="validade longa")
    await we.run()
    await we.set("milk", 4)
    write = we.shop.set_quantity

    async def die_after_the_removal(change):
        we.store.edit_cart(change.product.pid, 0)
        approval.cancel()
        await asyncio.Event().wait()

    we.shop.set_quantity = die_after_the_removal
    approval = asyncio.create_task(we.approve())
    with suppress(asyncio.CancelledError):
        await approval
    we.shop.set_quantity = write
    assert we.has("milk") == 0
    await getattr(we, then)()
    assert (we.has("milk"), we.store.notes[pid_of("milk")]) == (milk, "validade longa")


async def test_rollback_takes_the_writes_back_and_resume_makes_them_again(we):
    we.puts("milk", 2)
    first = await we.run()
    filled = dict(we.store.cart)
    async with we.open() as home:
        step = next(home.runtime.trace(first.run_id, task="fill_cart")).step - 1
        run = await control.rollback(home, None, step, why="wrong store", by="laptop")
    assert (run.status, we.store.cart) == ("paused", {pid_of("milk"): 2})
    assert ((await we.resume()).status, we.store.cart) == (first.status, filled)
