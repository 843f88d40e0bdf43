"""How soon the shell's prompt appears, and how soon Esc stops a tool."""

import asyncio
import os
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import pexpect
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from cabaz.app.home import open_home
from cabaz.app.settings import Settings
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.store import Store
from cabaz.grocery.values import LISBON
from cabaz.shell import ShellDependencies, converse

LIBRARIES = "import prompt_toolkit, rich.console; from pydantic import BaseModel; print('›')"
ROUNDS = 9


def seconds_until(shown: str, *args: str) -> float:
    start = time.perf_counter()
    with pexpect.spawn(sys.executable, list(args), encoding="utf-8") as child:
        child.expect_exact(shown)
        return time.perf_counter() - start


class StuckShop(MemoryShop):
    """Never finishes a sign-in, and notes when each one begins and is stopped."""

    def __init__(self) -> None:
        super().__init__(Store(datetime.now(LISBON).date()))
        self.moments: asyncio.Queue[float] = asyncio.Queue()

    async def sign_in(self) -> None:
        self.moments.put_nowait(time.perf_counter())
        try:
            await asyncio.Event().wait()
        finally:
            self.moments.put_nowait(time.perf_counter())


async def cancel_seconds(folder: Path) -> list[float]:
    """From the Esc byte, through the real prompt, to the tool's own clean-up."""
    shop, taken = StuckShop(), []
    dependencies = ShellDependencies(
        lambda: open_home(Settings(folder), shop), page=None, is_demo=True
    )
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        shell = asyncio.create_task(converse(dependencies, resume=False))
        for _ in range(ROUNDS):
            keys.send_text("/run\r")
            await shop.moments.get()
            pressed = time.perf_counter()
            keys.send_text("\x1b")
            taken.append(await shop.moments.get() - pressed)
        keys.send_text("\x04")
        await shell
    return taken


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"CABAZ_HOME": folder, "CABAZ_SHOP_URL": "http://127.0.0.1:9"}
        commands = [("-c", LIBRARIES), ("-m", "cabaz")]
        rounds = [[seconds_until("›", *command) for command in commands] for _ in range(ROUNDS)]
        libraries, prompt = map(min, zip(*rounds, strict=True))
        cancels = asyncio.run(cancel_seconds(Path(folder)))
    print(f"prompt: {prompt:.3f} s; importing the libraries: {libraries:.3f} s")
    print(f"prompt / libraries: {prompt / libraries:.2f} (target: at most 1.5)")
    typical, worst = median(cancels) * 1000, max(cancels) * 1000
    print(f"Esc to a stopped tool: median {typical:.0f} ms, worst {worst:.0f} ms (target: 100)")


if __name__ == "__main__":
    main()
