"""A log of the requests that the guard denied, kept for `cabaz doctor` and bug reports."""

from contextlib import suppress
from datetime import UTC, date, datetime
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from cabaz.auchan.endpoints import Site, action_of, origin_of
from cabaz.auchan.folder import Folder
from cabaz.auchan.scrub import scrub_text
from cabaz.grocery.values import Value

MOST_KEPT = 60


class Denial(Value):
    request: str
    """The method and the action, path or other host. Never the query, which can hold a token."""
    mode: str
    """What the guard was permitting."""
    kind: str
    """Chromium's type of the request, such as `Document` or `XHR`."""
    on_shop_host: bool
    day: date


def describe(site: Site, method: str, url: str) -> str:
    """Name a request without anything private, as in `GET Checkout-Begin`."""
    parts = urlsplit(url)
    if origin_of(url) != site.origin:
        return f"{method} {parts.netloc.rpartition('@')[2][:80]}"
    action = action_of(url) or ""
    return f"{method} {action if '-' in action else scrub_text(parts.path[:80])}"


class DenialLog:
    def __init__(self, site: Site, folder: Folder) -> None:
        self._site, self._folder = site, folder
        self.unsaved: list[Denial] = []
        """Oldest first, each once."""

    def add(self, mode: str, kind: str, method: str, url: str) -> Denial:
        denial = Denial(
            request=describe(self._site, method, url),
            mode=mode,
            kind=kind,
            on_shop_host=origin_of(url) == self._site.origin,
            day=datetime.now(UTC).date(),
        )
        self.unsaved = _newest([*self.unsaved, denial])
        return denial

    def read(self) -> list[Denial]:
        """What earlier commands saved, and then what this one has added."""
        try:
            saved = TypeAdapter(list[Denial]).validate_python(self._folder.load("denied") or [])
        except ValidationError:
            saved = []
        return _newest([*saved, *self.unsaved])

    def save(self) -> None:
        if self.unsaved:
            with suppress(OSError):  # A full disk must not hide the failure itself.
                self._folder.save("denied", [each.model_dump(mode="json") for each in self.read()])
            self.unsaved = []


def _newest(denials: list[Denial]) -> list[Denial]:
    """Drop repeats. Past the limit, other hosts' requests go first: most are trackers."""
    distinct = {(d.request, d.mode, d.kind): d for d in reversed(denials)}.values()
    kept = sorted(distinct, key=lambda denial: not denial.on_shop_host)[:MOST_KEPT]
    return kept[::-1]
