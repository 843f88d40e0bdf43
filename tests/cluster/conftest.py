import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest


@pytest.fixture
def url(database_url, monkeypatch):
    """A fresh database, which every command typed in this test uses."""
    if not database_url:
        pytest.fail("These tests need their servers. Type: scripts/test cluster")
    monkeypatch.setenv("CABAZ_DATABASE_URL", database_url)
    monkeypatch.setenv("CABAZ_TEMPORAL", os.environ["TEST_TEMPORAL"])
    return database_url


class Worker:
    def __init__(self, log, env):
        self._log = log
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "cabaz", "worker"],
                stdout=output,
                stderr=output,
                env=os.environ | env,
                start_new_session=True,
            )

    @property
    def said(self):
        return self._log.read_text()

    def wait_to_say(self, words):
        deadline = time.monotonic() + 120
        while words not in self.said:
            assert self.process.poll() is None and time.monotonic() < deadline, self.said
            time.sleep(0.05)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.said


@pytest.fixture
def start_worker(url, tmp_path):
    workers = []

    def start(**env):
        workers.append(Worker(tmp_path / f"worker-{len(workers)}.log", env))
        workers[-1].wait_to_say("Taking runs")
        return workers[-1]

    yield start
    for worker in workers:
        with suppress(ProcessLookupError):
            worker.process.send_signal(signal.SIGKILL)
        worker.process.wait()
    assert not any("Traceback" in worker.said for worker in workers), [w.said for w in workers]
