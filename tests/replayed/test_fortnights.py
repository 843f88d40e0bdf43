"""Three shops running, for the replay shop's own household, in the full catalogue."""

import uuid
from contextlib import asynccontextmanager
from datetime import timedelta
from decimal import Decimal

import pytest

from cabaz.app.home import make_request, open_home
from cabaz.app.settings import Settings
from cabaz.auchan.shop import AuchanShop
from cabaz.basket import editing, runs, verdicts
from cabaz.basket.report import report
from cabaz.basket.search import search_shop
from cabaz.grocery.forecast.predictions import STAYS_OUT
from cabaz.grocery.lists import parse_list
from cabaz.grocery.orders import Order, OrderLine, OrderSummary
from cabaz.grocery.values import LISBON
from tests.replay import running_replay
from tests.replayed.trips import Hasty

pytestmark = [pytest.mark.faults, pytest.mark.timeout(600)]


class Calendar(Hasty):
    ahead = timedelta()

    def now(self):
        return super().now() + self.ahead


class ShopWithPaidOrders(AuchanShop):
    """The replay shop takes no order, so those that the person paid for are added to its list."""

    paid = ()

    async def list_orders(self):
        summaries = (OrderSummary(id=order.id, placed_at=order.placed_at) for order in self.paid)
        return [*summaries, *await super().list_orders()]

    async def read_order(self, order_id):
        mine = (order for order in self.paid if order.id == order_id)
        return next(mine, None) or await super().read_order(order_id)


class Family:
    def __init__(self, replay, home, lists):
        self.replay, self.lists = replay, lists
        self.settings = Settings(home, shop_url=replay.url, pace=0)
        self.clock, self.paid = Calendar(), []

    @asynccontextmanager
    async def open(self):
        replay = self.replay
        shop = ShopWithPaidOrders(
            self.settings.shop_folder,
            url=replay.url,
            pace=0,
            credentials=lambda: (replay.email, replay.password),
        )
        shop.paid = self.paid
        async with open_home(self.settings, shop, self.clock) as home:
            yield home

    async def draft(self, home, number):
        text = (self.lists / f"fortnight-{number}.txt").read_text("utf-8")
        return (await runs.prepare(home, make_request(home, parse_list(text)))).require_pack()

    async def approve_and_pay(self, home, *, without):
        shown = await verdicts.approve(home, None, version=report(home).version, by="test")
        assert shown.status == "approved", shown.pack.warnings
        lines = [order_line(product, n) for product, n in shown.cart if product.pid != without]
        now = self.clock.now().astimezone(LISBON)
        self.paid.insert(0, Order(id=str(uuid.uuid4()), placed_at=now, lines=lines))
        for product, _ in shown.cart:
            self.replay.post("cart", {"pid": product.pid, "quantity": 0})
        self.clock.ahead += timedelta(14)


def order_line(product, quantity):
    facts = product.model_dump(include={"pid", "name", "price", "category"})
    return OrderLine(quantity=quantity, measure="kg" if product.weighed else "un", **facts)


def entry(pack, words):
    return next(entry for entry in pack.entries if words in entry.text)


def drafted(pack, name):
    return next(x for x in pack.lines_from("usual") if x.in_cart and name in x.product.name)


def asked_about_our_own(pack, bought):
    """The list's questions that offer something that the household has bought."""
    asked = pack.choices_of("list")
    return [c.subject for c in asked if any(o.product.pid in bought for o in c.options)]


async def test_what_was_corrected_stays_corrected(shared, home):
    with running_replay(shared, "--catalogue", "full") as replay:
        we = Family(replay, home, shared / "cases/words")
        async with we.open() as basket:
            first = await we.draft(basket, 1)
            bought = {line.pid for order in basket.memory.orders() for line in order.lines}
            unwanted, more = (drafted(first, name) for name in ("BOLO MANHAZITOS", "ACTIMEL"))
            yoghurt = entry(first, "iogurtes do costume")
            found = await search_shop(basket, "iogurte skyr natural")
            skyr = next(o.product for o in found if o.product.pid not in bought)
            editing.set_amount(basket, None, unwanted.product, Decimal(0), by="test")
            editing.set_amount(basket, None, more.product, more.quantity + 1, by="test")
            editing.set_amount(basket, None, skyr, Decimal(4), by="test", for_item=yoghurt.item)
            await editing.check_prices(basket, None, by="test")
            await we.approve_and_pay(basket, without=None)

        async with we.open() as basket:
            second = await we.draft(basket, 2)
            await we.approve_and_pay(basket, without=unwanted.pid)

        async with we.open() as basket:
            third = await we.draft(basket, 3)
        state = replay.state

    assert not [e for e in first.entries if e.text.endswith(("ok", "omitido>"))]
    assert not [e for e in first.entries if any(x in e.item for x in ("Mãe", "Pai", "/26"))]
    assert second.quantity(unwanted.pid)
    assert second.quantity(more.pid) == third.line(more.pid).usual == more.quantity + 1
    assert entry(third, "iogurtes do costume").pid == skyr.pid
    assert third.line(unwanted.pid).reason.code == STAYS_OUT
    assert (state["cart"].get(unwanted.pid), state["cart"][skyr.pid]) == (None, 4)
    assert state["violations"] == []
    assert [asked_about_our_own(pack, bought) for pack in (first, second, third)] == [[], [], []]
