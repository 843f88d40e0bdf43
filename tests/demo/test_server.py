"""The practice shop, read by the same parsers and adapter as the real one."""

from datetime import date
from decimal import Decimal

import httpx
import pytest

from cabaz.auchan import pages
from cabaz.auchan.endpoints import Site
from cabaz.auchan.shop import AuchanShop
from cabaz.demo.catalogue import pid_of
from cabaz.demo.server import practice_shop
from cabaz.demo.store import Store
from cabaz.grocery.shop import CartChange

MILK, BANANAS, CARROTS, TUNA = map(pid_of, ["milk", "bananas", "carrots", "tuna"])


class Client:
    def __init__(self, shop, http):
        self.shop, self.http, self.url = shop, http, Site(shop.url).url

    def page(self, action, **query):
        return pages.Page(self.http.get(self.url(action, **query)).text, self.shop.url)

    def sign_in(self, password=None):
        form = self.http.get(self.url("Login-OAuthLogin")).url
        typed = {"uname1": self.shop.email, "passwordLogin": password or self.shop.password}
        return pages.Page(self.http.post(form, data=typed).text)

    def add(self, pid, quantity, token=None):
        token = token or self.page("Cart-Show").csrf_token
        form = {"pid": pid, "quantity": quantity, "csrf_token": token}
        return self.http.post(self.url("Cart-AddProduct"), data=form)


@pytest.fixture
def store():
    return Store(date(2026, 3, 26))


@pytest.fixture
def guest(store):
    with (
        practice_shop(store) as shop,
        httpx.Client(follow_redirects=True, trust_env=False, verify=False) as http,
    ):
        yield Client(shop, http)


@pytest.fixture
def client(guest):
    assert guest.sign_in().signed_in
    return guest


def facts(value, *without):
    return value.model_dump(exclude={"url", "image", *without})


def test_every_product_reads_back_as_it_is_stocked(client, store):
    page = client.page("Home-Show")
    assert list(map(facts, pages.parse_search(page))) == list(map(facts, store.products.values()))
    assert not page.fallbacks
    for pid in (MILK, BANANAS, TUNA, pid_of("coffee")):
        read = pages.parse_product(client.page("Product-Show", pid=pid))
        assert facts(read, "category") == facts(store.products[pid], "category")
        reply = client.http.get(client.url("Product-Variation", pid=pid))
        assert pages.parse_variation(reply.text).price == read.price
        assert client.http.get(read.image).headers["content-type"].startswith("image/svg")
    assert pages.parse_search(client.page("Search-Show", q="zzz")) == []


def test_orders_and_slots_read_back(client, store):
    listed = pages.parse_orders(client.page("Order-History"))
    assert [(o.id, o.placed_at, o.total) for o in listed] == [
        (o.id, o.placed_at, o.total) for o in store.orders
    ]
    for order in store.orders[:6]:
        read = pages.parse_order(client.page("Order-Details", orderID=order.id))
        for got, line in zip(read.lines, order.lines, strict=True):
            assert facts(got, "category", "price") == facts(line, "category", "price")
            assert abs(got.price - line.price) <= Decimal("0.01")
    assert pages.parse_slots(client.page("Delivery-BookDelivery")) == store.slots()


def test_the_cart_reads_back_and_hostile_text_stays_text(client, store):
    store.products[MILK] = store.products[MILK].but(name="""<b x='"'>LEITE</script>""")
    for pid, quantity in {MILK: 6, BANANAS: "1.4", CARROTS: "0.75", TUNA: 2}.items():
        store.edit_cart(pid, quantity, note='os "mais" <verdes>')
    read, held = pages.parse_cart(client.page("Cart-Show")).cart, store.read_cart()
    assert read.but(lines=()) == held.but(lines=())
    for got, line in zip(read.lines, held.lines, strict=True):
        assert (facts(got, "product"), facts(got.product)) == (
            facts(line, "product"),
            facts(line.product),
        )
    data = pages.parse_cart_json(client.http.get(client.url("Cart-Get")).text).cart
    assert {line.product.pid: line.quantity for line in data.lines} == store.cart


def test_a_guest_script_sees_an_empty_cart_but_a_person_sees_the_households(guest):
    assert not pages.parse_cart(guest.page("Cart-Show")).cart.lines
    assert guest.page("Order-History").kind == "login"
    assert guest.sign_in("wrong").first("login.error")
    shown = guest.http.get(guest.url("Cart-Show"), headers={"Sec-Fetch-Mode": "navigate"}).text
    assert len(pages.parse_cart(pages.Page(shown)).cart.lines) == 2
    assert "A practice shop" in shown


def test_adds_sum_and_bad_ones_change_nothing(client, store):
    for pid, quantity in [(MILK, 2), (MILK, 1), (MILK, "NaN"), (MILK, -1), (TUNA, 1), ("1", 1)]:
        client.add(pid, quantity)
    assert client.add(MILK, 1, token="stale").json() == {"csrfError": True}
    assert client.page("Cart-Show").signed_in is False
    assert store.writes == [(MILK, 2), (MILK, 3)]


def test_ordering_is_refused_and_recorded(client, store):
    orders, actions = list(store.orders), ["Checkout-Begin", "CheckoutServices-PlaceOrder"]
    assert [client.http.post(client.url(action)).status_code for action in actions] == [403, 403]
    assert (store.violations, store.orders) == (actions, orders)


async def test_the_real_adapter_shops_here_through_faults(store, tmp_path):
    store.edit_cart(MILK, 6, note="validade longa")
    store.faults.lost_reply, store.faults.silent_drop, store.faults.lapse_after = 1, 2, 4
    store.faults.dropped_connection = 3
    wanted = {BANANAS: Decimal("1.2"), CARROTS: Decimal("0.75"), MILK: Decimal(4)}
    with practice_shop(store) as served:
        shop = AuchanShop(
            tmp_path, url=served.url, pace=0, credentials=lambda: (served.email, served.password)
        )
        try:
            cart = await shop.read_cart()
            outcomes = []
            for pid, quantity in (wanted | {TUNA: Decimal(1)}).items():
                product = await shop.read_product(pid)
                change = CartChange(product=product, before=cart.quantity(pid), quantity=quantity)
                note = store.notes.get(pid, "")
                outcomes.append((await shop.set_quantity(change.but(note=note))).outcome)
            assert await shop.read_slots() == store.slots()
        finally:
            await shop.close()
    assert outcomes == ["done", "done", "done", "unavailable"]
    assert {pid: store.quantity(pid) for pid in wanted} == wanted
    assert (CARROTS, Decimal("1.5")) in store.writes  # The browser sent that add twice.
    assert (store.notes, store.violations) == ({MILK: "validade longa"}, [])
