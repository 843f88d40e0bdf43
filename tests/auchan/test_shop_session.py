"""Signing in, reading, pacing and the files kept, against the replay shop."""

import asyncio
import json
import os
import sys
import time
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise
from types import SimpleNamespace

import pytest

from cabaz.auchan import sign_in
from cabaz.auchan.discovery import find_browser
from cabaz.auchan.endpoints import Site
from cabaz.auchan.failures import FAILURES, refusal
from cabaz.auchan.folder import CAPTURES_KEPT, Folder
from cabaz.auchan.pacing import Pacer
from cabaz.auchan.selectors import TABLE
from cabaz.messages import Voice
from cabaz.runtime import Critical, Degraded, Failure, NeedsUser
from tests.auchan.shopping import change, notices, opened, pick, put

only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="hides the installed browsers")

pytestmark = pytest.mark.faults


async def failing(call, kind=Failure):
    with pytest.raises(kind) as raised:
        await call
    return raised.value.code


async def test_the_kept_cookie_serves_the_next_command_until_it_lapses(replay, tmp_path):
    folder, products = tmp_path / "shop", pick(replay, 4)
    async with opened(replay, folder) as shop:
        await shop.sign_in()
    async with opened(replay, folder, credentials=lambda: None) as shop:
        replay.post("fault", {"lapse-after": 2, "lapse-keeps-tokens": True})
        for product in products[:2]:
            assert await change(shop, product, 0, 1) == ("done", 1)
        for product in products[2:]:
            assert await failing(change(shop, product, 0, 1), NeedsUser) == "signed_out"
        assert await failing(shop.read_cart(), NeedsUser) == "signed_out"  # Never "empty".
    state = replay.state
    assert (len(state["guest_writes"]), state["bot_trap"]) == (1, [])
    assert state["requests"]["SignIn-Submit"] == 1
    assert json.loads((folder / "cookies.json").read_text())["cookies"] == []
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in [folder, *folder.iterdir()]} == {0}


async def test_a_wrong_password_is_tried_once_and_kept_nowhere(replay, tmp_path):
    async with opened(replay, tmp_path, credentials=lambda: (replay.email, "s3cr3t-x")) as shop:
        for _ in range(2):
            assert await failing(shop.sign_in(), NeedsUser) == "bad_credentials"
    assert replay.state["requests"]["SignIn-Submit"] == 1
    assert {path.suffix for path in (tmp_path / "captures").iterdir()} == {".html", ".png"}
    kept = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"s3cr3t-x" in path.read_bytes() for path in kept)


async def test_what_stops_a_sign_in_is_named(replay, tmp_path, monkeypatch):
    async with opened(replay, tmp_path) as shop:
        with monkeypatch.context() as patch:
            patch.setattr(Site, "is_sign_in_host", lambda *_: False)
            assert await failing(shop.sign_in(), NeedsUser) == "sign_in_changed"
        assert "SignIn-Submit" not in replay.state["requests"]

    # A prompt for a code, stood in for by the dialog that a wrong password opens.
    monkeypatch.setitem(TABLE, "login.code", ("#errorModal",))
    async with opened(replay, tmp_path, credentials=lambda: (replay.email, "x")) as shop:
        for _ in range(2):
            assert await failing(shop.sign_in(), NeedsUser) == "human_check"
    assert replay.state["requests"]["SignIn-Submit"] == 1


async def test_reads_give_the_answer_or_say_that_they_could_not(replay, tmp_path):
    [milk] = pick(replay)
    async with opened(replay, tmp_path) as shop:
        orders = await shop.list_orders()
        assert len(orders) == replay.state["order_count"]
        plain = [await shop.read_order(order.id) for order in orders[:2]]
        assert milk.pid in {product.pid for product in await shop.search(milk.name)}
        assert (await shop.read_product(milk.pid)).name == milk.name
        assert await shop.read_product("1") is None
        await failing(shop.read_slots(), Degraded)  # The cart is empty.
        assert notices(shop) == []

        put(replay, milk, 2)
        replay.post("fault", {"slots": "login"})
        assert await failing(shop.read_slots(), Degraded) == "unreadable_page"
        assert replay.state["requests"]["SignIn-Submit"] == 1

        replay.post("fault", {"js-orders": True, "drift": "renamed"})
        assert [await shop.read_order(order.id) for order in orders[:2]] == plain
        assert (await shop.read_cart()).quantity(milk.pid) == 2
        assert set(notices(shop)) == {"shop.used_rendered_page", "shop.other_selector"}

        replay.post("reset", {})  # Signs everyone out.
        assert await shop.read_order(orders[0].id) == plain[0]


