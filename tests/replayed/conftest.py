import pytest
import pytest_asyncio

from cabaz.auchan.browser import Browser
from cabaz.auchan.endpoints import Site
from cabaz.auchan.folder import Folder
from tests.replay import in_use
from tests.replayed.trips import Trip, short_history


@pytest.fixture(scope="session")
def small_shop(shared, tmp_path_factory):
    with short_history(shared, tmp_path_factory.mktemp("history")) as replay:
        yield replay


@pytest.fixture
def trip(small_shop, home, monkeypatch):
    """For typed commands: signed out, with the settings pointing at the shop."""
    with in_use(small_shop, monkeypatch) as shop:
        yield Trip(shop, home)


class KeptOpen(Browser):
    async def close(self):
        pass


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def one_browser(small_shop, tmp_path_factory):
    """Starting a browser costs more than a whole run. All above it is new for each command."""
    folder = Folder(tmp_path_factory.mktemp("browser"), small_shop.url)
    browser = KeptOpen(Site.at(small_shop.url), folder, pace=0, preferred=None)
    yield browser
    await Browser.close(browser)


@pytest_asyncio.fixture(loop_scope="module")
async def signed_in(small_shop, home, one_browser, monkeypatch):
    """For runs in this process, after a first sign-in."""
    monkeypatch.setattr("cabaz.auchan.shop.Browser", lambda *_: one_browser)
    trip = Trip(small_shop, home)
    async with trip.open() as opened:
        await opened.shop.sign_in()
    yield trip
    assert small_shop.state["violations"] == []
