"""What the live shop may do that its captured pages do not show, on the practice shop."""

import asyncio
import json
from contextlib import asynccontextmanager
from datetime import date
from decimal import Decimal
from zipfile import ZipFile

import pytest
import pytest_asyncio

from cabaz.app.doctor import examine
from cabaz.app.doctor.bundle import save_bundle
from cabaz.app.home import open_home
from cabaz.app.settings import load_settings
from cabaz.auchan.browser import Browser
from cabaz.demo.catalogue import pid_of
from cabaz.demo.server import Variant, practice_shop
from cabaz.demo.store import Store
from cabaz.messages import Voice
from cabaz.runtime import NeedsUser
from tests.auchan.shopping import change, notices, opened

CARROTS, MILK = map(pid_of, ["carrots", "milk"])
in_a_window = pytest.mark.usefixtures("screen")


@pytest.fixture
def store():
    return Store(date(2026, 3, 26))


@pytest.fixture
def variant():
    return Variant()


@pytest.fixture
def served(store, variant, monkeypatch):
    with practice_shop(store, variant=variant) as shop:
        settings = {
            "SHOP_URL": shop.url,
            "PACE": "0",
            "EMAIL": shop.email,
            "PASSWORD": shop.password,
        }
        for name, value in settings.items():
            monkeypatch.setenv(f"CABAZ_{name}", value)
        yield shop
    assert store.violations == []


@pytest_asyncio.fixture
async def person(served, monkeypatch):
    """A list of what the person does in each tab that opens from now on."""
    plans, doing, open_tab = [], [], Browser.tab

    async def sign_in(tab):
        await tab.fill("#uname1", served.email)
        await tab.fill("#pwd1", served.password)
        await tab.click("#btnSubmit_login", no_wait_after=True)

    async def try_to_order(tab):
        await tab.locator("#not-a-robot").wait_for()
        await tab.evaluate("fetch('/pt/inicio-check-out', {method: 'POST'}).catch(() => {})")

    steps = {
        "sign in": sign_in,
        "try to order": try_to_order,
        "answer": lambda tab: tab.click("#not-a-robot", no_wait_after=True),
        "leave": lambda tab: tab.close(),
    }

    async def act(tab, plan):
        for step in plan.split(", "):
            await steps[step](tab)

    @asynccontextmanager
    async def watched(self, step):
        async with open_tab(self, step) as tab:
            if plans:
                doing.append(asyncio.create_task(act(tab, plans.pop(0))))
            yield tab

    monkeypatch.setattr(Browser, "tab", watched)
    yield plans
    assert plans == []
    await asyncio.gather(*doing, return_exceptions=True)  # A tab may close under the last click.


async def stopped_by(call):
    with pytest.raises(NeedsUser) as raised:
        await call
    return raised.value


@in_a_window
@pytest.mark.faults
async def test_a_check_in_front_of_the_shop_is_answered_and_holds_only_for_a_window(
    served, variant, person, monkeypatch
):
    variant.human_check = "cdn"
    async with open_home(load_settings()) as home, home.lock_cart("doctor.doing"):
        assert (await stopped_by(home.shop.read_cart())).code == "human_check"
        person += ["try to order, answer", "sign in"]
        await home.shop.sign_in_by_hand()
        # The hidden browser says what it is, so the shop asks again.
        assert (await stopped_by(home.shop.read_cart())).code == "human_check"
    monkeypatch.setenv("CABAZ_VISIBLE", "true")
    async with open_home(load_settings()) as home, home.lock_cart("doctor.doing"):
        assert len((await home.shop.read_cart()).lines) == 2


@in_a_window
@pytest.mark.faults
async def test_a_dialog_that_follows_the_sign_in_keeps_the_window_open(
    served, variant, person, tmp_path
):
    variant.human_check = "recaptcha"
    async with opened(served, tmp_path, credentials=lambda: None) as shop:
        person += ["sign in", "try to order, answer"]
        await shop.sign_in_by_hand()
        assert await shop.list_orders()


