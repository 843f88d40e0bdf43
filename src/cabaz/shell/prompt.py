"""The live prompt. It stays up for the shell's whole life, and all output goes above it."""

import asyncio
import textwrap
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.dimension import Dimension
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.styles import Style

from cabaz.messages import Voice, plain
from cabaz.shell.classify import without_cursor_replies
from cabaz.shell.controller import Controller
from cabaz.shell.spinner import FRAME_SECONDS, Spinner
from cabaz.shell.state import Phase, Question, TurnState

ESCAPE_SECONDS = 0.025
"""How long an Esc waits to see whether it begins a longer key."""
SHOWN_QUEUED = 3
_STYLE = {
    "mark": "ansicyan",
    "question": "bold ansiyellow",
    "dim": "ansibrightblack",
    "completion-menu": "bg:default default",
    "completion-menu.meta.completion": "bg:default ansibrightblack",
    "completion-menu.completion.current": "bg:default ansicyan bold noreverse",
    "completion-menu.meta.completion.current": "bg:default ansicyan",
}


class _Commands(Completer):
    def __init__(self) -> None:
        self.about: Mapping[str, str] = {}

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if typed.startswith("/list ") and event.completion_requested:
            path = Document(typed.removeprefix("/list "))
            yield from PathCompleter(expanduser=True).get_completions(path, event)
        for name, about in self.about.items():
            if typed and name.startswith(typed):
                yield Completion(name, -len(typed), display_meta=about)


