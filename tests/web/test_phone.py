"""A real browser as the phone: across a restart, revoked, cut off, and behind nginx."""

import asyncio
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.async_api import expect

from cabaz.web import server, stream
from tests.web.screens import LAPTOP, PHONE

pytestmark = pytest.mark.phone

PAGE_DOC = Path(__file__).parents[2] / "docs" / "page.md"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  client_body_temp_path tmp; proxy_temp_path tmp;
  fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {
    listen 127.0.0.1:%d ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    %s
  }
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def nginx(folder, port, page_port):
    """nginx with a certificate of its own, and the `location` block that the manual gives."""
    (location,) = re.findall(r"```nginx\n(.*?)```", PAGE_DOC.read_text("utf-8"), re.DOTALL)
    (folder / "nginx.conf").write_text(NGINX % (port, location.replace("8722", str(page_port))))
    certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    certificate += " -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as running:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert running.poll() is None
                time.sleep(0.02)
            yield
        finally:
            running.terminate()


async def test_a_phone_carries_on_after_a_restart_until_it_is_revoked(we, look):
    await we.run()
    async with we.open() as home, server.serving(home, lan=True) as links:
        laptop = await look(links.link.replace("/?", "/share?"))
        await expect(laptop.page.get_by_text("No device is paired yet")).to_be_visible()
        phone = await look(links.lan_link, PHONE)
        await expect(laptop.page.get_by_role("listitem")).to_contain_text("Android")
    await expect(phone.page.get_by_role("alert")).to_contain_text("No connection")
    assert await phone.is_usable()

    await we.set("eggs", 5)
    async with we.open() as home, server.serving(home, lan=True) as links:
        await expect(phone.amount("eggs")).to_have_text("5×")
        await expect(phone.page.get_by_role("alert")).to_have_count(0)
        await expect(laptop.page.get_by_role("alert")).to_contain_text("Open the link")

        await laptop.page.goto(links.link.replace("/?", "/share?"))
        assert await laptop.is_usable()
        await laptop.button("Revoke").click()
        await expect(phone.page.get_by_text("This device is not paired")).to_be_visible()
        await expect(phone.line("eggs")).to_have_count(0)
        await expect(laptop.page.get_by_text("No device is paired yet")).to_be_visible()
        await expect(laptop.page.locator("code")).not_to_have_text(links.lan_link)


async def test_a_screen_notices_silence_on_a_connection_that_stays_open(
    we, serve, look, monkeypatch
):
    monkeypatch.setattr(stream, "HEARTBEAT_EVERY", 0.5)
    served = await serve(we)
    screen, asleep, answer = await look(served.link), asyncio.Event(), server.Gate.__call__

    async def answer_unless_asleep(gate, scope, receive, send):
        async def send_unless_asleep(message):
            if not asleep.is_set():
                await send(message)

        await answer(gate, scope, receive, send_unless_asleep)

    monkeypatch.setattr(server.Gate, "__call__", answer_unless_asleep)
    async with screen.page.expect_response("**/events*"):
        await screen.page.reload()
    asleep.set()
    await expect(screen.page.get_by_role("alert")).to_contain_text("No connection")
    asleep.clear()
    await expect(screen.page.get_by_role("alert")).to_have_count(0)


async def test_the_browser_finds_the_page_fit_for_the_home_screen(we, serve, look):
    screen = await look((await serve(we)).link, PHONE)
    devtools = await screen.page.context.new_cdp_session(screen.page)
    found = await devtools.send("Page.getAppManifest")
    assert found["errors"] == []
    assert "token" not in found["manifest"]["startUrl"]
    for icon in found["manifest"]["icons"]:
        assert (await screen.page.request.get(icon["url"])).headers["content-type"] == "image/png"


async def test_spending_and_a_lines_steps_suit_both_screens(we, serve, look):
    run_id = (await we.run()).run_id
    served = await serve(we)
    for device in LAPTOP, PHONE:
        screen = await look(served.link.replace("/?", "/spending?"), device)
        await screen.page.get_by_role("link", name="February").click()
        await expect(screen.page.get_by_text("in 2 orders")).to_be_visible()
        assert await screen.is_usable()
        await screen.page.goto(f"{served.origin}/trace/{run_id}")
        await screen.page.get_by_role("searchbox").fill("ovos")
        await screen.button("Search").click()
        await screen.page.get_by_role("link", name="Ovos").click()
        await expect(screen.page.get_by_text("How this line came to be")).to_be_visible()
        assert await screen.is_usable()


async def test_the_command_works_behind_nginx_and_after_being_killed(we, look, tmp_path):
    await we.run()
    port = free_port()

    @contextmanager
    def cabaz_serve():
        command = [sys.executable, "-m", "cabaz", "--household", we.settings.household, "serve"]
        command += ["--url", f"https://localhost:{port}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as serving:
            try:
                yield serving.stdout.readline().strip(), serving.stdout.readline().strip()
            finally:
                serving.send_signal(signal.SIGKILL)

    with cabaz_serve() as (link, _):
        page_port = int(re.search(r":(\d+)/", link)[1])
    with nginx(tmp_path, port, page_port):
        with cabaz_serve() as (link, invitation):
            phone = await look(invitation, PHONE, ignore_https_errors=True)
            await phone.one_more("eggs")
            await expect(phone.amount("eggs")).to_have_text("3×")
        await expect(phone.page.get_by_role("alert")).to_contain_text("No connection")

        with cabaz_serve() as (link, _):
            laptop = await look(link)
            await laptop.one_more("eggs")
            await expect(phone.amount("eggs")).to_have_text("4×")
            await laptop.follow("Share")
            await laptop.button("Revoke").click()
            await expect(phone.page.get_by_text("This device is not paired")).to_be_visible()
