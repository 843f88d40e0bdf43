"""Needs the server that `scripts/test models` builds and starts."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.runtime.agents.kit import turns

ERRAND = Path(__file__).parent / "small_model/errand.py"


def tokens_generated(server):
    lines = httpx.get(f"{server}/metrics", trust_env=False).text.splitlines()
    return next(int(x.split()[1]) for x in lines if x.startswith("llamacpp:tokens_predicted_total"))


@pytest.mark.real_model
def test_a_tool_calling_run_is_killed_and_resumed_without_paying_twice(runtime, tmp_path):
    server = os.environ["TEST_MODEL_SERVER"]
    command = [sys.executable, ERRAND, f"{server}/v1", tmp_path]
    before = tokens_generated(server)

    assert subprocess.run([*command, "die"]).returncode == -signal.SIGKILL
    [first] = turns(runtime, runtime.get("errand"))
    assert [call["name"] for call in first.output["reply"]["calls"]] == ["get_temperature"]

    answer = subprocess.check_output(command, text=True)

    run = runtime.get("errand")
    assert (run.status, run.gaps) == ("success", ()) and "23" in answer
    assert (tmp_path / "asked").read_text() == "Lisbon\n"
    replies = [turn.output["reply"] for turn in turns(runtime, run)]
    read, written = (sum(r[kind] for r in replies) for kind in ("input_tokens", "output_tokens"))
    assert written == tokens_generated(server) - before
    assert (run.spend.tokens, run.spend.money * 10**6) == (read + written, read + 2 * written)