@in_a_window
@pytest.mark.faults
async def test_the_window_opens_the_page_that_had_the_check(served, variant, person, tmp_path):
    variant.human_check, variant.checked_action = "recaptcha", "Search-Show"
    async with opened(served, tmp_path) as shop:
        assert (await stopped_by(shop.search("leite"))).code == "human_check"
        person += ["try to order, leave", "answer"]
        assert "POST Checkout-Begin" in (await stopped_by(shop.sign_in_by_hand())).message
        await shop.sign_in_by_hand()
        assert await shop.search("leite")


@in_a_window
@pytest.mark.faults
async def test_a_blocked_callback_is_named_by_the_window_the_doctor_and_its_report(
    served, variant, person
):
    variant.sign_in_callback, settings = "Account-OAuthReturn", load_settings()
    async with open_home(settings) as home:
        person += ["sign in"]
        failure = await stopped_by(home.shop.sign_in_by_hand())
    for language in ("en", "pt"):
        assert "(GET Account-OAuthReturn)" in Voice(language).failure(failure.code, failure.message)

    findings = await examine(settings, lambda: open_home(settings), write=False)
    said = {f.check: (f.status, "Account-OAuthReturn" in f.in_words(Voice("en"))) for f in findings}
    assert (said["sign_in"], said["guard"]) == (("failed", True), ("warning", True))
    with ZipFile(save_bundle(settings, findings)) as bundle:
        summary = bundle.read("doctor.json").decode()
    denied = {(each["request"], each["mode"]) for each in json.loads(summary)["denied"]}
    assert denied == {("GET Account-OAuthReturn", mode) for mode in ("by_hand", "signing_in")}
    assert "code=" not in summary


@pytest.mark.faults
@pytest.mark.parametrize(
    ("before", "kilos", "cap", "outcome"),
    [
        ("0", "1.5", None, ("done", 1.5)),
        ("0", "0.6", None, ("done", 0.75)),
        ("0", "2", None, ("done", 2)),
        ("1", "1.5", None, ("done", 1.5)),
        ("0", "1.5", 1, ("short", 0.25)),
        ("0", "1.5", 4, ("short", 1)),
    ],
)
@pytest.mark.parametrize("whole_pieces", [True, False])
async def test_kilos_arrive_however_the_shop_reads_them(
    served, store, variant, tmp_path, whole_pieces, before, kilos, cap, outcome
):
    variant.whole_pieces, store.faults.stock_cap = whole_pieces, cap
    store.edit_cart(CARROTS, before)
    async with opened(served, tmp_path) as shop:
        never_seen = store.products[CARROTS].but(step=None)
        assert await change(shop, never_seen, before, kilos) == outcome
        assert notices(shop) == []
    assert store.quantity(CARROTS) == Decimal(str(outcome[1]))


async def test_the_doctor_finds_out_how_weighed_goods_are_counted(served, store, variant):
    variant.whole_pieces = variant.search_redirects = True
    settings, before = load_settings(), dict(store.cart)
    findings = await examine(settings, lambda: open_home(settings), write=True)
    assert {finding.status for finding in findings} == {"ok"}
    [weighed] = [finding for finding in findings if finding.check == "weighed"]
    assert "counts it in pieces" in weighed.in_words(Voice("en"))
    assert store.cart == before

    async with opened(served, settings.shop_folder) as shop:
        store.writes.clear()
        assert await change(shop, store.products[CARROTS], 0, "1.5") == ("done", 1.5)
        assert store.writes == [(CARROTS, Decimal("1.5"))]

        shelf = store.products[MILK].category
        found = await shop.search(shelf.rpartition("/")[2])
        on_shelf = [pid for pid, product in store.products.items() if product.category == shelf]
        assert [product.pid for product in found] == on_shelf
