"""Reads the files that people bring, however they were saved."""

import math
import sys
from pathlib import Path

from cabaz.grocery.values import BadInput

MAX_MEGABYTES = 20
_MAX_BYTES = MAX_MEGABYTES * 2**20
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
"""In order of preference. UTF-16 counts only with its byte order mark."""


def read_bytes(path: Path | str) -> bytes:
    """`-` is standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(_MAX_BYTES + 1)
        elif Path(path).is_dir():
            raise BadInput("file.folder", path=str(path))
        else:
            with Path(path).open("rb") as file:
                data = file.read(_MAX_BYTES + 1)
    except FileNotFoundError:
        raise BadInput("file.missing", path=str(path)) from None
    except OSError as error:
        raise BadInput("file.unreadable", path=str(path), cause=error.strerror or "") from None
    if len(data) > _MAX_BYTES:
        raise BadInput("file.too_big", path=str(path), limit=MAX_MEGABYTES)
    return data


def read_text(path: Path | str) -> str:
    return decode(read_bytes(path), path)


def to_text(data: bytes) -> str:
    """Decode bytes. Those that fit no encoding give one replacement character."""
    from charset_normalizer import from_bytes

    # Its scores suit prose: on a short list they refuse cp1252, or rank it above valid UTF-8.
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    return str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default="\ufffd"))


def decode(data: bytes, path: Path | str) -> str:
    """A file's text, with plain newlines. `path` only names the file in an error."""
    text = to_text(data)
    if text == "\ufffd" or "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise BadInput("file.not_text", path=str(path))
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
