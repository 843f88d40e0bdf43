"""The page as a person sees it."""

from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

from cabaz.demo.catalogue import pid_of

LAPTOP = {"viewport": {"width": 1280, "height": 800}, "locale": "en-GB"}
PHONE = {
    "viewport": {"width": 390, "height": 844},
    "locale": "en-GB",
    "user_agent": "Mozilla/5.0 (Linux; Android) Mobile",
    "has_touch": True,
    "color_scheme": "dark",
}


class Screen:
    def __init__(self, page):
        self.page = page
        self.title = page.locator("h1")
        self.details = page.locator("#details")

    async def follow(self, link):
        """Follow a link, and wait for the new page's scripts."""
        async with self.page.expect_navigation():
            await self.page.get_by_role("link", name=link, exact=True).click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def line(self, key):
        return self.page.locator(f'.line[data-pid="{pid_of(key)}"]')

    def amount(self, key):
        return self.line(key).locator(".amount")

    def drop(self, key):
        """Takes the line out, or puts it back."""
        return self.line(key).locator(".drop")

    async def open(self, key):
        await self.line(key).locator(".open").click()
        await expect(self.details).to_be_visible()

    async def one_more(self, key):
        await self.open(key)
        await self.details.locator("[data-step=more]").click()
        await self.details.locator("[data-closes]").click()

    async def is_usable(self):
        """Nothing serious for axe, and nothing wider than the screen."""
        found = (await Axe().run(self.page)).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []
        assert await self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return True
