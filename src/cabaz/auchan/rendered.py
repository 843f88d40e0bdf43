"""A page whose scripts are running, searched by the names in the selector table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cabaz.auchan.notices import Notices
from cabaz.auchan.selectors import Selectors

if TYPE_CHECKING:
    from playwright.async_api import Locator
    from playwright.async_api import Page as Tab

_SAFE_EXITS = ("popup.push", "popup.cookies", "popup.close")


async def appears(sign: "Locator", milliseconds: float) -> bool:
    from playwright.async_api import TimeoutError

    try:
        await sign.first.wait_for(state="attached", timeout=milliseconds)
    except TimeoutError:
        return False
    return True


@dataclass(frozen=True)
class RenderedPage:
    tab: "Tab"
    selectors: Selectors
    notices: Notices

    def find(self, *names: str, within: "Locator | None" = None) -> "Locator":
        """Whatever fits any alternative: for waiting and counting."""
        union = ", ".join(selector for name in names for selector in self.selectors[name])
        return (within or self.tab).locator(union)

    def visible(self, *names: str, within: "Locator | None" = None) -> "Locator":
        return self.find(*names, within=within).filter(visible=True)

    async def pick(self, name: str, within: "Locator | None" = None) -> "Locator | None":
        """What the best alternative finds on the screen: for clicking and typing."""
        for rank, selector in enumerate(self.selectors[name]):
            found = (within or self.tab).locator(selector).filter(visible=True)
            if await found.count():
                if rank:
                    self.notices.add_selectors({name})
                return found.first
        return None

    async def close_popups_as_they_come(self) -> None:
        """Before each click, by their safe exits only. Any other popup makes the click fail."""

        async def close() -> None:
            for name in _SAFE_EXITS:
                if way_out := await self.pick(name):
                    await way_out.click()

        await self.tab.add_locator_handler(self.visible(*_SAFE_EXITS).first, close)
