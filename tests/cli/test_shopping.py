"""The commands, typed in turn as a new user would, on the demo's practice shop and browser."""

import json
import os
import stat

import pytest

from cabaz.demo.store import Store

AWAITING = "awaiting-user-approval"


def cart(document):
    return {line["pid"]: line["quantity"] for line in document["lines"]}


def shop_cart(home):
    store = Store.load(home / "demo" / "shop.json")
    assert store.violations == []
    return {pid: float(quantity) for pid, quantity in store.cart.items()}


def test_the_demo_from_draft_to_undo(cabaz, home):
    drafted = cabaz("demo", "--json").json
    assert drafted["status"] == AWAITING
    assert cart(drafted) == shop_cart(home)
    picks = [each["pick"] for each in drafted["substitutions"]]
    assert None in picks and any(picks) and not set(picks) & set(cart(drafted))
    assert drafted["slots"] and drafted["warnings"] == []
    assert not (home / "households").exists()

    shown = cabaz("--demo", "review", "--all", CABAZ_LANGUAGE="pt", NO_COLOR="1").stdout
    assert "Ainda deve haver em casa" in shown and "\x1b" not in shown
    assert "asked the shop for 8" in cabaz("why", "leite uht", "--demo").stdout
    steps = cabaz("--demo", "trace", "--tool", "set_quantity", "--jsonl").stdout.splitlines()
    assert {json.loads(step)["parent"] for step in steps} == {"fill_cart/fill"}

    stale = cabaz("--demo", "approve", "--version", "7", "--json", expect=1).json
    assert stale["error_code"] == "run.outdated"
    approved = cabaz("--demo", "approve", "--json").json
    assert approved["status"] == "approved"
    assert cart(approved) == shop_cart(home)
    assert set(filter(None, picks)) <= set(cart(approved))
    handed = cabaz("--demo", "review").stdout
    assert f"{len(cart(approved))} of {len(cart(approved))} confirmed" in handed
    assert "ordered" not in handed

    undone = cabaz("--demo", "undo", "--json").json
    theirs = {x["pid"]: x["quantity"] for x in drafted["draft"] if x["source"] == "yours"}
    assert (undone["status"], cart(undone), shop_cart(home)) == ("undone", theirs, theirs)
    runs = cabaz("--demo", "runs", "--json").json["runs"]
    assert [run["graph"] for run in runs] == ["undo", "approval", "shopping"]
    assert "set_quantity" in cabaz("--demo", "stats").stdout
    assert len(cabaz("--demo", "prune", "--days", "0", "--json").json["deleted"]) == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "--budget", "muito"], "not an amount of money"),
        (["run", "--slot", "xyzzy"], "xyzzy"),
        (["run", "--list", "nowhere.txt"], "nowhere.txt"),
        (["review"], "no run yet"),
        (["approve", "nope"], "no run “nope”"),
        (["--household", "../x", "runs"], "cannot name a household"),
    ],
)
def test_bad_input_names_its_cause(cabaz, words, cause):
    refused = cabaz(*words, "--json", expect=2)
    assert cause in refused.stderr and cause in refused.json["message"]


def test_a_stand_in_shop_must_be_on_loopback(cabaz):
    assert (
        "must be on this computer"
        in cabaz("runs", CABAZ_SHOP_URL="http://shop.invalid", expect=2).stderr
    )


def test_the_kill_switch_halts_a_run_and_cancel_ends_it(cabaz):
    cabaz("stop")
    assert cabaz("run", "--json", expect=3).json["status"] == "paused"
    cabaz("stop", "--release")
    assert cabaz("cancel", "--json").json["status"] == "cancelled"


def test_settings_and_rules_belong_to_one_household_until_it_is_forgotten(cabaz, home):
    cabaz("config", "budget", "149,90", "--household", "praia")
    cabaz("rules", "add", "diet", "sem", "lactose", "--household", "praia")
    assert cabaz("config", "--json").json["settings"]["budget"] is None
    assert cabaz("rules", "--json").json["rules"] == []
    assert cabaz("--household", "praia", "config", "budget", "--json").json["settings"] == {
        "budget": 149.9
    }
    files = [home / "settings.toml", *(home / "households" / "praia").iterdir()]
    if os.name == "posix":
        assert not [path for path in files if stat.S_IMODE(path.stat().st_mode) & 0o077]

    cabaz("--household", "praia", "forget", input="\n")
    assert "lactose-free" in cabaz("--household", "praia", "rules").stdout
    cabaz("--household", "praia", "forget", input="sim\n")
    assert not (home / "households" / "praia").exists()
    assert "praia" not in (home / "settings.toml").read_text()


def test_settings_from_a_newer_release_are_left_alone(cabaz, home):
    home.mkdir()
    (home / "settings.toml").write_text("format = 2\n")
    assert "newer cabaz" in cabaz("config", "merge", "4", expect=2).stderr
    assert (home / "settings.toml").read_text() == "format = 2\n"


def test_a_suggested_command_stays_with_the_household_that_was_named(cabaz):
    refused = cabaz("--household", "praia", "rules", "delete", "x", expect=2)
    assert "cabaz --household praia rules lists them" in refused.stderr
