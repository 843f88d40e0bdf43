"""Changes a line as a person would, with the page's own button and quantity box."""

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from decimal import Decimal
from typing import TYPE_CHECKING

from cabaz.auchan.client import ShopClient
from cabaz.auchan.endpoints import action_of
from cabaz.auchan.failures import failure, refusal
from cabaz.auchan.guard import WRITES
from cabaz.auchan.pages import Page, notation
from cabaz.auchan.progress import Answer, whole_steps
from cabaz.auchan.rendered import RenderedPage, appears

if TYPE_CHECKING:
    from playwright.async_api import Locator, Response

_REDRAW_SECONDS = 5


class Controls:
    """What comes of it is only ever known from reading the cart afterwards."""

    def __init__(self, client: ShopClient) -> None:
        self._client, self._browser = client, client.browser

    async def set(self, pid: str, held: Decimal, target: Decimal) -> Answer:
        from playwright.async_api import TimeoutError

        client = self._client
        url = client.site.url("Product-Show", pid=pid) if target else client.site.url("Cart-Show")
        async with self._browser.tab("controls") as tab:
            page = RenderedPage(tab, client.selectors, client.notices)
            with suppress(TimeoutError):
                if await self._browser.open(tab, url):
                    shown = Page(await tab.content(), client.site.origin, client.selectors)
                    if shown.signed_in is False or shown.kind == "challenge":
                        return "unknown"  # Reading the cart back deals with both.
                    await page.close_popups_as_they_come()
                    work = self._fill(page, held, target) if target else self._remove(page, pid)
                    with self._browser.guard.permitting("writing"):
                        if (answer := await work) != "refused":
                            return answer
            await self._browser.capture("controls", tab)
            return "refused"

    async def _remove(self, page: RenderedPage, pid: str) -> Answer:
        mine = page.tab.locator(f'[data-pid="{pid}"]' if pid.isalnum() else ":not(*)")
        button = await page.pick("cart.remove", page.find("cart.line").and_(mine))
        return await self._write(page, button.click) if button else "refused"

    async def _fill(self, page: RenderedPage, held: Decimal, target: Decimal) -> Answer:
        control = page.find("card.control", within=page.find("product.detail").first).first
        await page.visible("card.add", "card.typed_quantity", within=control).first.wait_for()
        if button := await page.pick("card.add", control):
            if held:
                return "unknown"  # Someone has just taken the line out.
            if (answer := await self._write(page, button.click)) != "accepted":
                return answer
            drawn = page.visible("card.typed_quantity", within=control)
            if not await appears(drawn, self._browser.timeout_ms(_REDRAW_SECONDS)):
                return "accepted"  # The shop said yes. The cart will show whether it meant it.
        box = await page.pick("card.typed_quantity", control)
        if box is None:
            return "refused"

        step = notation.number(await control.get_attribute("data-step-quantity") or "")
        in_pieces = await control.get_attribute("data-is-unit-switched") == "true"
        unit = step if step and in_pieces else 1
        shown = (notation.number(await box.input_value()) or 0) * unit
        if not button and shown != held:
            return "unknown"  # Typing would overwrite what someone has just done.
        least = notation.number(await control.get_attribute("data-min-quantity") or "")
        if button and shown > whole_steps(least or step or Decimal(1), step):
            return "overtaken"
        if shown == whole_steps(target, step):
            return "accepted"
        number = Decimal(math.ceil(target / unit)) if in_pieces else target
        return await self._write(page, lambda: _type(box, number))

    async def _write(self, page: RenderedPage, act: Callable[[], Awaitable[None]]) -> Answer:
        from playwright.async_api import Error

        async with page.tab.expect_response(_is_write) as waiting:
            await act()
        reply = await waiting.value
        refused = refusal(reply.status, reply.headers.get("retry-after"))
        if refused and reply.status != 500:
            raise refused
        try:
            said = notation.json_object(await reply.text())
        except Error:  # A redirect, or a connection that dropped.
            return "unknown"
        if said.get("showDeliveryOptionsModal"):
            raise failure("no_delivery_context")
        return "accepted" if reply.ok and not said.get("error") else "refused"


def _is_write(reply: "Response") -> bool:
    return (reply.request.method, action_of(reply.url)) in WRITES


async def _type(box: "Locator", number: Decimal) -> None:
    text = f"{number.normalize():f}"
    await box.fill(text if await box.get_attribute("type") == "number" else text.replace(".", ","))
    await box.blur()
