"""Changing the replay shop's cart, through its faults."""

import asyncio
from decimal import Decimal

import pytest
import pytest_asyncio

from cabaz.auchan.browser import Browser
from cabaz.auchan.selectors import TABLE
from cabaz.grocery.substitutes import queries
from cabaz.runtime import NeedsUser, Transient
from tests.auchan.shopping import change, notices, opened, pick, put

pytestmark = [pytest.mark.faults, pytest.mark.asyncio(loop_scope="module")]


@pytest.fixture
def replay(replay_process):
    replay_process.post("reset", {"keep_sessions": True})
    yield replay_process
    assert replay_process.state["violations"] == []


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(replay_process, tmp_path_factory):
    async with opened(replay_process, tmp_path_factory.mktemp("shop")) as shop:
        yield shop


@pytest_asyncio.fixture(loop_scope="module")
async def shop(running, replay):
    await running.read_cart()
    running.take_notices()
    return running


@pytest.fixture
def after(monkeypatch):
    """Run something just after the next request for an action has been answered."""

    def arrange(action, then):
        fetch, waiting = Browser.fetch, [then]

        async def watched(self, url, *args, **options):
            reply = await fetch(self, url, *args, **options)
            if action in url and waiting:
                waiting.pop()()
            return reply

        monkeypatch.setattr(Browser, "fetch", watched)

    return arrange


async def give_note(shop, product, note):
    assert await change(shop, product, 0, 6, note) == ("done", 6)
    assert (await shop.read_cart()).line(product.pid).note == note


async def test_sets_rather_than_adds_and_only_from_the_amount_expected(shop, replay):
    [milk] = pick(replay)
    put(replay, milk, 2)
    assert await change(shop, milk, 2, 6) == ("done", 6)
    assert await change(shop, milk, 2, 6) == ("moved", 6)
    assert await change(shop, milk, 6, 6) == ("done", 6)
    assert (replay.state["cart"], replay.state["writes"]) == ({milk.pid: 6}, 1)


async def test_the_sign_in_checks_page_serves_one_read_and_never_one_after_a_write(shop, replay):
    milk, rice = pick(replay, 2)
    replay.post("reset", {"keep_sessions": True})
    await shop.sign_in()
    await shop.read_cart()
    assert replay.state["requests"] == {"Cart-Show": 1}
    put(replay, rice, 1)
    assert (await shop.read_cart()).quantity(rice.pid) == 1
    await shop.sign_in()
    await change(shop, milk, 0, 2)
    assert (await shop.read_cart()).quantity(milk.pid) == 2


async def test_the_search_that_shows_a_product_sold_out_serves_its_substitution(shop, replay):
    [gone] = pick(replay, available=False)
    assert await change(shop, gone, 0, 1) == ("unavailable", 0)
    assert gone.pid in {product.pid for product in await shop.search(queries(gone)[0])}
    asked = replay.state["requests"]
    assert (asked["Search-Show"], "Product-Show" in asked) == (1, False)


async def test_concurrent_adds_cost_one_request_each(shop, replay):
    products = pick(replay, 8) + pick(replay, 4, unit="KG", step=0.5)
    written = await asyncio.gather(*(change(shop, product, 0, 2) for product in products))
    assert set(written) == {("done", 2)}
    assert replay.state["cart"] == {product.pid: 2 for product in products}
    # One read before, and one because the reply to a first line cannot show whose cart it is.
    assert replay.state["requests"]["Cart-Show"] == 2
    assert notices(shop) == []


@pytest.mark.parametrize("fault", ["lost-reply", "silent-drop"])
async def test_a_doubtful_add_is_read_back_before_any_retry(shop, replay, fault):
    [tuna] = pick(replay)
    replay.post("fault", {fault: 1})
    assert await change(shop, tuna, 0, 3) == ("done", 3)
    assert replay.state["cart"] == {tuna.pid: 3}
    actions = [entry["action"] for entry in replay.get("log")]
    assert actions[actions.index("Cart-AddProduct") + 1] == "Cart-Show"


