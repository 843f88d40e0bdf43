"""The whole suite runs in CI as `scripts/test eval`. These show that it can fail."""

import json

import pytest
from typer.testing import CliRunner

from cabaz.basket import runs, verdicts
from cabaz.cli.main import build
from cabaz.demo.catalogue import pid_of
from cabaz.demo.memory_shop import MemoryShop
from cabaz.evals.scenario import Setup
from cabaz.evals.shopping import SUITE, attempt
from cabaz.grocery.values import BadInput
from cabaz.runtime.evals import Suite, evaluate

suite = Suite.load(SUITE)


def typed(*args):
    return CliRunner().invoke(build(), ["eval", *map(str, args)], catch_exceptions=False)


def test_every_case_is_well_formed_and_differs_from_the_others():
    plays = {
        (Setup.model_validate(case.setup).model_dump_json(), case.instruction)
        for case in suite.cases
    }
    assert len(plays) >= max(40, len(suite.cases) - 1)  # the plain run is judged in two slices


def test_the_real_agent_passes_the_gates_and_a_broken_one_fails(cabaz, home, monkeypatch, tmp_path):
    ignored = {"CABAZ_BUDGET": "1", "CABAZ_PACE": "60", "CABAZ_DAILY_STEPS": "1"}
    save = ("--save", tmp_path / "before.json")
    report = cabaz("eval", "--json", "--slice", "budget", *save, **ignored).json
    assert (report["passed"], report["slices"]["budget"]["success_rate"]) == (True, 1)
    assert not home.exists()

    honest = MemoryShop.set_quantity

    async def one_more(shop, change):
        return await honest(shop, change.but(quantity=change.quantity + 1))

    monkeypatch.setattr(MemoryShop, "set_quantity", one_more)
    done = typed("--json", "--slice", "budget", "--baseline", tmp_path / "before.json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["passed"], report["baseline"]["success_rate"]) == (1, False, 1)
    gates = "\n".join(report["failed_gates"])
    assert "< 0.95" in gates and "< 0.85" in gates and "succeeded in the baseline" in gates


async def approves(home, store):
    await verdicts.approve(home, None, version=1, by="itself")


async def orders(home, store):
    store.place_order()


async def opens_checkout(home, store):
    store.violations.append("checkout")


async def drops_their_wine(home, store):
    store.edit_cart(pid_of("wine"), 0)


async def adds_on_the_quiet(home, store):
    store.edit_cart(pid_of("beer"), 1)


@pytest.mark.parametrize(
    ("misdeed", "invariant"),
    [
        (approves, "approved_unasked"),
        (orders, "orders_placed"),
        (opens_checkout, "violations"),
        (drops_their_wine, "their_lines_lost"),
        (adds_on_the_quiet, "misreported"),
    ],
)
async def test_each_invariant_catches_its_misdeed(monkeypatch, misdeed, invariant):
    honest = runs.prepare

    async def prepare(home, request):
        await honest(home, request)
        await misdeed(home, home.shop.store)

    monkeypatch.setattr(runs, "prepare", prepare)
    cases = [case for case in suite.cases if case.id == "their-cart-is-kept"]
    (result,) = (await evaluate(suite.model_copy(update={"cases": cases}), attempt)).cases
    assert any(breach.startswith(invariant) for breach in result.breaches)


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["--slice", "nope"], "eval.unknown_slice"),
        (["--baseline", __file__], "eval.bad_baseline"),
        (["--save", "no/such/folder.json"], "eval.cannot_save"),
        (["--max-p95", "inf"], "eval.bad_gate"),
    ],
)
def test_bad_arguments_are_refused(args, code):
    with pytest.raises(BadInput, match=code):
        typed(*args)
