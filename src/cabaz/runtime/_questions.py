"""Questions to a person. A task that must wait unwinds, so a waiting run needs no process."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import count, takewhile
from typing import Any

from cabaz.runtime._codec import digest, dumps, explain, fingerprint, loads
from cabaz.runtime._errors import Critical, Failure, NeedsUser
from cabaz.runtime._failures import fault
from cabaz.runtime._history import DIVERGED, Asked, Awaited
from cabaz.runtime._journal import Entry
from cabaz.runtime._scope import Scope
from cabaz.runtime._session import Session
from cabaz.runtime._waits import wait_in_step, wait_in_task

A_DAY = timedelta(hours=24)
MOST_SHOWN = 20


async def ask(
    scope: Scope, text: str, options: Sequence[str], context: object, expires: timedelta
) -> str:
    """Ask from a task's own code."""
    attempt = scope.attempt
    attempt.admit_step()
    body = {"text": text, "options": list(options), "context": context}
    try:
        key = attempt.key(f"{scope.prefix}question/{fingerprint(body)}")
    except ValueError as error:
        raise fault("bad_question", f"The context of a question: {explain(error)}") from None
    if key not in attempt.progress.questions:
        key = _format_1_key(scope, text, options, context) or key
    asked = _open_once(scope, key, body, expires, None)
    id = asked.question.data["question"]
    await wait_in_task(scope, key, Awaited((id,)), lambda: {"status": "received", "question": id})
    return _answer(attempt.session, asked, text)


async def confirm(scope: Scope, key: str, text: str, code: str, tool: str, arguments: str) -> bool:
    """Ask for a yes or a no from within a call."""
    context = {"tool": tool, "arguments": loads(arguments)}
    body = {"text": text, "options": ["yes", "no"], "context": context}
    asked = _open_once(scope, key, body, A_DAY, code)
    await wait_in_step(scope, Awaited((asked.question.data["question"],)))
    scope.attempt.gate()
    return _answer(scope.attempt.session, asked, text) == "yes"


def report_divergence(
    scope: Scope, unmatched: dict[str, Entry], failure: Failure | None
) -> tuple[str, Critical]:
    """Open the question with which a person lets a replay pass by the `unmatched` effects.

    `failure` is what the task ended in, if it kept to them only by replaying an old error.
    """
    attempt, session = scope.attempt, scope.attempt.session
    calls = [
        {
            "step": entry.step,
            "tool": entry.data.get("tool") or entry.data["graph"],
            "arguments": loads(session.load(entry, entry.input)),
        }
        for entry in list(unmatched.values())[:MOST_SHOWN]
    ]
    called = f"called {calls[0]['tool']} at step {calls[0]['step']}"
    if failure:
        message = (
            f"The task {attempt.name} failed again: {session.secrets.hide(failure.message)} It had"
            f" caught a failed call and then {called}, so that call was not retried. Put the cause"
            " right and resume the run, or answer continue to keep what was done and retry it."
        )
    else:
        message = (
            f"The task {attempt.name} {called}, and its replay does not. Nothing new was done."
            " Make its code repeatable and resume the run, or answer continue to keep what was"
            " done and go on, or roll back."
        )
    key = f"diverged/{session.history.step}"
    body = {"text": message, "options": ["continue"], "context": {"unmatched": calls}}
    fields = {"code": DIVERGED, "needs_user": True, "unmatched": list(unmatched)}
    _open(scope, key, body, A_DAY, fields)
    return attempt.progress.questions[key], Critical(DIVERGED, message)


def ask_for_help(scope: Scope, need: NeedsUser) -> str:
    """Open a question for this failure, or join the one that another branch has opened."""
    history = scope.attempt.session.history
    for asked in history.open_questions():
        data = asked.question.data
        if data.get("needs_user") and data["code"] == need.code:
            return str(data["question"])
    key = f"help/{history.step}"
    _open(scope, key, {"text": need.message}, A_DAY, {"code": need.code, "needs_user": True})
    return scope.attempt.progress.questions[key]


def expire_overdue(session: Session) -> None:
    if not session.history.asked:
        return
    for asked in session.history.open_questions():
        if asked.question.data["expires"] <= session.now():
            _expire(session, asked)


def timed_out(text: str) -> Failure:
    message = f"Nobody answered in time: {text} Resume the run to be asked again."
    return Failure("human_timeout", message, fixer="user")


def _answer(session: Session, asked: Asked, text: str) -> str:
    if asked.reply is None or asked.reply.data["status"] == "expired":
        raise timed_out(text)
    return str(loads(session.load(asked.reply, asked.reply.output)))


def _format_1_key(scope: Scope, text: str, options: Sequence[str], context: object) -> str | None:
    """The key of this question, if it was first asked when keys did not hold the context."""
    attempt, session = scope.attempt, scope.attempt.session
    stem, questions = f"{scope.prefix}ask/{digest(text, *options)}", attempt.progress.questions
    for key in takewhile(questions.__contains__, (f"{stem}/{n}" for n in count(1))):
        entry = session.history.asked[questions[key]].question
        shown = loads(session.secrets.hide_in_json(dumps(context)))
        same = loads(session.load(entry, entry.input))["context"] == shown
        if same and key not in attempt.taken_questions:
            attempt.taken_questions.add(key)
            return key
    return None


def _open_once(
    scope: Scope, key: str, body: dict[str, Any], expires: timedelta, code: str | None
) -> Asked:
    attempt = scope.attempt
    if key not in attempt.progress.questions:
        attempt.gate_entry()
        _open(scope, key, body, expires, {"code": code})
    return attempt.session.history.asked[attempt.progress.questions[key]]


def _expire(session: Session, asked: Asked) -> None:
    data = {"question": asked.question.data["question"], "status": "expired"}
    session.record("answer", data, check=lambda: asked.reply is None)


def _open(
    scope: Scope, key: str, body: dict[str, Any], expires: timedelta, fields: dict[str, Any]
) -> None:
    session = scope.attempt.session
    # The step makes the id new each time, so that a late answer cannot reach a later question.
    ids = (digest(session.log.run, str(session.history.step), *"x" * n)[:8] for n in count())
    question = next(id for id in ids if id not in session.history.asked)
    deadline = session.now() + expires.total_seconds()
    data = {"key": key, "question": question, "expires": deadline, **fields}
    scope.record("question", data, session.secrets.hide_in_json(dumps(body)))
