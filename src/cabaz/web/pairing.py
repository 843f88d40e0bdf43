"""Exchanges an invitation for a device's own lasting token, and revokes devices."""

import secrets
from contextlib import suppress
from datetime import timedelta

from cabaz.grocery.values import BadInput
from cabaz.household.devices import Device, DeviceStore, Pairings, hash_token
from cabaz.runtime import Clock

NOTE_A_VISIT_EVERY = timedelta(hours=1)
MOST_UNCONFIRMED = 100
_KINDS = ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")


def new_token() -> str:
    return secrets.token_urlsafe(24)


def same_token(given: str | None, token: str) -> bool:
    return secrets.compare_digest(hash_token(given or ""), hash_token(token))


class Pairing:
    """A device is stored once it sends its token back, so a link preview or a script is not."""

    def __init__(self, store: DeviceStore, clock: Clock) -> None:
        self.store, self._clock = store, clock
        self._invitation, self._revocations = new_token(), 0
        self._unconfirmed: list[str] = []

    @property
    def invitation(self) -> str:
        """The token in the QR code. A revocation replaces it, since the device had seen it."""
        self._read()
        return self._invitation

    def issue_token(self) -> str:
        token = new_token()
        self._unconfirmed = [*self._unconfirmed, hash_token(token)][-MOST_UNCONFIRMED:]
        return token

    def is_valid(self, token: str) -> bool:
        key = hash_token(token)
        return key in self._read().devices or key in self._unconfirmed

    def note_visit(self, token: str, name: str, user_agent: str) -> None:
        """Stores a new device, or brings a known one's name and last visit up to date."""
        key, now = hash_token(token), self._clock.now()
        known = self._read().devices.get(key)
        if known and known.name == name and now - known.seen_at < NOTE_A_VISIT_EVERY:
            return
        # A full disk must not lock a device out.
        with suppress(BadInput), self.store.editing() as pairings:
            if key in self._unconfirmed:
                kind = next((kind for kind in _KINDS if kind in user_agent), "")
                id = secrets.token_hex(4)
                pairings.devices[key] = Device(
                    id=id, name=name, kind=kind, paired_at=now, seen_at=now
                )
            elif key in pairings.devices:
                pairings.devices[key] = pairings.devices[key].but(name=name, seen_at=now)
        if key in self._unconfirmed and key in self._read().devices:
            self._unconfirmed.remove(key)

    def device(self, token: str | None) -> Device | None:
        return self._read().devices.get(hash_token(token)) if token else None

    def revoke(self, id: str) -> None:
        with self.store.editing() as pairings:
            kept = {key: device for key, device in pairings.devices.items() if device.id != id}
            pairings.revocations += len(pairings.devices) - len(kept)
            pairings.devices = kept

    def _read(self) -> Pairings:
        try:
            pairings = self.store.read()
        except BadInput:  # No stored device gets in, and Share says why.
            return Pairings()
        if pairings.revocations != self._revocations:
            self._invitation, self._revocations = new_token(), pairings.revocations
            self._unconfirmed.clear()
        return pairings
