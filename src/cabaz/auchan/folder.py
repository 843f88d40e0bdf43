"""What the adapter keeps on disk, readable by its owner alone."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

FORMAT = 1
CAPTURES_KEPT = 20


class Folder:
    def __init__(self, path: Path, origin: str) -> None:
        self.path, self._origin = path, origin

    def subfolder(self, name: str) -> Path:
        for folder in (self.path, self.path / name):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)
        return self.path / name

    def load(self, name: str) -> Any:
        """None unless it was saved for this shop. Everything here can be found out again."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads((self.path / f"{name}.json").read_bytes())
            if (stored["format"], stored["shop"]) == (FORMAT, self._origin):
                return stored[name]
        return None

    def save(self, name: str, value: object) -> None:
        stored = {"format": FORMAT, "shop": self._origin, name: value}
        _write(self.subfolder(".") / f"{name}.json", json.dumps(stored).encode())

    def capture(self, step: str, text: str, screenshot: bytes | None = None) -> None:
        """Keep what a failed step saw. A full disk must not hide the failure itself."""
        with suppress(OSError):
            folder = self.subfolder("captures")
            stem = f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{step}"
            _write(folder / f"{stem}.html", text.encode(errors="replace"))
            if screenshot:
                _write(folder / f"{stem}.png", screenshot)
            for old in sorted(folder.glob("*.html"))[:-CAPTURES_KEPT]:
                old.unlink()
                old.with_suffix(".png").unlink(missing_ok=True)


def _write(path: Path, content: bytes) -> None:
    draft = path.with_suffix(".new")
    draft.touch(0o600)
    draft.write_bytes(content)
    draft.replace(path)
