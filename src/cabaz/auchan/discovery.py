"""Finds a browser to drive. Needs only the standard library, since set-up asks first."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

_COMMANDS = ("google-chrome", "google-chrome-stable", "microsoft-edge", "chromium")
_MAC_APPS = ("Google Chrome", "Microsoft Edge", "Chromium")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
    "Chromium/Application/chrome.exe",
)
_DOWNLOADED = ("chrome-linux*/chrome", "chrome-win*/chrome.exe", "chrome-mac*/*/Contents/MacOS/*")


def find_browser(preferred: str | None = None) -> Path | None:
    """An installed Chrome, Edge or Chromium, else Playwright's download.

    A preferred program, by path or by name, is the only candidate: nothing stands in for it.
    """
    if preferred:
        found = shutil.which(str(Path(preferred).expanduser()))
        return Path(found).absolute() if found else None
    candidates = (*_installed(), *_downloaded())
    return next((path for path in candidates if path.is_file() and os.access(path, os.X_OK)), None)


def _installed() -> Iterator[Path]:
    if sys.platform == "darwin":
        for root in (Path("/Applications"), Path.home() / "Applications"):
            yield from (root / f"{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    elif sys.platform == "win32":
        # An MCP client starts cabaz with few variables, and none for the folder that has Edge.
        drive = os.environ.get("SYSTEMDRIVE", "C:")
        for root in (
            os.environ.get("PROGRAMFILES") or f"{drive}/Program Files",
            os.environ.get("PROGRAMFILES(X86)") or f"{drive}/Program Files (x86)",
            _cache_folder(),
        ):
            yield from (Path(root, program) for program in _WINDOWS_PROGRAMS)
    for command in (*_COMMANDS, "chromium-browser"):
        if (found := shutil.which(command)) and not _is_snap(Path(found)):
            yield Path(found)


def _is_snap(program: Path) -> bool:
    """A snap may not open a profile in a hidden folder, which is where ours lives."""
    try:
        with program.open("rb") as file:
            return program.resolve().name == "snap" or b"/snap/bin/" in file.read(2048)
    except OSError:
        return False


def _downloaded() -> Iterator[Path]:
    root = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or _cache_folder() / "ms-playwright"
    for build in sorted(Path(root).glob("chromium-*"), reverse=True):
        for pattern in _DOWNLOADED:
            yield from build.glob(pattern)


def _cache_folder() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches"
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
