"""Households as a release left them."""

import sqlite3
from contextlib import closing
from pathlib import Path

from cabaz.app.settings import Settings
from tests.households import Household, small_store

STORED = Path(__file__).parent / "stored"
DATABASES = ("journal", "household")


def household(home, name):
    we = Household(Settings(home, name), small_store({"milk": 6, "eggs": 2, "tuna": 4}, orders=1))
    we.puts("milk", 2)
    we.sells_out("tuna")
    return we


def save(we, folder):
    folder.mkdir(parents=True)
    for name in DATABASES:
        with closing(sqlite3.connect(we.settings.folder / f"{name}.db")) as database:
            (folder / f"{name}.sql").write_text("\n".join(database.iterdump()) + "\n", "utf-8")


def restore(we, folder):
    we.settings.folder.mkdir(parents=True)
    for name in DATABASES:
        with closing(sqlite3.connect(we.settings.folder / f"{name}.db")) as database:
            database.executescript((folder / f"{name}.sql").read_text("utf-8"))
