from dataclasses import replace
from decimal import Decimal
from itertools import repeat

import pytest

from cabaz.agents.state import AWAITING_APPROVAL
from cabaz.app.home import make_request, open_home
from cabaz.basket import rules, runs
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.lists import parse_list
from cabaz.runtime import Critical, Transient
from cabaz.runtime.agents import Price
from cabaz.runtime.testing import ScriptedModel, call
from tests.households import line, warnings

ODD = "fiel amigo"
PRICE = Price(input=Decimal(3), output=Decimal(15))


async def run(we, model, text=ODD):
    async with open_home(we.settings, we.shop, we.clock, model) as home:
        return await runs.prepare(home, make_request(home, parse_list(text)))


def searches(*words):
    return call("done", result=[{"case": 1, "words": words}])


def chooses(*keys):
    return call("done", result=[{"case": 1, "pids": [pid_of(key) for key in keys]}])


async def test_its_finds_for_a_list_line_are_a_question_within_the_rules(we):
    async with we.open() as home:
        rules.add_rule(home, "never", "pescada")
    script = [searches("bacalhau", "pescada"), chooses("hake", "wine", "cod")]
    with ScriptedModel(script) as model:
        shown = await run(we, model)
    choice = shown.pack.choice(f"list:{ODD}")
    assert [option.product.pid for option in choice.options] == [pid_of("cod")]
    assert (choice.pick, shown.pack.entries[0].outcome, we.has("cod")) == (None, "question", 0)
    assert ODD in model.requests[0].messages[1].text


async def test_it_only_orders_the_substitutes_that_the_ranking_offers(we):
    for key in ("milk", "milk-branded", "milk-six"):
        we.sells_out(key)
    with ScriptedModel([searches("leite coco"), chooses("coconut-milk", "milk-whole")]) as model:
        shown = await run(we, model, "ovos")
    choice = shown.pack.choice(f"substitute:{pid_of('milk')}")
    offered = [option.product.pid for option in choice.options]
    assert offered[0] == pid_of("milk-whole")
    assert pid_of("coconut-milk") not in offered
    assert (choice.pick, choice.question.code) == (None, "assistant.suggests")


async def test_the_model_hears_nothing_when_nothing_is_hard(we):
    with ScriptedModel([]) as model:
        assert warnings(await run(we, model, "ovos")) == ""


@pytest.mark.parametrize(
    ("line_said", "settings", "cause"),
    [
        (Transient("model_unavailable", "down"), {}, "did not answer"),
        (Critical("odd", "Broken."), {}, "(odd)"),
        (call("ask", question="Posso?"), {}, "Too little is left"),
        ("...", {"daily_money": Decimal("0.35")}, "Too little is left"),
        ("...", {"daily_money": Decimal("0.01")}, "Too little is left"),
        ("...", {"daily_tokens": 70_000}, "Too little is left"),
        (None, {"model": "local:tiny", "model_url": "http://127.0.0.1:9/v1"}, "model_price"),
    ],
)
async def test_the_run_goes_on_without_the_model_and_says_so(we, line_said, settings, cause):
    we.settings = replace(we.settings, **settings)
    shown = await run(we, line_said and ScriptedModel(repeat(line_said), price=PRICE))
    assert (shown.status, line(shown, "milk").in_cart) == (AWAITING_APPROVAL, 6)
    assert "without the model's help" in warnings(shown)
    assert cause in warnings(shown)
    assert shown.run.spend.money <= we.settings.daily_money
