"""What a list line costs in searches, and how the work grows with the list's length.

It uses the replay shop's search over its full catalogue, in this process and with no browser.
"""

import asyncio
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from cabaz.grocery.lists import find_in_shop, match, parse_list, total_for
from cabaz.grocery.products import Product

SHARED = Path(__file__).resolve().parents[2] / "shared"
ROUNDS = 3
BEST_SELLERS, OUR_PRODUCTS, FIRST_PAGE = 6000, 300, 24
FIELDS = ("pid", "name", "brand", "category", "price", "weighed", "labels", "available")


class Shop:
    """Counts its searches and their time, which is the shop's and not ours."""

    def __init__(self) -> None:
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(SHARED / "auchan"))
        from replay.model.catalogue import Catalogue

        self._catalogue = Catalogue([], seed=0, full=True)
        self.best_sellers = [
            _product(p) for p in list(self._catalogue.products.values())[:BEST_SELLERS]
        ]
        self.searches, self.seconds = 0, 0.0

    async def search(self, query: str) -> list[Product]:
        start = time.process_time()
        found = self._catalogue.index.search(self._catalogue.products, {"q": query})
        page = [_product(product) for product in found[:FIRST_PAGE]]
        self.searches += 1
        self.seconds += time.process_time() - start
        return page


def _product(listed: object) -> Product:
    return Product(**{name: getattr(listed, name) for name in FIELDS})


async def seconds_for(shop: Shop, lines: list[str], ours: list[Product]) -> float:
    start = time.process_time() - shop.seconds
    for line in parse_list("\n".join(lines)).open_lines:
        found = match(line, ours, usual=True)
        found = found if found.product else await find_in_shop(line, shop.search)
        for product in filter(None, (found.product, *found.options)):
            total_for([line], product, None)
    return time.process_time() - shop.seconds - start


async def one_round(count: int, seed: int) -> float:
    """In a process of its own, so that no list gains from the words cached for another."""
    shop, chance = Shop(), random.Random(seed)
    ours = chance.sample(shop.best_sellers, OUR_PRODUCTS)
    names = (product.name.lower().split() for product in chance.sample(shop.best_sellers, count))
    lines = [f"{chance.randint(1, 3)} {' '.join(name[: chance.randint(1, 3)])}" for name in names]
    await seconds_for(shop, ["2 latas de zimbrato, leite e pão"], ours)  # loads the vocabulary
    return await seconds_for(shop, lines, ours)


def main() -> None:
    cases = json.loads((SHARED / "household/full-list.json").read_bytes())["lines"]
    shop = Shop()
    asyncio.run(seconds_for(shop, [case["text"] for case in cases], ours=[]))
    print(f"Searches a line, with no history: {shop.searches / len(cases):.2f}")
    short, long = (
        sum(
            float(subprocess.check_output([sys.executable, __file__, str(count), str(seed)]))
            for seed in range(ROUNDS)
        )
        / ROUNDS
        for count in (40, 400)
    )
    print(f"40 lines: {short:.2f} s; 400 lines: {long:.2f} s; ratio {long / short:.1f}")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(asyncio.run(one_round(*map(int, sys.argv[1:]))))
    else:
        main()
