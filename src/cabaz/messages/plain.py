"""Keeps outside text from steering a terminal."""

import re

_ESCAPE_SEQUENCE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


def plain(text: str) -> str:
    """One line, without escape sequences, control characters or direction overrides."""
    return _CONTROL.sub(" ", _ESCAPE_SEQUENCE.sub("", text))
