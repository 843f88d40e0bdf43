"""Faults that Windows has. Those that can be staged elsewhere run everywhere."""

import os
import socket
import struct
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import keyring
import pytest

from cabaz.app.alerts.notify import notify
from cabaz.app.credentials import find_credentials, forget_credentials, save_credentials
from cabaz.app.doctor import examine
from cabaz.app.settings import load_settings, private_folder
from cabaz.auchan.discovery import find_browser
from cabaz.grocery.values import BadInput
from cabaz.household.importing.exports import write_history

only_on_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows does this")


@contextmanager
def serving():
    command = [sys.executable, "-m", "cabaz", "serve"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@only_on_windows
def test_the_page_outlives_connections_that_are_reset():
    with serving() as link:
        for _ in range(50):
            with socket.create_connection(("127.0.0.1", urlsplit(link).port)) as rude:
                rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("HH", 1, 0))
        assert httpx.get(link, trust_env=False, timeout=60).status_code == 200


@only_on_windows
def test_forget_erases_everything_while_the_page_is_served(cabaz):
    cabaz("watch", "--slot", "sábado de manhã", "--off", "--once")
    settings = load_settings()
    cookies = private_folder(settings.shop_folder) / "cookies.json"
    last = settings.folder / "zz-last"
    for file in (cookies, last):
        file.write_text("private")

    def holds_the_watch():
        files = [path for path in settings.folder.rglob("*.db*") if path.is_file()]
        return any(b"bado de manh" in path.read_bytes() for path in files if "shm" not in path.name)

    assert holds_the_watch()
    with serving():
        said = cabaz("forget", "--yes", expect=1).stderr
        assert "records are erased" in said and "journal.db" in said
        assert not (cookies.exists() or last.exists() or holds_the_watch())
    cabaz("forget", "--yes")
    assert not settings.folder.exists()


@only_on_windows
async def test_a_desktop_alert_is_handed_to_windows(monkeypatch):
    import win32gui

    shown = []
    monkeypatch.setattr(win32gui, "CreateWindow", lambda *_: 1)  # There may be no desktop.
    for name in ("UpdateWindow", "DestroyWindow"):
        monkeypatch.setattr(win32gui, name, lambda *_: None)
    monkeypatch.setattr(win32gui, "Shell_NotifyIcon", lambda _, icon: shown.extend(icon))
    monkeypatch.setattr("apprise.plugins.windows.sleep", lambda _: None)
    assert await notify("desktop", ["O pão voltou."]) is None
    assert "O pão voltou." in shown


def test_edge_is_found_with_only_the_variables_that_an_mcp_client_passes(tmp_path, monkeypatch):
    edge = tmp_path / "Program Files (x86)/Microsoft/Edge/Application/msedge.exe"
    edge.parent.mkdir(parents=True)
    edge.touch(0o700)
    for name in ("PROGRAMFILES", "PROGRAMFILES(X86)"):
        monkeypatch.delenv(name, raising=False)
    for name in ("SYSTEMDRIVE", "LOCALAPPDATA", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr("cabaz.auchan.discovery.sys", SimpleNamespace(platform="win32"))
    assert find_browser() == edge


async def test_a_folder_that_refuses_files_is_tried_once(monkeypatch):
    """Windows says that such a folder is writable, so `tempfile` would try two billion names."""
    settings, tries = load_settings(), []
    folder = private_folder(settings.folder)

    def refusing(create):
        def refuse(path, *args, **options):
            if not str(path).startswith(f"{folder}{os.sep}"):
                return create(path, *args, **options)
            tries.append(path)
            assert len(tries) < 10
            raise PermissionError(13, "Access is denied")

        return refuse

    monkeypatch.setattr(os, "open", refusing(os.open))
    monkeypatch.setattr(os, "mkdir", refusing(os.mkdir))
    with pytest.raises(BadInput, match="unwritable"):
        write_history([], folder / "orders.csv")
    findings = await examine(settings, None, write=False)
    assert [finding.status for finding in findings if finding.check == "folder"] == ["failed"]


@pytest.mark.parametrize("error", [OSError(1312, "No logon session"), RuntimeError("-25308")])
def test_a_keyring_that_fails_is_like_none(monkeypatch, error):
    def fail(*_):
        raise error

    for name in ("get_password", "set_password", "delete_password"):
        monkeypatch.setattr(keyring, name, fail)
    settings = load_settings()
    assert find_credentials(settings) is None
    forget_credentials(settings)
    with pytest.raises(BadInput, match="no_keyring"):
        save_credentials(settings, "casa@example.com", "secret")


def test_a_damaged_keyring_entry_is_like_none(monkeypatch):
    monkeypatch.setattr(keyring, "get_password", lambda *_: "typed by hand")
    assert find_credentials(load_settings()) is None


def test_output_to_a_pipe_is_utf_8(cabaz):
    assert "pão ✓.txt" in cabaz("list", "pão ✓.txt", expect=2).stderr
