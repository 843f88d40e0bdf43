"""A chain of durable steps on cabaz, on bare SQLite, and on LangGraph and DBOS.

The peers are in benchmarks/requirements.txt. Install them anywhere, and give that Python:

    python benchmarks/runtime.py [PEERS_PYTHON]

Every engine commits each step to SQLite in WAL mode with synchronous=FULL, in a process of its
own. Start-up is not timed. Rounds are interleaved, and the best of each engine counts.
"""

import asyncio
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import TypedDict

STEPS = 2000
ROUNDS = 3


def payload(n, size):
    return f"{n:08}".ljust(size, "x")


def durable(file):
    connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA synchronous = FULL")
    return connection


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def on_sqlite(file, steps, size):
    with closing(durable(file)) as connection:
        connection.execute("CREATE TABLE steps (n INTEGER PRIMARY KEY, value TEXT)")
        insert = "INSERT INTO steps VALUES (?, ?)"
        return timed(
            lambda: [connection.execute(insert, (n, payload(n, size))) for n in range(steps)]
        )


def on_cabaz(file, steps, size, **declared):
    from cabaz.runtime import Budget, Graph, Runtime, tool

    @tool(**declared or {"effect": "read"})
    async def step(n: int) -> str:
        return payload(n, size)

    graph = Graph("chain", input=int, budget=Budget(steps=steps))

    @graph.task()
    async def chain(ctx) -> None:
        for n in range(ctx.input):
            await ctx.call(step, n=n)

    def run(length):
        assert asyncio.run(runtime.run(graph, input=length)).spend.steps == length

    with closing(Runtime(file)) as runtime:
        run(1)
        return timed(lambda: run(steps))


def on_cabaz_writes(file, steps, size):
    return on_cabaz(file, steps, size, effect="mutate_external", idempotent=True)


def on_langgraph(file, steps, size):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    class State(TypedDict):
        left: int
        value: str

    graph = StateGraph(State)
    graph.add_node("step", lambda s: {"left": s["left"] - 1, "value": payload(s["left"], size)})
    graph.add_edge(START, "step")
    graph.add_conditional_edges("step", lambda s: "step" if s["left"] else END)
    chain = graph.compile(checkpointer=SqliteSaver(durable(file)))

    def run(length):
        config = {"configurable": {"thread_id": str(length)}, "recursion_limit": length + 10}
        assert chain.invoke({"left": length}, config, durability="sync")["left"] == 0

    run(1)
    return timed(lambda: run(steps))


def on_dbos(file, steps, size):
    from dbos import DBOS

    durable(file).close()  # WAL stays with the file, and FULL is SQLite's default.
    DBOS(config={"name": "chain", "system_database_url": f"sqlite:///{file}", "log_level": "ERROR"})

    @DBOS.step()
    def step(n):
        return payload(n, size)

    @DBOS.workflow()
    def chain(length):
        for n in range(length):
            step(n)

    DBOS.launch()
    chain(1)
    seconds = timed(lambda: chain(steps))
    DBOS.destroy()
    return seconds


def measure(engine, steps=STEPS, size=8, python=sys.executable):
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [python, __file__, "--one", engine, f"{folder}/chain.db", str(steps), str(size)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True)
        stored = sum(file.stat().st_size for file in Path(folder).glob("chain.db*"))
        return json.loads(done.stdout.splitlines()[-1]), stored / 1e6


def main(peers=sys.executable):
    engines = dict.fromkeys(["sqlite", "cabaz", "cabaz_writes"], sys.executable)
    for peer in ("langgraph", "dbos"):
        if subprocess.run([peers, "-c", f"import {peer}"], capture_output=True).returncode == 0:
            engines[peer] = peers
        else:
            print(f"{peer} is not installed, so it is not compared.")
    rounds = [{e: measure(e, python=py)[0] for e, py in engines.items()} for _ in range(ROUNDS)]
    best = {engine: min(each[engine] for each in rounds) for engine in engines}
    for engine, seconds in best.items():
        print(f"{engine:14}{STEPS / seconds:8.0f} steps/s")
    for peer, target in (("langgraph", 3), ("dbos", 4)):
        if peer in best:
            print(f"speed over {peer}: {best[peer] / best['cabaz']:.1f}x (at least {target}x)")
    print(f"time over a bare commit: {best['cabaz'] / best['sqlite']:.2f}x (at most 2.5x)")

    sizes = [[measure("cabaz", n, 1024) for n in (STEPS, 10 * STEPS)] for _ in range(2)]
    short, long = (min(each) for each in zip(*sizes, strict=True))
    print(f"{STEPS} steps of 1 KB: {short[1]:.1f} MB (at most 6 MB)")
    print(f"ten times the steps: {long[0] / short[0]:.1f}x the time (at most 12x)")
    print(f"ten times the steps: {long[1] / short[1]:.1f}x the space (at most 12x)")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        engine, file, steps, size = sys.argv[2:]
        print(globals()[f"on_{engine}"](file, int(steps), int(size)))
    else:
        main(*sys.argv[1:])
