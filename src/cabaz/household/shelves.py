"""One household's stored values, by kind and key. A damaged row does not affect the others."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Generic, NamedTuple, TypeVar

from pydantic import ValidationError

from cabaz.grocery.values import Reason, Value, reason
from cabaz.runtime.database import Database

V = TypeVar("V", bound=Value)


class DamagedRow(NamedTuple):
    shelf: str
    key: str
    text: str

    @property
    def reason(self) -> Reason:
        """What was lost, and how to get it back."""
        kind = self.shelf if self.shelf in ("orders", "rules", "claims") else "other"
        return reason(f"damage.{kind}", shelf=self.shelf, key=self.key, text=self.text[:80])


class Shelves:
    """Opens a household's shelves, and finds the rows in them that cannot be read."""

    def __init__(self, database: Database, household: str) -> None:
        self.database, self.household = database, household
        self.skipped: set[DamagedRow] = set()
        """The damaged rows that reads have left out."""
        self._kinds: dict[str, type[Value]] = {}

    def open(self, name: str, kind: type[V]) -> "Shelf[V]":
        self._kinds[name] = kind
        return Shelf(self, name, kind)

    def damaged(self) -> list[DamagedRow]:
        """Check every row. Those of a shelf that was never opened need only be JSON objects."""
        sql = "SELECT shelf, key, value FROM memory WHERE household = ? ORDER BY shelf, key"
        return [
            DamagedRow(shelf, key, str(text))
            for shelf, key, text in self.database.query(sql, (self.household,))
            if _parse(self._kinds.get(shelf, Value), text) is None
        ]

    def delete_damaged(self) -> list[DamagedRow]:
        """Delete the damaged rows. A SQLite file is first copied beside itself."""
        with self.database.transaction():
            if rows := self.damaged():
                self.database.back_up(f"damaged-{datetime.now(UTC):%Y%m%d-%H%M%S}")
            for row in rows:
                Shelf(self, row.shelf, Value).delete(row.key)
        return rows


class Shelf(Generic[V]):
    """One household's values of one kind, by key. A damaged row is reported and skipped."""

    def __init__(self, shelves: Shelves, name: str, kind: type[V]) -> None:
        self._shelves, self._database = shelves, shelves.database
        self._scope = (shelves.household, name)
        self._kind = kind

    def all(self) -> dict[str, V]:
        sql = "SELECT key, value FROM memory WHERE household = ? AND shelf = ?"
        rows = sorted((str(key), text) for key, text in self._database.query(sql, self._scope))
        return {key: value for key, text in rows if (value := self._read(key, text)) is not None}

    def get(self, key: str) -> V | None:
        sql = "SELECT value FROM memory WHERE household = ? AND shelf = ? AND key = ?"
        rows = self._database.query(sql, (*self._scope, key))
        return self._read(key, rows[0][0]) if rows else None

    def put(self, values: Mapping[str, V]) -> None:
        sql = """
            INSERT INTO memory (household, shelf, key, value) VALUES (?, ?, ?, ?)
            ON CONFLICT (household, shelf, key) DO UPDATE SET value = excluded.value
        """
        with self._database.transaction():
            for key, value in values.items():
                self._database.execute(sql, (*self._scope, key, value.model_dump_json()))

    def delete(self, key: str) -> None:
        sql = "DELETE FROM memory WHERE household = ? AND shelf = ? AND key = ?"
        self._database.execute(sql, (*self._scope, key))

    def clear(self) -> None:
        self._database.execute("DELETE FROM memory WHERE household = ? AND shelf = ?", self._scope)

    def _read(self, key: str, text: str) -> V | None:
        if (value := _parse(self._kind, text)) is None:
            self._shelves.skipped.add(DamagedRow(self._scope[1], key, str(text)))
        return value


def _parse(kind: type[V], text: str) -> V | None:
    try:
        return kind.model_validate_json(text)
    except ValidationError:
        return None
