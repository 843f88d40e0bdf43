"""Replays lines with no terminal, each as if typed once the shell was ready for it."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from cabaz.grocery.text import to_text
from cabaz.messages import plain
from cabaz.shell.classify import classify, without_cursor_replies
from cabaz.shell.controller import Controller
from cabaz.shell.state import Phase, TurnState

LONGEST_LINE = 100_000


async def replay(
    lines: AsyncIterator[str],
    state: TurnState,
    controller: Controller,
    write: Callable[[str], object],
    only_yes: str,
) -> None:
    """Only the very next line can answer a question. If it does not, the answer is no.

    `only_yes` is the hint for a line that is nearly a yes.
    """

    async def until_ready() -> None:
        while not controller.leaving and not state.question:
            if state.phase is Phase.IDLE and not controller.queued:
                return
            await state.changed()

    async def refuse_questions(unless_answered_by: str | None) -> None:
        while question := state.question:
            line = unless_answered_by
            kind = "ignore" if line is None else classify(line, state.phase, question).kind
            if kind in ("answer", "cancel", "leave"):
                write(f"{question.text} {plain(line or '')}\n")
                return
            write(f"{question.text}\n{only_yes}\n" if kind == "hint" else f"{question.text}\n")
            state.answer(question, None)
            await until_ready()

    try:
        async for line in lines:
            await refuse_questions(unless_answered_by=line)
            controller.enter(without_cursor_replies(line), state.question)
            await until_ready()
        await refuse_questions(unless_answered_by=None)
        while state.background:
            await state.changed()
    finally:
        controller.leave()


async def lines_of(text: str) -> AsyncIterator[str]:
    for line in text.splitlines():
        yield to_text(line.encode(errors="surrogateescape"))


async def piped_lines() -> AsyncIterator[str]:
    """As they come. A pipe cannot be awaited on every system, so a thread reads it."""
    loop, arrived = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # Unbuffered, so that the thread holds no lock when the process ends without it.
        with suppress(OSError, RuntimeError), open(0, "rb", 0, closefd=False) as pipe:
            while line := pipe.readline(LONGEST_LINE):
                loop.call_soon_threadsafe(arrived.put_nowait, line)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(arrived.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while chunk := await arrived.get():
        for line in chunk.splitlines():
            yield to_text(line)
