"""An invented household at an in-memory shop, as a fixture."""

from contextlib import asynccontextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import count

import pytest

from cabaz.app.home import make_request, open_home
from cabaz.app.settings import Settings
from cabaz.basket import editing, runs, verdicts
from cabaz.basket.report import report
from cabaz.demo import household as invented
from cabaz.demo.catalogue import pid_of
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.store import Store
from cabaz.grocery.lists import parse_list
from cabaz.grocery.values import LISBON
from cabaz.messages import Voice
from cabaz.runtime.testing import FakeClock

TODAY = date(2026, 3, 4)
HABITS = {"milk": 6, "eggs": 2, "rice": 1, "coffee": 2, "bananas": "1.2", "tuna": 4, "water": 2}
english = Voice("en")


def order(store, days_ago, amounts, **changes):
    placed = datetime.combine(TODAY - timedelta(days_ago), time(12, tzinfo=LISBON))
    lines = [invented.order_line(store.products[pid_of(k)], Decimal(n)) for k, n in amounts.items()]
    return invented.order_of(f"order-{days_ago}", placed, lines).but(**changes)


def small_store(habits=HABITS, orders=3):
    """The same order every fortnight, an empty cart, and everything in stock."""
    store = Store(TODAY)
    store.cart.clear()
    for pid in store.products:
        store.set_stock(pid, available=True)
    store.orders = [order(store, 14 * n, habits) for n in range(1, orders + 1)]
    return store


class Household:
    """Speaks of products by their keys in the practice catalogue."""

    def __init__(self, settings, store):
        self.settings, self.store, self.shop = settings, store, MemoryShop(store)
        self.clock = FakeClock(datetime.combine(TODAY, time(9, tzinfo=LISBON)))

    @asynccontextmanager
    async def open(self):
        """Each use is like a new process: only what was stored carries over."""
        self.clock.advance(1)
        async with open_home(self.settings, self.shop, self.clock) as home:
            yield home

    async def run(self, text=None, **options):
        async with self.open() as home:
            request = make_request(home, parse_list(text) if text else None, **options)
            return await runs.prepare(home, request)

    async def resume(self):
        async with self.open() as home:
            return await runs.resume(home)

    async def report(self, run_id=None):
        async with self.open() as home:
            return report(home, run_id)

    async def approve(self, version=None):
        async with self.open() as home:
            version = version or report(home).version
            return await verdicts.approve(home, None, version=version, by="laptop")

    async def refresh(self):
        async with self.open() as home:
            return await verdicts.refresh(home, None, by="laptop")

    async def reject(self):
        async with self.open() as home:
            return await verdicts.reject(home, None, by="laptop")

    async def undo(self):
        async with self.open() as home:
            return await verdicts.undo(home, None, by="laptop")

    async def set(self, key, quantity, **why):
        async with self.open() as home:
            product = self.store.products[pid_of(key)]
            return editing.set_amount(home, None, product, Decimal(quantity), by="phone", **why)

    async def pick(self, kind, key, option, **never):
        async with self.open() as home:
            pid = option and pid_of(option)
            return editing.pick(home, None, f"{kind}:{pid_of(key)}", pid, by="phone", **never)

    def puts(self, key, quantity, note=None):
        self.store.edit_cart(pid_of(key), quantity, note)

    def sells_out(self, key):
        self.store.set_stock(pid_of(key), available=False)

    def has(self, key):
        return self.store.quantity(pid_of(key))


def line(shown, key):
    return shown.pack.line(pid_of(key))


def warnings(shown):
    return " ".join(map(english.say, shown.pack.warnings))


def cart_of(shown):
    return {product.pid: quantity for product, quantity in shown.cart}


@pytest.fixture
def new_household(home, database_url):
    numbers = count()

    def make(store=None):
        settings = Settings(home, f"home-{next(numbers)}", database_url=database_url)
        return Household(settings, store or small_store())

    return make


@pytest.fixture
def we(new_household):
    return new_household()
