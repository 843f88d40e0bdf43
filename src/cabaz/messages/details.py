"""Picks the path, name or command out of a failure's English message, for a translation."""

import re

_PLACE = r"^Cannot use (.+?) \(|^The journal of run (\S+)|^Found format \d+ in (.+), and"
_PATTERNS = {
    **dict.fromkeys(("storage_busy", "storage_damaged", "storage_failed", "storage_newer"), _PLACE),
    "bad_answer": r"one of: (.+)\.$",
    "browser_failed": r"^(.+?) did not start",
    "missing_extra": r"(pip install .+)",
    "model_refused": r"request: (.+)",
    "no_browser": r"Type: (.+)",
    "unexpected": r"^(\w+):",
    "unknown_run": r"run '(.+)'",
}


def detail_of(code: str, message: str) -> str:
    """Return the detail in brackets after a space, or nothing. Journals keep only the message."""
    found = re.search(_PATTERNS[code], message) if code in _PATTERNS else None
    return f" ({next(filter(None, found.groups()))})" if found else ""
