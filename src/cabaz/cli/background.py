"""The scheduled job: serves the page, raises alerts, and prepares the draft when it is due."""

import asyncio
import signal
from contextlib import AsyncExitStack, suppress

from cabaz.app import alerts, schedule
from cabaz.app.home import Home
from cabaz.cli.opening import opened
from cabaz.cli.terminal import say, voice, warn
from cabaz.grocery.values import BadInput
from cabaz.runtime import Failure
from cabaz.web.server import serving

NETWORK_SECONDS = 60
"""How long the network is given to come up, after signing in and after the computer has slept."""


async def serve_and_watch(*, lan: bool) -> None:
    if task := asyncio.current_task():
        with suppress(NotImplementedError):  # on Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    async with opened() as home:
        await run_job(home, lan=lan)


async def run_job(home: Home, *, lan: bool) -> None:
    """Run until cancelled."""
    with schedule.running(home.settings):
        async with AsyncExitStack() as page:
            shared = await _serve(home, page, lan=lan)
            await _wait(home, NETWORK_SECONDS)
            if lan and not shared:
                await page.aclose()
                await _serve(home, page, lan=lan)
            while True:
                await _check(home)
                await _wait(home, alerts.POLL_SECONDS)


async def _serve(home: Home, page: AsyncExitStack, *, lan: bool) -> bool:
    """Start the page, for this computer alone if there is no network. True if phones can join."""
    try:
        served = await page.enter_async_context(serving(home, lan=lan))
    except BadInput as error:
        if not lan:
            raise
        warn(error.reason)
        return await _serve(home, page, lan=False)
    schedule.save_shortcut(home.settings, served.link)
    for notice in served.notices:
        warn(notice)
    return lan


async def _wait(home: Home, seconds: float) -> None:
    """Wait, and wait again if the computer slept meanwhile: a due draft is tried only once."""
    started = home.clock.now()
    await home.clock.sleep(seconds)
    if (home.clock.now() - started).total_seconds() > seconds + NETWORK_SECONDS:
        await home.clock.sleep(NETWORK_SECONDS)


async def _check(home: Home) -> None:
    try:
        for notice in [*await alerts.check(home), *await alerts.prepare_if_due(home)]:
            say(notice.reason.code, **notice.reason.args)
    except BadInput as error:  # The page must outlive a check that fails.
        warn(error.reason)
    except Failure as error:
        print(voice().failure(error.code, error.message))
