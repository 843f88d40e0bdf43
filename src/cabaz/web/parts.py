"""A page as keyed parts, so that a change sends only the parts that it touched."""

import hashlib
import re
from collections.abc import Callable

from markupsafe import Markup

ROOT = "root"
_SLOT = re.compile(r'<template data-part="([\w-]+)"></template>')
_OPENING_TAG = re.compile(r"<\w+")


class Parts:
    """In a template, `{% call part("key") %}<one element>{% endcall %}`.

    A part is kept with a slot in place of each part inside it. `static/parts.js` fills the slots.
    """

    def __init__(self) -> None:
        self.html: dict[str, str] = {}

    def __call__(self, name: str, *key: object, caller: Callable[[], str]) -> Markup:
        # Keys may be a person's words or the shop's, so only their digest becomes an id.
        id = f"{name}-{_digest(repr(key))[:8]}" if key else name
        while id in self.html:
            id += "_"
        self.html[id] = _OPENING_TAG.sub(rf'\g<0> id="{id}"', str(caller()).strip(), count=1)
        return Markup('<template data-part="{}"></template>').format(id)

    def whole(self, id: str = ROOT) -> Markup:
        return Markup(_SLOT.sub(lambda slot: self.whole(slot[1]), self.html[id]))

    def since(self, earlier: "Parts") -> dict[str, str]:
        return {id: html for id, html in self.html.items() if earlier.html.get(id) != html}

    @property
    def digest(self) -> str:
        return _digest("".join(self.html.values()))


def _digest(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=8).hexdigest()
