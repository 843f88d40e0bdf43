"""The devices that are paired with a household's page, and the address at which they find it."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import AwareDatetime, BaseModel

from cabaz.grocery.values import BadInput, Value

FORMAT = 1


class Device(Value):
    id: str
    name: str
    """What its owner called it, or empty."""
    kind: str
    """Such as `iPhone`, or empty when its browser does not say."""
    paired_at: AwareDatetime
    seen_at: AwareDatetime


class Pairings(BaseModel):
    format: int = FORMAT
    port: int | None = None
    address: str | None = None
    """This computer's address on the home network, when it was last shared there."""
    revocations: int = 0
    """Counted so that every running process notices one, and replaces its invitation."""
    devices: dict[str, Device] = {}
    """By the hash of their token. The token itself is never stored."""


def hash_token(token: str) -> str:
    """Return a token's SHA-256. It is 192 random bits, so it needs no salt or slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class DeviceStore:
    """One JSON file, read afresh each time so that a change by another process counts at once."""

    def __init__(self, household_folder: Path) -> None:
        self._path = household_folder / "devices.json"

    def read(self) -> Pairings:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format"] <= FORMAT:
                return Pairings.model_validate(stored)
        except FileNotFoundError:
            return Pairings()
        except (OSError, ValueError, LookupError, TypeError):
            raise BadInput("devices.unreadable", path=str(self._path)) from None
        raise BadInput("devices.newer", path=str(self._path))

    @contextmanager
    def editing(self) -> Iterator[Pairings]:
        """Yields the pairings under a lock, and stores them when the block ends."""
        draft = self._path.with_suffix(".new")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock"), timeout=5, mode=0o600):
                pairings = self.read()
                yield pairings
                draft.touch(0o600)
                draft.write_text(pairings.model_dump_json(indent=2), "utf-8")
                draft.replace(self._path)
        except OSError as error:
            cause = error.strerror or type(error).__name__
            raise BadInput("devices.unwritable", path=str(self._path), cause=cause) from None
