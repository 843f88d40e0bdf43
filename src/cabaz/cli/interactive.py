"""Runs a shopping command at the terminal: progress, questions, the report and the page."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import typer

from cabaz.app.home import Home
from cabaz.basket import control, runs
from cabaz.basket.report import Report
from cabaz.basket.status import Status
from cabaz.basket.verdicts import Watcher
from cabaz.cli.opening import open_in_browser, with_home
from cabaz.cli.terminal import (
    FAILED,
    WAITING,
    console,
    is_attended,
    print_json,
    say,
    voice,
)
from cabaz.display.json_report import report_as_json
from cabaz.display.progress import live_progress
from cabaz.display.review import review
from cabaz.runtime import Failure

Action = Callable[[Home, Watcher], Awaitable[Report]]
MOST_ROUNDS_OF_HELP = 4
EXIT_CODES = {
    **dict.fromkeys(
        (Status.FAILED, Status.CANCELLED, Status.BUDGET_EXHAUSTED, Status.PARTLY_UNDONE), FAILED
    ),
    **dict.fromkeys((Status.WAITING, Status.PAUSED, Status.INTERRUPTED), WAITING),
}


def run_interactively(
    action: Action, *, as_json: bool, page: bool = False, everything: bool = False
) -> None:
    """Run an action, print its report and exit. With `page`, also open the review page."""
    person_is_here = is_attended() and not as_json

    async def work(home: Home) -> Report:
        shown = await _watched(home, action)
        for _ in range(MOST_ROUNDS_OF_HELP if person_is_here else 0):
            if shown.status != Status.WAITING or not await _helped(home, shown):
                break
            shown = await _watched(home, lambda home, watch: runs.resume(home, None, watch))
        show(shown, as_json=as_json, everything=everything)
        if page and person_is_here and shown.status == Status.IN_REVIEW:
            await _serve_until_stopped(home)
        return shown

    raise typer.Exit(EXIT_CODES.get(with_home(work).status, 0))


def show(shown: Report, *, as_json: bool, everything: bool = False) -> None:
    if as_json:
        print_json(report_as_json(shown, voice()))
        return
    console().print(review(shown, voice(), everything=everything), crop=False)
    if shown.status == Status.IN_REVIEW:
        say("show.commands")
    elif any(control.needs_words(question) for question in shown.run.questions):
        say("show.how_to_answer")


async def _watched(home: Home, action: Action) -> Report:
    try:
        with live_progress(console(stderr=True), voice()) as watch:
            return await action(home, watch)
    except asyncio.CancelledError:
        console(stderr=True).print(voice()("show.interrupted"))
        raise


async def _helped(home: Home, shown: Report) -> bool:
    if runs.needs_sign_in(shown):
        say("show.opening_window")
        try:
            await runs.sign_in(home)
        except Failure as failure:
            console(stderr=True).print(voice().failure(failure.code, failure.message))
            return False
        return True
    for question in shown.run.questions:
        if control.needs_words(question):
            answer = typer.prompt(control.question_in_words(voice(), question))
            control.answer(home, shown.run_id, question.id, answer, by="terminal")
            return True
    return False


async def _serve_until_stopped(home: Home) -> None:
    from cabaz.web.server import serving

    async with serving(home) as server:
        say("show.page_open", link=server.link)
        say("show.page_stop")
        await open_in_browser(server.link)
        with suppress(asyncio.CancelledError):  # Ctrl-C is how this ends
            await asyncio.Event().wait()