@pytest.mark.parametrize(
    ("kind", "before", "asked"), [({}, 0, 6), ({}, 2, 3), ({"unit": "KG", "step": 0.5}, 0, 1.5)]
)
async def test_an_add_that_the_browser_sends_twice_is_corrected(shop, replay, kind, before, asked):
    [product] = pick(replay, **kind)
    put(replay, product, before)
    await shop.read_cart()
    replay.post("fault", {"dropped-connection": 1})
    assert await change(shop, product, before, asked) == ("done", asked)
    assert replay.state["cart"] == {product.pid: asked}
    assert "dropped" in {entry["status"] for entry in replay.get("log")}


async def test_a_persons_equal_add_is_not_taken_for_one_sent_twice(shop, replay):
    [bread] = pick(replay)
    put(replay, bread, 1)
    assert await change(shop, bread, 0, 1) == ("moved", 2)


@pytest.mark.parametrize("by_hand", [1, 6])
async def test_what_a_person_adds_after_a_refusal_is_theirs(shop, replay, by_hand):
    [milk] = pick(replay)
    replay.post("fault", {"no-delivery-context": True})
    with pytest.raises(NeedsUser):
        await change(shop, milk, 0, 6)
    assert shop.last_seen().lines == ()
    replay.post("fault", {"no-delivery-context": None})
    put(replay, milk, by_hand)
    assert await change(shop, milk, 0, 6) == ("moved", by_hand)
    assert replay.state["writes"] == 0


async def test_a_write_in_doubt_hides_the_cart_until_a_read_settles_it(shop, replay):
    [milk] = pick(replay)
    replay.post("fault", {"down": True})
    with pytest.raises(Transient):
        await change(shop, milk, 0, 6)
    assert shop.last_seen() is None
    replay.post("fault", {"down": None})
    assert await shop.read_cart() == shop.last_seen()
    put(replay, milk, 6)
    assert await change(shop, milk, 0, 6) == ("moved", 6)


async def test_the_cart_last_seen_shows_a_checkout_at_no_cost(shop, replay):
    milk, rice, eggs = pick(replay, 3)
    await change(shop, milk, 0, 1)
    await change(shop, rice, 0, 2)
    requests = replay.state["requests"]
    assert [line.quantity for line in shop.last_seen().lines] == [1, 2]
    assert replay.state["requests"] == requests
    put(replay, milk, 0), put(replay, rice, 0)
    await change(shop, eggs, 0, 3)
    assert [line.product.pid for line in shop.last_seen().lines] == [eggs.pid]


async def test_lowering_keeps_a_note_that_is_on_a_button(shop, replay):
    [milk] = pick(replay)
    replay.post("cart", {"pid": milk.pid, "quantity": 6, "note": "validade longa"})
    replay.post("fault", {"drift": "october"})
    assert await change(shop, milk, 6, 4) == ("done", 4)
    assert replay.state["notes"] == {milk.pid: "validade longa"}


async def test_a_line_whose_note_cannot_be_seen_is_lowered_in_place(shop, replay, monkeypatch):
    [milk] = pick(replay)
    replay.post("cart", {"pid": milk.pid, "quantity": 6, "note": "validade longa"})
    for name in ("cart.note", "cart.saved_note"):
        monkeypatch.setitem(TABLE, name, (".renamed",))
    assert await change(shop, milk, 6, 4) == ("done", 4)
    assert replay.state["notes"] == {milk.pid: "validade longa"}


async def test_a_capped_line_is_short(shop, replay):
    [yoghurt] = pick(replay)
    replay.post("fault", {"stock-cap": 4})
    assert await change(shop, yoghurt, 0, 8) == ("short", 4)
    assert await change(shop, yoghurt, 4, 8) == ("short", 4)


async def test_sold_out_is_told_from_refused_and_never_lowered(shop, replay):
    gone, going = pick(replay, 1, available=False) + pick(replay)
    assert await change(shop, gone, 0, 1) == ("unavailable", 0)
    put(replay, going, 3)
    replay.post("stock", {"pid": going.pid, "available": False})
    assert await change(shop, going, 3, 2) == ("unavailable", 3)
    assert await change(shop, going, 3, 0) == ("done", 0)
    assert notices(shop) == []


