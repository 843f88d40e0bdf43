"""Deletes all that is kept about a household."""

import shutil
from pathlib import Path

from cabaz.app.credentials import forget_credentials
from cabaz.app.home import Home
from cabaz.app.settings import Settings, forget_settings


async def erase_records(home: Home) -> Settings:
    """Delete the household's rows. Once the databases are closed, call `remove_files`."""
    async with home.lock_cart("run.doing_forget"):
        home.runtime.forget()
        home.memory.forget()
    return home.settings


def remove_files(settings: Settings) -> list[Path]:
    """Delete every file that can be deleted, and return the rest.

    Windows keeps a file that another process has open, such as the emptied databases of `serve`.
    """
    forget_credentials(settings)
    forget_settings(settings.household)
    shutil.rmtree(settings.folder, ignore_errors=True)
    return sorted(path for path in settings.folder.rglob("*") if not path.is_dir())
