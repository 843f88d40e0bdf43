"""Reads the files that people bring, however they were saved."""

import json
import mimetypes
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from cabaz.grocery.text import to_text
from cabaz.grocery.values import BadInput

MAX_MEGABYTES = 20
MAX_BYTES = MAX_MEGABYTES * 2**20
_MAX_JSON_CONTAINERS = 500_000
_MAX_FILES_IN_ZIP = 20_000


def read_bytes(path: Path | str) -> bytes:
    """Read a file within the size limit. `-` is standard input."""
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        elif Path(path).is_dir():
            raise BadInput("file.folder", path=str(path))
        else:
            with Path(path).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise BadInput("file.missing", path=str(path)) from None
    except OSError as error:
        raise BadInput("file.unreadable", path=str(path), cause=error.strerror or "") from None
    if len(data) > MAX_BYTES:
        raise BadInput("file.too_big", path=str(path), limit=MAX_MEGABYTES)
    return data


def read_text(path: Path | str) -> str:
    return decode(read_bytes(path), path)


def decode(data: bytes, path: Path | str) -> str:
    """Return a file's text, with plain newlines. `path` only names the file in an error."""
    text = to_text(data)
    if text == "\ufffd" or "\0" in text or text.startswith(("%PDF-", "{\\rtf")):
        kind = mimetypes.guess_type(Path(path).name)[0] or ""
        code = "file.pdf" if kind == "application/pdf" else "file.not_text"
        raise BadInput("file.picture" if kind.startswith("image/") else code, path=str(path))
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def load_json(text: str, path: str) -> Any:
    if text.count("{") + text.count("[") > _MAX_JSON_CONTAINERS:
        raise BadInput("file.too_many_values", path=path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput("file.broken_json", path=path, line=getattr(error, "lineno", 1)) from None


def unpack(archive: ZipFile, suffix: str, path: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each file in a zip whose name ends in `suffix`."""
    files = [file for file in archive.infolist() if file.filename.lower().endswith(suffix)]
    if len(files) > _MAX_FILES_IN_ZIP or sum(file.file_size for file in files) > MAX_BYTES:
        raise BadInput("file.too_big", path=path, limit=MAX_MEGABYTES)
    for file in files:
        try:
            with archive.open(file) as part:
                data = part.read(file.file_size)
        except Exception:  # each method of compression, and a password, has errors of its own
            raise BadInput("file.bad_zip", path=path) from None
        yield file.filename, data
