"""Steering a run: answering, pausing, cancelling and rolling back."""

import asyncio
from contextlib import suppress

from cabaz.agents.list_matcher import WHICH_LINES
from cabaz.app.home import Home
from cabaz.app.report import find_run_id, follow_ups_of, latest_run_id, open_follow_up
from cabaz.app.verdicts import Watcher
from cabaz.grocery.values import Declined
from cabaz.messages import Voice
from cabaz.runtime import Question, Run


def at_work(home: Home, run_id: str | None) -> Run:
    """Any run by its id; by default the latest shopping run. That id covers its approval too."""
    run_id = run_id or find_run_id(home, None)
    return open_follow_up(home, run_id) or home.runtime.get(run_id)


def run_and_follow_ups(home: Home, run_id: str | None) -> list[str]:
    own = run_id or find_run_id(home, None)
    return [own, *(run.id for run in follow_ups_of(home, own))]


def needs_words(question: Question) -> bool:
    """Other questions are answered by putting something right, and then resuming."""
    return isinstance(question.context, dict) and question.context.get("code") == WHICH_LINES


def question_in_words(voice: Voice, question: Question) -> str:
    if needs_words(question):
        return voice("show.which_lines", lines=len(question.context["lines"]))
    return voice.failure(question.code or "", question.text)


def answer(home: Home, run_id: str | None, question_id: str | None, text: str, *, by: str) -> Run:
    """By default, the oldest open question. A run that nothing drives takes it up on `resume`."""
    run = at_work(home, run_id)
    if not (question_id := question_id or next((q.id for q in run.questions), None)):
        raise Declined("run.no_question", run=run.id)
    return home.runtime.answer(run.id, question_id, text, by=by)


def pause(home: Home, run_id: str | None, *, by: str) -> Run:
    return home.runtime.pause(at_work(home, run_id).id, by=by)


def cancel(home: Home, run_id: str | None, *, by: str) -> Run:
    """A live run's status changes a moment later, once its tools have stopped."""
    return home.runtime.cancel(at_work(home, run_id).id, by=by)


async def halted(home: Home, run: Run, seconds: float = 30) -> Run:
    """Wait, at most that long, for the process that drives a run to act on a pause or a cancel."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (run := home.runtime.get(run.id)).driven:
                await asyncio.sleep(0.05)
    return run


async def rollback(
    home: Home,
    run_id: str | None,
    step: int,
    *,
    why: str | None,
    by: str,
    watch: Watcher | None = None,
) -> Run:
    """Undo what the latest run did after a step, in the cart too, and leave it paused there."""
    async with home.at_the_shop("run.doing_undo") as deps:
        run = at_work(home, run_id)
        if run.id.partition(".")[0] != latest_run_id(home):
            raise Declined("run.not_latest", run=run.id)
        if run.id == latest_run_id(home) and follow_ups_of(home, run.id):
            raise Declined("run.past_rollback", run=run.id)
        return await home.runtime.rollback(
            run.id, step, reason=why, by=by, deps=deps, on_event=watch
        )