async def test_every_request_waits_its_turn_redirects_too(replay, tmp_path, monkeypatch):
    waits, wait = [], Pacer.wait

    async def counted(pacer):
        await wait(pacer)
        waits.append(time.monotonic())

    monkeypatch.setattr(Pacer, "wait", counted)
    async with opened(replay, tmp_path, pace=0.1) as shop:
        await asyncio.gather(shop.list_orders(), shop.search("arroz"), shop.read_cart())
    assert len(waits) >= sum(replay.state["requests"].values()) >= 8
    assert min(later - sooner for sooner, later in pairwise(waits)) >= 0.099


async def test_a_person_signs_in_or_closes_the_window(replay, tmp_path, screen, monkeypatch):
    async def signs_in(tab):
        assert "Headless" not in await tab.evaluate("navigator.userAgent")
        await tab.fill("#uname1", replay.email)
        await tab.fill("#pwd1", replay.password)
        await tab.click("#btnSubmit_login", no_wait_after=True)

    async def leaves(tab):
        await tab.context.close()

    people, appears = [leaves, signs_in], sign_in.appears

    async def while_the_person_acts(sign, patience):
        waiting = asyncio.ensure_future(appears(sign, patience))
        await sign.page.locator("#uname1").wait_for()
        await people.pop(0)(sign.page)
        return await waiting

    monkeypatch.setattr(sign_in, "appears", while_the_person_acts)
    async with opened(replay, tmp_path, credentials=lambda: None) as shop:
        assert await failing(shop.sign_in_by_hand(), NeedsUser) == "signed_out"
        await shop.sign_in_by_hand()
        assert await shop.list_orders()


@only_on_linux
async def test_no_browser_or_no_screen_says_what_to_do(replay, tmp_path, monkeypatch):
    async with opened(replay, tmp_path, browser=str(tmp_path / "absent")) as shop:
        assert await failing(shop.sign_in(), Critical) == "browser_not_found"
    async with opened(replay, tmp_path) as shop:
        monkeypatch.setattr("sys.platform", "linux")
        for name in ("DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name, raising=False)
        assert await failing(shop.sign_in_by_hand(), Critical) == "no_display"
        monkeypatch.setenv("PATH", "")
        monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
        with pytest.raises(Critical, match="-m playwright install chromium"):
            await shop.sign_in()


@only_on_linux
@pytest.mark.parametrize(
    ("platform", "program"),
    [
        ("linux", "bin/microsoft-edge"),
        ("linux", "chromium-1200/chrome-linux64/chrome"),
        ("darwin", "Applications/Chromium.app/Contents/MacOS/Chromium"),
        ("win32", "Google/Chrome/Application/chrome.exe"),
    ],
)
def test_a_browser_is_found_where_each_system_keeps_it(tmp_path, monkeypatch, platform, program):
    for name, text in ((program, ""), ("bin/chromium-browser", "exec /snap/bin/chromium")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o700)
    for name in ("HOME", "PROGRAMFILES", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr("cabaz.auchan.discovery.sys", SimpleNamespace(platform=platform))
    assert find_browser(None) == tmp_path / program


def test_files_are_bounded_and_belong_to_one_shop(tmp_path):
    folder = Folder(tmp_path, "http://127.0.0.1:1")
    for number in range(CAPTURES_KEPT + 5):
        folder.capture("step", str(number), b"picture")
    assert len(list((tmp_path / "captures").iterdir())) == 2 * CAPTURES_KEPT
    folder.save("facts", [1])
    assert folder.load("facts") == [1]
    assert Folder(tmp_path, "http://127.0.0.1:2").load("facts") is None
    (tmp_path / "facts.json").write_text("[")
    assert folder.load("facts") is None


def test_retry_after_is_seconds_or_a_date():
    assert refusal(429, "120").retry_after == 120
    soon = format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)
    assert 500 < refusal(503, soon).retry_after <= 600
    assert refusal(429, "soon").retry_after > 0


def test_every_failure_has_its_sentence():
    assert all(
        Voice("pt").knows(f"error.{code}")
        for code in [*FAILURES, "rate_limited", "unreadable_page"]
    )
