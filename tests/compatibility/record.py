"""Records what a release promises. Run it only once the compatibility tests pass."""

import asyncio
import json
import tempfile
from pathlib import Path

from cabaz.app.journal.schemas import RECORDS, schema
from cabaz.household import memory
from cabaz.runtime import _journal
from tests.compatibility import stored_runs, surface

HERE = Path(__file__).parent


def write(path, document):
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", "utf-8")


async def record_runs(folder, home):
    paused = stored_runs.household(home, "paused")
    paused.store.faults.lapse_after = 1
    await paused.run()
    stored_runs.save(paused, folder / "paused")

    reviewing = stored_runs.household(home, "reviewing")
    await reviewing.run("3 ovos")
    await reviewing.set("milk", 4, why="still_have")
    stored_runs.save(reviewing, folder / "reviewing")


if __name__ == "__main__":
    write(HERE / "python.json", surface.python())
    write(HERE / "commands.json", surface.commands())
    for name in RECORDS:
        write(HERE.parents[1] / "docs" / "schemas" / f"{name}.json", schema(name))
    version = f"journal-{len(_journal.MIGRATIONS)}-household-{len(memory.MIGRATIONS)}"
    if not (stored_runs.STORED / version).exists():
        with tempfile.TemporaryDirectory() as home:
            asyncio.run(record_runs(stored_runs.STORED / version, Path(home)))
