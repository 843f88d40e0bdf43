"""Finds damage in a household's two databases, and puts them back in working order."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from cabaz.app.home import Home
from cabaz.app.memory import journal_target, memory_target, open_memory
from cabaz.app.settings import Settings
from cabaz.grocery.values import Reason, reason
from cabaz.runtime import Failure, Runtime


def skipped_damage(home: Home) -> list[Reason]:
    """Name the damaged rows and runs that reads have left out so far."""
    rows = [row.reason for row in sorted(home.memory.shelves.skipped)]
    return rows + [_about_run("damage.run", run) for run in sorted(home.runtime.skipped)]


async def find_damage(settings: Settings) -> list[Reason]:
    """Read both databases in full, and name whatever is damaged."""
    found: list[Reason] = []
    with (
        _whole_file(memory_target(settings), found, "damage.file"),
        open_memory(settings) as memory,
    ):
        found += [row.reason for row in memory.shelves.damaged()]
    with _whole_file(journal_target(settings), found, "damage.file"):
        async with _open_journal(settings) as runtime:
            found += [_about_run("damage.run", run) for run in runtime.damaged()]
    return found


async def repair(settings: Settings) -> list[Reason]:
    """Delete damaged rows and runs after a backup, or set a whole damaged file aside."""
    done: list[Reason] = []
    with _whole_file(memory_target(settings), done, "damage.memory_moved", move=True):
        with open_memory(settings) as memory:
            rows = memory.shelves.delete_damaged()
        done += [row.reason.but(code="damage.row_deleted") for row in rows]
    with _whole_file(journal_target(settings), done, "damage.journal_moved", move=True):
        async with _open_journal(settings) as runtime:
            done += [_about_run("damage.run_deleted", run) for run in runtime.delete_damaged()]
    return done


def _about_run(code: str, run: str) -> Reason:
    """Return the reason for a damaged run, or for the kill switch, which has the empty run id."""
    return reason(code, run=run) if run else reason(f"{code}_switch")


def _open_journal(settings: Settings) -> Runtime:
    return Runtime(journal_target(settings), household=settings.household)


@contextmanager
def _whole_file(
    target: Path | str, reasons: list[Reason], code: str, *, move: bool = False
) -> Iterator[None]:
    """If the block finds the file itself damaged, add a reason, and with `move` set it aside."""
    try:
        yield
    except Failure as failure:
        if failure.code != "storage_damaged" or not isinstance(target, Path):
            raise
        reasons.append(reason(code, path=str(_set_aside(target) if move else target)))


def _set_aside(file: Path) -> Path:
    name = f"{file.name}.damaged-{datetime.now(UTC):%Y%m%d-%H%M%S}.backup"
    for suffix in ("", "-wal", "-shm"):
        if (part := file.with_name(file.name + suffix)).exists():
            part.rename(file.with_name(name + suffix))
    return file.with_name(name)
