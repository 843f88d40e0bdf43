"""A database on a PostgreSQL server, which many households and machines may share.

A lost connection is never opened again: its locks went with it, so its owner must not write on.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from cabaz.runtime._errors import Critical

CONNECTION = {"connect_timeout": "10", "application_name": "cabaz", "tcp_user_timeout": "30000"}
SESSION = """
    SET lock_timeout = '15s';
    SET idle_in_transaction_session_timeout = '60s';
    SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 30;
    SET tcp_keepalives_interval = 10;
    SET tcp_keepalives_count = 3
"""
"""With keepalives, the server frees the locks of a machine that vanished within a minute."""
BAD_URL = (
    "The database's address is not of the form postgresql://USER:PASSWORD@HOST:PORT/NAME."
    " In a password, write @ as %40, / as %2F, % as %25 and a space as %20."
)


class Postgres:
    def __init__(self, url: str) -> None:
        given = _parse(url)
        self._password = given.get("password")
        self.name = f"the PostgreSQL database {given.get('dbname', '')}".strip()
        self._held: set[int] = set()
        try:
            options: dict[str, Any] = CONNECTION | given | {"client_encoding": "utf8"}
            self._connection = psycopg.connect(autocommit=True, **options)
            self._connection.execute(SESSION)
        except psycopg.Error as error:
            raise self._explain(error) from None

    def query(self, sql: str, params: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        return self._run(sql, params).fetchall()

    def execute(self, sql: str, params: Sequence[object] = ()) -> int:
        return self._run(sql, params).rowcount

    def begin(self, scope: str) -> None:
        self.execute(f"BEGIN; SELECT pg_advisory_xact_lock({_key(f'writing {scope}')})")

    def roll_back(self) -> None:
        if self._connection.info.transaction_status != TransactionStatus.IDLE:
            with suppress(psycopg.Error):  # A connection that is gone has been rolled back.
                self._connection.rollback()

    def tables(self) -> list[str]:
        rows = self.query("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        return [row[0] for row in rows]

    def make_durable(self) -> None:
        if self.query("SHOW synchronous_commit") == [("off",)]:
            self.execute("SET synchronous_commit = on")

    def back_up(self, label: str) -> None:
        """A server's backups are its operator's. A migration that fails is rolled back whole."""

    def try_lock(self, name: str) -> Callable[[], None] | None:
        key = _key(f"holding {name}")
        # The server would grant a session its own lock a second time.
        if key in self._held or not self.query("SELECT pg_try_advisory_lock(?)", (key,))[0][0]:
            return None
        self._held.add(key)

        def release() -> None:
            self._held.discard(key)
            with suppress(Critical):  # A connection that is gone holds nothing.
                self.execute("SELECT pg_advisory_unlock(?)", (key,))

        return release

    def scrub(self) -> None:
        """Rewriting the tables would stall every household, so autovacuum is left to it."""

    def close(self) -> None:
        self._connection.close()

    def _run(self, sql: str, params: Sequence[object]) -> psycopg.Cursor[tuple[Any, ...]]:
        try:
            if not params:
                return self._connection.execute(sql, prepare=False)
            return self._connection.execute(sql.replace("%", "%%").replace("?", "%s"), params)
        except psycopg.Error as error:
            raise self._explain(error) from None

    def _explain(self, error: psycopg.Error) -> Critical:
        """The driver's own error is not chained, since it carries the connection's password."""
        match error:
            case errors.DiskFull():
                code, advice = "full", "The server's disk is full. Free some space and try again"
            case errors.DataCorrupted() | errors.IndexCorrupted():
                code, advice = "damaged", "It is damaged. Restore a backup"
            case errors.LockNotAvailable() | errors.DeadlockDetected():
                code, advice = "busy", "Another program keeps it locked. Close that and try again"
            case errors.AdminShutdown():
                code, advice = "unreachable", "Check the server, unless another worker took over"
            case psycopg.OperationalError() | errors.IdleInTransactionSessionTimeout():
                code, advice = "unreachable", "Check the server and its address, then try again"
            case _:
                code, advice = "failed", "Check that this user may create and change tables in it"
        cause = " ".join(str(error).partition("\n")[0].split())
        message = f"Cannot use {self.name} ({cause}). {advice}."
        if self._password:
            message = message.replace(self._password, "***")
        return Critical(f"storage_{code}", message)


def _parse(url: str) -> dict[str, Any]:
    """An address that would be misread is refused unquoted: any part may be the password."""
    with suppress(psycopg.Error, UnicodeError):
        given = conninfo_to_dict(url)
        misread = any("@" in str(given.get(part)) for part in ("host", "port", "dbname"))
        if not misread and not str(given.get("port", "")).strip("0123456789,"):
            return given
    raise Critical("storage_address", BAD_URL)


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8]) >> 1
