"""The typed commands, each in its own process with its own browser."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import pytest

from cabaz.app.home import make_request, open_home
from cabaz.app.settings import Settings, load_settings
from cabaz.basket import runs
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.store import Store
from cabaz.display.json_report import report_as_json
from cabaz.grocery.values import LISBON
from cabaz.messages import Voice
from tests.auchan.shopping import opened
from tests.replayed.trips import AWAITING, amounts

NO_PASSWORD = {"CABAZ_EMAIL": "", "CABAZ_PASSWORD": ""}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and file modes")


def test_run_run_again_approve_and_undo(trip, cabaz):
    first, state = cabaz("run", "--json").json, trip.replay.state
    assert first["status"] == AWAITING
    assert amounts(first["lines"]) == state["cart"] == trip.wanted

    second = cabaz("run", "--json", **NO_PASSWORD).json
    assert (second["status"], second["lines"]) == (AWAITING, first["lines"])
    assert trip.replay.state["writes"] == state["writes"]

    approved = cabaz("approve", "--json", **NO_PASSWORD).json
    [pick] = [choice["pick"] for choice in second["substitutions"]]
    assert approved["status"] == "approved"
    assert amounts(approved["lines"]) == amounts(second["draft"]) == trip.replay.state["cart"]
    assert trip.replay.state["cart"].keys() == trip.wanted.keys() | {pick}

    undone = cabaz("undo", "--json", **NO_PASSWORD).json
    assert undone["status"] == "undone"
    assert amounts(undone["lines"]) == trip.replay.state["cart"] == trip.theirs
    assert trip.replay.state["requests"]["SignIn-Submit"] == 1


@contextmanager
def doomed_shop(file, fatal_write, monkeypatch):
    port = urlsplit(os.environ["CABAZ_SHOP_URL"]).port if "CABAZ_EMAIL" in os.environ else 0
    script = Path(__file__).with_name("doomed_shop.py")
    command = [sys.executable, script, file, str(port), str(fatal_write)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as shop:
        try:
            told = shop.stdout.readline().rstrip("\n").split("\t")
            for name, value in zip(("SHOP_URL", "EMAIL", "PASSWORD"), told, strict=True):
                monkeypatch.setenv(f"CABAZ_{name}", value)
            yield shop
        finally:
            shop.kill()


def browser_of(settings):
    """Chromium leaves its process id in the profile that it holds."""
    locks = sorted(settings.shop_folder.glob("*/Singleton*"), key=lambda p: p.lstat().st_mtime)
    newest = [path for path in locks if path.name == "SingletonLock"][-1]
    return int(newest.readlink().name.rpartition("-")[2])


def substance(shown):
    picks = {choice["pid"]: choice["pick"] for choice in shown["substitutions"]}
    return shown["status"], amounts(shown["lines"]), amounts(shown["draft"]), picks


@pytest.mark.faults
@posix_only
async def test_killed_between_a_write_and_its_reply_it_resumes_to_the_same_pack(
    cabaz, tmp_path, monkeypatch
):
    monkeypatch.setenv("CABAZ_PACE", "0")
    file, calm = tmp_path / "store.json", Store(datetime.now(LISBON).date())
    del calm.orders[4:]
    calm.save(file)
    async with open_home(Settings(tmp_path / "calm"), MemoryShop(calm)) as home:
        unbroken = report_as_json(await runs.prepare(home, make_request(home)), Voice("en"))

    fatal_writes = sorted(Random(6).sample(range(1, len(calm.writes)), 2))
    for command, fatal_write in zip(("run", "resume"), fatal_writes, strict=True):
        with (
            doomed_shop(file, fatal_write, monkeypatch) as shop,
            subprocess.Popen([sys.executable, "-m", "cabaz", command, "--json"]) as run,
        ):
            try:
                assert shop.stdout.readline() == "stored\n"
                browser = browser_of(load_settings())
            finally:
                run.kill()
            if command == "resume":  # The first browser is left an orphan.
                os.kill(browser, signal.SIGKILL)
    with doomed_shop(file, 0, monkeypatch):
        resumed = cabaz("resume", "--json").json

    store = Store.load(file)
    assert substance(resumed) == substance(unbroken)
    assert (store.cart, store.violations) == (calm.cart, [])
    assert [write for write in store.writes if write[1] > calm.quantity(write[0]) > 0] == []


@pytest.mark.faults
async def test_a_browser_that_still_holds_the_profile_does_not_block_the_next(trip, tmp_path):
    async with opened(trip.replay, tmp_path) as orphan:
        await orphan.sign_in()
        async with opened(trip.replay, tmp_path, credentials=lambda: None) as shop:
            assert (await shop.read_cart()).quantity(trip.milk) == 2
            assert list(tmp_path.glob("spare-*"))
    assert list(tmp_path.glob("spare-*")) == []
