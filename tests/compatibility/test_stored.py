import pytest

from cabaz.basket.rules import list_rules
from cabaz.demo.catalogue import pid_of
from cabaz.household import memory
from cabaz.runtime import _journal
from tests.compatibility.stored_runs import STORED, household, restore

RELEASES = sorted(path.name for path in STORED.iterdir())


def test_the_current_formats_have_a_stored_example():
    assert f"journal-{len(_journal.MIGRATIONS)}-household-{len(memory.MIGRATIONS)}" in RELEASES


@pytest.mark.parametrize("release", RELEASES)
async def test_a_run_paused_between_writes_resumes(release, home):
    we = household(home, "paused")
    restore(we, STORED / release / "paused")
    we.puts("milk", 6)
    assert (await we.report()).status == "waiting"
    assert (await we.resume()).status == "awaiting-user-approval"
    assert (we.has("milk"), we.has("eggs"), len(we.store.writes)) == (6, 2, 1)
    await we.undo()
    assert (we.has("milk"), we.has("eggs")) == (2, 0)


@pytest.mark.parametrize("release", RELEASES)
async def test_a_waiting_review_keeps_its_edits_and_can_be_approved(release, home):
    we = household(home, "reviewing")
    restore(we, STORED / release / "reviewing")
    we.puts("milk", 6)
    we.puts("eggs", 1)
    assert (await we.approve(version=2)).status == "approved"
    assert (we.has("milk"), we.has("eggs"), len(we.store.cart)) == (4, 1, 3)
    async with we.open() as opened:
        assert {rule.kind for rule in list_rules(opened).values()} == {"still_have", "accepted"}
        assert len(opened.memory.orders()) == 1


FIRST = STORED / "journal-1-household-1"


@pytest.mark.parametrize("verdicts", [("resume", "approve", "undo"), ("undo",)])
async def test_a_run_that_the_first_release_left_killed_mid_write_owns_that_write(verdicts, home):
    we = household(home, "killed")
    restore(we, FIRST / "killed")
    we.puts("milk", 6)
    for verdict in verdicts:
        shown = await getattr(we, verdict)()
        assert we.has("milk") == (2 if verdict == "undo" else 6)
    assert (shown.status, we.store.cart) == ("undone", {pid_of("milk"): 2})


@pytest.mark.parametrize("rerun", [False, True])
async def test_what_was_chosen_under_the_first_release_still_holds(rerun, home):
    """It holds an approved cart, a rerun, two edits, and a change on the shop that beat one."""
    we = household(home, "redrafted")
    restore(we, FIRST / "redrafted")
    we.puts("milk", 4)
    we.puts("eggs", 5)
    we.clock.advance(60)
    if rerun:
        await we.run()
    assert (await we.approve()).status == "approved"
    assert [we.has(key) for key in ("milk", "eggs", "wine")] == [4, 5, 1]
    await we.undo()
    assert we.store.cart == {pid_of("milk"): 2, pid_of("eggs"): 5}


async def test_rejecting_a_draft_of_the_first_release_leaves_the_cart_that_it_approved(home):
    we = household(home, "redrafted")
    restore(we, FIRST / "redrafted")
    we.puts("milk", 4)
    we.puts("eggs", 5)
    assert ((await we.reject()).status, we.has("milk")) == ("rejected", 4)
