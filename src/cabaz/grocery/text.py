"""Decodes text, and compares it without regard to case and accents."""

import math
import unicodedata
from functools import lru_cache

_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
"""In order of preference. UTF-16 counts only with its byte order mark."""


def to_text(data: bytes) -> str:
    """Decode bytes. Those that fit no encoding give one replacement character."""
    from charset_normalizer import from_bytes

    # Its scores suit prose: on a short list they refuse cp1252, or rank it above valid UTF-8.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default="\ufffd"))


@lru_cache(maxsize=65536)
def fold(text: str) -> str:
    """Lower case, no accents, single spaces."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())
