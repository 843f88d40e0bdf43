import re
import subprocess
import sys
from pathlib import Path

import pytest

import cabaz.runtime

MANUAL = (Path(__file__).parents[2] / "docs/runtime.md").read_text(encoding="utf-8")
PROGRAMS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("program", PROGRAMS, ids=["archive", "substitute", "crash"])
def test_each_program_prints_what_its_comments_say(program, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").touch()
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == ""
    assert done.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", program)
    assert (tmp_path / "logs/a.old").exists() == ("archive_log" in program)


def test_the_public_names():
    names = """
        Alert Budget BudgetExhausted Clock Context Critical Degraded ErrorInfo Event Failure Gap
        Graph Happened Merge NeedsUser Question Refused Retry Run Runtime Spend Stats Task TaskInfo
        Tool Transient export_spans sequence tool
    """
    assert cabaz.runtime.__all__ == names.split()