async def test_what_a_person_does_is_kept(shop, replay):
    rice, eggs = pick(replay, 2)
    put(replay, rice, 2)
    await shop.read_cart()
    put(replay, rice, 5)
    assert await change(shop, rice, 2, 0) == ("moved", 5)
    put(replay, eggs, 1)
    assert await change(shop, eggs, 0, 2) == ("moved", 3)
    assert replay.state["cart"] == {rice.pid: 5, eggs.pid: 3}


async def test_a_persons_change_just_after_a_capped_add_is_not_taken_for_ours(shop, replay):
    [milk] = pick(replay)
    put(replay, milk, 2)
    replay.post("fault", {"stock-cap": 2, "person-edit": 1})
    assert await change(shop, milk, 2, 6) == ("moved", 3)


async def test_lowering_restores_the_note_and_outlasts_a_cancel(shop, replay, after):
    [milk] = pick(replay)
    await give_note(shop, milk, "bem fresco")
    lowering = asyncio.ensure_future(change(shop, milk, 6, 4))
    after("Cart-RemoveProductLineItem", lowering.cancel)
    with pytest.raises(asyncio.CancelledError):
        await lowering
    assert replay.state["cart"] == {milk.pid: 4}
    assert (await shop.read_cart()).line(milk.pid).note == "bem fresco"


async def test_a_pair_left_half_done_is_finished_by_the_retry(shop, replay, after):
    [milk] = pick(replay)
    await give_note(shop, milk, "bem fresco")
    after("Cart-RemoveProductLineItem", lambda: replay.post("fault", {"down": True}))
    with pytest.raises(Transient):
        await change(shop, milk, 6, 4)
    assert replay.state["cart"] == {}
    replay.post("fault", {"down": None})
    assert await change(shop, milk, 6, 4) == ("done", 4)
    assert (await shop.read_cart()).line(milk.pid).note == "bem fresco"


async def test_a_note_that_cannot_come_back_is_reported(shop, replay, after):
    [milk] = pick(replay)
    await give_note(shop, milk, "bem fresco")
    sell_out = {"pid": milk.pid, "available": False}
    after("Cart-RemoveProductLineItem", lambda: replay.post("stock", sell_out))
    assert await change(shop, milk, 6, 4) == ("unavailable without note", 0)


async def test_without_delivery_nothing_is_added_or_lowered(shop, replay):
    milk, rice = pick(replay, 2)
    put(replay, milk, 6)
    replay.post("fault", {"no-delivery-context": True})
    for wanted in ((rice, 0, 1), (milk, 6, 4)):
        with pytest.raises(NeedsUser) as raised:
            await change(shop, *wanted)
        assert raised.value.code == "no_delivery_context"
    replay.post("fault", {"no-delivery-context": None, "late-header": True})
    assert await change(shop, milk, 6, 4) == ("done", 4)


async def test_nothing_is_written_while_an_order_is_being_edited(shop, replay, monkeypatch):
    [milk] = pick(replay)
    monkeypatch.setattr("cabaz.auchan.pages.Page.editing_order", True)
    await shop.read_cart()
    with pytest.raises(NeedsUser) as raised:
        await change(shop, milk, 0, 1)
    assert (raised.value.code, replay.state["writes"]) == ("order_being_edited", 0)


async def test_a_rate_limit_is_waited_out(shop, replay):
    products = pick(replay, 4)
    replay.post("fault", {"rate-limit": 4})
    assert {await change(shop, product, 0, 2) for product in products} == {("done", 2)}
    statuses = [entry["status"] for entry in replay.get("log")]
    assert statuses.count(429) <= 1  # Asking again before the second was up would earn more.


