"""The part of `Runtime` that is a person's to use. No task or tool may."""

from collections.abc import Container
from datetime import timedelta
from functools import partial
from typing import Any

from cabaz.runtime._codec import Codec, dumps, explain
from cabaz.runtime._failures import Refused
from cabaz.runtime._graph import Graph
from cabaz.runtime._history import History, day_of
from cabaz.runtime._host import inside_task
from cabaz.runtime._journal import HOUSEHOLD
from cabaz.runtime._log import Log
from cabaz.runtime._reading import Reading
from cabaz.runtime._values import BUILT_IN, CLOSED, GOING, HALTED, Run

MAX_ANSWER = 100_000
MAX_SIGNAL = 1_000_000


class Control(Reading):
    def answer(self, id: str, question: str, answer: str, *, by: str = "person") -> Run:
        """Give an `answer` to the `question` with that id in run `id`. `by` names who did.

        The first answer wins. A run that no process is driving takes it up when it is next driven.
        """
        self._only_a_person("answer a question")
        log = self._log(id)
        asked = log.history.asked.get(question)
        if asked is None:
            raise Refused("unknown_question", f"Run {id} has no question {question!r}.")
        if len(answer) > MAX_ANSWER:
            raise Refused("bad_answer", f"An answer holds at most {MAX_ANSWER:,} characters.")
        if (options := log.question(asked).options) and answer not in options:
            alike = [each for each in options if each.casefold() == answer.strip().casefold()]
            if len(alike) != 1:
                raise Refused("bad_answer", f"Answer with one of: {', '.join(options)}.")
            answer = alike[0]

        def check() -> None:
            if asked.reply and asked.reply.data.get("status") == "answered":
                first = asked.reply.data["by"]
                raise Refused("already_answered", f"That was already answered, by {first}.")
            if self._host.clock.now().timestamp() >= asked.question.data["expires"]:
                raise Refused("question_expired", "That question has expired. Resume the run.")
            if not any(each is asked for each in log.history.open_questions()):
                raise Refused("question_closed", "The run no longer needs that answer.")

        data = {"question": question, "status": "answered", "by": by}
        log.append("answer", data, None, dumps(self._host.secrets.hide(answer)), check=check)
        return self.get(id)

    def signal(
        self,
        id: str,
        name: str,
        value: object = None,
        *,
        by: str = "person",
        key: str | None = None,
    ) -> Run:
        """Send run `id` a signal. It is kept until a `ctx.wait_for_signal(name)` receives it.

        `value` is JSON data or a pydantic model, and `by` names the sender in the trace. A signal
        with the `name` and `key` of an earlier one is dropped, so give a webhook's event id there.
        """
        self._only_a_person("send a signal")
        log = self._log(id)
        try:
            text = self._host.secrets.hide_in_json(Codec(Any).encode(value))
        except ValueError as error:
            raise Refused("bad_signal", f"The signal's value: {explain(error)}") from None
        if not 0 < len(name) <= 200 or len(text) > MAX_SIGNAL:
            limits = f"a name of 1 to 200 characters, and at most {MAX_SIGNAL:,} of JSON"
            raise Refused("bad_signal", f"A signal has {limits}.")

        def check() -> bool:
            sent = (e.data for e in log.history.entries if e.kind == "signal")
            if key is not None and any((d["name"], d["key"]) == (name, key) for d in sent):
                return False
            if log.history.status in CLOSED or log.history.outcome:
                raise Refused("run_over", f"Run {id} is over, so it takes no signal.")
            return True

        log.append("signal", {"name": name, "key": key, "by": by}, None, text, check=check)
        return self.get(id)

    def update(
        self,
        graph: Graph,
        id: str,
        /,
        *,
        by: str = "person",
        expect: int | None = None,
        **fields: object,
    ) -> int:
        """Change these `fields` of the state of run `id` of `graph`, and return its new version.

        With `expect`, it is refused unless the state is still at that version. `by` names who did.
        """
        self._only_a_person("change the state in a person's name")
        log = self._log(id, graph)
        update = self._host.secrets.hide_in_json(graph.state.encode(fields))

        def check() -> None:
            state = self.state(graph, id)
            if log.history.status in CLOSED:
                raise Refused("run_over", f"Run {id} is over, so its state cannot change.")
            _expect(log.history, expect)
            graph.state.check(state, update)

        log.append("state", {"by": by, "fields": list(fields)}, None, update, check=check)
        return log.history.state_version

    def conclude(
        self, id: str, outcome: str, *, by: str = "person", expect: int | None = None
    ) -> Run:
        """Move run `id` from one named outcome to another `outcome`, such as "approved".

        `by` and `expect` are as for `update`.
        """
        self._only_a_person("conclude a run")
        log = self._log(id)
        reserved = {task["ends_as"] for task in log.history.shape.values()}
        if outcome in (*BUILT_IN, *reserved) or not outcome:
            raise Refused("outcome_refused", f"A run cannot be concluded as {outcome!r}.")

        def check() -> None:
            if (status := log.history.status) in BUILT_IN:
                raise Refused("not_at_outcome", f"Run {id} is {status}, with nothing to conclude.")
            _expect(log.history, expect)

        log.append("run", {"status": outcome, "by": by}, check=check)
        return self.get(id)

    def pause(self, id: str, *, by: str = "person") -> Run:
        """Stop run `id` before its next step. Tools in flight finish. `by` names who asked."""
        return self._halt(id, "paused", by, GOING)

    def cancel(self, id: str, *, by: str = "person") -> Run:
        """Stop run `id` for good, once its tools have really stopped. `by` names who asked."""
        return self._halt(id, "cancelled", by, (*GOING, *HALTED))

    def stop(self, *, by: str = "person") -> None:
        """Turn the kill switch on: every run halts before its next effect. `by` names who did."""
        self._host.switch.note("switch", {"status": "stopped", "by": by})

    def release(self, *, by: str = "person") -> None:
        """Turn the kill switch off. Halted runs stay paused until resumed. `by` names who did."""
        self._only_a_person("release the kill switch")
        self._host.switch.note("switch", {"status": "released", "by": by})

    def prune(self, older_than: timedelta, *, keep: Container[str] = ()) -> list[str]:
        """Delete the runs that ended longer ago than `older_than`, and return their ids.

        Those that are paused or await a person stay, and so do the ids in `keep`.
        """
        self._only_a_person("delete runs")
        now, old = self._host.clock.now(), []
        with self._host.journal.database.transaction():
            for run in self.runs():
                is_old = run.updated_at <= now - older_than and run.id not in keep
                if is_old and self._or_skip(run.id, self._has_ended):
                    old.append(run.id)
            self._host.journal.delete(old, spending_before=day_of(now.timestamp()))
        if old:
            self._host.journal.database.scrub()
        return old

    def delete_damaged(self) -> list[str]:
        """Delete the runs that `damaged` names. A SQLite journal is first copied beside itself."""
        self._only_a_person("delete runs")
        journal = self._host.journal
        with journal.database.transaction():
            if ids := self.damaged():
                journal.database.back_up(f"damaged-{self._host.clock.now():%Y%m%d-%H%M%S}")
                journal.delete(ids, spending_before=0)
        return ids

    def forget(self) -> None:
        """Delete everything that the journal holds about this household."""
        self._only_a_person("delete runs")
        with self._host.journal.database.transaction():
            if live := [run.id for run in self.runs() if run.driven]:
                raise Refused("run_busy", f"Run {live[0]} is going on. Cancel it first.")
            self._host.journal.delete([HOUSEHOLD, *(id for id, _ in self._index())], 2**31 - 1)
        self._host.journal.database.scrub()

    def _has_ended(self, id: str) -> bool:
        run = self.get(id)
        held = {task["ends_as"] for task in self._log(run.id).history.shape.values()}
        return run.status not in (*GOING, "interrupted", "paused", *held)

    def _halt(self, id: str, status: str, by: str, applies_to: tuple[str, ...]) -> Run:
        self._only_a_person("pause or cancel a run")
        while True:
            run = self.get(id)
            log = self._log(id)
            if log.history.status not in applies_to:
                return self.get(id)
            # A live driver is asked, so that it can stop its tools before the status changes.
            if log.append(
                "request" if run.driven else "run",
                {"status": status, "by": by},
                check=partial(_still, log, run),
            ):
                return self.get(id)

    def _only_a_person(self, act: str) -> None:
        if violate := inside_task.get():
            refusal = Refused("not_a_person", f"A task or tool may not {act}.")
            violate(refusal)
            raise refusal


def _still(log: Log, run: Run) -> bool:
    """Whether the status is as it was seen. A busy driver's other entries do not matter."""
    return not any(entry.kind == "run" for entry in log.history.entries[run.step :])


def _expect(history: History, version: int | None) -> None:
    if version not in (None, history.state_version):
        message = f"The state is now at version {history.state_version}, not {version}. Look again."
        raise Refused("state_changed", message)
