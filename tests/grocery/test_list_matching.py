from datetime import date
from decimal import Decimal

import pytest

from cabaz.grocery.lists import match, names, parse_line, quantity_for, search_query
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.messages import Voice

TODAY = date(2026, 1, 14)


def product(name, **fields):
    return Product(pid=name, name=name.upper(), **fields)


def found(text, *candidates, usual=False, rules=()):
    products = [product(one) if isinstance(one, str) else one for one in candidates]
    return match(parse_line(text), products, usual=usual, rules=rules)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("leite", "leite serrano sem lactose 1l"),
        ("leite (magro)", "leite serrano magro 1l"),
        ("leite de coco", "leite de coco ilha 400ml"),
        ("detregente loiça", "detergente loiça brilho 1l"),
        ("xampu", "champô suave 400ml"),
        ("limoes", "limão kg"),
        ("mozzarella", "queijo mozzarella 125g"),
        ("frango", "peito de frango kg"),
    ],
)
def test_our_usual_one(text, meant):
    ours = [
        *("pão de leite 6un", "leite de coco ilha 400ml", "leite serrano sem lactose 1l"),
        *("leite serrano magro 1l", "detergente roupa 40 doses", "detergente loiça brilho 1l"),
        *("champô suave 400ml", "gelado limão 1l", "limão kg", "queijo mozzarella 125g"),
        *("comida gato frango 85g", "peito de frango kg"),
    ]
    assert found(text, *ours, usual=True).product.pid == meant


def test_a_noisy_search_adds_nothing():
    result = found("abóbora bio", "cenoura bio 1kg", "sementes de abóbora bio 200g")
    assert result.product is None


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("arroz?", "arroz agulha 1kg"),
        ("arroz basmati", "arroz agulha 1kg"),
        ("queijo", "queijo azul 100g"),
        ("café", "café descafeinado 250g"),
        ("canola", "canela moída 40g"),
    ],
)
def test_doubt_is_a_question(text, result):
    asked = found(text, result)
    assert (asked.product, [option.pid for option in asked.options]) == (None, [result])


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("leite s/ lactose", "leite serrano magro 1l"),
        ("snacks frango", "snacks gato frango 60g"),
        ("leite", product("leite serrano magro 1l", available=False)),
    ],
)
def test_never_offered(text, result):
    nothing = found(text, result)
    assert (nothing.product, nothing.options) == (None, ())


def test_among_equals_the_store_brand_and_good_value_win():
    prices = {"arroz fino 1kg": 2, "arroz auchan 500g": "1.4", "arroz auchan 1kg": "1.3"}
    results = [product(name, price=price) for name, price in prices.items()]
    assert found("arroz", *results).product.pid == "arroz auchan 1kg"


def test_rules():
    milks = ("leite serrano 1l", "leite vale sem lactose 1l")
    means = Rule(kind="means", subject="leite", other_pid=milks[1], on=TODAY)
    never = Rule(kind="never", subject=milks[0], pid=milks[0], on=TODAY)
    assert found("Leite", *milks).product.pid == milks[0]
    assert found("Leite", *milks, rules=[means]).product.pid == milks[1]
    assert [one.pid for one in found("leite", *milks, rules=[never]).options] == [milks[1]]


def test_a_refusal_names_every_rice_and_nothing_else():
    shelf = ["arroz agulha 1kg", "arroz integral 500g", "bolacha de arroz 100g", "arroz doce 150g"]
    line = parse_line("NÃO comprar arroz")
    assert [name for name in shelf if names(line, product(name))] == shelf[:2]


def test_the_search_gets_the_shops_words():
    typed = ["detregente louça", "leite s/ lactose", "3 limões", "carne picada"]
    asked = ["detergente loiça", "leite sem lactose", "limão", "carne picada"]
    assert [search_query(parse_line(text)) for text in typed] == asked


@pytest.mark.parametrize(
    ("text", "sold", "usual", "quantity"),
    [
        ("4 bananas", product("banana kg", weighed=True, step="0.3"), None, "0.6"),
        ("5 cebolas", product("cebola kg", weighed=True), None, "0.75"),
        ("5 cebolas", product("cebola 1kg"), None, "1"),
        ("cenouras 0,5 kg", product("cenoura kg", weighed=True, step="0.2"), None, "0.6"),
        ("fiambre 400 g", product("fiambre fatias 200 g"), None, "2"),
        ("meia dúzia de ovos", product("ovos classe m meia dúzia"), None, "1"),
        ("6 iogurtes", product("iogurte natural 4x125g"), None, "2"),
        ("6 iogurtes", product("iogurte natural 1kg"), None, "1"),
        ("12 litros de leite", product("leite magro 6x1l"), None, "2"),
        ("2 packs leite", product("leite magro 1l"), Decimal(6), "12"),
        ("20 camarões", product("camarão cru kg", weighed=True), None, "0.5"),
        ("8 cogumelos", product("cogumelos brancos 300g"), None, "1"),
        ("15 tomates cherry", product("tomate auchan cherry 250g"), None, "1"),
        ("4 postas de bacalhau", product("bacalhau demolhado posta 800g"), None, "1"),
    ],
)
def test_conversions_are_visible(text, sold, usual, quantity):
    amount = quantity_for(parse_line(text), sold, usual)
    assert (amount.quantity, amount.doubtful) == (Decimal(quantity), False)
    assert Voice("pt").say(amount.reason) != Voice("en").say(amount.reason)


def test_plain_and_implausible_amounts():
    napkins = product("guardanapos 100un")
    assert quantity_for(parse_line("2 guardanapos"), napkins, None).quantity == 2
    assert quantity_for(parse_line("2 cogumelos"), product("cogumelos 300g"), None).quantity == 2
    assert quantity_for(parse_line("guardanapos"), napkins, Decimal(3)).quantity == 3
    assert quantity_for(parse_line("500 kg arroz"), product("arroz 1kg"), None).doubtful
