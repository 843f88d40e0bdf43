"""Households in one database, and moving one into it."""

from contextlib import closing
from dataclasses import replace

import pytest

from cabaz.app.delete_household import erase_records
from cabaz.app.settings import Settings
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.values import BadInput
from cabaz.runtime import Refused
from cabaz.runtime.database import Database
from tests.households import Household, small_store

pytestmark = pytest.mark.cluster


def rows(target, household):
    with closing(Database(target, "", ())) as database:
        select = "SELECT * FROM {} WHERE household = ?"
        return {
            (table, row)
            for table in database.tables()
            for row in database.query(select.format(table), (household,))
            if row[1] != "lock"
        }


async def test_one_household_sees_nothing_of_another(url, new_household):
    beach, town = new_household(), new_household(small_store({"butter": 1}))
    first = await beach.run()
    await beach.approve()
    async with beach.open() as busy, busy.lock_cart("run.doing_run"):
        busy.runtime.stop()
        async with town.open() as home:
            assert home.runtime.runs() == list(home.runtime.trace()) == home.memory.orders() == []
            assert home.memory.claims() == {}
            with pytest.raises(Refused, match="no run"):
                home.runtime.cancel(first.run_id)
        with pytest.raises(BadInput):
            await town.report(first.run_id)
        assert (await town.run()).status == first.status
    assert pid_of("milk") not in str(rows(url, town.settings.household))


async def test_a_daily_cap_counts_only_its_own_household(url, new_household):
    beach, town = new_household(), new_household()
    town.settings = replace(town.settings, daily_steps=(await beach.run()).run.spend.steps + 5)
    assert (await town.run()).status == "awaiting-user-approval"
    assert (await town.run()).status == "budget-exhausted"


async def test_forgetting_one_household_leaves_the_other_whole(url, new_household):
    beach, town = new_household(), new_household()
    await beach.run()
    await town.run()
    kept = rows(url, town.settings.household)
    async with beach.open() as home:
        await erase_records(home)
    assert rows(url, beach.settings.household) == set()
    assert rows(url, town.settings.household) == kept != set()


@pytest.fixture
async def local(home):
    """A household in files, with one run approved and the next waiting for a sign-in."""
    we = Household(Settings(home), small_store())
    await we.run()
    await we.approve()
    we.store.lapsed = True
    assert (await we.run("3 arroz")).status == "waiting"
    return we


async def test_a_move_is_whole_and_its_waiting_run_goes_on(cabaz, url, local, new_household):
    await new_household().run()
    files = [local.settings.folder / name for name in ("journal.db", "household.db")]
    before = set().union(*(rows(file, "default") for file in files))
    assert cabaz("cluster", "move", "--json").json == {"household": "default", "runs": 3}
    assert rows(url, "default") == before == set().union(*(rows(f, "default") for f in files))

    local.settings, local.store.lapsed = replace(local.settings, database_url=url), False
    assert (await local.resume()).status == "awaiting-user-approval"
    assert local.has("rice") == 3


async def test_a_move_overwrites_nothing_and_leaves_nothing_half_done(cabaz, url, local):
    async with Household(Settings(local.settings.home, database_url=url), None).open() as home:
        home.memory.note_last_order("placed elsewhere")
    before = rows(url, "default")
    assert "already has data" in cabaz("cluster", "move", expect=1).stderr
    assert rows(url, "default") == before
    assert "no local database" in cabaz("cluster", "move", "--household", "town", expect=2).stderr
