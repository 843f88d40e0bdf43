from dataclasses import replace

import pytest

from cabaz.agents.tools import set_quantity
from cabaz.basket import control, editing
from cabaz.basket.standing_list import add_lines, change_list, standing_list
from cabaz.basket.status import Status
from cabaz.basket.view import view_of
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.lists import parse_list
from cabaz.runtime.testing import crash_at
from tests.households import small_store, warnings


@pytest.fixture
def we(new_household):
    return new_household(small_store({"milk": 6, "tuna": 4}, orders=2))


async def write(we, *lines):
    async with we.open() as home:
        change_list(home, add=lines)


async def on_the_list(we):
    async with we.open() as home:
        return [line.text for line in standing_list(home).open_lines]


async def test_every_run_uses_it_and_only_what_is_in_the_approved_cart_leaves_it(we):
    await write(we, "2 leites, xyzzy", "atum")
    for _ in range(2):
        await we.run()
        assert we.has("milk") == 2
    await we.set("tuna", 0)
    assert len(await on_the_list(we)) == 3
    await we.approve()
    assert await on_the_list(we) == ["xyzzy", "atum"]
    await we.undo()
    assert await on_the_list(we) == ["2 leites", "xyzzy", "atum"]


async def test_a_list_given_to_one_run_beats_it_for_the_same_item(we):
    await write(we, "2 leites")
    await we.run("3 leites")
    assert we.has("milk") == 3


async def test_lines_written_while_a_draft_waits_show_in_it_and_are_not_lost(we):
    await write(we, "2 leites")
    await we.run()
    await write(we, "12 leites", "atum", "vinho", "pilhas")
    await we.set("wine", 1)
    unmet = [r.entry.text for r in view_of(await we.report()).listed if r.outcome != "matched"]
    assert unmet == ["12 leites", "pilhas"]
    await we.approve()
    assert await on_the_list(we) == ["12 leites", "pilhas"]


async def test_the_list_file_is_read_at_each_run_and_named_when_it_is_gone(we, tmp_path):
    file = tmp_path / "compras.txt"
    we.settings = replace(we.settings, list_file=str(file))
    for amount in (2, 3):
        file.write_text(f"{amount} leites", "utf-8")
        await we.run()
        assert we.has("milk") == amount
    file.unlink()
    assert "compras.txt" in warnings(await we.run())


def test_the_command_shows_and_changes_it(cabaz):
    assert "The list is empty" in cabaz("list").stdout
    cabaz("list", "--add", "2 leites", "--add", "pilhas")
    assert "not on the list" in cabaz("list", "--add", "sal", "--remove", "pão", expect=2).stderr
    (line,) = cabaz("list", "--remove", "Pilhas", "--json").json["lines"]
    assert (line["item"], line["quantity"]) == ("leites", 2)


async def test_a_forgotten_item_is_added_to_the_approved_cart_and_approved_alone(we):
    await we.run()
    await we.approve()
    we.store.writes.clear()
    shown = await we.set("wine", 1)
    assert shown.status == Status.IN_REVIEW
    assert [line.pid for line in view_of(shown).since_approval] == [pid_of("wine")]
    assert ((await we.approve()).status, we.store.writes) == (
        Status.APPROVED,
        [(pid_of("wine"), 1)],
    )


@pytest.mark.parametrize("meanwhile", ["nothing", "brought back", "cancelled"])
async def test_rejecting_a_forgotten_item_leaves_the_approved_cart_and_no_more(we, meanwhile):
    await we.run()
    await we.approve()
    approved = dict(we.store.cart)
    await we.set("wine", 1)
    if meanwhile == "brought back":
        we.sells_out("milk")
        del approved[pid_of("milk")]
        assert (await we.approve()).status == Status.IN_REVIEW
    elif meanwhile == "cancelled":
        with crash_at("after_effect", set_quantity):
            await we.approve()
        async with we.open() as home:
            control.cancel(home, None, by="phone")
    shown = await we.reject()
    assert we.store.cart == approved
    assert (shown.status == Status.APPROVED) == (meanwhile == "nothing")


async def test_a_newer_line_with_an_amount_is_not_met_by_less(we):
    we.puts("wine", 1)
    await we.run()
    await write(we, "12 vinho", "NÃO comprar atum")
    assert [result.outcome for result in view_of(await we.report()).listed] == ["not_found"] * 2
    await we.approve()
    assert await on_the_list(we) == ["12 vinho", "NÃO comprar atum"]


async def test_a_line_comes_back_when_a_later_approval_drops_its_product(we):
    await write(we, "2 leites", "NÃO comprar atum")
    await we.run()
    await we.approve()
    await we.run()
    assert (await on_the_list(we), we.has("tuna")) == ([], 0)
    await we.set("milk", 0)
    await we.approve()
    assert await on_the_list(we) == ["2 leites"]


async def test_the_draft_can_be_read_and_edited_while_the_cart_is_being_written(we):
    we.store.faults.lapse_after = 1
    shown = await we.run()
    assert (shown.status, len(shown.pack.wanted)) == (Status.WAITING, 2)
    await we.set("tuna", 1)
    await we.set("wine", 1)
    we.store.lapsed = False
    shown = await we.resume()
    assert (
        we.has("tuna"),
        "wanted, but" in warnings(shown),
        view_of(shown).totals.is_estimate,
    ) == (1, False, False)


async def test_a_line_that_found_no_product_can_be_set_aside_and_stays_on_the_list(we):
    await write(we, "xyzzy")
    await we.run()
    await write(we, "pilhas")
    async with we.open() as home:
        for item in ("xyzzy", "pilhas"):
            shown = editing.pick(home, None, f"list:{item}", None, by="phone")
        assert not any(need.entry for need in view_of(shown).needs)
        shown = editing.take_back(home, None, by="phone")
    assert [need.entry.text for need in view_of(shown).needs if need.entry] == ["pilhas"]
    assert len(view_of(await we.approve()).hand_off.still_open) == 2
    assert await on_the_list(we) == ["xyzzy", "pilhas"]


async def test_a_line_for_the_next_shop_stays_out_of_this_one_and_on_the_list(we):
    await write(we, "leite")
    await we.run()
    async with we.open() as home:
        add_lines(home, parse_list("leite\natum\nvinho").open_lines)
    assert [result.entry.text for result in view_of(await we.report()).listed] == ["leite"]
    await we.approve()
    assert await on_the_list(we) == ["leite", "atum", "vinho"]


async def test_lines_that_were_paid_for_without_approving_leave_the_list(new_household):
    we = new_household(small_store({"milk": 6, "tuna": 4, "eggs": 2, "coffee": 2}, orders=2))
    await write(we, "atum", "2 leites", "ovos", "café")
    assert len((await we.run()).cart) == 4
    we.puts("milk", 0)
    we.store.place_order()
    await write(we, "ovos")
    shown = await we.run("café")
    assert "taken off the list: atum." in warnings(shown)
    assert [entry.text for entry in shown.pack.entries] == ["2 leites", "ovos", "café"]
    assert await on_the_list(we) == ["2 leites", "ovos"]
