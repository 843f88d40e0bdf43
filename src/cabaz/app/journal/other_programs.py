"""Opens another program's journal, to look at its runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

from cabaz.grocery.values import BadInput
from cabaz.runtime import Runtime


def open_journal(path: Path, household: str) -> Runtime:
    """`Runtime` would make a journal of any file that it is given, so look first, read-only."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            found = database.execute("SELECT 1 FROM formats WHERE name = 'journal'").fetchone()
    except sqlite3.Error:
        found = None
    if not found:
        raise BadInput("trace.not_a_journal", path=str(path))
    return Runtime(path, household=household)
