from datetime import date

import pytest

from cabaz.basket import rules
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import BadInput
from tests.households import HABITS, english, line, order, small_store


async def state(we, kind, words):
    async with we.open() as home:
        return " ".join(map(english.say, rules.add_rule(home, kind, words).account))


async def listed(we):
    async with we.open() as home:
        return [english.say(rules.in_words(rule)) for rule in rules.list_rules(home).values()]


async def test_saving_says_what_was_understood_and_what_it_rules_out(we):
    await we.run(dry_run=True)
    said = await state(we, "never", "a Ana e o Rui são alérgicos a ovos e a kiwi")
    assert "diet: egg-free. It rules out 1 product that you have bought: OVOS" in said
    assert "“kiwi”, or has that in its name or brand. It rules out none" in said
    assert "Not used: “Ana”" in said
    assert "no allergy check" in said
    assert len(await listed(we)) == 2
    assert not line(await we.run(), "eggs").quantity


async def test_a_rule_stored_as_typed_bites_and_is_listed_as_it_is_read(we):
    async with we.open() as home:
        typed = "intolerante à lactose, nada de atum"
        home.memory.learn([Rule(kind="never", subject=typed, on=date(2026, 1, 1))])
    shown = await we.run()
    assert [key for key in HABITS if not we.has(key)] == ["milk", "tuna"]
    assert "lactose-free" in english.say(line(shown, "milk").reason)
    assert await listed(we) == [
        "Every automatic choice suits this diet: lactose-free. Never choose atum."
    ]


async def test_a_diet_keeps_its_exception_and_names_what_it_does_not_know(we):
    said = await state(we, "diet", "paleo e vegetariano, mas comemos atum")
    assert "Not used: “paleo”" in said
    assert await listed(we) == [
        "Every automatic choice suits this diet: vegetarian, except for atum."
    ]


async def test_always_and_a_fixed_amount_shape_the_draft(new_household):
    store = small_store(orders=8)
    store.orders.append(order(store, 400, {"butter": 1}))
    we = new_household(store)
    await we.run(dry_run=True)
    assert "in every draft, in this amount: 3" in await state(we, "always", "3 manteigas")
    await state(we, "amount", "2 leites")
    shown = await we.run()
    assert (we.has("butter"), we.has("milk")) == (3, 2)
    assert "every draft" in english.say(line(shown, "butter").reason)

    await state(we, "diet", "vegan")
    await we.run()
    assert not we.has("butter")


async def test_one_rule_may_name_several_products_and_what_it_cannot_use(we):
    await we.run(dry_run=True)
    said = await state(we, "always", "comprar sempre 4 leites e arroz, mas só no verão")
    assert "in this amount: 4. Put ARROZ" in said
    assert "Not used: “mas só no verão”" in said
    assert "“branco” means LEITE" in await state(
        we, "means", "quando digo branco quero dizer leite"
    )


async def test_a_word_is_taught_to_mean_one_of_our_products(we):
    await we.run(dry_run=True)
    assert "“branquinho” means LEITE" in await state(we, "means", "branquinho quer dizer leite")
    await we.run("5 branquinho")
    assert we.has("milk") == 5


@pytest.mark.parametrize(
    ("kind", "words", "code"),
    [
        ("never", "nada", "rule.names_nothing"),
        ("diet", "paleo", "rule.unknown_diet"),
        ("amount", "leite", "rule.which_amount"),
        ("always", "900 leites", "rule.too_much"),
        ("always", "parafusos", "rule.not_bought"),
        ("means", "pão", "rule.which_meaning"),
    ],
)
async def test_a_rule_that_would_do_nothing_is_refused(we, kind, words, code):
    await we.run(dry_run=True)
    with pytest.raises(BadInput, match=code):
        await state(we, kind, words)
    assert await listed(we) == []
