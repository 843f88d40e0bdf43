import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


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
