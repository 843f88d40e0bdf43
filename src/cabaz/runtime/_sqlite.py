"""A database in one local file."""

import hashlib
import os
import shutil
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from cabaz.runtime._errors import Critical

BUSY_SECONDS = 15


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._locks = self._path.with_name(f"{self._path.name}.locks")
        self.name = str(self._path)
        try:
            self._connection = self._connect()
        except (OSError, sqlite3.DatabaseError) as error:
            raise self._explain(error) from error

    def query(self, sql: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        try:
            return self._connection.execute(sql, params).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def execute(self, sql: str, params: Sequence[object] = ()) -> int:
        try:
            return self._connection.execute(sql, params).rowcount
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def begin(self, scope: str) -> None:
        self.execute("BEGIN IMMEDIATE")

    def roll_back(self) -> None:
        if self._connection.in_transaction:
            self._connection.rollback()

    def tables(self) -> list[str]:
        return [row[0] for row in self.query("SELECT name FROM sqlite_master WHERE type = 'table'")]

    def make_durable(self) -> None:
        # Changing the journal mode ignores the busy time-out, and two first starts can meet here.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self.query("PRAGMA journal_mode = WAL")
                break
            except Critical as error:
                if error.code != "storage_busy" or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        self.execute("PRAGMA synchronous = FULL")
        self.execute("PRAGMA fullfsync = ON")  # On macOS, fsync leaves data in the drive's cache.

    def back_up(self, label: str) -> None:
        copy = self._path.with_name(f"{self._path.name}.{label}.backup")
        try:
            copy.touch(mode=0o600)
            # A connection that holds the write lock cannot be the source of a backup.
            with closing(self._connect()) as source, closing(sqlite3.connect(copy)) as backup:
                source.backup(backup)
        except (OSError, sqlite3.DatabaseError) as error:
            raise self._explain(error) from error

    def try_lock(self, name: str) -> Callable[[], None] | None:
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
        self.execute("VACUUM")
        self.query("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing any descriptor of an open database would drop this process's locks on it.
        if not self._path.exists():
            self._path.touch(mode=0o600)
        connection = sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # By default, one damaged value would fail the whole query.
        connection.text_factory = lambda data: data.decode(errors="replace")
        return connection

    def _explain(self, error: Exception) -> Critical:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_FULL" or self._disk_is_full():
            code, advice = "full", "The disk is full. Free some space and try again"
        elif name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            code, advice = "damaged", "The file is damaged. Restore a backup, or move it away"
        elif name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            code, advice = "busy", "Another program keeps it locked. Close that and try again"
        elif isinstance(error, sqlite3.ProgrammingError):
            code, advice = "failed", "Use it only while it is open, and give ids as strings"
        else:
            code, advice = "failed", "Check the disk's free space and the file's permissions"
        return Critical(f"storage_{code}", f"Cannot use {self._path} ({error}). {advice}.")

    def _disk_is_full(self) -> bool:
        folder = self._path.parent
        return os.access(folder, os.R_OK) and shutil.disk_usage(folder).free == 0
