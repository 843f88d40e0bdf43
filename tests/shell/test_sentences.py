"""What everyday sentences do to a waiting draft. It starts as `tests.households.HABITS`."""

from decimal import Decimal
from typing import get_args

import pytest

from cabaz.basket.standing_list import standing_list
from cabaz.demo.catalogue import pid_of
from cabaz.grocery.language import intents
from cabaz.shell.harness import commands
from tests.households import line, order, small_store
from tests.shell.seat import seated


@pytest.fixture
async def seat(we):
    async with seated(we) as seat:
        await seat.say("/run")
        yield seat


def draft(seat):
    return {each.product.name: each.quantity for each in seat.report.pack.wanted}


def drafted(seat, *keys):
    return tuple(line(seat.report, key).quantity for key in keys)


def test_every_act_has_a_handler():
    acts = {act for group in get_args(intents.Act) for act in get_args(group)}
    assert acts <= {*commands.HANDLERS, *commands.COMMANDS, *commands._SPOKEN_COMMANDS}


async def test_amounts_change_as_said(seat):
    for text, key, amount in [
        ("duplica o atum", "tuna", 8),
        ("menos um atum", "tuna", 7),
        ("menos atum", "tuna", 6),
        ("e outro", "tuna", 5),
        ("tira mais um", "tuna", 4),
        ("half the milk", "milk", 3),
        ("we need more milk", "milk", 4),
        ("tira o arroz", "rice", 0),
        ("afinal não tires o arroz", "rice", 1),
        ("quantos leites há?", "milk", 4),
        ("só 2", "milk", 2),
        ("tira a lata de atum", "tuna", 0),
        ("e o leite também", "milk", 0),
    ]:
        await seat.say(text)
        assert drafted(seat, key) == (amount,), text


@pytest.mark.parametrize("correction", ["afinal quero 12 leites", "não, eram 12 leites"])
async def test_second_thoughts_about_one_product_leave_the_last_change_alone(seat, correction):
    await seat.say("só 2 atuns", correction)
    assert drafted(seat, "tuna", "milk") == (2, 12)


async def test_an_amount_that_may_be_a_total_or_an_addition_is_asked(seat):
    assert "in all, or that many more" in await seat.say("põe 8 leites")
    await seat.say("1")
    assert drafted(seat, "milk") == (8,)


async def test_a_number_near_the_drafts_counts_packs_unless_it_fills_whole_ones(seat):
    await seat.say("muda os ovos para 5")
    assert drafted(seat, "eggs") == (5,)
    assert "that many packs" in await seat.say("mais 1 ovo", "muda os ovos para 12")
    await seat.say("2")
    assert drafted(seat, "eggs") < (5,)


async def test_a_sentence_of_several_clauses_is_taken_back_whole(seat):
    before = draft(seat)
    await seat.say("tira o arroz, junta 2 leites e nunca mais compres atum")
    assert drafted(seat, "rice", "milk", "tuna") == (0, 8, 0)
    await seat.say("tem ovos?", "desfaz isso")
    assert (draft(seat), seat.home.memory.rules()) == (before, [])


async def test_a_rule_names_the_substitute_that_it_takes_out(we):
    we.sells_out("tuna")
    async with seated(we) as seat:
        await seat.say("/run")
        (shortage,) = seat.report.pack.choices_of("substitute")
        assert f"Took out {shortage.picked.product.name}" in await seat.say("nunca compres atum")


async def test_a_swap_keeps_the_amount(seat):
    await seat.say("o leite tem de ser sem lactose")
    milks = {name: amount for name, amount in draft(seat).items() if name.startswith("LEITE")}
    assert [("LACTOSE" in name, amount) for name, amount in milks.items()] == [(True, 6)]


async def test_another_flavour_keeps_the_brand_and_takes_in_no_other(new_household):
    we = new_household(small_store({"yoghurt-drink-branded": 2}, orders=2))
    usual = we.store.products[pid_of("yoghurt-drink-branded")]
    for pid, name, brand in [
        ("1", "AUCHAN MORANGO E BANANA", "AUCHAN"),
        ("2", "VALE SERENO MORANGO E BANANA", usual.brand),
        ("3", "VALE SERENO BANANA", usual.brand),
    ]:
        we.store.products[pid] = usual.but(
            pid=pid, name=f"IOGURTE LÍQUIDO {name} 4X160G", brand=brand
        )
    async with seated(we) as seat:
        await seat.say("/run", "o iogurte prefiro de banana")
        assert draft(seat) == {"IOGURTE LÍQUIDO VALE SERENO BANANA 4X160G": 2}