class Prompt:
    """It can show before the household is open. `furnish` then gives it its words."""

    def __init__(self, state: TurnState, controller: Controller, spinner: Spinner) -> None:
        self._state, self._controller, self._spinner = state, controller, spinner
        self._voice: Voice | None = None
        self._commands = _Commands()
        self._unwritten: list[str] = []
        self._seen: Question | None = None
        self._typing = False
        self._remark = ""
        self._buffer = Buffer(
            completer=self._commands,
            complete_while_typing=Condition(lambda: self._buffer.text.startswith("/")),
            on_text_changed=self._text_changed,
        )
        self.shown = asyncio.Event()
        self._app: Application[None] = Application(
            self._layout(),
            style=Style.from_dict(_STYLE),
            key_bindings=self._keys(),
            erase_when_done=True,
            before_render=self._write_above,
            after_render=lambda _: self.shown.set(),
        )
        self._app.ttimeoutlen = ESCAPE_SECONDS
        if isinstance(self._app.output, Vt100_Output):
            self._app.output.enable_cpr = False  # a reply that is never asked for cannot stray

    def furnish(self, voice: Voice, commands: Mapping[str, str], history: Path) -> None:
        self._voice, self._commands.about = voice, commands
        history.touch(0o600)
        self._buffer.history = FileHistory(history)
        self._buffer.reset(self._buffer.document)

    def write(self, text: str) -> None:
        """Text for above the prompt, styles and all."""
        self._unwritten.append(text)
        if self._app.is_running:
            self._app.invalidate()
        else:
            self._flush()

    async def run(self) -> None:
        """Until cancelled, or until the terminal goes away."""
        redrawing = asyncio.create_task(self._redraw_on_change())
        try:
            with suppress(EOFError):
                await self._app.run_async()
        finally:
            redrawing.cancel()
            self._controller.leave()
            self.shown.set()
            with suppress(OSError):
                self._flush()

    async def _redraw_on_change(self) -> None:
        while True:
            moving = self._state.phase is Phase.DISPATCHING
            with suppress(TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS if moving else None):
                    await self._state.changed()
            self._app.invalidate()

    def _write_above(self, _: object) -> None:
        if self._unwritten:
            self._app.renderer.erase()
            self._flush()

    def _flush(self) -> None:
        self._app.output.enable_autowrap()
        self._app.output.write_raw("".join(self._unwritten))
        self._app.output.flush()
        self._unwritten.clear()

    def _text_changed(self, buffer: Buffer) -> None:
        # Bytes that are not UTF-8 arrive as lone surrogates, which nothing can store.
        clean = without_cursor_replies(buffer.text).encode(errors="replace").decode()
        if clean != buffer.text:
            buffer.document = Document(clean)
            return
        if not self._typing:
            self._seen = self._state.question
        self._typing, self._remark = bool(clean), ""

    def _enter(self, _: KeyPressEvent) -> None:
        text, question = self._buffer.text, self._state.question
        action = self._controller.enter(text, self._seen if self._typing else question)
        self._buffer.reset(append_to_history=action.kind == "queue")
        self._typing, self._remark = False, ""
        if question and action.kind == "answer":
            self.write(f"{question.text} {plain(text)}\n")
        elif question and action.kind != "cancel":
            self._remark = "shell.only_yes" if action.kind == "hint" else "shell.still_asking"

    def _interrupt(self, _: KeyPressEvent) -> None:
        if self._state.phase is not Phase.IDLE:
            self._state.cancel()
        elif self._buffer.text:
            self._buffer.text = ""
        else:
            self._remark = "shell.how_to_leave"

    def _complete(self, _: KeyPressEvent) -> None:
        """At once, since a quick Tab comes before the menu that typing opens."""
        buffer, asked = self._buffer, CompleteEvent(completion_requested=True)
        found = list(self._commands.get_completions(buffer.document, asked))
        if buffer.complete_state:
            buffer.complete_next()
        elif len(found) == 1:
            buffer.apply_completion(found[0])
        else:
            buffer.start_completion(select_first=True)

    def _paste(self, event: KeyPressEvent) -> None:
        lines = without_cursor_replies(event.data).splitlines()
        self._buffer.insert_text("\n".join(map(plain, lines)))

    def _keys(self) -> KeyBindings:
        keys, state, buffer = KeyBindings(), self._state, self._buffer
        busy = Condition(lambda: state.phase is not Phase.IDLE)
        working = Condition(lambda: state.phase is Phase.DISPATCHING)
        keys.add("enter")(self._enter)
        keys.add("c-j")(self._enter)
        keys.add("tab")(self._complete)
        keys.add("c-c")(self._interrupt)
        keys.add("<sigint>")(self._interrupt)
        keys.add("<bracketed-paste>")(self._paste)
        keys.add("escape", filter=busy, eager=True)(lambda _: state.cancel())
        keys.add("c-b", filter=working)(lambda _: state.send_to_background())
        keys.add("c-d", filter=Condition(lambda: not buffer.text))(
            lambda _: self._controller.leave()
        )
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        return keys

    def _layout(self) -> Layout:
        def lines(source: Callable[[], StyleAndTextTuples]) -> Window:
            return Window(FormattedTextControl(source), wrap_lines=True, dont_extend_height=True)

        entry = Window(
            BufferControl(self._buffer),
            get_line_prefix=lambda line, wrap: [("class:mark", "  " if line or wrap else "› ")],
            wrap_lines=True,
            dont_extend_height=True,
            height=Dimension(min=1, max=10),
        )
        menu = CompletionsMenu(max_height=8)
        return Layout(HSplit([lines(self._above), entry, menu, lines(self._below)]), entry)

    def _above(self) -> StyleAndTextTuples:
        rows, queued = [("", "")], self._controller.queued
        room = self._app.output.get_size().columns - 1
        for text in queued[:SHOWN_QUEUED]:
            rows.append(
                ("class:dim", textwrap.shorten(f"↳ {plain(text[:200])}", room, placeholder="…"))
            )
        if len(queued) > SHOWN_QUEUED:
            rows.append(("class:dim", f"↳ +{len(queued) - SHOWN_QUEUED}"))
        if question := self._state.question:
            rows.append(("class:question", textwrap.fill(question.text, room)))
        elif self._state.phase is Phase.DISPATCHING:
            rows.append(("class:mark", self._spinner.line()))
        elif self._state.phase is Phase.CANCELLING:
            rows.append(("class:question", self._say("shell.stopping")))
        return [(style, f"\n{text}" if n else text) for n, (style, text) in enumerate(rows)]

    def _below(self) -> StyleAndTextTuples:
        hints = {
            Phase.IDLE: "shell.hint_background" if self._state.background else "shell.hint_idle",
            Phase.DISPATCHING: "shell.hint_working",
            Phase.AWAITING_CONFIRMATION: "shell.hint_asking",
        }
        code = None if self._buffer.complete_state else self._remark or hints.get(self._state.phase)
        return [("class:dim", f"  {self._say(code)}" if code else "")]

    def _say(self, code: str) -> str:
        return self._voice(code) if self._voice else ""
