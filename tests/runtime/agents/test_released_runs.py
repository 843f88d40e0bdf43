import sqlite3
from contextlib import closing
from pathlib import Path

from cabaz.runtime import Runtime
from tests.runtime.agents import paused_agents
from tests.runtime.agents.kit import Shelf


async def test_agents_paused_by_the_first_release_resume_and_repeat_nothing(tmp_path, clock):
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.executescript(Path(paused_agents.__file__).with_suffix(".sql").read_text("utf-8"))
    (graph, model), shelf = paused_agents.build(), Shelf()
    async with Runtime(tmp_path / "runs.db", clock=clock) as runtime:
        for question in runtime.get("r").questions:
            runtime.answer("r", question.id, "yes")
        run = await runtime.run(graph, "r", deps=shelf)
    assert (run.status, run.gaps, shelf.writes) == ("success", (), ["burnt"] * 3)
    assert sorted(request.agent for request in model.requests) == [
        "boss",
        "planner",
        *["worker"] * 3,
    ]
