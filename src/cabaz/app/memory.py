"""The household's memory alone, for commands that need neither journal nor shop."""

from contextlib import closing

from cabaz.app.settings import Settings, private_folder
from cabaz.household.memory import Memory


def open_memory(settings: Settings) -> closing[Memory]:
    target = settings.database_url or private_folder(settings.folder) / "household.db"
    return closing(Memory(target, settings.household))
