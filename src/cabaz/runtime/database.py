"""The one seam to SQL. Statements use `?` placeholders and only what PostgreSQL accepts too."""

import hashlib
import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from cabaz.runtime._errors import Critical

Row = tuple[Any, ...]
BUSY_SECONDS = 15


class Database:
    """A durable connection, with the tables of one `schema` brought up to date.

    Each migration is one format version: statements parted by semicolons. Several schemas may
    share a target.
    """

    def __init__(self, target: Path | str, schema: str, migrations: Sequence[str]) -> None:
        if "://" in str(target):
            raise Critical("storage_unsupported", "The database must be a file, not a URL.")
        self._path = Path(target).absolute()
        self._locks = self._path.with_name(f"{self._path.name}.locks")
        self._mutex = threading.RLock()
        self._depth = 0
        try:
            self._connection = self._connect()
        except (OSError, sqlite3.DatabaseError) as error:
            raise self._explain(error) from error
        try:
            self._migrate(schema, migrations)
        except BaseException:
            self.close()
            raise

    def query(self, sql: str, params: Sequence[object] = ()) -> list[Row]:
        with self._mutex:
            try:
                return self._connection.execute(sql, params).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._explain(error) from error

    def execute(self, sql: str, params: Sequence[object] = ()) -> int:
        """Returns the number of rows changed. Outside a transaction, it commits by itself."""
        with self._mutex:
            try:
                return self._connection.execute(sql, params).rowcount
            except sqlite3.DatabaseError as error:
                raise self._explain(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock. A nested one joins the outer. Never `await` inside it."""
        with self._mutex:
            outermost = self._depth == 0
            if outermost:
                self.execute("BEGIN IMMEDIATE")
            self._depth += 1
            try:
                yield
                if outermost:
                    self.execute("COMMIT")
            finally:
                self._depth -= 1
                if outermost and self._connection.in_transaction:
                    self._connection.rollback()

    def try_lock(self, name: str) -> Callable[[], None] | None:
        """Take a lock that dies with this process. Returns its release, or None if it is held."""
        from filelock import FileLock, Timeout

        file = self._locks / hashlib.sha256(name.encode()).hexdigest()[:32]
        try:
            self._locks.mkdir(mode=0o700, exist_ok=True)
            lock = FileLock(file, thread_local=False)
            lock.acquire(blocking=False)
        except Timeout:
            return None
        except OSError as error:
            raise self._explain(error) from error
        return lock.release

    def scrub(self) -> None:
        """Leave no trace of deleted rows in the file, and give their space back."""
        self.execute("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._mutex:
            self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of an open database would drop this process's locks on it.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        return sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )

    def _migrate(self, schema: str, migrations: Sequence[str]) -> None:
        known = len(migrations)
        found = self._version(schema, known)
        self._write_ahead()
        self.execute("PRAGMA synchronous = FULL")
        if found == known:
            return
        with self.transaction():
            found = self._version(schema, known)
            if 0 < found < known:
                self._back_up(f"{schema}-v{found}")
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
        if not self.query("SELECT 1 FROM sqlite_master WHERE name = 'formats'"):
            return 0
        rows = self.query("SELECT version FROM formats WHERE name = ?", (schema,))
        found: int = rows[0][0] if rows else 0
        if found > known:
            raise Critical(
                "storage_newer",
                f"{self._path} has format {found}, and this version reads up to {known}."
                " It was left untouched. Upgrade cabaz to open it.",
            )
        return found

    def _write_ahead(self) -> None:
        # Changing the journal mode ignores the busy time-out, and two first starts can meet here.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.query("PRAGMA journal_mode = WAL")
                return
            except Critical as error:
                if error.code != "storage_busy" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def _back_up(self, label: str) -> None:
        copy = self._path.with_name(f"{self._path.name}.{label}.backup")
        try:
            copy.touch(mode=0o600)
            # A connection that holds the write lock cannot be the source of a backup.
            with closing(self._connect()) as source, closing(sqlite3.connect(copy)) as backup:
                source.backup(backup)
        except (OSError, sqlite3.DatabaseError) as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> Critical:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_FULL" or self._disk_is_full():
            code, advice = "full", "The disk is full. Free some space and try again"
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            code, advice = "damaged", "The file is damaged. Restore a backup, or move it away"
        elif name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            code, advice = "busy", "Another program keeps it locked. Close that and try again"
        else:
            code, advice = "failed", "Check the disk's free space and the file's permissions"
        return Critical(f"storage_{code}", f"Cannot use {self._path} ({error}). {advice}.")

    def _disk_is_full(self) -> bool:
        folder = self._path.parent
        return os.access(folder, os.R_OK) and shutil.disk_usage(folder).free == 0
