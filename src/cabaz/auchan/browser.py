"""One guarded browser, started when it is first needed."""

import asyncio
import re
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from shutil import rmtree
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from cabaz.auchan.denials import DenialLog
from cabaz.auchan.endpoints import Site
from cabaz.auchan.failures import failure, refusal
from cabaz.auchan.folder import Folder
from cabaz.auchan.guard import Guard
from cabaz.auchan.launch import choose_program, launch
from cabaz.auchan.pacing import Pacer
from cabaz.runtime import Critical, Failure

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext
    from playwright.async_api import Page as Tab

T = TypeVar("T")

REPLY_SECONDS = 30
_CLOSE_SECONDS = 2
CONTROL_SECONDS = 10
_NOT_IDENTITY = ("Optanon", "cf_", "__cf")
"""Cookies that record a consent or a passed check, and say nothing about whose cart it is."""
_FETCH = """async ({url, form, ajax, timeout}) => {
  try {
    const reply = await fetch(url, {
      method: form ? "POST" : "GET",
      body: form ? new URLSearchParams(form) : undefined,
      headers: ajax ? {"X-Requested-With": "XMLHttpRequest"} : {},
      cache: "no-store",
      signal: AbortSignal.timeout(timeout),
    });
    const retry_after = reply.headers.get("Retry-After");
    return {status: reply.status, url: reply.url, text: await reply.text(), retry_after};
  } catch {
    return null;
  }
}"""


@dataclass(frozen=True)
class Reply:
    status: int
    url: str
    text: str
    retry_after: str | None = None
    reconnected: bool = False
    """It came over another connection than the reply before it. When a connection drops before
    any reply, Chromium sends the request again by itself, and this is the only sign of that."""


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Let the work finish, and only then pass on a cancellation that came meanwhile."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        while not task.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([task])
        if not task.cancelled():
            task.exception()  # Marks it as seen: the cancellation is what the caller must get.
        raise


