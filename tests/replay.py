"""The replay shop of `../shared`, as a fixture."""

import json
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

_PLAIN = {"trust_env": False, "verify": False}  # Loopback has no TLS; loading certificates is slow.


class Replay:
    def __init__(self, url, login_url, email, password):
        self.url, self.login_url, self.email, self.password = url, login_url, email, password

    def get(self, route):
        return httpx.get(f"{self.url}/__{route}", **_PLAIN).raise_for_status().json()

    def post(self, route, body):
        httpx.post(f"{self.url}/__{route}", json=body, **_PLAIN).raise_for_status()

    @property
    def settings(self):
        return {
            "CABAZ_SHOP_URL": self.url,
            "CABAZ_PACE": "0",
            "CABAZ_EMAIL": self.email,
            "CABAZ_PASSWORD": self.password,
        }

    @property
    def state(self):
        return self.get("state")


@contextmanager
def running_replay(shared, *options):
    command = [sys.executable, "-B", shared / "auchan/replay-shop", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield Replay(**json.loads(process.stdout.readline()))
        finally:
            process.kill()


@pytest.fixture(scope="session")
def replay_process(shared):
    with running_replay(shared) as shop:
        yield shop


@contextmanager
def in_use(shop, monkeypatch):
    """As at start-up, with the settings pointing at it. No test may leave a violation."""
    shop.post("reset", {})
    for name, value in shop.settings.items():
        monkeypatch.setenv(name, value)
    yield shop
    assert shop.state["violations"] == []


@pytest.fixture
def replay(replay_process, home, monkeypatch):
    with in_use(replay_process, monkeypatch) as shop:
        yield shop
