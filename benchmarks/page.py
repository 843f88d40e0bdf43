"""What the review page weighs, what an edit sends, and how both grow with the review."""

import asyncio
import json
import tempfile
import time
from contextlib import AsyncExitStack
from datetime import datetime
from decimal import Decimal
from importlib.resources import files
from itertools import cycle, islice
from pathlib import Path

import httpx

from cabaz.agents.coordinator import shopping
from cabaz.app.home import make_request, open_home
from cabaz.app.settings import Settings
from cabaz.basket.runs import prepare
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.store import Store
from cabaz.grocery.values import LISBON
from cabaz.web.server import serving

ROUNDS = 7
PAGE_FILES = (
    "base.css",
    "review.css",
    "base.js",
    "receipt.css",
    "live.js",
    "sheets.js",
    "stream.js",
    "rules.js",
    "start.js",
    "search.svg",
    "parts.js",
    "logo.svg",
    "basket.svg",
    "assistant.js",
)


async def review_of(lines: int, stack: AsyncExitStack) -> tuple[httpx.AsyncClient, dict[str, str]]:
    """The demo's review with that many lines in the cart, and the request that edits one."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    shop = MemoryShop(Store(datetime.now(LISBON).date()))
    shop.cart_url = "https://shop.example/cart"  # so that the photos' addresses are counted
    home = await stack.enter_async_context(open_home(Settings(folder), shop))
    shown = await prepare(home, make_request(home))
    copies = []
    for number, line in enumerate(islice(cycle(shown.pack.lines_from("usual")), lines)):
        image = f"/dw/image/{'x' * 150}/{number}.jpg"  # about as long as the real shop's
        product = line.product.but(pid=str(number), image=image, available=True)
        copies.append(line.but(product=product, quantity=Decimal(1), in_cart=Decimal(1)))
    pack = shown.pack.but(lines=tuple(copies))
    home.runtime.update(shopping, shown.run_id, pack=pack)
    link = (await stack.enter_async_context(serving(home))).link
    origin = link.partition("/?")[0]
    client = httpx.AsyncClient(base_url=origin, headers={"Origin": origin}, trust_env=False)
    await (await stack.enter_async_context(client)).get(link)
    return client, {"run": shown.run_id, "pid": "0", "step": "more"}


async def load(client: httpx.AsyncClient) -> tuple[float, int]:
    began = time.perf_counter()
    page = await client.get("/")
    return time.perf_counter() - began, len(page.content)


async def edit(client: httpx.AsyncClient, request: dict[str, str]) -> tuple[float, int]:
    """From the tap until the change reaches a screen that is following."""
    async with client.stream("GET", "/events") as stream:
        messages = (line async for line in stream.aiter_lines() if line.startswith("data: {"))
        await anext(messages)
        began = time.perf_counter()
        (await client.post("/do/step", json=request)).raise_for_status()
        change = await anext(messages)
        assert json.loads(change.removeprefix("data:"))["parts"]
        return time.perf_counter() - began, len(change.encode())


async def main() -> None:
    async with AsyncExitStack() as stack:
        reviews = {lines: await review_of(lines, stack) for lines in (90, 900)}
        loads, edits = {90: [], 900: []}, {90: [], 900: []}
        for _ in range(ROUNDS):
            for lines, (client, request) in reviews.items():
                loads[lines].append(await load(client))
                edits[lines].append(await edit(client, request))
    static = files("cabaz.web") / "static"
    weight = loads[90][0][1] + sum(len((static / name).read_bytes()) for name in PAGE_FILES)
    print(f"90 lines, uncompressed, with styles and scripts: {weight / 1000:.0f} KB (at most 150)")
    for lines in reviews:
        sent, page = max(size for _, size in edits[lines]), loads[lines][0][1]
        print(
            f"an edit among {lines} lines sends {sent / 1000:.1f} KB, {sent / page:.1%} of a page"
        )
    for name, timings in ("serving the page", loads), ("tap to other screen", edits):
        small, large = min(timings[90])[0], min(timings[900])[0]
        print(
            f"{name}: {small * 1000:.0f} ms for 90 lines, {large * 1000:.0f} ms for 900: "
            f"{large / small:.1f}× (at most 12×)"
        )


if __name__ == "__main__":
    asyncio.run(main())
