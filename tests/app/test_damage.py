import sqlite3
from contextlib import closing

import pytest

from cabaz.app import damage
from cabaz.app.journal.stats import household_stats
from cabaz.runtime import Failure
from tests.households import english, small_store, warnings


@pytest.fixture
def database_url():
    """These tests damage files."""


@pytest.fixture
def we(new_household):
    return new_household(small_store({"milk": 6}))


def spoil(we, file, sql, *params):
    with closing(sqlite3.connect(we.settings.folder / file)) as database, database:
        assert database.execute(sql, params).rowcount


async def found(we):
    return " ".join(map(english.say, await damage.find_damage(we.settings)))


async def test_a_damaged_order_is_named_and_fetched_again(we, cabaz):
    await we.run()
    spoil(we, "household.db", "UPDATE memory SET value = '{' WHERE key = 'order-28'")
    assert "order-28" in await found(we)
    assert "order-28" in cabaz("forecast", "--household", we.settings.household).stderr
    await we.run()
    assert await found(we) == ""


async def test_a_damaged_rule_is_named_in_the_review_until_it_is_repaired(we):
    await we.run()
    row = (we.settings.household, '{"kind":"never","subject":"amendo')
    spoil(we, "household.db", "INSERT INTO memory VALUES (?, 'rules', 'r1', ?)", *row)
    assert "Rule r1 is damaged, and is not in force" in warnings(await we.run())
    (removed,) = await damage.repair(we.settings)
    assert "amendo" in english.say(removed) and await found(we) == ""
    (backup,) = we.settings.folder.glob("*.backup")
    assert b"amendo" in backup.read_bytes()


MORE_DAMAGE = [
    "UPDATE entries SET data = 'oops' WHERE run = ? AND step = 5",
    "UPDATE entries SET data = '[]' WHERE run = ? AND step = 5",
    "UPDATE entries SET at = 'noon' WHERE run = ? AND step = 5",
    "DELETE FROM entries WHERE run = ? AND step = 5",
    "UPDATE large_values SET value = 'x' WHERE run = ?",
]


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE entries SET data = '{}' WHERE run = ? AND step = 1",
        "UPDATE entries SET output = '{' WHERE run = ? AND kind = 'state'",
        *(pytest.param(sql, marks=pytest.mark.faults) for sql in MORE_DAMAGE),
    ],
)
async def test_a_damaged_run_is_named_and_the_rest_stays_usable(we, sql):
    sound, spoilt = (await we.run()).run_id, (await we.run()).run_id
    spoil(we, "journal.db", sql, spoilt)
    assert spoilt in await found(we)
    async with we.open() as home:
        household_stats(home)
        assert {event.run for event in home.runtime.trace()} == {sound}
        assert [each.args["run"] for each in damage.skipped_damage(home)] == [spoilt]
        with pytest.raises(Failure, match=f"{spoilt}.* is damaged"):
            home.runtime.events(spoilt)
    assert (await we.run()).status == "awaiting-user-approval"
    assert we.has("milk") == 6
    assert len(await damage.repair(we.settings)) == 1 and await found(we) == ""
    assert (await we.report(sound)).pack


async def test_a_damaged_summary_is_worked_out_again(we):
    shown = await we.run()
    spoil(we, "journal.db", "UPDATE runs SET summary = '{'")
    assert (await we.report()).run_id == shown.run_id


async def test_a_damaged_file_is_seen_by_the_doctor_and_set_aside(we, cabaz):
    await we.run()
    (we.settings.folder / "journal.db").write_bytes(b"not a database" * 100)
    at_home = {"CABAZ_HOUSEHOLD": we.settings.household}
    said = cabaz("review", expect=1, CABAZ_LANGUAGE="pt", **at_home).stderr
    assert "danificados" in said and "journal.db" in said and " repair`" in said
    checks = cabaz("doctor", "--json", expect=1, **at_home).json["checks"]
    assert [c["codes"] for c in checks if c["check"] == "storage"] == [["damage.file"]]
    assert "Orders, rules and the cart are as they were" in cabaz("repair", **at_home).stdout
    assert (await we.run()).status == "awaiting-user-approval"
