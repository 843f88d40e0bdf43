"""Checks the installation, then what cabaz assumes about the shop."""

import os
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from cabaz.app.credentials import find_credentials
from cabaz.app.doctor.findings import Finding, failed, passed, skipped, warned
from cabaz.app.doctor.guard import check_guard
from cabaz.app.doctor.shop import ShopChecks
from cabaz.app.doctor.storage import check_storage
from cabaz.app.home import Home
from cabaz.app.settings import Settings, private_folder
from cabaz.auchan.endpoints import Site
from cabaz.auchan.launch import choose_program, has_screen
from cabaz.auchan.selectors import Selectors
from cabaz.grocery.values import BadInput, reason
from cabaz.runtime import Failure


async def examine(
    settings: Settings, opened: Callable[[], AbstractAsyncContextManager[Home]], *, write: bool
) -> list[Finding]:
    """Run every check. With `write`, two products are added to the cart and removed again."""
    findings = [_checked(name, check, settings) for name, check in _INSTALLATION.items()]
    findings.append(await check_storage(settings))
    if any(finding.status == "failed" for finding in findings):
        return [*findings, skipped("shop", reason("doctor.after_failure"))]
    try:
        async with opened() as home, home.lock_cart("doctor.doing"):
            findings += await ShopChecks(home).run(write=write)
            settings = home.settings
    except (BadInput, Failure) as error:
        findings.append(failed("shop", error))
    any_failed = any(finding.status == "failed" for finding in findings)
    return [*findings, check_guard(settings, after_failure=any_failed)]


def _checked(name: str, check: Callable[[Settings], Finding], settings: Settings) -> Finding:
    try:
        return check(settings)
    except (BadInput, Failure) as error:
        return failed(name, error)


def _browser(settings: Settings) -> Finding:
    program = choose_program(settings.browser, visible=settings.visible)
    return passed("browser", reason("doctor.path", path=str(program)))


def _folder(settings: Settings) -> Finding:
    folder = private_folder(settings.folder)
    # Not `tempfile`: on Windows it tries name after name in a folder that cannot be written to.
    probe = folder / f".doctor-{os.getpid()}"
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise BadInput("settings.no_home", path=str(folder), cause=error.strerror or "") from None
    if all(map(_others_can_enter, (settings.home, folder.parent, folder))):
        return warned("folder", reason("doctor.not_private", path=str(folder)))
    return passed("folder", reason("doctor.path", path=str(folder)))


def _others_can_enter(folder: Path) -> bool:
    return os.name == "posix" and bool(folder.stat().st_mode & 0o077)


def _selectors(settings: Settings) -> Finding:
    path = settings.shop_folder / "selectors.toml"
    Selectors.load(path)
    code = "doctor.own_selectors" if path.exists() else "doctor.stock_selectors"
    return passed("selectors", reason(code, path=str(path)))


def _address(settings: Settings) -> Finding:
    return passed("address", reason("doctor.path", path=Site.at(settings.shop_url).origin))


def _password(settings: Settings) -> Finding:
    if find_credentials(settings):
        return passed("password", reason("doctor.has_password"))
    if has_screen():
        return passed("password", reason("doctor.has_screen"))
    return warned("password", reason("error.no_display"))


_INSTALLATION = {
    "browser": _browser,
    "folder": _folder,
    "selectors": _selectors,
    "address": _address,
    "password": _password,
}
