"""Replay is exact: random concurrent programs, stopped at random, judged by their effects."""

import os
import random

import pytest

from tests.runtime.programs import play

BATCH = 250


async def play_all(seeds, connect, clock):
    runtime = connect()
    # These crashes are raised in the process, so nothing has to reach the disk.
    if not os.environ.get("TEST_POSTGRES"):
        runtime._host.journal.database.execute("PRAGMA synchronous = OFF")
    for seed in seeds:
        try:
            await play(seed, runtime, clock)
        except BaseException as error:
            error.add_note(f"To repeat it: PROGRAM_SEED={seed} pytest {__file__}")
            raise


async def test_random_programs_replay_exactly(connect, clock):
    chosen = os.environ.get("PROGRAM_SEED")
    await play_all([int(chosen)] if chosen else range(40), connect, clock)


@pytest.mark.soak
@pytest.mark.parametrize("batch", range(5000 // BATCH))
async def test_fresh_random_programs_replay_exactly(connect, clock, batch):
    await play_all(random.SystemRandom().sample(range(10**12), BATCH), connect, clock)