async def test_a_flaky_shop_ends_with_the_right_cart(shop, replay):
    products = pick(replay, 5)
    replay.post("fault", {"flaky": 0.3})
    for product in products:
        for amounts in ((0, 5), (5, 2)):
            for _ in range(20):
                try:
                    assert await change(shop, product, *amounts) == ("done", amounts[1])
                    break
                except Transient:
                    continue
    assert replay.state["cart"] == {product.pid: 2 for product in products}
    assert 503 in {entry["status"] for entry in replay.get("log")}


async def test_a_lapse_after_an_empty_carts_first_line_is_noticed(shop, replay):
    products = pick(replay, 3)
    replay.post("fault", {"lapse-after": 1, "lapse-keeps-tokens": True})
    assert {await change(shop, product, 0, 2) for product in products} == {("done", 2)}
    state = replay.state
    assert state["cart"] == {product.pid: 2 for product in products}
    assert len(state["guest_writes"]) + len(state["csrf_failures"]) <= 1
    assert state["requests"]["SignIn-Submit"] == 1


async def test_an_unrecognisable_cart_is_read_from_its_data(shop, replay):
    milk, rice = pick(replay, 2)
    for product in pick(replay, 14, unit="KG"):
        put(replay, product, 3)  # Too many boxes that could hold kilos or pieces to work out.
    put(replay, milk, 6)
    replay.post("fault", {"drift": "broken"})
    cart = await shop.read_cart()
    assert {line.product.pid: float(line.quantity) for line in cart.lines} == replay.state["cart"]
    assert notices(shop) == ["shop.cart_from_data"]
    assert await change(shop, rice, 0, 2) == ("done", 2)
    assert await change(shop, milk, 6, 4) == ("done", 4)
    assert "Cart-RemoveProductLineItem" not in replay.state["requests"]


async def test_a_guests_data_is_not_taken_for_an_empty_cart(shop, replay, after):
    [milk] = pick(replay)

    def lapse():
        replay.post("reset", {})
        replay.post("fault", {"drift": "broken"})
        put(replay, milk, 6)

    replay.post("fault", {"drift": "broken"})
    after("carrinho-compras", lapse)
    assert (await shop.read_cart()).quantity(milk.pid) == 6


async def test_how_weighed_goods_are_read_is_learned_and_corrected(replay, tmp_path):
    first, second, third = pick(replay, 3, unit="KG", step=0.5)
    replay.post("fault", {"weighed": "pieces"})
    async with opened(replay, tmp_path) as shop:
        assert await change(shop, first, 0, 2) == ("done", 2)
    async with opened(replay, tmp_path) as shop:
        writes = replay.state["writes"]
        assert await change(shop, second.but(step=Decimal("0.5")), 0, 1.4) == ("done", 1.5)
        assert replay.state["writes"] == writes + 1
        replay.post("fault", {"weighed": "kg"})  # The shop changes its mind.
        assert await change(shop, third.but(step=Decimal("0.5")), 0, 2) == ("done", 2)
    assert replay.state["cart"] == {first.pid: 2, second.pid: 1.5, third.pid: 2}


async def test_refused_requests_give_way_to_the_controls_and_then_to_the_person(
    replay, tmp_path, monkeypatch
):
    milk, rice = pick(replay, 2)
    replay.post("fault", {"click-only": True})
    async with opened(replay, tmp_path) as shop:
        assert await change(shop, milk, 0, 6) == ("done", 6)
        assert await change(shop, milk, 6, 4) == ("done", 4)
        assert notices(shop) == ["shop.used_controls"]
        assert replay.state["requests"]["Cart-AddProduct"] == 2  # Only the first was direct.

        await change(shop, milk, 4, 0)
        replay.post("fault", {"person-edit": 1})  # Between our click and our typing.
        assert await change(shop, milk, 0, 6) == ("moved", 2)

        monkeypatch.setitem(TABLE, "card.add", ("button.renamed",))
        monkeypatch.setattr("cabaz.auchan.browser.CONTROL_SECONDS", 0.5)
        assert await change(shop, rice, 0, 1) == ("refused", 0)
    assert list((tmp_path / "captures").glob("*controls.png"))
