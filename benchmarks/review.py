"""The review of a real household's cart on a phone: its length, its speed and the work left.

    python benchmarks/review.py [length] [wait] [effort]

It needs the replay shop in ../shared, with its full catalogue.
"""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from playwright.async_api import async_playwright
from shopper import SCREEN, Shopper

from cabaz.agents.coordinator import shopping
from cabaz.app.home import make_request, open_home
from cabaz.app.settings import Settings
from cabaz.auchan.discovery import find_browser
from cabaz.auchan.shop import AuchanShop
from cabaz.basket import editing
from cabaz.basket.report import report
from cabaz.basket.runs import prepare
from cabaz.basket.search import our_products
from cabaz.grocery.review.pack import Line
from cabaz.grocery.values import reason
from cabaz.runtime import Clock
from cabaz.web.server import serving

ROOT = Path(__file__).resolve().parents[1]
SOLD_OUT, ORDERS, MERGED = 8, 5, 3
MEASURE = """() => ({
    height: document.documentElement.scrollHeight,
    cart: document.querySelector(".receipt").offsetTop,
    words: document.body.innerText.split(/\\s+/).filter((w) => /[\\p{L}\\d]/u.test(w)).length,
    rows: [...document.querySelectorAll(".line")]
        .filter((row) => row.checkVisibility()).map((row) => row.dataset.pid),
})"""


def account_at(replay):
    return {"url": replay.url, "credentials": lambda: (replay.email, replay.password)}


class ShopAsItWas(AuchanShop):
    """Hides the orders from `until` on. It stays signed in, and reads each order only once."""

    until = None

    def __init__(self, replay, folder):
        super().__init__(folder, pace=0, **account_at(replay))
        self.orders_read = {}

    async def list_orders(self):
        orders = await super().list_orders()
        return [order for order in orders if not self.until or order.placed_at < self.until]

    async def read_order(self, order_id):
        if order_id not in self.orders_read:
            self.orders_read[order_id] = await super().read_order(order_id)
        return self.orders_read[order_id]

    async def close(self):
        pass


class ShiftedClock(Clock):
    def __init__(self, now):
        self._shift = now - super().now() if now else timedelta()

    def now(self):
        return super().now() + self._shift


@asynccontextmanager
async def household(shop, now=None):
    shop.until = now
    with tempfile.TemporaryDirectory() as folder:
        async with open_home(Settings(Path(folder)), shop, ShiftedClock(now)) as home:
            yield home


@asynccontextmanager
async def phone(home, browser):
    async with serving(home) as server:
        page = await browser.new_page(viewport=SCREEN, locale="pt-PT", has_touch=True)
        await page.goto(server.link)
        yield page
        await page.close()


async def draft(home, **options):
    shown = await prepare(home, make_request(home, **options))
    assert shown.status == "awaiting-user-approval", (shown.run.error, shown.run.questions)
    return shown.pack


def restock(replay):
    """Empty the cart, and put all that the household has bought in stock."""
    replay.post("reset", {"keep_sessions": True})
    bought = {line["pid"] for order in replay.get("orders") for line in order["lines"]}
    for pid in bought & set(replay.state["unavailable"]):
        replay.post("stock", {"pid": pid, "available": True})


async def length(replay, shop, browser):
    restock(replay)
    async with household(shop) as home:
        drafted = (await draft(home, dry_run=True)).wanted
        for line in drafted[:: len(drafted) // SOLD_OUT][:SOLD_OUT]:
            replay.post("stock", {"pid": line.pid, "available": False})
        pack = await draft(home)
        async with phone(home, browser) as page:
            seen = await page.evaluate(MEASURE)
    once = [seen["rows"].count(line.pid) == 1 for line in pack.wanted]
    print(
        f"{len(drafted)} lines, {len(pack.choices_of('substitute'))} sold out:",
        f"{seen['height'] / SCREEN['height']:.1f} screens, {seen['words']} words;",
        f"the cart starts {seen['cart'] / SCREEN['height']:.1f} screens down;",
        f"{sum(once)} of its {len(once)} products are in sight, once",
    )


async def wait(replay, shop, browser):
    """Time a later run at the default pace, from the tap that starts it."""
    replay.post("reset", {"keep_sessions": True})
    async with household(shop) as home:
        await draft(home, dry_run=True)
        paced = AuchanShop(home.settings.shop_folder, **account_at(replay))
        async with phone(replace(home, shop=paced), browser) as page:
            page.set_default_timeout(300_000)
            await page.locator("a[href='/new']").click()
            await page.locator("#start .primary").click()
            began = time.perf_counter()
            await page.wait_for_selector("[data-stage=review] .steps")
            drafted = time.perf_counter() - began
            await page.wait_for_selector("[data-do=approve]")
            whole = time.perf_counter() - began
    print(f"the draft is on screen after {drafted:.1f} s of {whole:.1f} s: {drafted / whole:.0%}")


def merged(home, pack):
    """Return the pack as if the last orders had been merged, each product in its last amount."""
    recent = {line.pid for order in home.memory.orders()[-MERGED:] for line in order.lines}
    why = reason("line.added")
    lines = (
        Line(product=o.product, source="usual", reason=why, quantity=o.quantity, usual=o.quantity)
        for o in our_products(home)
        if o.product.pid in recent
    )
    return pack.but(lines=tuple(lines), choices=())


async def effort(replay, shop, browser):
    restock(replay)
    shop.until = None
    await shop.sign_in()
    dates = sorted((order.placed_at for order in await shop.list_orders()), reverse=True)
    catalogue, totals = replay.get("catalogue"), {"draft": Counter(), "merge": Counter()}
    for order, placed_at in zip(replay.get("orders")[:ORDERS], dates, strict=False):
        bought = {line["pid"]: line["quantity"] for line in order["lines"] if line["quantity"]}
        async with household(shop, placed_at) as home:
            await draft(home, dry_run=True)
            for start, total in totals.items():
                if start == "merge":
                    start_from_merged_orders(home)
                async with phone(home, browser) as page:
                    work = await Shopper(page, home, catalogue).reach(bought)
                total.update(work)
                print(f"{placed_at:%d %b}, {len(bought)} products, {start}: {in_words(work, 1)}")
    for start, total in totals.items():
        print(f"mean from the {start}: {in_words(total, ORDERS)}")


def start_from_merged_orders(home):
    while edits := editing.can_take_back(report(home)):
        editing.take_back(home, None, edits[-1].id, by="benchmark")
    shown = report(home)
    home.runtime.update(shopping, shown.run_id, pack=merged(home, shown.drafted))


def in_words(work, orders):
    return ", ".join(f"{work[name] / orders:.1f} {name}" for name in sorted(work))


async def main():
    sys.path.insert(0, str(ROOT))
    from tests.replay import running_replay

    shared = ROOT.parent / "shared"
    if not shared.exists():
        sys.exit("This needs the replay shop in ../shared, which is not distributed.")
    parts = [
        part for part in (length, wait, effort) if part.__name__ in sys.argv or not sys.argv[1:]
    ]
    with (
        running_replay(shared, "--catalogue", "full") as replay,
        tempfile.TemporaryDirectory() as folder,
    ):
        shop = ShopAsItWas(replay, Path(folder))
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=find_browser(None))
            try:
                for part in parts:
                    await part(replay, shop, browser)
            finally:
                await AuchanShop.close(shop)
        assert replay.state["violations"] == []


if __name__ == "__main__":
    asyncio.run(main())
