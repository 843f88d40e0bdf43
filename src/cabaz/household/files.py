"""Reads the files that people bring, however they were saved."""

import codecs
import sys
from pathlib import Path

from cabaz.grocery.values import BadInput

MAX_MEGABYTES = 20
_MAX_BYTES = MAX_MEGABYTES * 2**20
# UTF-32 comes first, since its mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LEGACY_ENCODINGS = ("cp1252", "mac_roman", "cp850")
_PORTUGUESE = "áàâãçéêíóôõúÁÉÍÓÚÇÃÕ€ºª"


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


def decode(data: bytes, path: Path | str) -> str:
    """Text with plain newlines. `path` only names the file in an error."""
    try:
        text = data.decode(_encoding_of(data))
    except UnicodeDecodeError:
        raise BadInput("file.not_text", path=str(path)) from None
    if "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        raise BadInput("file.not_text", path=str(path))
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:4096]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > len(start) / 3:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        return max(_LEGACY_ENCODINGS, key=lambda encoding: _portuguese_letters(data, encoding))
    return "utf-8"


def _portuguese_letters(data: bytes, encoding: str) -> int:
    return sum(map(data.decode(encoding, "replace").count, _PORTUGUESE))
