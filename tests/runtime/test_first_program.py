import re
import subprocess
import sys


def test_the_program_in_the_design(shared, tmp_path):
    (program,) = re.findall(r"```python\n(.*?)```", (shared / "DESIGN.md").read_text("utf-8"), re.S)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").touch()
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"success"]
    assert [path.name for path in (tmp_path / "logs").iterdir()] == ["a.old"]
