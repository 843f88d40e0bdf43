"""The one seam to SQL. Statements use `?` placeholders and only what PostgreSQL accepts too."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cabaz.runtime._errors import Critical
from cabaz.runtime._sqlite import Sqlite

if TYPE_CHECKING:
    from cabaz.runtime._postgres import Postgres

Row = tuple[Any, ...]
_EVERYONE = ""


class Database:
    """A durable connection, with the tables of one `schema` brought up to date.

    The target is a SQLite file or a `postgresql://` URL, and several schemas may share it. Each
    migration is one format version: statements parted by semicolons. On PostgreSQL, transactions
    wait only for others of the same `scope`, such as a household.
    """

    def __init__(
        self, target: Path | str, schema: str, migrations: Sequence[str], scope: str = _EVERYONE
    ) -> None:
        self._engine = _connect(target)
        self._mutex = threading.RLock()
        self._depth = 0
        self._scope = _EVERYONE
        try:
            self._migrate(schema, migrations)
        except BaseException:
            self.close()
            raise
        self._scope = scope

    def query(self, sql: str, params: Sequence[object] = ()) -> list[Row]:
        with self._mutex:
            return self._engine.query(sql, params)

    def execute(self, sql: str, params: Sequence[object] = ()) -> int:
        """Returns the number of rows changed. Outside a transaction, it commits by itself."""
        with self._mutex:
            return self._engine.execute(sql, params)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock. A nested one joins the outer. Never `await` inside it."""
        with self._mutex:
            outermost = self._depth == 0
            self._depth += 1
            try:
                if outermost:
                    self._engine.begin(self._scope)
                yield
                if outermost:
                    self.execute("COMMIT")
            finally:
                self._depth -= 1
                if outermost:
                    self._engine.roll_back()

    def try_lock(self, name: str) -> Callable[[], None] | None:
        """Take a lock that dies with this process. Returns its release, or None if it is held."""
        with self._mutex:
            return self._engine.try_lock(name)

    def is_connected(self) -> bool:
        """Once this is false, it stays so, and every lock that was taken here is lost."""
        try:
            return bool(self.query("SELECT 1"))
        except Critical:
            return False

    def tables(self) -> list[str]:
        """Of every schema in the target."""
        with self._mutex:
            return [name for name in self._engine.tables() if name != "formats"]

    def back_up(self, label: str) -> None:
        """Copy a SQLite file to `NAME.label.backup`. A server's backups are its keeper's job."""
        with self._mutex:
            self._engine.back_up(label)

    def scrub(self) -> None:
        """Leave no trace of deleted rows in a file, and give their space back."""
        with self._mutex:
            self._engine.scrub()

    def close(self) -> None:
        with self._mutex:
            self._engine.close()

    def _migrate(self, schema: str, migrations: Sequence[str]) -> None:
        known = len(migrations)
        found = self._version(schema, known)
        self._engine.make_durable()
        if found == known:
            return
        with self.transaction():
            found = self._version(schema, known)
            if 0 < found < known:
                self._engine.back_up(f"{schema}-v{found}")
            self.execute(
                "CREATE TABLE IF NOT EXISTS formats"
                " (name TEXT PRIMARY KEY, version INTEGER NOT NULL)"
            )
            for statement in ";".join(migrations[found:]).split(";"):
                if statement.strip():
                    self.execute(statement)
            self.execute(
                "INSERT INTO formats (name, version) VALUES (?, ?)"
                " ON CONFLICT (name) DO UPDATE SET version = excluded.version",
                (schema, known),
            )

    def _version(self, schema: str, known: int) -> int:
        if "formats" not in self._engine.tables():
            return 0
        rows = self.query("SELECT version FROM formats WHERE name = ?", (schema,))
        found = rows[0][0] if rows else 0
        if not isinstance(found, int):
            message = f"Cannot use {self._engine.name} (its format has no number)."
            raise Critical("storage_damaged", f"{message} Restore a backup, or move it away.")
        if found > known:
            raise Critical(
                "storage_newer",
                f"Found format {found} in {self._engine.name}, and this version reads up to"
                f" {known}. It was left untouched. Upgrade cabaz to open it.",
            )
        return found


def _connect(target: Path | str) -> "Sqlite | Postgres":
    if str(target).startswith(("postgresql://", "postgres://")):
        from cabaz.runtime._postgres import Postgres

        return Postgres(str(target))
    if "://" in str(target):
        raise Critical("storage_unsupported", "A database is a file or a postgresql:// address.")
    if target == ":memory:":
        raise Critical(
            "storage_unsupported", "A journal must last. For a test, use a temporary file."
        )
    return Sqlite(Path(target).expanduser())
