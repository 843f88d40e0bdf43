import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).parents[2] / "shared"
pytest_plugins = ["tests.replay", "tests.households"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's data, keyring or shop."""
    for name in list(os.environ):
        if name.startswith("CABAZ_") and name != "CABAZ_BROWSER":
            monkeypatch.delenv(name)
    monkeypatch.setenv("CABAZ_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CABAZ_LANGUAGE", "en")
    monkeypatch.setenv("CABAZ_SHOP_URL", "http://127.0.0.1:9")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.null.Keyring")
    return tmp_path / "home"


@pytest.fixture(scope="session")
def shared():
    """The reference material beside the checkout."""
    if not SHARED.exists():
        pytest.skip("../shared is absent: it holds other people's data and is not distributed")
    needed = ["auchan/pages/expected", "auchan/replay-shop", "household/substitutions.json"]
    if missing := [name for name in needed if not os.access(SHARED / name, os.R_OK)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"../shared lacks {missing}")
    return SHARED


class Typed(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cabaz():
    """Type a command, in a process of its own."""

    def run(*args, expect=0, input="", **env):
        done = subprocess.run(
            [sys.executable, "-m", "cabaz", *map(str, args)],
            capture_output=True,
            encoding="utf-8",
            input=input,
            env=os.environ | env,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == expect, done.stdout + done.stderr
        return Typed(done.args, done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def database_url():
    """None keeps a household in SQLite files. `scripts/test cluster` gives each test a database."""
    if server := os.environ.get("TEST_POSTGRES"):
        from tests.cluster.servers import fresh_database

        with fresh_database(server) as url:
            yield url
    else:
        yield None
