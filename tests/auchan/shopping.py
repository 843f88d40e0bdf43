"""What the adapter's tests share."""

from contextlib import asynccontextmanager
from decimal import Decimal

from cabaz.auchan.pages.cart import BAG_PID
from cabaz.auchan.shop import AuchanShop
from cabaz.grocery.products import Product
from cabaz.grocery.shop import CartChange


@asynccontextmanager
async def opened(replay, folder, **options):
    defaults = {"pace": 0, "credentials": lambda: (replay.email, replay.password)}
    shop = AuchanShop(folder, url=replay.url, **defaults | options)
    try:
        yield shop
    finally:
        await shop.close()


def pick(replay, count=1, **wanted):
    """Products from the shop's own answers, so that no test names one."""
    wanted = {"available": True, "unit": "UN"} | wanted
    fitting = [
        Product(pid=pid, name=facts["name"], weighed=facts["unit"] == "KG")
        for pid, facts in replay.get("catalogue").items()
        if wanted.items() <= facts.items() and pid != BAG_PID
    ]
    assert len(fitting) >= count
    return fitting[:count]


async def change(shop, product, before, quantity, note=""):
    amounts = {"before": Decimal(str(before)), "quantity": Decimal(str(quantity))}
    written = await shop.set_quantity(CartChange(product=product, note=note, **amounts))
    return (written.outcome + " without note" * written.note_lost, float(written.quantity))


def put(replay, product, quantity):
    replay.post("cart", {"pid": product.pid, "quantity": quantity})


def notices(shop):
    return [notice.code for notice in shop.take_notices()]
