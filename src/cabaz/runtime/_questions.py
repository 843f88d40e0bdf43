"""Questions to a person. A task that must wait unwinds, so a waiting run needs no process."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from cabaz.runtime._codec import digest, dumps
from cabaz.runtime._errors import Failure, NeedsUser
from cabaz.runtime._failures import Suspend
from cabaz.runtime._history import Asked
from cabaz.runtime._scope import Scope
from cabaz.runtime._session import Session

A_DAY = timedelta(hours=24)


def ask(
    scope: Scope,
    key: str,
    text: str,
    options: Sequence[str] = (),
    context: object = None,
    expires: timedelta = A_DAY,
    code: str | None = None,
) -> str:
    attempt = scope.attempt
    session = attempt.session
    if key not in attempt.progress.questions:
        attempt.gate()
        body = {"text": text, "options": list(options), "context": context}
        _open(scope, key, body, expires, {"code": code})
    question = attempt.progress.questions[key]
    reply = session.history.asked[question].reply
    if reply is None:
        attempt.awaited.append(question)
        raise Suspend
    if reply.data["status"] == "expired":
        raise timed_out(text)
    return str(json.loads(session.load(reply, reply.output)))


def confirm(scope: Scope, key: str, text: str, code: str, tool: str, arguments: str) -> bool:
    context = {"tool": tool, "arguments": json.loads(arguments)}
    return ask(scope, key, text, ("yes", "no"), context, code=code) == "yes"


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


def _expire(session: Session, asked: Asked) -> None:
    data = {"question": asked.question.data["question"], "status": "expired"}
    session.record("answer", data, check=lambda: asked.reply is None)


def _open(
    scope: Scope, key: str, body: dict[str, Any], expires: timedelta, fields: dict[str, Any]
) -> None:
    session = scope.attempt.session
    # The step makes the id new each time, so that a late answer cannot reach a later question.
    question = digest(session.log.run, str(session.history.step))[:8]
    deadline = session.now() + expires.total_seconds()
    data = {"key": key, "question": question, "expires": deadline, **fields}
    scope.record("question", data, session.secrets.hide_in_json(dumps(body)))
