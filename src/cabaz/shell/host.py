"""Hosts each turn: shows its events, words its errors, and accounts for it, once."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

from cabaz.app import alerts, conversations
from cabaz.app.conversations import Exchange, Outcome
from cabaz.app.settings import private_folder
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.status import UNFINISHED
from cabaz.grocery.values import BadInput, Declined, reason
from cabaz.runtime import Failure
from cabaz.shell.events import Heard, Said, Stepped, TurnEvent
from cabaz.shell.harness import ShellSession, Turn, open_shell, take_turn
from cabaz.shell.render import activity, drawn, render, summarise
from cabaz.shell.spinner import Spinner
from cabaz.shell.state import Phase, Ticket


@dataclass
class TurnHost:
    session: ShellSession
    write: Callable[[str], None]
    spinner: Spinner = field(default_factory=Spinner)
    last_outcome: Outcome = "done"
    _held: list[TurnEvent] = field(default_factory=list)
    """News that came during a turn, kept for the gap after it."""

    async def dispatch(self, ticket: Ticket) -> None:
        self._present(Heard(ticket.text))
        await self._host(ticket, take_turn)

    async def greet(self, ticket: Ticket) -> None:
        await self._host(ticket, open_shell)

    def between_turns(self, last: Ticket) -> None:
        if last.task.done() and last.task.cancelled() and last.stopped == "cancel":
            # It was cancelled before its first step, so it could not say so itself.
            self._present(Heard(last.text))
            self._present(Said(reason("shell.cancelled"), "warning"))
        elif last.in_background:
            self._present(Said(reason("shell.in_background"), "hint"))
        self._release_news()

    async def listen_for_alerts(self) -> None:
        """Until cancelled. It also shows what a `cabaz watch` elsewhere raises meanwhile."""
        home = self.session.home
        shown = {notice.id for notice in alerts.notices(home)}
        while True:
            try:
                await alerts.check(home)
            except (Failure, OSError) as error:
                self._post(Said(reason("shell.not_listening", cause=str(error)), "warning"))
                return
            for notice in alerts.notices(home):
                if notice.id not in shown:
                    shown.add(notice.id)
                    self._post(Said(notice.reason, "alert"))
            await asyncio.sleep(alerts.POLL_SECONDS)

    def say_goodbye(self, unread: tuple[str, ...]) -> None:
        home = self.session.home
        for text in unread:
            self._held.append(Said(reason("shell.dropped", text=text[:60]), "warning"))
        shown = report(home) if latest_run_id(home) else None
        if shown and shown.status in UNFINISHED and not shown.run.driven:
            self._held.append(Said(reason("shell.left_unfinished", run=shown.run_id)))
        command = f"{self.session.voice.program} --resume"
        self._held.append(Said(reason("shell.goodbye", command=command), "hint"))
        self._release_news()

    def _release_news(self) -> None:
        while self._held:
            self._present(self._held.pop(0))

    async def _host(self, ticket: Ticket, work: Callable[[Turn], Awaitable[None]]) -> None:
        voice, gist = self.session.voice, list[str]()
        began = self.session.home.clock.now()

        def emit(event: TurnEvent) -> None:
            gist.extend(filter(None, [summarise(event, voice)]))
            if not ticket.in_background:
                self.spinner.label = activity(event, voice) or self.spinner.label
                self._present(event)
            elif not isinstance(event, Stepped):
                self._post(event)

        turn = Turn(self.session, ticket, emit)
        self.spinner.restart(voice("shell.working"))
        self.last_outcome = outcome = await self._attempt(turn, work)
        if ticket.text:
            exchange = Exchange(
                conversation=self.session.conversation,
                at=began,
                text=ticket.text,
                summary="\n".join(gist),
                outcome=outcome,
                tokens=turn.tokens,
                money=turn.money,
            )
            try:
                conversations.record(self.session.home, exchange)
            except (Failure, OSError) as error:
                self._post(Said(reason("show.system_error", cause=str(error)), "warning"))

    async def _attempt(self, turn: Turn, work: Callable[[Turn], Awaitable[None]]) -> Outcome:
        try:
            await work(turn)
        except asyncio.CancelledError:
            if turn.ticket.stopped == "cancel" and not turn.run_id:
                turn.say("shell.cancelled", "warning")
            return "cancelled"
        except BadInput as error:
            turn.emit(Said(error.reason, "warning"))
            return "failed" if isinstance(error, Declined) else "not understood"
        except Failure as failure:
            turn.emit(Said(self.session.voice.failure(failure.code, failure.message), "warning"))
            return "failed"
        except OSError as error:
            turn.say("show.system_error", "warning", cause=str(error))
            return "failed"
        except ImportError as error:
            turn.say("shell.missing_module", "warning", name=error.name or "")
            return "failed"
        except Exception:  # a bug in one turn must not cost the person their conversation
            log = self.session.home.settings.folder / "shell-error.txt"
            with suppress(OSError, BadInput):
                (private_folder(log.parent) / log.name).write_text(traceback.format_exc(), "utf-8")
            turn.say("shell.bug", "warning", path=str(log))
            return "failed"
        return turn.outcome

    def _post(self, event: TurnEvent) -> None:
        self._held.append(event)
        if self.session.state.phase is Phase.IDLE:
            self._release_news()

    def _present(self, event: TurnEvent) -> None:
        if (renderable := render(event, self.session.voice)) is not None:
            self.write(drawn(renderable))
