"""Answers, pauses, cancels and rolls back a run."""

import asyncio
import json
from contextlib import suppress

from cabaz.agents.list_matcher import WHICH_LINES
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import find_run_id, follow_ups_of, latest_run_id, open_follow_up
from cabaz.basket.verdicts import Watcher
from cabaz.grocery.values import Declined
from cabaz.messages import Voice
from cabaz.runtime import Question, Run, Runtime


def active_run(basket: Basket, run_id: str | None) -> Run:
    """Return the run with this id, or its open approval or undo. By default, the latest shop's."""
    run_id = run_id or find_run_id(basket, None)
    return open_follow_up(basket, run_id) or basket.runtime.get(run_id)


def run_and_follow_ups(basket: Basket, run_id: str | None) -> list[str]:
    own = run_id or find_run_id(basket, None)
    return [own, *(run.id for run in follow_ups_of(basket, own))]


def needs_words(question: Question) -> bool:
    """Whether the person must type the answer, rather than put something right and resume."""
    return isinstance(question.context, dict) and question.context.get("code") == WHICH_LINES


def question_in_words(voice: Voice, question: Question) -> str:
    """Return a question as every surface shows it. One about a call shows the call's arguments."""
    if needs_words(question):
        return voice("show.which_lines", lines=len(question.context["lines"]))
    words = voice.failure(question.code or "", question.text)
    context = question.context if isinstance(question.context, dict) else {}
    if "tool" in context and context.get("arguments"):
        arguments = json.dumps(context["arguments"], ensure_ascii=False)
        return voice("journal.with_arguments", question=words, arguments=arguments)
    return words


def answer(
    basket: Basket, run_id: str | None, question_id: str | None, text: str, *, by: str
) -> Run:
    """Answer a question, by default the oldest open one. A stopped run goes on at `resume`."""
    run = active_run(basket, run_id)
    if not (question_id := question_id or next((q.id for q in run.questions), None)):
        raise Declined("run.no_question", run=run.id)
    return basket.runtime.answer(run.id, question_id, text, by=by)


def pause(basket: Basket, run_id: str | None, *, by: str) -> Run:
    return basket.runtime.pause(active_run(basket, run_id).id, by=by)


def cancel(basket: Basket, run_id: str | None, *, by: str) -> Run:
    """Cancel a run. A live run's status changes a moment later, once its tools have stopped."""
    return basket.runtime.cancel(active_run(basket, run_id).id, by=by)


async def halted(runtime: Runtime, run: Run, seconds: float = 30) -> Run:
    """Wait a limited time for the process that drives a run to act on a pause or a cancel."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while (run := runtime.get(run.id)).driven:
                await asyncio.sleep(0.05)
    return run


async def rollback(
    basket: Basket,
    run_id: str | None,
    step: int,
    *,
    why: str | None,
    by: str,
    watch: Watcher | None = None,
) -> Run:
    """Undo what the latest run did after a step, in the cart too, and leave it paused there."""
    async with basket.lock_cart("run.doing_undo") as deps:
        run = active_run(basket, run_id)
        if run.id.partition(".")[0] != latest_run_id(basket):
            raise Declined("run.not_latest", run=run.id)
        if run.id == latest_run_id(basket) and follow_ups_of(basket, run.id):
            raise Declined("run.past_rollback", run=run.id)
        return await basket.runtime.rollback(
            run.id, step, reason=why, by=by, deps=deps, on_event=watch
        )
