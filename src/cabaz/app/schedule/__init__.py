"""The opt-in background job that serves the page and prepares the draft when it is due."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html import escape
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import ValidationError

from cabaz.app.schedule.schedulers import Scheduler, system_scheduler
from cabaz.app.settings import KNOWN, Settings, private_folder
from cabaz.grocery.values import BadInput, Declined, Value


class Job(Value):
    """The options and environment with which the scheduled job starts."""

    format: Literal[1] = 1
    lan: bool = False
    environment: dict[str, str]
    """The terminal's settings, which a scheduler would not pass on. An address among them may hold
    a secret, so the file is private. The shop's password and API keys are never here."""


def job_file(settings: Settings) -> Path:
    return settings.folder / "schedule.json"


def log_file(settings: Settings) -> Path:
    return settings.folder / "schedule.log"


def shortcut_file(settings: Settings) -> Path:
    """Return the file to bookmark. It leads to the page, whose own link changes at each start."""
    return settings.folder / "cabaz.html"


def scheduler(settings: Settings) -> Scheduler:
    return system_scheduler(f"cabaz-{settings.household}", settings.folder)


def settings_in_environment() -> dict[str, str]:
    names = (f"CABAZ_{name.upper()}" for name in KNOWN)
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def install(settings: Settings, *, lan: bool) -> None:
    """Install the job and start it. If the scheduler refuses, nothing is left behind."""
    environment = settings_in_environment() | {
        "CABAZ_HOME": str(settings.home),
        "CABAZ_HOUSEHOLD": settings.household,
        "LANG": os.environ.get("LANG", ""),
    }
    private_folder(settings.folder)
    _write_private(job_file(settings), Job(lan=lan, environment=environment).model_dump_json())
    command = [sys.executable, "-m", "cabaz", "schedule", "run", str(job_file(settings))]
    try:
        scheduler(settings).install(command)
    except (Declined, OSError):
        with suppress(Declined, OSError):
            scheduler(settings).remove()
        for file in (scheduler(settings).file, job_file(settings)):
            file.unlink(missing_ok=True)
        raise


def is_installed(settings: Settings) -> bool:
    return scheduler(settings).file.exists()


def remove(settings: Settings) -> bool:
    """Stop the job and delete it. Returns whether there was one."""
    if installed := is_installed(settings):
        scheduler(settings).remove()
    for file in (job_file(settings), shortcut_file(settings)):
        file.unlink(missing_ok=True)
    return installed


def load_job(path: Path) -> Job:
    try:
        return Job.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        raise BadInput("schedule.unreadable", path=str(path)) from None


@contextmanager
def running(settings: Settings) -> Iterator[None]:
    """Mark the job as running, with a lock that ends with its process."""
    try:
        held = _lock(settings).acquire(timeout=5)
    except Timeout:
        raise Declined("schedule.already_running") from None
    with held:
        yield


def is_running(settings: Settings) -> bool:
    if not job_file(settings).exists():
        return False
    try:
        with _lock(settings).acquire(blocking=False):
            return False
    except Timeout:
        return True


def save_shortcut(settings: Settings, link: str) -> None:
    page = f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(link)}">'
    _write_private(shortcut_file(settings), f'{page}<a href="{escape(link)}">cabaz</a>\n')


def _lock(settings: Settings) -> FileLock:
    return FileLock(settings.folder / "schedule.lock", mode=0o600)


def _write_private(path: Path, text: str) -> None:
    path.touch(0o600)
    path.write_text(text, "utf-8")