class Browser:
    def __init__(
        self,
        site: Site,
        folder: Folder,
        pace: float,
        preferred: str | None,
        profile: str = "profile",
        visible: bool = False,
    ) -> None:
        self.pacer = Pacer(pace)
        self.denials = DenialLog(site, folder)
        self.guard = Guard(site, self.pacer, self.denials)
        self._site, self._folder, self._preferred = site, folder, preferred
        self._profile, self._visible = profile, visible
        self._running = AsyncExitStack()
        self._blank: Tab | None = None
        self._connection: int | None = None
        """Chromium's number for the connection that brought the last reply to `fetch`."""

    @property
    def running(self) -> bool:
        return self._blank is not None

    def wrong_page(self) -> Failure:
        """The failure for a fetch that was led somewhere that the guard does not allow."""
        return failure("wrong_page", self.guard.denied[-1].request if self.guard.denied else None)

    def timeout_ms(self, seconds: float = REPLY_SECONDS) -> float:
        """Milliseconds to wait for something, allowing for its redirects being spaced."""
        return (seconds + 5 * self.pacer.seconds) * 1000

    async def fetch(
        self, url: str, form: Mapping[str, str] | None = None, *, ajax: bool = False
    ) -> Reply | None:
        """Send a request from an empty page of the shop's origin, so that no script runs.

        None when the shop sent it on to somewhere that the guard does not allow.
        """
        async with self._started() as blank:
            self.guard.denied.clear()
            self.guard.fetching = True
            previous, self._connection = self._connection, None
            try:
                request = {"url": url, "form": form, "ajax": ajax, "timeout": self.timeout_ms()}
                reply = await blank.evaluate(_FETCH, request)
            finally:
                self.guard.fetching = False
        if reply is not None:
            return Reply(**reply, reconnected=self._connection != previous)
        if self.guard.denied:
            return None
        raise failure("no_reply")

    @asynccontextmanager
    async def tab(self, step: str) -> AsyncIterator["Tab"]:
        """A tab in which the shop's own scripts run. They stop, with any popup, on leaving."""
        from playwright.async_api import Error

        async with self._started() as blank:
            tab = await blank.context.new_page()
            tab.set_default_timeout(self.timeout_ms(CONTROL_SECONDS))
            tab.set_default_navigation_timeout(self.timeout_ms())
            try:
                yield tab
            except (Error, Failure):
                await self.capture(step, tab)
                raise
            finally:
                await uninterrupted(_close_tabs(blank.context, but=blank))

    async def open(self, tab: "Tab", url: str) -> bool:
        """False when the shop led to somewhere that the guard does not allow."""
        from playwright.async_api import Error

        self.guard.denied.clear()
        try:
            reply = await tab.goto(url, wait_until="domcontentloaded")
        except Error:
            if self.guard.denied:
                return False
            raise failure("no_reply") from None
        if reply and (refused := refusal(reply.status, reply.headers.get("retry-after"))):
            raise refused
        return True

    async def capture(self, step: str, tab: "Tab") -> None:
        from playwright.async_api import Error

        with suppress(Error):
            # Some forms copy what was typed into the markup.
            html = re.sub(
                r"(?i)<input(?=[^>]*(?:password|pwd))[^>]*>", "<input>", await tab.content()
            )
            screenshot = None
            with suppress(Error):
                screenshot = await tab.screenshot(timeout=5000)
            self._folder.capture(step, html, screenshot)

    async def save_cookies(self) -> None:
        """The shop's cookie ends with the browser, so the profile alone would not keep it."""
        async with self._started() as blank:
            self._folder.save("cookies", await blank.context.cookies(self._site.url("Cart-Show")))

    async def drop_identity(self) -> None:
        """Forget a guest, whose cart could otherwise replace the account's at sign-in."""
        async with self._started() as blank:
            for cookie in await blank.context.cookies(self._site.url("Cart-Show")):
                if not cookie["name"].startswith(_NOT_IDENTITY):
                    await blank.context.clear_cookies(name=cookie["name"], domain=cookie["domain"])
        await self.save_cookies()

    async def show(self) -> None:
        """Start again, in a window that a person can see."""
        await self.close()
        await uninterrupted(self._start(visible=True))

    async def close(self) -> None:
        self._blank = None
        await uninterrupted(self._running.aclose())
        self.denials.save()

    @asynccontextmanager
    async def _started(self) -> AsyncIterator["Tab"]:
        from playwright.async_api import Error

        blank = self._blank or await uninterrupted(self._start(visible=self._visible))
        try:
            yield blank
        except Error:
            # Playwright's message can quote an address with its token, or what was typed.
            await self.close()
            raise failure("browser_stopped") from None

    async def _start(self, *, visible: bool) -> "Tab":
        from playwright.async_api import Error, async_playwright

        program = choose_program(self._preferred, visible=visible)
        try:
            async with AsyncExitStack() as running:
                playwright = await running.enter_async_context(async_playwright())
                start = partial(launch, playwright, program, site=self._site, visible=visible)
                try:
                    context = await start(self._folder.subfolder(self._profile))
                except Error:
                    # A killed run's browser may still hold the profile. The sign-in is kept apart.
                    spare = self._folder.subfolder(f"spare-{uuid4().hex[:8]}")
                    running.callback(rmtree, spare, ignore_errors=True)
                    context = await start(spare)
                running.push_async_callback(_close_quietly, context)
                assert context.browser
                await self.guard.watch(await context.browser.new_browser_cdp_session())
                with suppress(Error):  # A damaged file costs a sign-in, nothing more.
                    await context.add_cookies(self._folder.load("cookies") or [])
                blank = context.pages[0]
                await blank.goto(self.guard.blank_url)
                await self._watch_connections(blank)
                self._blank, self._running = blank, running.pop_all()
                return blank
        except (Error, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise Critical(
                "browser_failed",
                f"{program} did not start ({cause}). Set CABAZ_BROWSER to another browser.",
            ) from None

    async def _watch_connections(self, blank: "Tab") -> None:
        def on_reply(event: dict[str, Any]) -> None:
            if event["type"] in ("Fetch", "XHR"):
                self._connection = event["response"]["connectionId"]

        devtools = await blank.context.new_cdp_session(blank)
        devtools.on("Network.responseReceived", on_reply)
        await devtools.send("Network.enable", {"maxTotalBufferSize": 0})


async def _close_tabs(context: "BrowserContext", but: "Tab") -> None:
    from playwright.async_api import Error

    for tab in (tab for tab in context.pages if tab is not but):
        closing = asyncio.ensure_future(tab.close())
        # Chromium drops a close that meets the end of a navigation, and Playwright asks only once.
        while not (await asyncio.wait([closing], timeout=_CLOSE_SECONDS))[0]:
            with suppress(Error):
                await (await context.new_cdp_session(tab)).send("Page.close")
        await closing


async def _close_quietly(context: "BrowserContext") -> None:
    from playwright.async_api import Error

    with suppress(Error):  # It has crashed, or the person has closed its window.
        await context.close()
