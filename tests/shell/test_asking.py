from decimal import Decimal

from cabaz.demo.catalogue import pid_of
from cabaz.runtime.testing import ScriptedModel, call
from tests.households import line
from tests.shell.seat import Gate, seated

TWO_MILKS = call("set_amounts", amounts=[{"pid": pid_of("milk"), "quantity": 2}], confidence=0.9)


def spent(seat):
    return sum(run.spend.tokens for run in seat.home.runtime.runs("assistant"))


async def test_only_what_the_phrases_miss_goes_to_the_model_and_is_paid_for_once(we):
    await we.run()
    with ScriptedModel(["Quer menos leite?", TWO_MILKS, "Feito."]) as model:
        async with seated(we, model=model) as seat:
            await seat.say("junta 2 leites")
            assert model.requests == []
            await seat.say("junta o que falta para bacalhau à Brás para 4")
            assert "Feito." in await seat.say("sim")
            assert any("Quer menos leite?" in m.text for m in model.requests[-1].messages)
            assert line(seat.report, "milk").quantity == Decimal(2)
            assert sum(each.tokens for each in seat.exchanges) == spent(seat) > 0

            await seat.say("desfaz isso")
            assert line(seat.report, "milk").quantity == Decimal(8)


async def test_a_cancelled_request_changes_nothing_but_its_tokens_count(we):
    await we.run()
    gate = Gate(we.shop, "search")
    model = ScriptedModel([TWO_MILKS, call("search_shop", words="bacalhau")])
    async with seated(we, model=model) as seat:
        seat.type("troca tudo por marca própria")
        await gate.reached.wait()
        await seat.say("cancela")
        assert (gate.stopped, seat.report.edits) == (True, ())
        assert seat.exchanges[-1].tokens == spent(seat) > 0
