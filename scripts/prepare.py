"""Makes `.venv` and finds a browser, with only the standard library. Quiet when both are there.

Usage: prepare.py [EXTRA]. What it says goes to standard error, to keep a command's JSON clean.
An old Python must get as far as `use_new_python`, so this file keeps to old syntax.
"""

import hashlib
import os
import runpy
import shutil
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
BIN = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = BIN / ("python.exe" if WINDOWS else "python")
DOWNLOAD_SECONDS = 180
BROWSER_PACKAGES = {
    "apt-get": ["apt-get update", "apt-get install -y chromium"],
    "dnf": ["dnf install -y chromium"],
    "pacman": ["pacman -S --noconfirm chromium"],
    "zypper": ["zypper install -y chromium"],
}


def say(text):
    print(text, file=sys.stderr)


def run(*command, timeout=None):
    try:
        done = subprocess.run(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def replace_process(*command):
    """End this script by running a command in its place."""
    command = [str(word) for word in command]
    if not WINDOWS:
        os.execvp(command[0], command)
    # Windows cannot replace a process. The child gets Ctrl-C too, and decides when to stop.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def use_new_python():
    """Start the script again with Python 3.11 or newer, if this one is older."""
    if sys.version_info >= (3, 11):  # noqa: UP036
        return
    is_new = "import sys; sys.exit(sys.version_info < (3, 11))"
    versions = [[f"python3.{minor}"] for minor in range(15, 10, -1)]
    for python in [["python3"], ["python"], ["py", "-3"], *versions]:
        probe = [*python, "-c", is_new]
        if shutil.which(python[0]) and subprocess.call(probe, stderr=subprocess.DEVNULL) == 0:
            replace_process(*python, *sys.argv)
    sys.exit("cabaz needs Python 3.11 or newer. Get it from https://www.python.org/downloads/")


def install(extra):
    # The folder is part of the stamp, since an environment does not survive a move.
    inputs = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    digest = hashlib.sha256(b"".join([*inputs, bytes(ROOT)])).hexdigest()
    stamp = VENV / f"installed-{extra or 'base'}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == digest:
        return
    say("Installing cabaz and its dependencies in .venv. This happens once.")
    wanted = ["--quiet", "-c", "constraints.txt", "-e", f".[{extra}]" if extra else "."]
    if not (install_with_uv(wanted) if shutil.which("uv") else install_with_pip(wanted)):
        sys.exit("The installation failed. Put right what is reported above, and run this again.")
    for made in {stamp, VENV / "installed-base"}:
        made.write_text(digest)


def install_with_uv(wanted):
    made = PYTHON.exists() or run(
        "uv", "venv", "-q", "--allow-existing", "-p", sys.executable, VENV
    )
    return made and run("uv", "pip", "install", "--python", PYTHON, *wanted)


def install_with_pip(wanted):
    if not (PYTHON.exists() and shutil.which("pip", path=str(BIN))):
        if not find_spec("ensurepip"):
            package = "python{}.{}-venv".format(*sys.version_info)
            sys.exit(
                f"This Python has no venv. Type this, then retry:\n  sudo apt install {package}"
            )
        if not run(sys.executable, "-m", "venv", VENV):
            return False
    return run(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *wanted)


def provide_browser():
    find_browser = runpy.run_path(str(ROOT / "src/cabaz/auchan/discovery.py"))["find_browser"]
    if os.environ.get("CABAZ_BROWSER") or find_browser(None):
        return
    as_root = not WINDOWS and os.geteuid() == 0
    say("No Chrome, Edge or Chromium is installed. Downloading Playwright's Chromium.")
    download = [PYTHON, "-m", "playwright", "install", "--no-shell", "chromium"]
    if run(*download, *(["--with-deps"] if as_root else []), timeout=DOWNLOAD_SECONDS):
        return
    steps = next((steps for tool, steps in BROWSER_PACKAGES.items() if shutil.which(tool)), [])
    if as_root and all(run(*step.split()) for step in steps) and find_browser(None):
        return
    command = " && ".join(step if as_root else f"sudo {step}" for step in steps)
    if sys.platform == "darwin":
        command = "brew install --cask google-chrome"
    if WINDOWS:
        command = "winget install Microsoft.Edge"
    advice = f"Type this, then retry:\n  {command}" if command else "Install one, then retry."
    sys.exit(f"cabaz needs Chrome, Edge or Chromium. {advice}")


def prepare(extra=""):
    try:
        use_new_python()
        install(extra)
        provide_browser()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    prepare(*sys.argv[1:2])
