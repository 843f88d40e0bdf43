"""Everything that the replay shop serves, fetched over plain HTTP."""

from decimal import Decimal

import httpx
import pytest

from cabaz.auchan import pages

ACTIONS = "/on/demandware.store/Sites-AuchanPT-Site/pt_PT/"


class Visitor:
    def __init__(self, replay, client):
        self.replay, self.client = replay, client

    def text(self, action, **params):
        return self.client.get(ACTIONS + action, params=params).text

    def page(self, action, **params):
        return pages.Page(self.text(action, **params), self.replay.url)


@pytest.fixture
def visitor(replay):
    with httpx.Client(base_url=replay.url, follow_redirects=True, trust_env=False) as client:
        assert pages.Page(client.get("/pt/historico-encomendas").text).kind == "login"
        form = {"uname1": replay.email, "passwordLogin": replay.password}
        client.post(f"{replay.login_url}/ARCD_CIAM_Login", data=form)
        yield Visitor(replay, client)


@pytest.fixture
def filled(visitor):
    """The last order's products: packs, kilos, pieces, drinks, and some out of stock."""
    last = pages.parse_orders(visitor.page("Order-History"))[0]
    for line in pages.parse_order(visitor.page("Order-Details", orderID=last.id)).lines:
        if line.pid != pages.cart.BAG_PID:
            visitor.client.post("/__cart", json={"pid": line.pid, "quantity": 2}).raise_for_status()
    return visitor


def quantities(read):
    return {line.product.pid: float(line.quantity) for line in read.cart.lines}


def test_the_cart_under_every_readable_fault(filled, replay):
    for drift, hostile in (None, None), ("october", None), ("renamed", None), (None, True):
        replay.post("fault", {"drift": drift, "hostile-text": hostile})
        page, state = filled.page("Cart-Show"), replay.state
        read = pages.parse_cart(page)
        products = [line.product for line in read.cart.lines]

        assert quantities(read) == state["cart"]
        assert read.cart.total == Decimal(str(state["cart_total"]))
        assert {p.pid: p.name for p in products}.items() <= state["names"].items()
        assert {p.pid for p in products if not p.available} == state["cart"].keys() & state[
            "unavailable"
        ]
        assert bool(page.fallbacks) == (drift == "renamed")
        by_json = pages.parse_cart_json(filled.text("Cart-Get"), read.counts_pieces)
        assert (quantities(by_json), by_json.uuids) == (state["cart"], read.uuids)


def test_an_unrecognisable_cart_is_not_an_empty_one(filled, replay):
    replay.post("fault", {"drift": "broken"})
    with pytest.raises(pages.Unreadable):
        pages.parse_cart(filled.page("Cart-Show"))


def test_orders_pending_and_not_yet_rendered(visitor, replay):
    replay.post("fault", {"pending-order": True, "hostile-text": True})
    orders = pages.parse_orders(visitor.page("Order-History"))
    assert [order.status for order in orders] == ["on_its_way"] + ["delivered"] * (len(orders) - 1)
    for summary in orders[::6]:
        order = pages.parse_order(visitor.page("Order-Details", orderID=summary.id))
        assert order.model_dump(exclude={"lines"}) == summary.model_dump()

    replay.post("fault", {"js-orders": True})
    with pytest.raises(pages.Unreadable):
        pages.parse_order(visitor.page("Order-Details", orderID=orders[0].id))


@pytest.mark.parametrize("query", ["leite", "kg"])
def test_a_product_reads_the_same_in_a_search_its_page_and_its_json(visitor, replay, query):
    replay.post("fault", {"hostile-text": True})
    found = pages.parse_search(visitor.page("Search-Show", q=query))
    assert found
    fields = {
        "pid",
        "name",
        "brand",
        "url",
        "price",
        "list_price",
        "unit_price",
        "weighed",
        "available",
    }
    for tile in found[::4]:
        own = pages.parse_product(visitor.page("Product-Show", pid=tile.pid))
        data = pages.parse_variation(visitor.text("Product-Variation", pid=tile.pid), replay.url)
        assert tile.model_dump(include=fields) == own.model_dump(include=fields)
        assert tile.model_dump(include=fields) == data.model_dump(include=fields)
        assert tile.step == own.step


def test_no_results_the_home_page_and_a_human_check(visitor, replay):
    assert pages.parse_search(visitor.page("Search-Show", q="qqqzzz")) == []
    assert pages.parse_search(visitor.page("Home-Show"))
    replay.post("fault", {"challenge": True})
    assert visitor.page("Cart-Show").kind == "challenge"


def test_slots_open_and_full(filled, replay):
    slots = pages.parse_slots(filled.page("Delivery-BookDelivery"))
    assert slots == pages.parse_slots(filled.page("Delivery-Slots"))
    assert all(slot.available for slot in slots)
    replay.post("fault", {"slots": "full"})
    assert not any(slot.available for slot in pages.parse_slots(filled.page("Delivery-Slots")))
