import asyncio
import json
import os
import sys
import threading
from dataclasses import replace
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cabaz.app import alerts
from cabaz.app.alerts import watches
from cabaz.app.alerts.notify import notify
from cabaz.app.memory import open_memory
from cabaz.app.settings import load_settings, shown
from cabaz.demo.catalogue import pid_of
from cabaz.runtime import Transient
from tests.households import english
from tests.shell.seat import seated

HALF_HOUR = timedelta(minutes=30)


async def check(we, after=HALF_HOUR):
    we.clock.advance(after)
    async with we.open() as home:
        return [english.say(notice.reason) for notice in await alerts.check(home)]


async def looks(we):
    async with we.open() as home:
        return len(home.runtime.runs(graph="lookout"))


@pytest.fixture
async def missing_tuna(we):
    we.sells_out("tuna")
    await we.run()
    async with we.open() as home:
        watches.watch_product(home, "o atum")


async def test_the_shop_is_never_asked_without_a_watch(we):
    await we.run()
    assert (await check(we), await looks(we)) == ([], 0)


async def test_a_product_that_is_back_is_told_once_and_no_sooner_than_half_an_hour(
    we, missing_tuna
):
    written = list(we.store.writes)
    assert await check(we) == []
    we.store.set_stock(pid_of("tuna"), available=True)
    async with we.open() as home:
        watches.watch_product(home, "tuna")  # setting it again buys no extra look
    assert (await check(we, timedelta(minutes=29)), await looks(we)) == ([], 1)
    [news] = await check(we, timedelta(minutes=1))
    assert news.startswith("ATUM") and news.endswith("is in stock.")
    assert (await check(we), await looks(we), we.store.writes) == ([], 2, written)


async def test_a_watch_ends_by_itself(we, missing_tuna):
    [news] = await check(we, timedelta(days=3))
    assert "ran out of time" in news
    assert (await check(we), await looks(we)) == ([], 0)


async def test_a_signed_out_watch_ends_and_leaves_no_waiting_run(we, missing_tuna):
    we.store.lapsed = True
    [news] = await check(we)
    assert "sign in" in news
    async with we.open() as home:
        assert [run.status for run in home.runtime.runs(graph="lookout")] == ["cancelled"]


async def test_only_a_slot_that_fits_is_news(we):
    await we.run()
    slots = we.store.slots()
    we.store.slots = lambda: [s.but(available=s.start.weekday() != 5) for s in slots]
    async with we.open() as home:
        watches.watch_slot(home, "sábado")
    assert await check(we) == []
    we.store.slots = lambda: [slot.but(available=True) for slot in slots]
    [news] = await check(we)
    assert news.startswith("A slot is free: Saturday")


async def test_slots_that_cannot_be_read_are_not_taken_for_full(we):
    async with we.open() as home:
        watches.watch_slot(home, "")  # with an empty cart, the shop shows none
    told = [await check(we) for _ in range(4)]
    assert [len(news) for news in told] == [0, 0, 1, 0] and "could not be read" in told[2][0]


async def test_a_due_shop_is_told_once_and_drafted_once_but_never_approved(we):
    await we.run()
    await we.approve()
    assert await check(we, timedelta(days=13)) == []
    [news] = await check(we, timedelta(days=1))
    assert "next shop is due" in news and await check(we) == []
    async with we.open() as home:
        [prepared] = await alerts.prepare_if_due(home)
        assert await alerts.prepare_if_due(home) == []
    assert prepared.reason.code == "watch.prepared"
    assert (await we.report()).status == "awaiting-user-approval"


async def test_the_shell_shows_the_runtimes_alerts(we):
    we.settings = replace(we.settings, daily_steps=5)
    await we.run()
    async with seated(we) as seat:
        written = asyncio.Queue()
        seat.host.write = written.put_nowait
        listener = asyncio.create_task(seat.host.listen_for_alerts())
        assert "stopped at its limit" in await written.get()
        listener.cancel()


async def test_an_alert_reaches_an_apprise_address_which_stays_secret(we, missing_tuna):
    received = []

    class Phone(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Phone) as phone:
        threading.Thread(target=phone.handle_request, daemon=True).start()
        we.settings = replace(we.settings, notify=f"json://127.0.0.1:{phone.server_port}/s3cret")
        news = await check(we, timedelta(days=3))
    assert [each["message"] for each in received] == news != []
    assert "s3cret" not in str(shown(we.settings))


async def test_a_notification_that_fails_is_an_alert_too(we, missing_tuna):
    we.settings = replace(we.settings, notify="nosuchservice://s3cret")
    _, problem = await check(we, timedelta(days=3))
    assert "nosuchservice could not be sent" in problem and "s3cret" not in problem


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send is Linux's")
async def test_a_desktop_notification_stays_text(tmp_path, monkeypatch):
    program = tmp_path / "notify-send"
    program.write_text('#!/bin/sh\nprintf "%s|" "$@" > "$0.args"\n')
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert await notify("desktop", ["-u <b>M&M\x1b[31m $HOME"]) is None
    assert (tmp_path / "notify-send.args").read_text() == "--|cabaz|-u &lt;b>M&amp;M $HOME|"


def test_the_watch_command_leaves_the_looking_to_a_listener_that_is_at_it(cabaz):
    with open_memory(load_settings()) as memory:
        release = memory.try_lock("alerts")
        document = cabaz("watch", "--slot", "sábado", "--json").json
        release()
    assert [(each["kind"], each["subject"]) for each in document["watches"]] == [("slot", "sábado")]
    assert "No slot or product" in cabaz("watch", "--off").stdout


async def test_an_alert_goes_once_its_run_has_recovered(we):
    async def down():
        raise Transient("shop_down", "The shop is down.")

    we.shop.read_cart, working = down, we.shop.read_cart
    await we.run()
    async with we.open() as home:
        assert "watch.repeated_error" in [each.reason.code for each in await alerts.check(home)]
    we.shop.read_cart = working
    assert (await we.resume()).status == "awaiting-user-approval"
    async with we.open() as home:
        assert "watch.repeated_error" not in [each.reason.code for each in alerts.notices(home)]
