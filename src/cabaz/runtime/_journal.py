"""The journal's tables, for one household.

An entry is appended under the step after the last that its writer has read. The primary key
refuses it if someone else got there first, so every decision rests on the whole history. That one
rule orders answers, state updates and cancels across processes, and fences a replaced driver.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cabaz.runtime._codec import digest, dumps
from cabaz.runtime._errors import Critical
from cabaz.runtime._values import GOING, Spend
from cabaz.runtime.database import Database

# One entry for each format version. Append; never edit one that was released.
MIGRATIONS = (
    # 1: entries; their large values; an index of runs and of daily spending, both derived.
    """
    CREATE TABLE entries (
        household TEXT NOT NULL,
        run TEXT NOT NULL,
        step BIGINT NOT NULL,
        at DOUBLE PRECISION NOT NULL,
        kind TEXT NOT NULL,
        data TEXT NOT NULL,
        input TEXT,
        output TEXT,
        PRIMARY KEY (household, run, step)
    );
    CREATE TABLE large_values (
        household TEXT NOT NULL,
        run TEXT NOT NULL,
        hash TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (household, run, hash)
    );
    CREATE TABLE runs (
        household TEXT NOT NULL,
        id TEXT NOT NULL,
        number BIGINT NOT NULL,
        graph TEXT NOT NULL,
        step BIGINT NOT NULL,
        summary TEXT NOT NULL,
        PRIMARY KEY (household, id)
    );
    CREATE INDEX runs_by_age ON runs (household, number);
    CREATE TABLE spending (
        household TEXT NOT NULL,
        day BIGINT NOT NULL,
        run TEXT NOT NULL,
        steps BIGINT NOT NULL,
        tokens BIGINT NOT NULL,
        money TEXT NOT NULL,
        seconds DOUBLE PRECISION NOT NULL,
        PRIMARY KEY (household, day, run)
    )
    """,
    # 2: the same tables, with entries for waits, signals and child graphs that 1 would misread.
    "",
)
HOUSEHOLD = ""
"""The id under which the kill switch, and refusals outside any run, are journalled."""
INLINE = 1500
"""With more characters of input and output than this, a row would have a page to itself."""
BY_HASH = "#"
_SUMMARIES = (
    "SELECT id, CASE WHEN EXISTS (SELECT 1 FROM entries WHERE entries.run = runs.id"
    " AND entries.household = runs.household AND entries.step > runs.step)"
    " THEN NULL ELSE summary END FROM runs WHERE household = ?"
)


class Entry(NamedTuple):
    run: str
    step: int
    at: float
    kind: str
    data: dict[str, Any]
    input: str | None = None
    """JSON, or a reference to it that `Journal.load` follows. So is `output`."""
    output: str | None = None


class Journal:
    def __init__(self, target: Path | str, household: str) -> None:
        self.database = Database(target, "journal", MIGRATIONS, scope=household)
        self.household = household

    def read(self, run: str, after: int = 0) -> list[Entry]:
        rows = self.database.query(
            "SELECT step, at, kind, data, input, output FROM entries"
            " WHERE household = ? AND run = ? AND step > ? ORDER BY step",
            (self.household, run, after),
        )
        try:
            return [
                Entry(run, n, at, kind, json.loads(data), *io) for n, at, kind, data, *io in rows
            ]
        except ValueError as error:
            raise damaged(run) from error

    def holds(self, run: str) -> bool:
        sql = "SELECT 1 FROM entries WHERE household = ? AND run = ? LIMIT 1"
        return bool(self.database.query(sql, (self.household, run)))

    def append(self, entry: Entry) -> Entry | None:
        """Returns the entry as stored, or None if its step is taken."""
        if len(entry.input or "") + len(entry.output or "") <= INLINE:
            return self._insert(entry)
        with self.database.transaction():
            given, made = (self._set_aside(entry.run, text) for text in (entry.input, entry.output))
            return self._insert(entry._replace(input=given, output=made))

    def load(self, entry: Entry, text: str | None) -> str:
        if text is None or not text.startswith(BY_HASH):
            return text or "null"
        rows = self.database.query(
            "SELECT value FROM large_values WHERE household = ? AND run = ? AND hash = ?",
            (self.household, entry.run, text[1:]),
        )
        if not rows or digest(rows[0][0]) != text[1:]:
            raise damaged(entry.run)
        return str(rows[0][0])

    def index(self, run: str, graph: str, step: int, summary: str) -> None:
        self.database.execute(
            "INSERT INTO runs (household, id, number, graph, step, summary) VALUES (?, ?,"
            " (SELECT COALESCE(MAX(number), 0) + 1 FROM runs WHERE household = ?), ?, ?, ?)"
            " ON CONFLICT (household, id)"
            " DO UPDATE SET step = excluded.step, summary = excluded.summary",
            (self.household, run, self.household, graph, step, summary),
        )

    def runs(self, graph: str | None, limit: int | None) -> list[tuple[str, str | None]]:
        """Ids, newest first, each with its summary if nothing has happened since that was made."""
        rows = self.database.query(
            f"{_SUMMARIES} AND graph = COALESCE(?, graph) ORDER BY number DESC, id LIMIT ?",
            (self.household, graph, 2**31 - 1 if limit is None else limit),
        )
        return [(run, summary) for run, summary in rows]

    def going(self) -> list[tuple[str, str | None]]:
        """As `runs`, oldest first, and without most of the runs that are over or halted."""
        rows = self.database.query(
            f"{_SUMMARIES}"
            " AND (summary LIKE ? OR summary LIKE ? OR summary LIKE ?) ORDER BY number, id",
            (self.household, *(f'%"status":"{status}"%' for status in GOING)),
        )
        return [(run, summary) for run, summary in rows]

    def note_spending(self, run: str, day: int, spend: Spend) -> None:
        self.database.execute(
            "INSERT INTO spending (household, day, run, steps, tokens, money, seconds)"
            " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (household, day, run) DO UPDATE SET"
            " steps = excluded.steps, tokens = excluded.tokens,"
            " money = excluded.money, seconds = excluded.seconds",
            (self.household, day, run, spend.steps, spend.tokens, str(spend.money), spend.seconds),
        )

    def spending(self, day: int, but: str) -> list[Spend]:
        rows = self.database.query(
            "SELECT steps, tokens, money, seconds FROM spending"
            " WHERE household = ? AND day = ? AND run <> ?",
            (self.household, day, but),
        )
        spent = []
        for steps, tokens, money, seconds in rows:
            with suppress(ValueError):  # A damaged row is written anew at its run's next step.
                spent.append(Spend(steps=steps, tokens=tokens, money=money, seconds=seconds))
        return spent

    def delete(self, runs: Sequence[str], spending_before: int) -> None:
        with self.database.transaction():
            for table, column in (("entries", "run"), ("large_values", "run"), ("runs", "id")):
                for run in runs:
                    self.database.execute(
                        f"DELETE FROM {table} WHERE household = ? AND {column} = ?",
                        (self.household, run),
                    )
            self.database.execute(
                "DELETE FROM spending WHERE household = ? AND day < ?",
                (self.household, spending_before),
            )

    def _insert(self, entry: Entry) -> Entry | None:
        run, step, at, kind, data, given, made = entry
        added = self.database.execute(
            "INSERT INTO entries (household, run, step, at, kind, data, input, output)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            (self.household, run, step, at, kind, dumps(data), given, made),
        )
        return entry if added else None

    def _set_aside(self, run: str, text: str | None) -> str | None:
        if text is None or len(text) <= INLINE // 2:
            return text
        name = digest(text)
        self.database.execute(
            "INSERT INTO large_values (household, run, hash, value) VALUES (?, ?, ?, ?)"
            " ON CONFLICT DO NOTHING",
            (self.household, run, name, text),
        )
        return BY_HASH + name


def damaged(run: str) -> Critical:
    message = f"The journal of run {run} is damaged. Restore a backup, or start a new run."
    return Critical("storage_damaged", message)