async def test_a_swap_with_no_old_product_is_about_the_one_asked_about_or_adds_nothing(seat):
    await seat.say("troca por manteiga", "")
    assert seat.report.edits == ()
    await seat.say("tem atum?", "troca por manteiga")
    assert drafted(seat, "tuna") == (0,) and any("MANTEIGA" in name for name in draft(seat))


async def test_a_sold_out_usual_product_gets_a_stand_in_that_is_named(new_household):
    store = small_store({"rice": 1}, orders=8)
    store.orders.append(order(store, 400, {"milk": 6}))
    we = new_household(store)
    we.sells_out("milk")
    async with seated(we) as seat:
        await seat.say("/run")
        said = await seat.say("junta 2 leites")
        assert "Added 2 × LEITE" in said and "MEIO GORDO 1L is sold out" in said


async def test_questions_are_answered_and_change_nothing(seat):
    for text, answer in [
        ("tem ovos?", "2 × OVOS"),
        ("is there any butter?", "has no “manteiga”"),
        ("quanto custa a manteiga?", "The shop has in stock: · MANTEIGA"),
        ("quando comprei café?", "on 18 February. It is in 3 orders"),
        ("how much did we spend last month?", "From 1 February to 28 February"),
        ("o que está esgotado?", "Nothing that was drafted is sold out"),
        ("entrega no sábado de manhã", "· Saturday"),
    ]:
        assert answer in await seat.say(text), text
    assert seat.report.edits == ()


async def test_a_budget_is_met_only_after_a_yes(seat):
    budget = int(seat.report.pack.total) - 5
    await seat.say(f"baixa para {budget} euros", "")
    assert seat.report.edits == ()
    await seat.say(f"baixa para {budget} euros", "y")
    assert seat.report.pack.total + seat.report.pack.delivery_fee <= Decimal(budget)


async def test_an_allergy_becomes_a_rule_and_leaves_the_draft(seat):
    said = await seat.say("a miúda é alérgica a ovos")
    assert "egg-free" in said and "Took out OVOS" in said
    assert "egg-free" in await seat.say("junta ovos")
    assert drafted(seat, "eggs") == (0,)


async def test_no_more_is_a_rule_only_after_a_yes(seat):
    await seat.say("no more tuna", "")
    assert (drafted(seat, "tuna"), seat.home.memory.rules()) == ((0,), [])
    await seat.say("no more rice", "y")
    assert [rule.subject for rule in seat.home.memory.rules()] == ["arroz"]


async def test_a_dislike_of_one_product_bans_only_it_and_only_after_a_yes(seat):
    await seat.say("não gosto deste atum", "")
    assert (drafted(seat, "tuna"), seat.home.memory.rules()) == ((0,), [])
    await seat.say("não gosto deste arroz", "y")
    assert [rule.subject for rule in seat.home.memory.rules()] == [
        line(seat.report, "rice").product.name
    ]


async def test_always_holds_now_and_next_time(seat):
    await seat.say("compra sempre 9 leites")
    assert drafted(seat, "milk") == (9,)
    assert [(rule.kind, rule.quantity) for rule in seat.home.memory.rules()] == [("always", 9)]


async def test_a_note_for_next_time_outlasts_the_list_that_this_draft_used(we):
    async with seated(we) as seat:
        await seat.say("junta manteiga", "/run", "junta fraldas para a próxima")
        assert seat.report.edits == ()
        await seat.say("/approve", "y")
        assert [each.item for each in standing_list(seat.home).lines] == ["fraldas"]


async def test_a_clear_product_with_an_unclear_wish_gets_choices(seat):
    assert "What should I do with ATUM" in await seat.say("aquilo do atum, sabes como é")
    await seat.say("2")
    assert drafted(seat, "tuna") == (5,)
    assert "I did not understand" in await seat.say("bla bla")


async def test_words_that_were_not_used_are_named(seat):
    assert "not use: “vou fazer um bolo”" in await seat.say("mais 1 ovo porque vou fazer um bolo")


async def test_a_near_yes_leaves_the_question_open(seat):
    await seat.say("tira o arroz", "está bom, aprova")
    question = seat.state.question
    assert seat.controller.enter("ok", question).kind == "hint"
    assert (seat.state.question, seat.controller.queued) == (question, ())
