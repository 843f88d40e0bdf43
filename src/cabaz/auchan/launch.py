"""Starts a browser with nothing switched on that could slip past the guard."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cabaz.auchan.discovery import find_browser
from cabaz.auchan.endpoints import Site
from cabaz.auchan.failures import failure
from cabaz.runtime import Critical

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Playwright

PREFERENCES = {
    "net": {"network_prediction_options": 2},  # Prefetches do not pass through the guard.
    "session": {"restore_on_startup": 5},  # A restored tab would load before the guard is up.
    "credentials_enable_service": False,
}


def choose_program(preferred: str | None, *, visible: bool) -> Path:
    program = find_browser(preferred)
    if program is None and preferred:
        raise failure("browser_not_found")
    if program is None:
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        command = join([sys.executable, "-m", "playwright", "install", "chromium"])
        raise Critical("no_browser", f"No Chrome, Edge or Chromium was found. Type: {command}")
    if visible and not has_screen():
        raise failure("no_display")
    return program


def has_screen() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


async def launch(
    playwright: "Playwright", program: Path, profile: Path, site: Site, *, visible: bool
) -> "BrowserContext":
    _set_preferences(profile / "Default" / "Preferences")
    return await playwright.chromium.launch_persistent_context(
        profile,
        executable_path=program,
        headless=not visible,
        no_viewport=visible,
        args=[] if site.live else _loopback_only(site),
        locale="pt-PT",
        service_workers="block",
        accept_downloads=False,
        # On Linux the sandbox cannot start as root, nor in many containers.
        chromium_sandbox=sys.platform != "linux",
        # Ctrl-C must not take the browser from under a change that is half made.
        handle_sigint=False,
    )


def _loopback_only(site: Site) -> list[str]:
    """No other name or address resolves, which also stops the browser's own background traffic."""
    exceptions = "".join(f", EXCLUDE {host}" for host in ("localhost", "127.0.0.1", site.host))
    return [f"--host-resolver-rules=MAP * ~NOTFOUND{exceptions}", "--no-proxy-server"]


def _set_preferences(path: Path) -> None:
    try:
        stored: dict[str, Any] = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        stored = {}
    path.parent.mkdir(0o700, exist_ok=True)
    path.write_text(json.dumps(stored | PREFERENCES), "utf-8")
