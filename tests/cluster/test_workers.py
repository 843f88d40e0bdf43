"""Real workers, with real browsers, at the practice shop."""

import signal
from contextlib import closing

import pytest

from cabaz.demo.catalogue import pid_of
from cabaz.demo.server import practice_shop
from cabaz.runtime import Runtime
from tests.households import small_store

pytestmark = pytest.mark.cluster
REVIEW = "awaiting-user-approval"


@pytest.fixture
def store(url, monkeypatch):
    store = small_store({"milk": 6, "eggs": 2, "rice": 1}, orders=1)
    with practice_shop(store) as shop:
        monkeypatch.setenv("CABAZ_SHOP_URL", shop.url)
        monkeypatch.setenv("CABAZ_PACE", "0")
        monkeypatch.setenv("CABAZ_EMAIL", shop.email)
        monkeypatch.setenv("CABAZ_PASSWORD", shop.password)
        yield store


def signal_the_writer(store, workers, number):
    """At the second write, before the shop replies. The list that is returned gets that worker."""
    write, struck, writes = store.write, [], []

    def strike(pid, quantity):
        writes.append(pid)
        if len(writes) == 2:
            struck.extend(worker for worker in workers if "default " in worker.said)
            struck[0].process.send_signal(number)
        return write(pid, quantity)

    store.write = strike
    return struck


def journal(url):
    with closing(Runtime(url)) as runtime:
        return list(runtime.trace())


def each_line_was_written_once(store):
    wanted = {pid_of("milk"): 6, pid_of("eggs"): 2, pid_of("rice"): 1}
    return store.cart == wanted and sorted(store.writes) == sorted(wanted.items())


@pytest.mark.parametrize("number", [9, signal.SIGTERM], ids=["killed", "stopped"])
def test_the_other_worker_signs_in_and_finishes(cabaz, store, start_worker, tmp_path, number):
    workers = [start_worker(CABAZ_HOME=str(tmp_path / name)) for name in "ab"]
    struck = signal_the_writer(store, workers, number)
    done = cabaz("cluster", "run", "--wait", "--json").json
    assert (done["status"], len(done["lines"])) == (REVIEW, 3)
    assert struck[0].process.wait(60) == (-number if number == signal.SIGKILL else 0)
    assert all(done["run_id"] in worker.said for worker in workers)
    assert each_line_was_written_once(store)


def test_a_frozen_worker_is_replaced_and_writes_nothing_when_it_wakes(
    cabaz, store, start_worker, url
):
    workers = [start_worker(), start_worker()]
    # It freezes over a write that the shop drops, which it would make again on waking.
    store.faults.silent_drop = 2
    struck = signal_the_writer(store, workers, signal.SIGSTOP)
    assert cabaz("cluster", "run", "--wait", "--json").json["status"] == REVIEW
    assert each_line_was_written_once(store)
    cabaz("undo")
    before = journal(url), list(store.writes)

    struck[0].process.send_signal(signal.SIGCONT)
    struck[0].stop()
    assert store.cart == {}
    assert (journal(url), store.writes) == before


def test_what_happens_while_no_worker_runs_is_picked_up_later(cabaz, store, start_worker):
    replaced = cabaz("cluster", "run", "--json").json
    too_long = "\n".join(["3 arroz", *["coisa"] * 408])
    cabaz("cluster", "run", "--list", "-", input=too_long)
    first = start_worker()
    first.wait_to_say("waiting")
    first.stop()
    assert replaced["run_id"] not in first.said

    assert cabaz("answer", "1", "--json").json["status"] == "waiting"
    start_worker().wait_to_say("approval")
    assert store.cart[pid_of("rice")] == 3


def test_a_household_never_borrows_a_sign_in_and_is_resumed_once_it_has_its_own(
    cabaz, store, start_worker
):
    first = start_worker()
    assert cabaz("cluster", "run", "--dry-run", "--wait", "--json").json["status"] == REVIEW
    town = ("--household", "town", "--wait", "--json")
    assert cabaz("cluster", "run", *town, expect=3).json["status"] == "waiting"
    first.stop()
    assert store.writes == []

    start_worker(CABAZ_HOUSEHOLD="town")
    assert cabaz("cluster", "resume", *town).json["status"] == REVIEW
    assert each_line_was_written_once(store)


def test_every_ordinary_command_works_without_temporal(cabaz, store, home, monkeypatch):
    monkeypatch.setenv("CABAZ_TEMPORAL", "127.0.0.1:9")
    run = cabaz("run", "--json").json
    assert "does not answer" in cabaz("cluster", "run", expect=1).stderr
    assert cabaz("approve", "--json").json["run_id"] == run["run_id"]
    assert each_line_was_written_once(store)
    assert not list(home.glob("households/*/*.db"))
