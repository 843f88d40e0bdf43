"""Chains and fan-outs of durable steps on cabaz, on bare SQLite, and on LangGraph and DBOS.

The peers are in benchmarks/requirements.txt. Install them anywhere, and give that Python:

    python benchmarks/runtime.py [PEERS_PYTHON]

Every engine commits to SQLite in WAL mode with synchronous=FULL before a step's result is used, in
a process of its own. Start-up is not timed. Rounds are interleaved, and the best of each counts.
"""

import asyncio
import json
import operator
import sqlite3
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path
from typing import Annotated, TypedDict

STEPS = 2000
ROUNDS = 3
CONCURRENCY = 100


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


def cabaz_graph(steps, size, *, fans_out=False, asks=False, **declared):
    from cabaz.runtime import Budget, Graph, tool

    @tool(**declared or {"effect": "read"})
    async def step(n: int) -> str:
        return payload(n, size)

    graph = Graph("steps", input=int, budget=Budget(steps=steps))

    @graph.task()
    async def work(ctx) -> None:
        if fans_out:
            await ctx.map(
                lambda ctx, n: ctx.call(step, n), range(ctx.input), concurrency=CONCURRENCY
            )
        else:
            for n in range(ctx.input):
                await ctx.call(step, n=n)
        if asks:
            await ctx.ask("Go on?")

    return graph


def on_cabaz(file, steps, size, measure=timed, **options):
    from cabaz.runtime import Runtime

    def run(length):
        assert asyncio.run(runtime.run(graph, str(length), input=length)).spend.steps == length

    graph = cabaz_graph(steps, size, **options)
    with closing(Runtime(file)) as runtime:
        run(1)
        return measure(lambda: run(steps))


def on_cabaz_writes(file, steps, size):
    return on_cabaz(file, steps, size, effect="mutate_external", idempotent=True)


def on_cabaz_map(file, steps, size):
    return on_cabaz(file, steps, size, fans_out=True)


def on_cabaz_map_writes(file, steps, size):
    return on_cabaz(file, steps, size, fans_out=True, effect="mutate_external", idempotent=True)


def on_cabaz_map_memory(file, steps, size):
    def peak_bytes(work):
        tracemalloc.start()
        work()
        return tracemalloc.get_traced_memory()[1]

    return on_cabaz(file, steps, size, peak_bytes, fans_out=True)


def on_cabaz_replay(file, steps, size):
    """The time of a replay by a newly opened runtime, as a share of the time of the first run."""
    from cabaz.runtime import Runtime

    first, id = on_cabaz(file, steps, size, asks=True), str(steps)
    graph = cabaz_graph(steps, size, asks=True)

    def replay():
        runtime.answer(id, runtime.runs(limit=1)[0].questions[0].id, "yes")
        assert asyncio.run(runtime.run(graph, id)).status == "success"

    with closing(Runtime(file)) as runtime:
        return timed(replay) / first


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


def on_langgraph_send(file, steps, size):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph
    from langgraph.types import Send

    class State(TypedDict):
        count: int
        values: Annotated[list, operator.add]

    graph = StateGraph(State)
    graph.add_node("step", lambda n: {"values": [payload(n, size)]})
    graph.add_conditional_edges(START, lambda s: [Send("step", n) for n in range(s["count"])])
    fan_out = graph.compile(checkpointer=SqliteSaver(durable(file)))

    def run(count):
        config = {"configurable": {"thread_id": str(count)}, "max_concurrency": CONCURRENCY}
        assert len(fan_out.invoke({"count": count}, config, durability="sync")["values"]) == count

    run(1)
    return timed(lambda: run(steps))


def on_dbos(file, steps, size, queued=False):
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

    @DBOS.workflow()
    def fan_out(count):
        handles = [queue.enqueue(step, n) for n in range(count)]
        return [handle.get_result(polling_interval_sec=0.01) for handle in handles]

    DBOS.launch()
    if queued:  # By default it polls once a second, which would be most of its time.
        queue = DBOS.register_queue(
            "steps", global_concurrency=CONCURRENCY, polling_interval_sec=0.01
        )
    work = fan_out if queued else chain
    work(1)
    seconds = timed(lambda: work(steps))
    DBOS.destroy()
    return seconds


def on_dbos_queue(file, steps, size):
    return on_dbos(file, steps, size, queued=True)


def measure(engine, steps=STEPS, size=8, python=sys.executable):
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [python, __file__, "--one", engine, f"{folder}/chain.db", str(steps), str(size)]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True)
        stored = sum(file.stat().st_size for file in Path(folder).glob("chain.db*"))
        return json.loads(done.stdout.splitlines()[-1]), stored / 1e6


def main(peers=sys.executable):
    ours = ["sqlite", "cabaz", "cabaz_writes", "cabaz_map", "cabaz_map_writes"]
    engines = dict.fromkeys(ours, sys.executable)
    for peer, fan_out in (("langgraph", "langgraph_send"), ("dbos", "dbos_queue")):
        if subprocess.run([peers, "-c", f"import {peer}"], capture_output=True).returncode == 0:
            engines[peer] = engines[fan_out] = peers
        else:
            print(f"{peer} is not installed, so it is not compared.")
    rounds = [{e: measure(e, python=py)[0] for e, py in engines.items()} for _ in range(ROUNDS)]
    best = {engine: min(each[engine] for each in rounds) for engine in engines}
    for engine, seconds in best.items():
        print(f"{engine:18}{STEPS / seconds:8.0f} steps/s")
    print(f"chain, time over a bare commit: {best['cabaz'] / best['sqlite']:.2f}x")
    for ours, others in (
        ("cabaz", ("langgraph", "dbos")),
        ("cabaz_map", ("cabaz", "langgraph_send", "dbos_queue")),
    ):
        for other in filter(best.__contains__, others):
            print(f"{ours}, speed over {other}: {best[other] / best[ours]:.1f}x")

    share = min(measure("cabaz_replay", 10 * STEPS)[0] for _ in range(2))
    print(f"replaying {10 * STEPS} steps: {share:.2f}x the time of running them")
    short, long = ten_times("cabaz", 1024)
    print(f"{STEPS} steps of 1 KB: {short[1]:.1f} MB")
    print(f"ten times the steps: {long[0] / short[0]:.1f}x the time")
    print(f"ten times the steps: {long[1] / short[1]:.1f}x the space")
    for engine, what in (("cabaz_map", "time"), ("cabaz_map_memory", "memory")):
        short, long = ten_times(engine, 8, rounds=ROUNDS if what == "time" else 1)
        print(f"ten times the branches: {long[0] / short[0]:.1f}x the {what}")


def ten_times(engine, size, rounds=2):
    """The best measures at the usual number of steps, and at ten times as many."""
    taken = [[measure(engine, n, size) for n in (STEPS, 10 * STEPS)] for _ in range(rounds)]
    return [min(each) for each in zip(*taken, strict=True)]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        engine, file, steps, size = sys.argv[2:]
        print(globals()[f"on_{engine}"](file, int(steps), int(size)))
    else:
        main(*sys.argv[1:])
