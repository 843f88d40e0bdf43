import json
import sqlite3
from contextlib import closing

import pytest

from cabaz.runtime import Runtime
from cabaz.runtime.testing import FakeClock
from tests.compatibility.paused_programs import EFFECTS, STORED, answer


@pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda folder: folder.name)
@pytest.mark.parametrize("graph", EFFECTS, ids=lambda graph: graph.name)
async def test_a_concurrent_run_that_a_release_stopped_repeats_no_effect(tmp_path, folder, graph):
    with closing(sqlite3.connect(tmp_path / "journal.db")) as database:
        database.executescript((folder / "journal.sql").read_text("utf-8"))
    world = json.loads((folder / "effects.json").read_text("utf-8"))[graph.name]
    async with Runtime(tmp_path / "journal.db", clock=FakeClock()) as runtime:
        run = runtime.get(graph.name)
        assert run.status in ("waiting", "interrupted")
        for _ in range(2):
            answer(runtime, run)
            run = await runtime.run(graph, graph.name, deps=world)
    assert (run.status, sorted(world)) == ("success", EFFECTS[graph])
