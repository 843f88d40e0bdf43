"""The demo as a household of its own, with its shop running for as long as it is open."""

import shutil
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from cabaz.app.home import Home, open_home
from cabaz.app.settings import Settings, private_folder
from cabaz.auchan.shop import AuchanShop
from cabaz.demo.server import practice_shop
from cabaz.demo.store import Store
from cabaz.grocery.values import LISBON, BadInput


def start_afresh(settings: Settings) -> None:
    shutil.rmtree(_folder(settings), ignore_errors=True)
    Store(datetime.now(LISBON).date()).save(private_folder(_folder(settings)) / "shop.json")


@asynccontextmanager
async def open_demo(settings: Settings) -> AsyncIterator[Home]:
    """Open the demo's household, with only the user's language, browser and model settings."""
    folder = _folder(settings)
    if not (folder / "shop.json").exists():
        raise BadInput("show.no_demo")
    store, last_port = Store.load(folder / "shop.json"), folder / "port"
    with ExitStack() as stack:
        # The same port keeps the links and pictures of an earlier review alive.
        try:
            served = stack.enter_context(practice_shop(store, int(last_port.read_text())))
        except (OSError, ValueError):
            served = stack.enter_context(practice_shop(store))
            last_port.write_text(served.url.rpartition(":")[2])
        stack.callback(store.save, folder / "shop.json")
        own = replace(
            settings,
            home=folder,
            household="demo",
            shop_url=served.url,
            pace=0,
            database_url=None,
            slot="",
            budget=None,
        )
        shop = AuchanShop(
            own.shop_folder,
            url=served.url,
            pace=0,
            credentials=lambda: (served.email, served.password),
            browser=settings.browser,
            visible=settings.visible,
        )
        async with open_home(own, shop) as home:
            yield home


def _folder(settings: Settings) -> Path:
    return settings.home / "demo"
