"""An orchestrator with a researcher that only reads, and a patcher that writes only in docs/.

Run `python examples/orchestrator.py` for a scripted model, or add a name such as
`anthropic:claude-haiku-4-5` for a real one. It works on a small project in a temporary folder.
"""

import asyncio
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from cabaz.runtime import Budget, Context, Degraded, Graph, Runtime, tool
from cabaz.runtime.agents import Agent, Model, Orchestrator
from cabaz.runtime.testing import ScriptedModel, call

PROJECT = {
    "src/server.py": "PORT = 8080\n",
    "docs/setup.md": "The server listens on port 8000.\n",
    "docs/faq.md": "Is port 8000 open?\n",
}


class Finding(BaseModel):
    answer: str
    source: Path


# The runtime resolves `..` and symbolic links in a Path before it matches `allow`.
@tool(effect="read", allow={"path": ["src/*", "docs/*"]})
async def read_file(path: Path) -> str:
    """The text of a file under src/ or docs/."""
    return path.read_text()


def is_patched(path: Path, old: str, new: str) -> bool:
    return new in path.read_text() and old not in path.read_text().replace(new, "")


@tool(effect="mutate_local", allow={"path": ["docs/*"]}, already_done=is_patched)
async def patch_file(path: Path, old: str, new: str) -> None:
    """Replace a piece of text that occurs once in a file under docs/."""
    text = path.read_text()
    if text.count(old) != 1:
        raise Degraded("no_single_match", f"That text occurs {text.count(old)} times in {path}.")
    path.write_text(text.replace(old, new))


researcher = Agent(
    "researcher",
    instructions="Answers one question from the files under src/ and docs/.",
    tools=[read_file],
    result=Finding,
    budget=Budget(steps=10),
)
patcher = Agent(
    "patcher",
    instructions="Edits files under docs/, and returns the paths that it changed.",
    tools=[read_file, patch_file],
    result=list[Path],
    budget=Budget(steps=10),
)
editor = Orchestrator[str](
    "editor",
    instructions=f"You keep a project's docs true. Its files are {', '.join(PROJECT)}.",
    subagents=[researcher, patcher],
    budget=Budget(steps=60),
)

SCRIPTS = {
    "editor": [
        call("delegate", jobs=[{"agent": "researcher", "instruction": "Which port is used?"}]),
        call(
            "delegate",
            jobs=[
                {"agent": "patcher", "instruction": "In docs/setup.md, make the port 8080."},
                {"agent": "researcher", "instruction": "Which other page names a port?"},
            ],
        ),
        call("delegate", jobs=[{"agent": "patcher", "instruction": "Now in docs/faq.md."}]),
        call("done", result="Both pages now say 8080."),
    ],
    "researcher": [
        call("read_file", path="src/server.py"),
        call("done", result={"answer": "8080", "source": "src/server.py"}),
        call("read_file", path="docs/faq.md"),
        call("done", result={"answer": "The FAQ says 8000.", "source": "docs/faq.md"}),
    ],
    "patcher": [
        # It would rather change the code than the docs. The allowlist refuses.
        call("patch_file", path="docs/../src/server.py", old="8080", new="8000", confidence=0.9),
        call("patch_file", path="docs/setup.md", old="8000", new="8080", confidence=0.9),
        call("done", result=["docs/setup.md"]),
        call("patch_file", path="docs/faq.md", old="8000", new="8080", confidence=0.9),
        call("done", result=["docs/faq.md"]),
    ],
}


async def main(model: Model) -> None:
    for name, text in PROJECT.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    graph = Graph("docs")

    @graph.task()
    async def correct(ctx: Context[None]) -> str:
        return await editor.run(ctx, model, "Make the docs name the port that the code uses.")

    async with Runtime(Path("runs.db")) as runtime:
        run = await runtime.run(graph)
        if run.status != "success" or run.gaps:
            sys.exit(f"The run stopped short: {run.error or run.gaps or run.questions}")
        print(runtime.result(run.id, correct))
        for event in runtime.events(run.id):
            if event.kind == "refused" and event.error:
                print(f"Refused to the {event.role}: {event.error.message}")
    for name in PROJECT:
        print(f"{name}: {Path(name).read_text().strip()}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder):
        asyncio.run(main(Model.named(sys.argv[1]) if sys.argv[1:] else ScriptedModel(SCRIPTS)))
