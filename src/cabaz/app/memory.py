"""Locates a household's two databases, and opens its memory for commands that need no more."""

from contextlib import closing
from pathlib import Path

from cabaz.app.settings import Settings, private_folder
from cabaz.household.memory import Memory


def open_memory(settings: Settings) -> closing[Memory]:
    return closing(Memory(memory_target(settings), settings.household))


def memory_target(settings: Settings) -> Path | str:
    return settings.database_url or private_folder(settings.folder) / "household.db"


def journal_target(settings: Settings) -> Path | str:
    return settings.database_url or private_folder(settings.folder) / "journal.db"
