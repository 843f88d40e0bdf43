"""Replay is exact: random concurrent programs, stopped at random, judged by their effects."""

import os
import random

import pytest

from cabaz.runtime import Runtime
from tests.runtime.programs import play

BATCH = 250


async def play_all(seeds, target, clock):
    async with Runtime(target, clock=clock) as runtime:
        if "://" not in str(target):  # These crashes spare the process, so the disk can wait.
            runtime._host.journal.database.execute("PRAGMA synchronous = OFF")
        for seed in seeds:
            try:
                await play(seed, runtime, clock)
            except BaseException as error:
                error.add_note(f"To repeat it: PROGRAM_SEED={seed} pytest {__file__}")
                raise


def fresh_seeds():
    return random.SystemRandom().sample(range(10**12), BATCH)


async def test_random_programs_replay_exactly(target, clock):
    chosen = os.environ.get("PROGRAM_SEED")
    await play_all([int(chosen)] if chosen else range(40), target, clock)


@pytest.mark.soak
@pytest.mark.parametrize("batch", range(5000 // BATCH))
async def test_fresh_programs_on_sqlite(tmp_path, clock, batch):
    await play_all(fresh_seeds(), tmp_path / "runs.db", clock)


@pytest.mark.soak
@pytest.mark.timeout(900)
async def test_fresh_programs_on_postgres(clock):
    from tests.cluster import servers

    if not servers.find_postgres():
        pytest.skip("PostgreSQL is not installed. `scripts/test cluster` installs it.")
    with servers.postgres("fsync=off") as server, servers.fresh_database(server) as url:
        await play_all(fresh_seeds(), url, clock)
