"""Edits the real review page until it holds a given order, and counts the work."""

from collections import Counter

from cabaz.basket.report import report

SCREEN = {"width": 390, "height": 844}
BAR = 70  # pixels that the fixed bar covers
PRODUCTS = """() => [...document.querySelectorAll(".line, .strip li")].map((e) => ({
    pid: e.dataset.pid,
    is_row: e.matches(".line"),
    aisle: e.closest(".aisle")?.id,
    right: e.getBoundingClientRect().left + e.offsetWidth / 2,
}))"""


class Shopper:
    """Knows what it wants. It reads the page once from the top, and searches for what is left."""

    def __init__(self, page, home, catalogue):
        self.page, self.home, self.catalogue = page, home, catalogue
        self.work = Counter(taps=0, searches=0, screens=0, swipes=0)

    async def reach(self, order):
        swipes = Counter()
        for each in await self.page.evaluate(PRODUCTS):
            pid = each["pid"]
            if each["is_row"] and pid not in order:
                await self.edit(self.row(pid).locator(".drop"), "drops")
            elif not each["is_row"] and pid in order:
                swipes[each["aisle"]] = int(each["right"] // SCREEN["width"])
                suggestion = self.page.locator(f'.strip [data-pid="{pid}"] button')
                await self.edit(suggestion, "suggestions taken")
            if pid in order:
                await self.correct_amount(pid, order[pid])
        self.work["swipes"] = swipes.total()
        end = await self.page.locator(".receipt").evaluate("e => e.offsetTop + e.offsetHeight")
        self.work["screens"] = end / (SCREEN["height"] - BAR)

        await self.tap(self.page.locator(".bar .search"))
        for pid in [pid for pid in order if not self.pack.quantity(pid)]:
            await self.search_for(pid, order[pid])
        await self.tap(self.page.locator("#finder [data-closes]"))
        wanted = {line.pid for line in self.pack.wanted}
        assert wanted <= order.keys()
        self.work["not found"] = len(order.keys() - wanted)
        return self.work

    @property
    def pack(self):
        return report(self.home).pack

    def row(self, pid):
        return self.page.locator(f'.line[data-pid="{pid}"]')

    async def tap(self, button):
        self.work["taps"] += 1
        await button.dispatch_event("click")

    async def edit(self, button, kind=None):
        """Tap, and wait until the page shows the edit."""
        seen = await self.page.locator("#live").get_attribute("data-seen")
        async with self.page.expect_response(lambda reply: reply.status == 204):
            await self.tap(button)
        await self.page.wait_for_selector(f'#live:not([data-seen="{seen}"])', state="attached")
        self.work.update([kind] if kind else [])

    def size(self, pid):
        """Return one step of a product's amount."""
        product = self.pack.line(pid).product
        return float(product.step or (self.catalogue[pid]["step"] if product.weighed else 1))

    def steps_to(self, pid, amount):
        return round((amount - float(self.pack.quantity(pid))) / self.size(pid))

    async def step(self, place, steps):
        for _ in range(abs(steps)):
            await self.edit(place.locator(f"[data-step={'more' if steps > 0 else 'less'}]"))

    async def correct_amount(self, pid, amount):
        if not self.steps_to(pid, amount):
            return
        self.work["amounts changed"] += 1
        sheet = self.page.locator("#details[open]")
        await self.tap(self.row(pid).locator(".open"))
        await sheet.wait_for()
        for button in await sheet.locator(".likely button").all():
            offered = float(await button.get_attribute("data-quantity"))
            if abs(offered - amount) < self.size(pid) / 2:
                await self.edit(button)
                return
        await sheet.locator("input").fill(str(amount))
        self.work["taps"] += 1
        await self.edit(sheet.locator("form button"), "amounts typed")

    async def search_for(self, pid, amount):
        """Type the name's first three words, among their own products and then in the shop."""
        self.work["searches"] += 1
        self.work["taps"] += 1
        name, box = self.catalogue[pid]["name"], self.page.locator("#finder input")
        found = self.page.locator(f'#finder li[data-pid="{pid}"]').first
        words = " ".join(name.lower().split()[:3])
        await box.fill(words)
        shop_button = self.page.locator("#finder [form=search]", has_text=words)
        await shop_button.wait_for()
        if not await found.count():
            self.work["searches in the shop"] += 1
            # With none of their own to show, the page asks the shop by itself.
            if await self.page.locator("[data-found=ours] li").count():
                await self.tap(shop_button)
            await self.page.wait_for_selector("[data-found=shop] h3")
        if await found.locator("[data-step]").count():
            await self.edit(found.locator("[data-step=more]"))
            await self.step(found, self.steps_to(pid, amount))
