import re
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[2] / "docs/runtime.md").read_text(encoding="utf-8")
PROGRAMS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("program", PROGRAMS, ids=["party", "substitute", "crash"])
def test_each_program_prints_what_its_comments_say(program, tmp_path):
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", program)


def test_the_program_in_the_design(shared, tmp_path):
    (program,) = re.findall(r"```python\n(.*?)```", (shared / "DESIGN.md").read_text("utf-8"), re.S)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").touch()
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"success"]
    assert [path.name for path in (tmp_path / "logs").iterdir()] == ["a.old"]
