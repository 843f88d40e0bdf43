"""Starts a command when the user signs in, through systemd, launchd or Task Scheduler."""

import os
import plistlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol
from xml.sax.saxutils import escape

from platformdirs.unix import Unix

from cabaz.grocery.values import Declined

RESTART_MINUTES = 5
_TIMEOUT_SECONDS = 120


class Scheduler(Protocol):
    name: str
    file: Path
    """The job's definition. It exists for as long as the job is installed."""

    def install(self, command: Sequence[str]) -> None:
        """Define the job, in place of any earlier one, and start it now."""

    def remove(self) -> None:
        """Stop the job and delete it."""


def system_scheduler(job: str, folder: Path) -> Scheduler:
    """Return this system's scheduler for the named job. It may keep files in `folder`."""
    schedulers: dict[str, Scheduler] = {
        "darwin": Launchd(job),
        "win32": TaskScheduler(job, folder),
    }
    return schedulers.get(sys.platform) or Systemd(job)


class Systemd:
    name = "systemd"

    def __init__(self, job: str) -> None:
        self.file = Unix().user_config_path / "systemd/user" / f"{job}.service"

    def install(self, command: Sequence[str]) -> None:
        unit = f"""[Unit]
Description=cabaz: the review page, and the draft when it is due

[Service]
ExecStart=:{" ".join(map(_quote_for_systemd, command))}
Restart=on-failure
RestartSec={RESTART_MINUTES}min
KillMode=mixed

[Install]
WantedBy=default.target
"""
        _write(self.file, unit.encode())
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", self.file.name)
        _run("systemctl", "--user", "restart", self.file.name)

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)
        self.file.unlink()
        _run("systemctl", "--user", "daemon-reload")


def _quote_for_systemd(word: str) -> str:
    """Quote a word for a unit. `$` needs no escape: the command's colon turns variables off."""
    for special, escaped in {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}.items():
        word = word.replace(special, escaped)
    return f'"{word}"'


class Launchd:
    name = "launchd"

    def __init__(self, job: str) -> None:
        self._label, self.file = job, Path.home() / "Library/LaunchAgents" / f"{job}.plist"

    def install(self, command: Sequence[str]) -> None:
        agent = {
            "Label": self._label,
            "ProgramArguments": list(command),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": RESTART_MINUTES * 60,
        }
        self._unload()
        _write(self.file, plistlib.dumps(agent))
        _run("launchctl", "bootstrap", self._domain(), str(self.file))

    def remove(self) -> None:
        self._unload()
        self.file.unlink()

    def _unload(self) -> None:
        _run("launchctl", "bootout", f"{self._domain()}/{self._label}", may_fail=True)

    def _domain(self) -> str:
        return f"gui/{Path.home().stat().st_uid}"


class TaskScheduler:
    name = "Task Scheduler"

    def __init__(self, job: str, folder: Path) -> None:
        # Task names are shared by all of a computer's users.
        self._task = f"{job}-{os.environ.get('USERNAME', '')}"
        self.file = folder / "schedule.xml"

    def install(self, command: Sequence[str]) -> None:
        """Create the task from XML, since `/SC ONLOGON` needs an administrator and mains power."""
        user = "\\".join(filter(None, map(os.environ.get, ("USERDOMAIN", "USERNAME"))))
        without_console = Path(command[0]).with_name("pythonw.exe")
        program = str(without_console) if without_console.exists() else command[0]
        task = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    <LogonTrigger><UserId>{escape(user)}</UserId></LogonTrigger>
  </Triggers>
  <Principals>
    <Principal id="Author">
      <UserId>{escape(user)}</UserId>
      <LogonType>InteractiveToken</LogonType>
    </Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="Author">
    <Exec>
      <Command>{escape(program)}</Command>
      <Arguments>{escape(subprocess.list2cmdline(command[1:]))}</Arguments>
    </Exec>
  </Actions>
</Task>
"""
        _run("schtasks", "/End", "/TN", self._task, may_fail=True)
        _write(self.file, task.encode("utf-16"))
        _run("schtasks", "/Create", "/F", "/TN", self._task, "/XML", str(self.file))
        _run("schtasks", "/Run", "/TN", self._task)

    def remove(self) -> None:
        if _run("schtasks", "/Query", "/TN", self._task, may_fail=True):
            _run("schtasks", "/End", "/TN", self._task, may_fail=True)
            _run("schtasks", "/Delete", "/F", "/TN", self._task)
        self.file.unlink()


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _run(*command: str, may_fail: bool = False) -> bool:
    """Run one of the scheduler's commands, and return whether it worked."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        raise Declined("schedule.no_scheduler", program=command[0]) from None
    if done.returncode and not may_fail:
        cause = " ".join((done.stderr or done.stdout).split())[:300]
        raise Declined("schedule.refused", command=" ".join(command), cause=cause)
    return done.returncode == 0
