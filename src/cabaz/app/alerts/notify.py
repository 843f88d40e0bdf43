"""Sends a notification to this computer's desktop, or through apprise to a phone."""

import asyncio
import logging
import subprocess
import sys
from collections.abc import Sequence

from cabaz.grocery.values import Reason, reason
from cabaz.messages import plain

TITLE = "cabaz"
PATIENCE = 10
_APPLESCRIPT = """on run argv
display notification (item 2 of argv) with title (item 1 of argv)
end run"""


async def notify(targets: str | None, sentences: Sequence[str]) -> Reason | None:
    """Send the sentences to `targets`, and return any failure, without the secret address."""
    if not targets or not sentences:
        return None
    body = "\n".join(map(plain, sentences))
    sent = [await asyncio.to_thread(_send, target, body) for target in targets.split()]
    return next(filter(None, sent), None)


def _send(target: str, body: str) -> Reason | None:
    if target != "desktop":
        return _through_apprise(target, body)
    if sys.platform == "win32":
        return _through_apprise("windows://", body)
    # The text goes as an argument, never into a script. notify-send reads its body as markup.
    if sys.platform == "darwin":
        command = ["osascript", "-e", _APPLESCRIPT, TITLE, body]
    else:
        escaped = body.replace("\\", "\\\\").replace("&", "&amp;").replace("<", "&lt;")
        command = ["notify-send", "--", TITLE, escaped]
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE)
    except (OSError, subprocess.SubprocessError):
        return reason("watch.no_desktop", program=command[0])
    return None


def _through_apprise(address: str, body: str) -> Reason | None:
    try:
        import apprise
    except ImportError:
        return reason("show.missing_extra", extra="notify")
    logging.getLogger("apprise").disabled = True  # its messages may quote the address
    sender = apprise.Apprise()
    plainly = apprise.NotifyFormat.TEXT
    if sender.add(address) and sender.notify(title=TITLE, body=body, body_format=plainly):
        return None
    return reason("watch.not_sent", service=address.partition(":")[0])
