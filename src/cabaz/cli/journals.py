"""Opens and reports on runs: the household's, or another program's with `--journal FILE`."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import typer

from cabaz.app.journal.other_programs import load, open_deps, open_journal
from cabaz.app.settings import chosen_household
from cabaz.basket.control import question_in_words
from cabaz.cli.terminal import console, print_json, voice
from cabaz.grocery.values import BadInput, Declined
from cabaz.messages import Voice, plain
from cabaz.runtime import Graph, Run, Runtime


class ProgramVoice(Voice):
    """Wording for another program's runs: it mentions no cart, and leaves errors untranslated."""

    def __call__(self, code: str, /, **args: object) -> str:
        own = f"program.{code.partition('.')[2]}"
        return super().__call__(own if self.knows(own) else code, **args)

    def failure(self, code: str, message: str) -> str:
        return message


def voice_for(journal: Path | None) -> Voice:
    return ProgramVoice(voice().language, voice().program) if journal else voice()


def say_for(journal: Path | None, code: str, /, **args: object) -> None:
    words = voice_for(journal)(code, file=journal, **args)
    console().print(plain(words), soft_wrap=True)


def with_runtime(journal: Path | None, work: Callable[[Runtime], Any]) -> Any:
    """Do one command's work on a journal file, or else on the household's own journal."""
    if journal is None:
        from cabaz.cli.opening import with_home

        return with_home(lambda home: work(home.runtime))

    async def main() -> Any:
        async with open_journal(journal, chosen_household()) as runtime:
            result = work(runtime)
            return await result if isinstance(result, Awaitable) else result

    return asyncio.run(main())


def with_run(
    journal: Path | None,
    run_id: str | None,
    work: Callable[[Runtime, Run], Any],
    prefer: Callable[[Run], object] = bool,
) -> Any:
    """Do one command's work on a run. A file's default is its newest that `prefer` holds for."""
    if journal is None:
        from cabaz.basket.control import active_run
        from cabaz.cli.opening import with_home

        return with_home(lambda home: work(home.runtime, active_run(home, run_id)))

    def chosen(runtime: Runtime) -> Run:
        if run_id:
            return runtime.get(run_id)
        if not (runs := runtime.runs()):
            raise Declined("program.none_yet", file=str(journal))
        return next(filter(prefer, runs), runs[0])

    return with_runtime(journal, lambda runtime: work(runtime, chosen(runtime)))


def resume_program(
    journal: Path | None,
    run_id: str | None,
    graphs: Sequence[str],
    deps: str | None,
    *,
    as_json: bool,
) -> None:
    """Resume a run of another program's graph, and exit as its status says."""
    from cabaz.cli.interactive import EXIT_CODES

    if not (journal and graphs):
        raise BadInput("program.needs_both")
    # Outside the event loop, since importing a module may start one.
    loaded = {graph.name: graph for graph in map(partial(load, kind=Graph), graphs)}
    source = load(deps) if deps else None

    async def resume(runtime: Runtime, run: Run) -> Run:
        if run.graph not in loaded:
            raise BadInput("program.other_graph", run=run.id, graph=run.graph)
        runtime.register(*loaded.values())
        async with open_deps(source) as opened:
            return await runtime.resume(run.id, deps=opened)

    def unfinished(run: Run) -> bool:
        return run.graph in loaded and run.status in (*EXIT_CODES.keys() - {"cancelled"}, "pending")

    run = with_run(journal, run_id, resume, unfinished)
    report(journal, run, as_json=as_json)
    raise typer.Exit(EXIT_CODES.get(run.status, 0))


def summary(run: Run) -> dict[str, object]:
    fields = {"graph", "status", "created_at", "updated_at", "step", "spend", "questions", "error"}
    return {"run_id": run.id, **run.model_dump(include=fields | {"gaps", "signals", "wake_at"})}


def report(journal: Path | None, run: Run, *, as_json: bool) -> None:
    """Say where a run stands, and what a person can do next."""
    from cabaz.display.journal import status_in_words

    if as_json:
        print_json(summary(run))
        return
    words, say = voice_for(journal), partial(say_for, journal)
    if journal:
        say("program.stands", run=run.id, status=status_in_words(run, words))
    else:
        say("show.status", run=run.id, status=f"status.{run.status}")
    in_a_question = journal and run.error and run.error.message in (q.text for q in run.questions)
    if run.error and (run.status == "failed" or journal) and not in_a_question:
        say("journal.error", message=words.failure(run.error.code, run.error.message))
    if journal:
        for gap in run.gaps:
            say("program.gap", task=gap.task, message=gap.message)
        if run.signals:
            say("program.awaits", names=", ".join(run.signals))
        list_questions(journal, run)
        if run.questions:
            say("program.how_to_answer", question=run.questions[0].id)
        elif run.status in ("waiting", "paused", "failed"):
            say("program.how_to_resume", run=run.id)
    elif run.status in ("waiting", "paused", "cancelled", "awaiting-user-approval"):
        say(f"journal.next_{run.status}")


def list_questions(journal: Path | None, run: Run) -> None:
    for asked in run.questions:
        options = f" ({' / '.join(asked.options)})" if asked.options else ""
        words = question_in_words(voice_for(journal), asked)
        console().print(plain(f"{asked.id}  {words}{options}"), soft_wrap=True)
        about_a_call = isinstance(asked.context, dict) and "tool" in asked.context
        if journal and asked.context is not None and not about_a_call:
            context = json.dumps(asked.context, ensure_ascii=False)
            console().print(plain(f"{' ' * len(asked.id)}  {context}"), soft_wrap=True)
