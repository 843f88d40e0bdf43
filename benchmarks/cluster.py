"""200 households' shopping runs at once, over two workers, on a real PostgreSQL and Temporal.

The shop is in memory, so no browser and no pacing are counted. It needs the servers that
`scripts/test cluster` installs.
"""

import asyncio
import multiprocessing
import os
import resource
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from cabaz.agents.state import AWAITING_APPROVAL
from cabaz.app.cluster import workers as cluster
from cabaz.app.home import make_request, open_home
from cabaz.app.settings import load_settings
from cabaz.basket import runs
from cabaz.basket.report import report
from cabaz.demo.memory_shop import MemoryShop
from cabaz.runtime.database import Database
from tests.cluster import servers
from tests.households import small_store

RUNS, WORKERS, ALONE = 200, 2, 10
HOUSEHOLDS = [f"home-{number}" for number in range(RUNS)]
spawn = multiprocessing.get_context("spawn")


def writes_of(household):
    path = Path(os.environ["CABAZ_HOME"], f"{household}.writes")
    path.touch()
    return path


def shop_of(household):
    """Its writes go to a file, so that a worker that takes a run over finds the same cart."""
    store, path = small_store(), writes_of(household)
    for line in path.read_text().splitlines():
        store.edit_cart(*line.split())
    write = store.write

    def write_and_note(pid, quantity):
        with path.open("a") as file:
            print(pid, quantity, file=file)
        return write(pid, quantity)

    store.write = write_and_note
    return MemoryShop(store)


def worker(ready, stop):
    async def work():
        in_hand, everyone_is_in = set(), asyncio.Event()

        async def drive(turn):
            # Holding each run until all are in a worker's hands makes them really concurrent.
            in_hand.add(turn.household)
            if len(in_hand) == RUNS // WORKERS:
                everyone_is_in.set()
            await everyone_is_in.wait()
            return await cluster.drive(turn, lambda *_: None, shop_of(turn.household))

        workers = await cluster.connect(load_settings())
        ready.wait()
        async with workers.working(drive, at_once=RUNS // WORKERS):
            await asyncio.to_thread(stop.wait)

    asyncio.run(work())


async def one_at_a_time(database_url):
    """Seconds for a run with no Temporal, and the cart that every run must end with."""
    times = []
    for number in range(ALONE):
        settings = replace(load_settings(f"alone-{number}"), database_url=database_url)
        shop, began = MemoryShop(small_store()), time.perf_counter()
        async with open_home(settings, shop) as home:
            shown = await runs.prepare(home, make_request(home))
        times.append(time.perf_counter() - began)
    return sorted(times)[ALONE // 2], shown.cart


async def hand_over():
    for name in HOUSEHOLDS:
        async with open_home(load_settings(name)) as home:
            await cluster.hand_over(home, make_request(home))


async def tally(cart):
    counts, starts, ends = Counter(), [], []
    for name in HOUSEHOLDS:
        async with open_home(load_settings(name)) as home:
            shown = report(home)
            events = home.runtime.events(shown.run_id)
        began = [event.at for event in events if (event.kind, event.status) == ("run", "running")]
        writes = len(writes_of(name).read_text().splitlines())
        right = (shown.status, shown.cart, writes) == (AWAITING_APPROVAL, cart, len(cart))
        counts["right"] += right
        counts["taken over"] += len(began) > 1
        counts["entries"] += len(events)
        starts += began[:1]
        ends.append(events[-1].at)
    peak = max(sum(s <= at for s in starts) - sum(e < at for e in ends) for at in starts)
    return counts, peak


def wait_for_all(url):
    deadline = time.monotonic() + 600
    going = "SELECT COUNT(*) FROM runs WHERE summary NOT LIKE ?"
    with closing(Database(url, "", ())) as database:
        while database.query(going, (f'%"status":"{AWAITING_APPROVAL}"%',))[0][0]:
            if time.monotonic() > deadline:
                return
            time.sleep(0.25)


def cpu_of_ending(stack):
    """CPU seconds, over their whole lives, of the processes that closing `stack` ends."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    stack.close()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    with ExitStack() as postgres, ExitStack() as temporal, ExitStack() as workers:
        server = postgres.enter_context(servers.postgres(f"max_connections={2 * RUNS + 50}"))
        url = postgres.enter_context(servers.fresh_database(server))
        os.environ |= {
            "CABAZ_HOME": postgres.enter_context(TemporaryDirectory()),
            "CABAZ_SHOP_URL": "http://127.0.0.1:9",
            "CABAZ_DATABASE_URL": url,
            "CABAZ_TEMPORAL": temporal.enter_context(servers.temporal()),
        }
        on_files, cart = asyncio.run(one_at_a_time(None))
        on_postgres, _ = asyncio.run(one_at_a_time(url))
        asyncio.run(hand_over())
        ready, stop = spawn.Barrier(WORKERS + 1), spawn.Event()
        for _ in range(WORKERS):
            process = spawn.Process(target=worker, args=(ready, stop))
            process.start()
            workers.callback(process.join)
        workers.callback(stop.set)
        ready.wait(120)
        began = time.perf_counter()
        wait_for_all(url)
        seconds = time.perf_counter() - began
        cpu = {"workers": cpu_of_ending(workers), "Temporal": cpu_of_ending(temporal)}
        counts, peak = asyncio.run(tally(cart))
        cpu["PostgreSQL"] = cpu_of_ending(postgres)

    print(f"lost, wrong or written twice: {RUNS - counts['right']} of {RUNS} (target 0)")
    print(f"under way at once: {peak}; taken over: {counts['taken over']}")
    print(f"{RUNS / seconds:.1f} runs/s, {counts['entries'] / seconds:.0f} journal entries/s")
    print(f"one at a time on PostgreSQL, without Temporal: {1 / on_postgres:.1f} runs/s")
    print(f"one at a time on SQLite: {1 / on_files:.1f} runs/s")
    shares = ", ".join(f"{name} {used:.0f}" for name, used in cpu.items())
    print(f"CPU seconds, set-up included: {shares}; {seconds:.0f} s on {os.cpu_count()} cores")
    return int(counts["right"] != RUNS)


if __name__ == "__main__":
    sys.exit(main())
