"""How the adapter fails, by code. A shopper reads the catalogue's `error` entry of that name."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from cabaz.runtime import Critical, Degraded, Failure, NeedsUser, Transient

FAILURES: dict[str, tuple[type[Failure], str]] = {
    "signed_out": (NeedsUser, "Nobody is signed in to the shop. Type `cabaz login`."),
    "bad_credentials": (NeedsUser, "The shop refused the password. Type `cabaz login`."),
    "human_check": (NeedsUser, "The shop wants a person to pass a check. Type `cabaz login`."),
    "sign_in_changed": (NeedsUser, "The sign-in page is not as expected. Type `cabaz login`."),
    "sign_in_blocked": (NeedsUser, "Signing in did not finish. Type `cabaz doctor --report`."),
    "no_delivery_context": (NeedsUser, "Choose delivery or pickup on the shop, then resume."),
    "order_being_edited": (NeedsUser, "Finish editing the order on the shop, then resume."),
    "no_reply": (Transient, "The shop did not answer. Check the connection and try again."),
    "shop_down": (Transient, "The shop answered with an error. Try again later."),
    "browser_stopped": (Transient, "The browser stopped answering. Try again."),
    "wrong_page": (Degraded, "The shop led to another page. Type `cabaz doctor`."),
    "browser_not_found": (Critical, "The chosen browser does not exist. Correct CABAZ_BROWSER."),
    "no_display": (Critical, "No screen for a window. Set CABAZ_EMAIL and CABAZ_PASSWORD."),
}


def failure(code: str, denied: str | None = None) -> Failure:
    """Build the failure of a code. `denied` names the request that the guard stopped."""
    kind, message = FAILURES[code]
    if denied:
        message += f" The guard denied “{denied}”."
    return kind(code, message, fixer="shop" if kind is Degraded else None)


def refusal(status: int, retry_after: str | None = None) -> Failure | None:
    """What a status means, whatever was asked."""
    if status == 403:
        return failure("human_check")
    if status == 429:
        message = "The shop asked for fewer requests. Try again later."
        return Transient("rate_limited", message, retry_after=_seconds(retry_after, default=5))
    if status >= 500:
        message = FAILURES["shop_down"][1]
        return Transient("shop_down", message, retry_after=_seconds(retry_after, default=0))
    return None


def _seconds(retry_after: str | None, default: float) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after or ""):
        return float(retry_after or "")
    try:
        return max(
            0, (parsedate_to_datetime(retry_after or "") - datetime.now(UTC)).total_seconds()
        )
    except (ValueError, TypeError):
        return default
