"""What is particular to a database that is a file."""

import os
import sqlite3
from contextlib import closing

import pytest

from cabaz.runtime import Critical, Runtime, tool
from cabaz.runtime.database import Database
from tests.runtime.kit import add, single

V1 = ["CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('kept')"]
V2 = [*V1, "ALTER TABLE t ADD COLUMN b TEXT"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "data.db"


def test_a_migration_backs_up_first_and_a_newer_format_is_left_untouched(file):
    Database(file, "s", V1).close()
    with closing(Database(file, "s", V2)) as database:
        assert database.query("SELECT * FROM t") == [("kept", None)]
    (backup,) = file.parent.glob("*.backup")
    with closing(sqlite3.connect(backup)) as old:
        assert old.execute("SELECT * FROM t").fetchall() == [("kept",)]
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in (file, backup)} == {0o600}
    before = file.read_bytes()
    with pytest.raises(Critical, match="Upgrade"):
        Database(file, "s", V1)
    assert file.read_bytes() == before


def test_a_failed_migration_leaves_the_old_format(file):
    Database(file, "s", V1).close()
    with pytest.raises(Critical):
        Database(file, "s", [*V1, "DELETE FROM t; NONSENSE"])
    with closing(Database(file, "s", V1)) as database:
        assert database.query("SELECT * FROM t") == [("kept",)]


def test_a_damaged_file_is_named(file):
    file.write_bytes(b"not a database" * 100)
    with pytest.raises(Critical, match=r"data\.db.*damaged"):
        Runtime(file)


@tool(effect="read")
async def page(n: int) -> str:
    return f"private {n} " * 5000


async def test_a_full_disk_stops_the_run_and_loses_no_step(file):
    async def body(ctx):
        for n in range(8):
            await ctx.call(add, item=str(n))
            await ctx.call(page, n=n)

    graph, world = single(body, optional=True), []
    async with Runtime(file) as runtime:
        runtime._host.journal.database.query("PRAGMA max_page_count = 50")
        with pytest.raises(Critical, match="disk is full"):
            await runtime.run(graph, "r", deps=world)
    async with Runtime(file) as runtime:
        assert (await runtime.run(graph, "r", deps=world)).status == "success"
    assert world == list("01234567")


async def test_a_large_value_is_stored_once_and_forgotten_whole(file):
    async def body(ctx):
        for _ in range(40):
            await ctx.call(page, n=1)

    async with Runtime(file) as runtime:
        await runtime.run(single(body))
    assert file.stat().st_size < 200_000
    async with Runtime(file) as runtime:
        assert next(runtime.trace(tool="page")).output.startswith("private 1")
        runtime.forget()
        assert not any(b"private" in path.read_bytes() for path in file.parent.glob("*-wal"))
    assert b"private" not in file.read_bytes()
