"""What was said in the shell, and what each turn cost."""

import secrets
from datetime import datetime
from decimal import Decimal
from typing import Literal

from cabaz.app.home import Home
from cabaz.grocery.values import Value
from cabaz.household.shelves import Shelf

KEPT_TURNS = 2000
LONGEST_TEXT = 2000
Outcome = Literal["done", "not understood", "waiting", "cancelled", "failed"]


class Exchange(Value):
    """One turn."""

    conversation: str
    at: datetime
    text: str
    summary: str
    outcome: Outcome
    tokens: int = 0
    money: Decimal = Decimal(0)


def open_conversation(home: Home, *, resume: bool) -> str:
    """Return the latest conversation's id, or a new id that is stored with its first turn."""
    earlier = exchanges(home) if resume else []
    return earlier[-1].conversation if earlier else secrets.token_hex(4)


def exchanges(home: Home, conversation: str | None = None) -> list[Exchange]:
    """Return a conversation's turns, oldest first. By default, those of every conversation."""
    kept = _shelf(home).all().values()
    return [exchange for exchange in kept if conversation in (None, exchange.conversation)]


def record(home: Home, exchange: Exchange) -> None:
    shelf = _shelf(home)
    keys = list(shelf.all())
    number = int(keys[-1].split()[0]) + 1 if keys else 1
    key = f"{number:010} {exchange.conversation}"
    text, summary = exchange.text[:LONGEST_TEXT], exchange.summary[:LONGEST_TEXT]
    shelf.put({key: exchange.but(text=text, summary=summary)})
    for old in keys[: 1 - KEPT_TURNS]:
        shelf.delete(old)


def _shelf(home: Home) -> Shelf[Exchange]:
    return home.memory.shelf("conversations", Exchange)
