"""The shop's password, for unattended runs: from the environment or the system keyring."""

import json
import os
from contextlib import suppress

from cabaz.app.settings import Settings, chosen_household
from cabaz.grocery.values import BadInput

_KEYRING_ERRORS = Exception
"""keyring lets each system's own errors through, and they share no narrower class."""


def find_credentials(settings: Settings) -> tuple[str, str] | None:
    suffixes = ["_" + settings.household.upper().replace("-", "_")]
    # A worker serves many households; the plain names belong to the one it was started for.
    if settings.household == chosen_household():
        suffixes.append("")
    for suffix in suffixes:
        email, password = (os.environ.get(f"CABAZ_{key}{suffix}") for key in ("EMAIL", "PASSWORD"))
        if email and password:
            return email, password

    import keyring

    with suppress(_KEYRING_ERRORS):
        if stored := keyring.get_password(_service(settings), settings.household):
            entry = json.loads(stored)
            return entry["email"], entry["password"]
    return None


def save_credentials(settings: Settings, email: str, password: str) -> None:
    import keyring

    entry = json.dumps({"format": 1, "email": email, "password": password})
    with suppress(_KEYRING_ERRORS):
        keyring.set_password(_service(settings), settings.household, entry)
        if keyring.get_password(_service(settings), settings.household) == entry:
            return
    raise BadInput("settings.no_keyring")


def forget_credentials(settings: Settings) -> None:
    import keyring

    with suppress(_KEYRING_ERRORS):
        keyring.delete_password(_service(settings), settings.household)


def _service(settings: Settings) -> str:
    """Return the keyring's service name. A stand-in shop has its own, and so its own password."""
    return f"cabaz {settings.shop_url}" if settings.shop_url else "cabaz"
