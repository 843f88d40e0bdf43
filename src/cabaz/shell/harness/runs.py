"""The commands that drive a shopping run: from drafting the cart to approving it."""

import asyncio
import re
from collections.abc import Awaitable

from cabaz.agents.state import Request
from cabaz.app.home import make_request
from cabaz.app.settings import euros
from cabaz.basket import control, runs, verdicts
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import Report, report
from cabaz.basket.status import UNFINISHED, Status
from cabaz.basket.view import require_something_to_approve, totals_of
from cabaz.grocery.language.intents import Intent
from cabaz.grocery.language.plans import read_plan
from cabaz.grocery.values import Declined
from cabaz.grocery.vocabulary import vocabulary
from cabaz.shell.events import Listed, Reported
from cabaz.shell.harness.turn import BY, Turn
from cabaz.shell.state import Question

_CANCEL_PATIENCE = 10


async def run(turn: Turn, words: str) -> None:
    """The words may give a slot, a budget and a period, and ask for a dry run or the background."""
    said = {}
    plan, words = read_plan(words)
    for name, pattern in vocabulary("phrases")["run"].items():
        if found := re.search(pattern, words, re.IGNORECASE):
            said[name], words = found[found.lastindex or 0], words.replace(found[0], " ")
    home = turn.home
    request = make_request(
        home,
        slot=" ".join(words.split()).strip(" ,\"'"),
        budget=euros(said["budget"]) if "budget" in said else None,
        dry_run="dry_run" in said,
        plan=plan,
    )
    refuse_if_busy(turn)
    if wanted := request.shopping_list:
        turn.say("shell.with_list", "hint", lines=len(wanted.open_lines))
    if "background" in said:
        turn.session.state.send_to_background()
    turn.session.last_change = None
    await _see_through(turn, runs.prepare(home, request, turn.watch))


async def draft_for_plan(turn: Turn, intent: Intent) -> None:
    """Draft a top-up, or for another period, with the list and wishes of any waiting draft."""
    refuse_if_busy(turn)
    plan, _ = read_plan(intent.words)
    was = report(turn.home).request if turn.has_draft else Request()
    request = make_request(
        turn.home,
        was.shopping_list,
        slot=was.slot,
        budget=was.budget,
        dry_run=was.dry_run,
        plan=plan,
    )
    if not await turn.confirm("period.draft_again" if turn.has_draft else "period.draft_now"):
        return turn.say("period.not_drafted")
    turn.session.last_change = None
    await _see_through(turn, runs.prepare(turn.home, request, turn.watch))
    return None


async def resume(turn: Turn, run_id: str) -> None:
    refuse_if_busy(turn)
    await _see_through(turn, runs.resume(turn.home, run_id or None, turn.watch))


async def review(turn: Turn, words: str) -> None:
    run_id = " ".join(word for word in words.split() if word != "--all")
    shown = report(turn.home, run_id or None)
    show(turn, shown, everything="--all" in words.split())
    if turn.session.open_page and shown.status == Status.IN_REVIEW:
        turn.say("show.page_open", "link", link=await turn.session.open_page())


async def approve(turn: Turn, _: str) -> None:
    refuse_if_busy(turn)
    shown = report(turn.home)
    if not shown.pack or shown.status != Status.IN_REVIEW:
        raise Declined("run.not_awaiting", run=shown.run_id, status=shown.status.message)
    require_something_to_approve(shown)
    if not _has_seen(turn, shown):
        turn.emit(Reported(shown))
        turn.session.seen = (shown.run_id, shown.version)
    if not await turn.confirm("shell.approve", **totals_of(shown.pack).in_words):
        return turn.say("show.not_approved")
    approval = verdicts.approve(
        turn.home, shown.run_id, version=shown.version, by=BY, watch=turn.watch
    )
    if (await _see_through(turn, approval)).status == Status.IN_REVIEW:
        turn.say("shell.brought_back", "warning")
    return None


async def undo(turn: Turn, _: str) -> None:
    refuse_if_busy(turn)
    run_id = report(turn.home).run_id
    if await turn.confirm("shell.undo"):
        await _see_through(turn, verdicts.undo(turn.home, run_id, by=BY, watch=turn.watch))
    else:
        turn.say("shell.not_undone")


async def login(turn: Turn, _: str = "") -> None:
    refuse_if_busy(turn)
    turn.say("show.opening_window", "hint")
    await runs.sign_in(turn.home)
    turn.say("show.signed_in", "good")


async def cancel(turn: Turn, run_id: str) -> None:
    """What is in this shell's background, or a run of any process and any day."""
    home = turn.home
    if not run_id and (stopping_here := turn.session.state.cancel_background()):
        await asyncio.wait(stopping_here)
        return
    active_run = control.active_run(home, run_id or None) if run_id or latest_run_id(home) else None
    if not active_run or active_run.status not in UNFINISHED:
        turn.say("shell.nothing_to_cancel")
        return
    stopping = await control.halted(
        home.runtime, control.cancel(home, active_run.id, by=BY), _CANCEL_PATIENCE
    )
    turn.say("show.status", run=stopping.id, status=f"status.{stopping.status}")


def show(turn: Turn, shown: Report, *, everything: bool = False) -> None:
    if shown.pack and shown.status == Status.IN_REVIEW and turn.ticket.in_background:
        # A page of tables would bury whatever the person has gone on to do.
        turn.say("watch.prepared", "good", lines=len(shown.pack.wanted), total=shown.pack.total)
        return
    turn.emit(Reported(shown, everything))
    if shown.status == Status.IN_REVIEW:
        turn.session.seen = (shown.run_id, shown.version)
        turn.say("shell.after_review", "hint")


def refuse_if_busy(turn: Turn) -> None:
    if any(ticket is not turn.ticket for ticket in turn.session.state.background):
        raise Declined("shell.busy")


def _has_seen(turn: Turn, shown: Report) -> bool:
    """Edits made here were shown one by one. Anyone else's were not."""
    run_id, version = turn.session.seen or ("", 1)
    return run_id == shown.run_id and all(edit.by == BY for edit in shown.edits[version - 1 :])


async def _see_through(turn: Turn, work: Awaitable[Report]) -> Report:
    """Drive it, helping it over what only a person can settle, and show where it ends."""
    try:
        shown = await work
        while shown.status == Status.WAITING and await _helped(turn, shown):
            shown = await runs.resume(turn.home, shown.run_id, turn.watch)
    except asyncio.CancelledError:
        # Its tools have stopped by now. Leaving the shell keeps the run, to be resumed.
        if turn.ticket.stopped == "cancel" and turn.run_id:
            if turn.home.runtime.cancel(turn.run_id, by=BY).status == "cancelled":
                turn.say("shell.run_cancelled", "warning")
            else:
                turn.say("shell.too_late", "warning", status=f"status.{report(turn.home).status}")
        raise
    if shown.run.error:
        turn.outcome = "failed"
    elif shown.status in UNFINISHED:
        turn.outcome = "waiting"
    show(turn, shown)
    return shown


async def _helped(turn: Turn, shown: Report) -> bool:
    if turn.ticket.in_background:
        return False
    if runs.needs_sign_in(shown):
        if agreed := await turn.confirm("shell.sign_in_again"):
            await login(turn)
        return agreed
    for question in filter(control.needs_words, shown.run.questions):
        turn.emit(Listed([(str(n), text) for n, text in enumerate(question.context["lines"], 1)]))
        asked = control.question_in_words(turn.session.voice, question)
        if answer := await turn.ask(Question(asked, "text")):
            control.answer(turn.home, shown.run_id, question.id, answer, by=BY)
            return True
    return False
