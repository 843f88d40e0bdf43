"""Deletes all that is kept about a household."""

import shutil

from cabaz.app.credentials import forget_credentials
from cabaz.app.home import Home
from cabaz.app.settings import Settings, forget_settings


async def erase_records(home: Home) -> Settings:
    """Empties the databases, which may be shared. Once they are closed, call `remove_files`."""
    async with home.lock_cart("run.doing_forget"):
        home.runtime.forget()
        home.memory.forget()
    return home.settings


def remove_files(settings: Settings) -> None:
    forget_credentials(settings)
    forget_settings(settings.household)
    if settings.folder.exists():
        shutil.rmtree(settings.folder)
