"""Puts the shell together. The prompt shows first; the heavy imports come after it."""

import asyncio
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from cabaz import __version__
from cabaz.shell import script
from cabaz.shell.controller import Controller
from cabaz.shell.spinner import Spinner
from cabaz.shell.state import TurnState

if TYPE_CHECKING:
    from cabaz.app.conversations import Outcome
    from cabaz.app.home import Home
    from cabaz.shell.host import TurnHost


@dataclass(frozen=True)
class ShellDependencies:
    """What the command line hands the shell, since surfaces never import each other."""

    home: "Callable[[], AbstractAsyncContextManager[Home]]"
    page: "Callable[[Home], AbstractAsyncContextManager[str]]"
    """Serves the review page, opens a browser on it, and gives its link."""
    is_demo: bool = False
    program: str = "cabaz"
    """How a suggested command begins, with `--household` and `--demo` if they were given."""


async def converse(dependencies: ShellDependencies, *, resume: bool) -> None:
    """With a person at the terminal, until they leave."""
    from cabaz.shell.prompt import Prompt

    state, spinner = TurnState(), Spinner()
    controller = Controller(state)
    prompt = Prompt(state, controller, spinner)
    prompt.write(f"\x1b[1mcabaz\x1b[0m {__version__}\n")
    async with _meanwhile(prompt.run()):
        await prompt.shown.wait()
        await asyncio.to_thread(import_module, "cabaz.shell.host")
        async with _hosting(dependencies, state, controller, prompt.write, resume=resume) as host:
            from cabaz.app.settings import private_folder
            from cabaz.shell.harness import COMMANDS

            host.spinner, session = spinner, host.session
            about = {f"/{name}": session.voice(f"shell.about_{name}") for name in COMMANDS}
            history = private_folder(session.home.settings.folder) / "shell-history"
            prompt.furnish(session.voice, about, history)
            async with _page_on_demand(dependencies, session.home) as session.open_page:
                async with _meanwhile(host.listen_for_alerts()):
                    await controller.serve(host, greet=True)
                host.say_goodbye(controller.queued)


async def replay(dependencies: ShellDependencies, text: str | None, *, resume: bool) -> "Outcome":
    """The lines of `text`, or else of standard input. Returns how the last turn ended."""

    def write(output: str) -> None:
        encoding = sys.stdout.encoding
        sys.stdout.write(output.encode(encoding, "replace").decode(encoding))
        sys.stdout.flush()

    state = TurnState()
    controller = Controller(state)
    lines = script.piped_lines() if text is None else script.lines_of(text)
    async with _hosting(dependencies, state, controller, write, resume=resume) as host:
        only_yes = host.session.voice("shell.only_yes")
        async with _meanwhile(script.replay(lines, state, controller, write, only_yes)):
            await controller.serve(host, greet=False)
        return host.last_outcome


@asynccontextmanager
async def _hosting(
    dependencies: ShellDependencies,
    state: TurnState,
    controller: Controller,
    write: Callable[[str], None],
    *,
    resume: bool,
) -> AsyncIterator["TurnHost"]:
    from cabaz.app.conversations import open_conversation
    from cabaz.shell.harness import ShellSession
    from cabaz.shell.host import TurnHost
    from cabaz.shell.render import ShellVoice

    async with dependencies.home() as home:
        session = ShellSession(
            home,
            ShellVoice(home.settings.language, dependencies.program),
            state,
            conversation=open_conversation(home, resume=resume),
            leave=controller.leave,
            is_demo=dependencies.is_demo,
        )
        yield TurnHost(session, write)


@asynccontextmanager
async def _page_on_demand(
    dependencies: ShellDependencies, home: "Home"
) -> AsyncIterator[Callable[[], Awaitable[str]]]:
    async with AsyncExitStack() as stack:
        links: list[str] = []

        async def open_page() -> str:
            if not links:
                links.append(await stack.enter_async_context(dependencies.page(home)))
            return links[0]

        yield open_page


@asynccontextmanager
async def _meanwhile(work: Awaitable[None]) -> AsyncIterator[None]:
    """Runs `work` beside the block, and has really stopped it when the block ends."""
    task = asyncio.ensure_future(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()
