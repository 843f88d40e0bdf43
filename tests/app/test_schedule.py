"""`cabaz schedule`, with a temporary home and stand-ins for each system's scheduler."""

import asyncio
import html
import json
import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from datetime import timedelta
from types import SimpleNamespace
from xml.etree import ElementTree

import httpx
import pytest

from cabaz.app import alerts, schedule
from cabaz.app.settings import load_settings
from cabaz.cli.background import run_job
from cabaz.grocery.values import Declined

with_stand_ins = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")
STAND_IN = """#!/bin/sh
echo "${0##*/} $*" >> "$HOME/calls"
case "$*" in *"${REFUSE:-nothing}"*) echo "Access is denied." >&2; exit 1;; esac
"""


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Choose the system to stand in for. Returns a function that lists its scheduler's calls."""
    (tmp_path / "bin").mkdir()
    for program in ("systemctl", "launchctl", "schtasks"):
        (tmp_path / "bin" / program).write_text(STAND_IN)
        (tmp_path / "bin" / program).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERNAME", "joão")
    monkeypatch.setenv("CABAZ_HOME", str(tmp_path / 'pão & 100% "$HOME" <a>'))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)

    def choose(platform):
        monkeypatch.setattr("cabaz.app.schedule.schedulers.sys", SimpleNamespace(platform=platform))
        return lambda: (tmp_path / "calls").read_text().splitlines()

    return choose


def command_in(file):
    if file.suffix == ".plist":
        return plistlib.loads(file.read_bytes())["ProgramArguments"]
    if file.suffix == ".xml":
        program, arguments = ElementTree.parse(file).find(".//{*}Exec")
        return [program.text, *shlex.split(arguments.text)]
    line = re.search("^ExecStart=:(.*)", file.read_text(), re.M)[1]
    return shlex.split(line.replace("%%", "%"))


@with_stand_ins
@pytest.mark.parametrize(
    ("platform", "installs", "removes"),
    [
        (
            "linux",
            "systemctl --user enable cabaz-default.service",
            "systemctl --user disable --now",
        ),
        ("darwin", "launchctl bootstrap gui/", "launchctl bootout gui/"),
        ("win32", "schtasks /Create /F /TN cabaz-default-joão /XML", "schtasks /Delete /F /TN"),
    ],
)
def test_each_system_gets_a_job_and_loses_it(system, monkeypatch, platform, installs, removes):
    calls, settings = system(platform), load_settings()
    monkeypatch.setenv("CABAZ_PASSWORD", "s3cret")
    schedule.install(settings, lan=True)
    file, job = schedule.scheduler(settings).file, schedule.job_file(settings)
    assert command_in(file) == [sys.executable, "-m", "cabaz", "schedule", "run", str(job)]
    assert any(call.startswith(installs) for call in calls())
    assert "s3cret" not in job.read_text() and job.stat().st_mode & 0o077 == 0

    before = len(calls())
    assert (schedule.remove(settings), schedule.remove(settings)) == (True, False)
    assert any(call.startswith(removes) for call in calls()[before:])
    assert not (file.exists() or job.exists())


@with_stand_ins
@pytest.mark.parametrize(
    ("platform", "refused"), [("linux", "--user"), ("darwin", "bootstrap"), ("win32", "/Run")]
)
def test_a_refusal_is_quoted_and_leaves_nothing(system, monkeypatch, platform, refused):
    system(platform)
    monkeypatch.setenv("REFUSE", refused)
    settings = load_settings()
    with pytest.raises(Declined, match="Access is denied"):
        schedule.install(settings, lan=False)
    assert not (schedule.is_installed(settings) or schedule.job_file(settings).exists())


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd's checker")
def test_systemd_accepts_the_unit(system):
    system("linux")
    schedule.install(load_settings(), lan=False)
    checker = shutil.which("systemd-analyze", path=os.defpath)
    command = [checker, "verify", "--man=no", schedule.scheduler(load_settings()).file]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert (checked.returncode, "cabaz" in checked.stderr) == (0, False), checked.stderr


@with_stand_ins
async def test_the_job_serves_the_page_with_none_of_the_terminals_variables(
    system, cabaz, tmp_path
):
    system(sys.platform)
    settings = load_settings()
    shortcut = schedule.shortcut_file(settings)
    assert shortcut.as_uri() in cabaz("schedule", "install").stdout
    kept = json.loads(schedule.job_file(settings).read_text())["environment"]
    assert kept["CABAZ_SHOP_URL"] == os.environ["CABAZ_SHOP_URL"]

    command = command_in(schedule.scheduler(settings).file)
    with subprocess.Popen(command, env={"HOME": str(tmp_path)}) as job:
        try:
            while not (shortcut.exists() and shortcut.read_text()):
                assert job.poll() is None, schedule.log_file(settings).read_text()
                await asyncio.sleep(0.05)
            link = html.unescape(re.search('href="(.*?)"', shortcut.read_text())[1])
            assert httpx.get(link, trust_env=False, timeout=60).status_code == 200
            assert schedule.is_running(settings) and shortcut.stat().st_mode & 0o077 == 0
        finally:
            job.terminate()
    assert (job.returncode, schedule.is_running(settings)) == (0, False)
    assert schedule.log_file(settings).read_text() == ""
    cabaz("forget", "--yes")
    assert not schedule.is_installed(settings)


async def test_the_job_drafts_a_due_shop_once_and_never_approves(we):
    await we.run()
    await we.approve()
    we.clock.advance(timedelta(days=14))
    async with we.open() as home:
        job = asyncio.create_task(run_job(home, lan=False))
        while we.clock.slept.count(alerts.POLL_SECONDS) < 3 and not job.done():
            await asyncio.sleep(0)
        job.cancel()
        with pytest.raises(asyncio.CancelledError):
            await job
        drafted = [n for n in alerts.notices(home) if n.reason.code == "watch.prepared"]
    assert len(drafted) == 1
    assert (await we.report()).status == "awaiting-user-approval"
