"""How the first load of orders grows with their number, and the journal with the years."""

import asyncio
import sys
import tempfile
import time
from datetime import date, datetime, timedelta
from pathlib import Path

from cabaz.app.home import make_request, open_home
from cabaz.app.journal.stats import household_stats
from cabaz.app.settings import Settings
from cabaz.basket.runs import prepare
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.store import Store
from cabaz.grocery.values import LISBON
from cabaz.runtime.testing import FakeClock

TODAY = date(2026, 3, 4)
FORTNIGHT = timedelta(14)
ROUNDS = 3
SHOPS = int(sys.argv[1]) if sys.argv[1:2] else 30


def store_with(orders: int) -> Store:
    """The practice shop, with its household's orders repeated back in time."""
    store = Store(TODAY)
    newest = max(order.placed_at for order in store.orders)
    store.orders = [
        store.orders[n % len(store.orders)].but(id=f"{n}", placed_at=newest - n * FORTNIGHT)
        for n in range(orders)
    ]
    return store


def new_clock() -> FakeClock:
    return FakeClock(datetime(TODAY.year, TODAY.month, TODAY.day, 9, tzinfo=LISBON))


async def first_load(orders: int) -> float:
    """CPU seconds of the task that fetches and stores the orders, in a first run."""
    marks = []

    def watch(event) -> None:
        if event.kind == "task" and event.task == "load_orders":
            marks.append(time.process_time())

    with tempfile.TemporaryDirectory() as folder:
        shop = MemoryShop(store_with(orders))
        async with open_home(Settings(Path(folder)), shop, new_clock()) as home:
            await prepare(home, make_request(home, dry_run=True), watch)
            assert len(home.memory.orders()) == orders
    return marks[-1] - marks[0]


async def years_of_shopping(*stops: int) -> list[tuple[float, float]]:
    """Megabytes of journal, and CPU seconds of `stats`, after each number of fortnightly runs."""
    shop, clock, found = MemoryShop(Store(TODAY)), new_clock(), []
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(Path(folder))
        for number in range(1, max(stops) + 1):
            async with open_home(settings, shop, clock) as home:
                await prepare(home, make_request(home))
            clock.advance(FORTNIGHT.total_seconds())
            if number in stops:
                seconds = min([await stats_seconds(settings, shop, clock) for _ in range(ROUNDS)])
                found.append(((settings.folder / "journal.db").stat().st_size / 1e6, seconds))
    return found


async def stats_seconds(settings: Settings, shop: MemoryShop, clock: FakeClock) -> float:
    async with open_home(settings, shop, clock) as home:
        start = time.process_time()
        household_stats(home)
        return time.process_time() - start


async def main() -> None:
    rounds = [(await first_load(50), await first_load(500)) for _ in range(ROUNDS)]
    few, many = map(min, zip(*rounds, strict=True))
    print(f"First load, 500 / 50 orders: {many / few:.1f}x (at most 12x), {many:.2f} s", flush=True)
    (early_size, early_stats), (size, stats) = await years_of_shopping(10, SHOPS)
    print(f"Journal after {SHOPS} / 10 shops: {size / early_size:.2f}x, {size:.1f} MB")
    print(f"stats after {SHOPS} / 10 shops: {stats / early_stats:.2f}x, {stats:.2f} s")


if __name__ == "__main__":
    asyncio.run(main())
