"""The commands for runs, on the journal and graph of a program that knows no groceries."""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from cabaz.app.journal.other_programs import load
from cabaz.cli.main import build
from cabaz.cli.terminal import voice
from cabaz.grocery.values import BadInput
from cabaz.runtime import Runtime

PROGRAM = '''
from contextlib import asynccontextmanager
from pathlib import Path

from cabaz.runtime import Graph, Runtime, tool
from cabaz.runtime.evals import Case, Outcome, Suite


@tool(effect="irreversible")
async def refund(ctx, name: str, euros: int) -> None:
    """Pay a customer back."""
    ctx.deps.write(f"{name} {euros}")


graph = Graph("refunds", input=int)


@graph.task()
async def pay(ctx) -> None:
    await ctx.call(refund, name="Inês", euros=ctx.input)


order = Graph("order")


@order.task()
async def ship(ctx) -> None:
    ctx.deps.write(str(await ctx.wait_for_signal("paid")))


drifting = Graph("drifting")


@tool(effect="mutate_local")
async def note(ctx, text: str) -> None:
    ctx.deps.write(text)


@drifting.task()
async def drift(ctx) -> None:
    await ctx.call(note, text=Path("unjournalled.txt").read_text())
    await ctx.ask("Well?")


@asynccontextmanager
async def ledger():
    with Path("ledger.txt").open("a", encoding="utf-8") as file:
        yield file


case = Case(id="asks", slices=["refunds"], expect={"status": "waiting"})
suite = Suite(name="refunds", version=1, hash="h", always={}, cases=[case])


async def attempt(case):
    async with Runtime("eval.db") as runtime:
        run = await runtime.run(graph, input=1)
    return Outcome({"status": run.status}, [run])
'''
RESUME = "resume --graph refunds:graph --deps refunds.py:ledger"


@pytest.fixture
async def folder(tmp_path, monkeypatch):
    """Holds the program and its journal, in which two runs wait for approval."""
    (tmp_path / "refunds.py").write_text(PROGRAM, "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CABAZ_LANGUAGE", "en")
    monkeypatch.setattr(sys, "path", [*sys.path])
    voice.cache_clear()
    async with Runtime("runs.db") as runtime:
        await runtime.run(load("refunds:graph"), "small", input=5)
        await runtime.run(load("refunds:graph"), "large", input=900)
    yield tmp_path
    del sys.modules["refunds"]
    voice.cache_clear()


def typed(command, expect=0):
    words = [*command.split(), "--journal", "runs.db"]
    done = CliRunner().invoke(build(), words, catch_exceptions=False)
    assert done.exit_code == expect, done.output
    assert not any(word in done.output.lower() for word in ("cart", "shop", "stock"))
    return done.output


def tables():
    with closing(sqlite3.connect("runs.db")) as database:
        return database.execute("SELECT name FROM sqlite_master").fetchall()


def test_a_run_is_approved_and_resumed_from_the_terminal(folder):
    before = tables()
    assert "refunds" in typed("runs")
    assert '{"name": "Inês", "euros": 900}' in typed("answer")
    assert "--question" in typed(f"{RESUME} small", expect=3)
    assert "cabaz resume small --journal runs.db" in typed("answer yes --run small")
    assert json.loads(typed(f"{RESUME} small --json"))["status"] == "success"
    assert (folder / "ledger.txt").read_text("utf-8") == "Inês 5"
    assert 'name="Inês" euros=5' in typed("trace small")
    assert "2 runs: 1 step" in typed("stats")
    assert tables() == before


def test_a_bare_yes_is_refused_while_several_questions_are_open(folder):
    with pytest.raises(BadInput, match="which_question"):
        typed("answer yes")
    (question,) = json.loads(typed("answer --run small --json"))["questions"]
    assert json.loads(typed(f"answer yes --question {question['id']} --json"))["run_id"] == "small"


def test_runs_are_paused_cancelled_and_stopped(folder):
    assert "Run large: paused" in typed("pause")
    assert "Run large: cancelled" in typed("cancel")
    typed("answer yes")
    assert "--release --journal runs.db" in typed("stop")
    assert "kill switch" in typed(RESUME, expect=3)
    typed("stop --release")
    assert "Run small: done" in typed(RESUME)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("", "needs_both"),
        ("--graph refunds", "bad_name"),
        ("--graph nowhere:graph", "cannot_load"),
        ("--graph refunds:ledger", "wrong_kind"),
        ("--graph cabaz.agents.coordinator:shopping", "other_graph"),
        ("--graph refunds:graph --deps refunds:tool", "bad_deps"),
    ],
)
def test_what_cannot_be_loaded_is_named(folder, options, code):
    with pytest.raises(BadInput, match=code):
        typed(f"resume {options}")


def start(name):
    async def main():
        async with Runtime("runs.db") as runtime, load("refunds:ledger")() as ledger:
            await runtime.run(load(f"refunds:{name}"), name, deps=ledger)

    asyncio.run(main())
    return f"resume --graph refunds:{name} --deps refunds:ledger"


def test_a_signal_reaches_the_run_that_waits_for_it(folder):
    resume = start("order")
    assert "waits for a signal: paid" in typed(resume, expect=3)
    for wrong, code in ("paid {", "not_json"), ("payed 1", "which_run"):
        with pytest.raises(BadInput, match=code):
            typed(f"signal {wrong}")
    typed('signal paid {"euros":12}')
    typed(resume)
    assert (folder / "ledger.txt").read_text() == "{'euros': 12}"


def test_a_diverged_replay_is_resolved_by_answering_it(folder):
    (folder / "unjournalled.txt").write_text("a")
    resume = start("drifting")
    typed("answer fine --run drifting")
    (folder / "unjournalled.txt").write_text("b")
    shown = typed(resume, expect=1)
    assert "(continue)" in shown and '{"text": "a"}' in shown
    assert (folder / "ledger.txt").read_text() == "a"
    typed("answer continue --run drifting")
    typed(resume)
    assert (folder / "ledger.txt").read_text() == "ab"


def test_eval_runs_a_suite_of_ones_own(folder):
    words = ["eval", "--suite", "refunds:suite", "--max-steps-to-success", "3", "--json"]
    done = CliRunner().invoke(build(), words, catch_exceptions=False)
    report = json.loads(done.stdout)
    assert (done.exit_code, report["suite"], [*report["by_steps"]]) == (0, "refunds", ["0-5"])
