import re
import runpy
import sys
from pathlib import Path

import pytest

from cabaz.runtime import agents

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/agents.md").read_text()
BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("single", ["{'kitchen': 20, 'study': 18, 'hall': 18}"]),
        ("planner", ["Revision 2: The train is sold out.", "Booked: coach, hotel"]),
        (
            "orchestrator",
            [
                "Refused to the patcher: patch_file may not be given that path.",
                "src/server.py: PORT = 8080",
                "docs/setup.md: The server listens on port 8080.",
                "docs/faq.md: Is port 8080 open?",
            ],
        ),
    ],
)
def test_an_example_runs(name, lines, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(str(ROOT / f"examples/{name}.py"), run_name="__main__")
    assert set(lines) <= set(capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("number", range(PAGE.count("```python")))
def test_the_code_in_the_manual_runs(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(BLOCKS[number], {"__name__": "manual"})


def test_the_public_names_are_deliberate():
    names = ["Agent", "Message", "Model", "Orchestrator", "Plan", "Planner", "Price", "mcp_tools"]
    assert agents.__all__ == names == [name for name in dir(agents) if not name.startswith("_")]
