"""A seat at the real controller, host and harness, with no terminal."""

import asyncio
from contextlib import asynccontextmanager

from cabaz.app import conversations
from cabaz.app.home import open_home
from cabaz.basket.report import report
from cabaz.shell.controller import Controller
from cabaz.shell.harness import ShellSession
from cabaz.shell.host import TurnHost
from cabaz.shell.render import ShellVoice
from cabaz.shell.state import Phase, TurnState


class Seat:
    def __init__(self, home, *, resume, language):
        self.home, self.state, self._written = home, TurnState(), []
        self.controller = Controller(self.state)
        conversation = conversations.open_conversation(home, resume=resume)
        session = ShellSession(
            home, ShellVoice(language), self.state, conversation, leave=self.controller.leave
        )
        self.host = TurnHost(session, self._written.append)

    def type(self, *lines):
        for line in lines:
            self.controller.enter(line, self.state.question)

    async def until(self, condition, timeout=30):
        async with asyncio.timeout(timeout):
            while not condition():
                await self.state.changed()

    async def settled(self, timeout=30):
        """Wait until the shell needs the person, and return what it wrote meanwhile."""
        await self.until(
            lambda: (
                self.state.question
                or (self.state.phase is Phase.IDLE and not self.controller.queued)
            ),
            timeout,
        )
        await asyncio.sleep(0)  # the controller wakes on the same transition
        return self.read()

    async def say(self, *lines, timeout=30):
        for line in lines[:-1]:
            self.type(line)
            await self.settled()
        self.type(lines[-1])
        return await self.settled(timeout)

    def read(self):
        text = " ".join("".join(self._written).split())
        self._written.clear()
        return text

    @property
    def report(self):
        return report(self.home)

    @property
    def exchanges(self):
        return conversations.exchanges(self.home, self.host.session.conversation)


@asynccontextmanager
async def seated(we, *, greet=False, resume=False, language="en", model=None):
    async with open_home(we.settings, we.shop, we.clock, model) as home:
        we.clock.advance(1)
        seat = Seat(home, resume=resume, language=language)
        seat.serving = asyncio.create_task(seat.controller.serve(seat.host, greet=greet))
        await asyncio.sleep(0)
        try:
            yield seat
        finally:
            seat.controller.leave()
            await seat.serving


class Gate:
    """Holds one method of the shop open, and notes what happens to the call inside."""

    def __init__(self, shop, method, *, slow_to_stop=False):
        self.reached, self.opened = asyncio.Event(), asyncio.Event()
        self.stopping, self.may_stop = asyncio.Event(), asyncio.Event()
        self.stopped = False
        real = getattr(shop, method)

        async def held(*args):
            self.reached.set()
            try:
                await self.opened.wait()
            except asyncio.CancelledError:
                self.stopping.set()
                if slow_to_stop:
                    await self.may_stop.wait()
                self.stopped = True
                raise
            return await real(*args)

        setattr(shop, method, held)
