from datetime import timedelta

from cabaz.agents.coordinator import shopping
from cabaz.basket import retention, runs
from tests.households import small_store


async def shop_every(we, days, times):
    ids = []
    for _ in range(times):
        ids.append((await we.run()).run_id)
        await we.approve()
        we.clock.advance(timedelta(days).total_seconds())
    return ids


async def kept(we):
    async with we.open() as home:
        return {run.id for run in home.runtime.runs()}


async def test_old_runs_go_but_not_the_latest_nor_those_of_an_earlier_release(
    new_household, monkeypatch
):
    we = new_household(small_store({"milk": 6}, orders=1))
    monkeypatch.setattr(retention, "SHOPS_KEPT", 1)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(runs, "prune_old_runs", lambda basket: None)
        (inherited,) = await shop_every(we, days=100, times=1)
    _, *latest = await shop_every(we, days=100, times=3)
    assert await kept(we) == {id + part for id in (inherited, *latest) for part in ("", ".1")}


async def test_recent_and_waiting_runs_stay(new_household, monkeypatch):
    we = new_household(small_store({"milk": 6}, orders=1))
    monkeypatch.setattr(retention, "SHOPS_KEPT", 0)
    recent = await shop_every(we, days=14, times=2)
    waiting = (await we.run()).run_id
    assert {*recent, waiting} <= await kept(we)
    we.clock.advance(timedelta(1000).total_seconds())
    async with we.open() as home:
        retention.prune_old_runs(home)
        assert [run.id for run in home.runtime.runs(shopping)] == [waiting]
