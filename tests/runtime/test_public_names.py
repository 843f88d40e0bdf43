"""The runtime's public names are documented, and it needs none of the shopper's libraries."""

import inspect
import re
import subprocess
import sys
import sysconfig
from importlib import import_module, metadata
from pathlib import Path

import pytest

import cabaz
from tests.compatibility import surface

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", surface.MODULES)
def test_every_public_name_has_a_docstring_that_covers_its_parameters(name):
    module, missing = import_module(name), []
    for path, words in surface.python().items():
        owner, _, member = path.removeprefix(f"{name}.").partition(".")
        if owner in module.__all__:
            value = getattr(module, owner)
            if member in getattr(value, "model_fields", ()):
                # The core's records are only read, and describe their fields where they stand.
                text, words = value.__doc__, "" if name == "cabaz.runtime" else member
            elif member and member not in getattr(value, "__annotations__", ()):
                held = getattr(value, member)
                if not (callable(held) or isinstance(held, property)):
                    continue
                text = inspect.getdoc(held)
            else:
                text = " ".join(each.__doc__ or "" for each in getattr(value, "__mro__", [value]))
            wanted = set(re.findall(r"\w+", words))
            if not text or wanted - set(re.findall(r"\w+", text)):
                missing.append(path)
    assert missing == []


def with_requirements(name):
    yield metadata.distribution(name)
    for line in metadata.requires(name) or ():
        if ";" not in line:
            yield from with_requirements(re.match(r"[\w.-]+", line)[0])


@pytest.mark.skipif(sys.platform == "win32", reason="It needs symbolic links.")
def test_the_runtime_runs_on_the_libraries_that_the_manual_names(tmp_path):
    manual = (ROOT / "docs/programs.md").read_text("utf-8")
    names = re.search(r"^pip install ([a-z ]+)$", manual, re.MULTILINE)[1].split()
    installed = Path(sysconfig.get_path("purelib"))
    for each in (found for name in names for found in with_requirements(name)):
        for top in {file.parts[0] for file in each.files} - {"..", "__pycache__"}:
            if not (tmp_path / top).exists():
                (tmp_path / top).symlink_to(installed / top)
    (tmp_path / "cabaz").symlink_to(Path(cabaz.__file__).parent)
    program = (
        "import cabaz.runtime.evals, importlib.util, runpy\n"
        "assert importlib.util.find_spec('playwright') is None\n"
        f"runpy.run_path({str(ROOT / 'examples/single.py')!r}, run_name='__main__')"
    )
    # -S leaves out everything else that is installed.
    done = subprocess.run(
        [sys.executable, "-S", "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert "I turned up the study" in done.stdout, done.stderr
