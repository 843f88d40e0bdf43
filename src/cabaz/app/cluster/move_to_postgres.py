"""Moves a household from its local files into PostgreSQL."""

from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from cabaz.app.home import open_home
from cabaz.app.settings import Settings
from cabaz.grocery.values import BadInput, Declined
from cabaz.runtime.database import Database

FILES = ("journal.db", "household.db")


async def move_to_postgres(settings: Settings) -> int:
    """Copy the household in one transaction, keeping its files. Returns the number of runs."""
    url, files = settings.database_url, [settings.folder / name for name in FILES]
    if not url:
        raise BadInput("cluster.no_database")
    if not any(file.exists() for file in files):
        raise BadInput("cluster.nothing_to_move", path=str(settings.folder))
    # Opening both homes brings both to the same format.
    async with (
        open_home(replace(settings, database_url=None)) as local,
        open_home(settings) as shared,
        local.lock_cart("cluster.doing_move"),
        shared.lock_cart("cluster.doing_move"),
    ):
        _copy(files, url, settings.household)
        return len(shared.runtime.runs())


def _copy(files: list[Path], url: str, household: str) -> None:
    with ExitStack() as stack:

        def locked(target: Path | str) -> Database:
            database = stack.enter_context(closing(Database(target, "", (), scope=household)))
            stack.enter_context(database.transaction())
            return database

        sources = [locked(file) for file in files]
        target = locked(url)
        for source in sources:
            for table in source.tables():
                select = f"SELECT * FROM {table} WHERE household = ?"
                if table == "memory":  # Both sides name the holder of their lock: this command.
                    select += " AND shelf <> 'lock'"
                if target.query(f"{select} LIMIT 1", (household,)):
                    raise Declined("cluster.already_there", household=household)
                for row in source.query(select, (household,)):
                    target.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
