from datetime import date
from decimal import Decimal
from importlib.resources import files
from xml.etree import ElementTree

import pytest

from cabaz.demo.catalogue import catalogue, pid_of
from cabaz.demo.household import OUT_OF_STOCK
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.pictures import picture
from cabaz.demo.store import Store
from cabaz.grocery.shop import CartChange
from cabaz.grocery.values import BadInput
from cabaz.runtime import Degraded, NeedsUser, Transient

TODAY = date(2026, 3, 26)
MILK, ONIONS, TUNA = map(pid_of, ["milk", "onions", "tuna"])


@pytest.fixture
def store():
    return Store(TODAY)


async def put(store, pid, quantity, before=0):
    change = CartChange(product=store.products[pid], before=before, quantity=quantity)
    written = await MemoryShop(store).set_quantity(change)
    return written.outcome, written.quantity


def test_every_row_of_the_catalogue_has_its_own_number_a_unit_price_and_a_picture():
    rows = files("cabaz.demo").joinpath("catalogue.txt").read_text("utf-8").splitlines()
    assert len(catalogue()) == sum(" | " in row and row[0] != "#" for row in rows)
    for pid, entry in catalogue().items():
        assert entry.product.unit_price
        assert ElementTree.fromstring(picture(pid)).tag.endswith("svg")
    assert catalogue()[TUNA].product.unit_price == Decimal("20.38")  # by drained weight
    assert catalogue()[pid_of("water")].product.unit_price == Decimal("0.26")  # six bottles


@pytest.mark.parametrize(("today", "seed"), [(TODAY, 0), (date(2028, 2, 29), 7)])
def test_the_next_shop_is_due_whatever_the_day(today, seed):
    store = Store(today, seed)
    ages = [(today - order.placed_at.date()).days for order in store.orders]
    assert ages == sorted(ages) and ages[0] == 14 and ages[-1] > 720
    last = {line.pid: line for line in store.orders[0].lines}
    assert {pid for pid in last if pid in store.products and not store.products[pid].available} == {
        pid_of(key) for key in OUT_OF_STOCK
    }
    assert store.orders != Store(today, seed + 1).orders


def test_search_is_loose_and_ranks_by_words_matched(store):
    found = [product.pid for product in store.search("leites de côco")]
    assert found[0] == pid_of("coconut-milk") and MILK in found
    assert pid_of("cat-food") in [product.pid for product in store.search("frango")]


def test_an_order_takes_what_is_in_stock_and_empties_the_cart(store):
    store.edit_cart(ONIONS, "0.9")
    store.edit_cart(TUNA, 2)
    order = store.place_order()
    lines = {line.pid: (line.quantity, line.measure) for line in order.lines}
    assert lines[ONIONS] == (5, "piece") and TUNA not in lines
    assert store.orders[0] == order and not store.cart
    assert len(Store(TODAY).orders) == len(store.orders) - 1


def test_a_saved_store_comes_back_and_a_newer_format_is_refused(store, tmp_path):
    path = tmp_path / "shop.json"
    store.place_order()
    store.edit_cart(ONIONS, "0.4", note="pequenas")
    store.set_price(ONIONS, "1.00", was="2.00")
    store.save(path)
    loaded = Store.load(path)
    assert (loaded.read_cart(), loaded.orders) == (store.read_cart(), store.orders)
    assert loaded.products[ONIONS].promotion == "-50%"
    path.write_bytes(path.read_bytes().replace(b'"version":1', b'"version":2'))
    with pytest.raises(BadInput):
        Store.load(path)


async def test_a_write_says_what_came_of_it(store):
    store.faults.stock_cap, store.faults.silent_drop = 4, 1
    assert await put(store, MILK, 6) == ("short", 4)
    assert await put(store, MILK, 2, before=3) == ("moved", 4)
    assert await put(store, TUNA, 1) == ("unavailable", 0)
    assert await put(store, ONIONS, "0.5") == ("done", Decimal("0.6"))
    assert store.writes == [(MILK, 4), (ONIONS, Decimal("0.6"))]


async def test_a_write_whose_reply_was_lost_is_safe_to_repeat(store):
    store.faults.lost_reply = 1
    shop = MemoryShop(store)
    change = CartChange(product=store.products[MILK], before=0, quantity=6)
    with pytest.raises(Transient):
        await shop.set_quantity(change)
    assert shop.last_seen() is None
    assert await put(store, MILK, 6) == ("moved", 6)  # Another process cannot know whose it is.
    assert (await shop.set_quantity(change)).outcome == "done"
    assert (store.writes, shop.last_seen()) == ([(MILK, 6)], store.read_cart())


async def test_an_add_sent_twice_is_corrected_and_a_minimum_is_applied(store):
    store.faults.dropped_connection = 1
    assert await put(store, MILK, 6) == ("done", 6)
    assert store.writes == [(MILK, 12), (MILK, 6)]
    store.products[MILK] = store.products[MILK].but(minimum=Decimal(5))
    assert await put(store, MILK, 2, before=6) == ("done", 5)


async def test_faults_raise_the_runtimes_errors(store):
    shop = MemoryShop(store)
    store.faults.lapse_after, store.faults.slots_unreadable = 1, True
    await put(store, MILK, 6)
    with pytest.raises(NeedsUser):
        await shop.sign_in()
    await shop.sign_in_by_hand()
    with pytest.raises(Degraded):
        await shop.read_slots()
    store.faults.flaky = 1
    with pytest.raises(Transient):
        await shop.read_cart()
