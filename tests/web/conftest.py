from contextlib import AsyncExitStack
from dataclasses import dataclass

import httpx
import pytest
from playwright.async_api import async_playwright, expect

from cabaz.app.home import Home
from cabaz.auchan.discovery import find_browser
from cabaz.basket.report import report
from cabaz.web import server
from tests.web.screens import LAPTOP, Screen

OTHER_LOOPBACK = "127.0.0.2"
expect.set_options(timeout=20_000)


@dataclass
class Served:
    home: Home
    link: str
    lan_link: str | None
    client: httpx.AsyncClient
    """Already let in, and posting as the page does."""

    @property
    def origin(self):
        return self.link.partition("/?")[0]

    @property
    def shown(self):
        return report(self.home)

    async def do(self, action, **fields):
        return await self.client.post(f"/do/{action}", json={"run": self.shown.run_id} | fields)


@pytest.fixture
async def serve(monkeypatch):
    """A second loopback address stands in for the home network."""
    monkeypatch.setattr(server, "lan_address", lambda previous: OTHER_LOOPBACK)
    async with AsyncExitStack() as stack:

        async def start(household, **options):
            home = await stack.enter_async_context(household.open())
            links = await stack.enter_async_context(server.serving(home, **options))
            origin = links.link.partition("/?")[0]
            client = httpx.AsyncClient(
                base_url=origin, headers={"Origin": origin}, trust_env=False, timeout=30
            )
            await stack.enter_async_context(client)
            await client.get(links.link)
            return Served(home, links.link, links.lan_link, client)

        yield start


@pytest.fixture
async def look(serve):
    """Opens a link in a browser of its own. A script error or a breach of policy fails the test."""
    complaints = []

    def overhear(message):
        if "Content Security Policy" in message.text:
            complaints.append(message.text)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=find_browser(None))

        async def open_link(link, device=LAPTOP, **options):
            page = await browser.new_page(**device | options)
            page.on("pageerror", lambda error: complaints.append(error))
            page.on("console", overhear)
            await page.goto(link)
            return Screen(page)

        yield open_link
        await browser.close()
    assert not complaints
