import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabaz.grocery.lists import ShoppingList, parse_line, parse_list
from cabaz.grocery.values import BadInput


def test_every_reference_line(shared):
    document = json.loads((shared / "household/list-lines.json").read_text("utf-8"))
    cases = next(value for value in document.values() if isinstance(value, list))
    lines = parse_list("\n".join(case["text"] for case in cases)).as_written()
    for case, line in zip(cases, lines, strict=True):
        case.pop("means", None)
        assert line == {"remark": None, "ask": False, "also": []} | case


@pytest.mark.parametrize(
    ("text", "item", "quantity", "unit"),
    [
        ("cenouras 0,5 kg", "cenouras", "0.5", "kg"),
        ("0.5kg cenouras", "cenouras", "0.5", "kg"),
        ("meio quilo de cenouras", "cenouras", "0.5", "kg"),
        ("1½ kg peras", "peras", "1.5", "kg"),
        ("2 quilos e meio de batatas", "batatas", "2.5", "kg"),
        ("duzentos e cinquenta gramas de queijo", "queijo", "250", "g"),
        ("1.500 g carne", "carne", "1500", "g"),
        ("natas 200ml", "natas", "0.2", "l"),
        ("dúzia e meia de ovos", "ovos", "18", "un"),
        ("ovos (dúzia)", "ovos", "12", "un"),
        ("2 caixas de 6 ovos", "ovos", "12", "un"),
        ("2) 3 peras", "peras", "3", "un"),
        ("2 ou 3 tomates", "tomates", "3", "un"),
        ("atum (2 latas)", "atum", "2", "lata"),
        ("2 garrafas de 1,5l de água", "água 1,5l", "2", "garrafa"),
        ("2 sacos de batatas", "batatas", "2", "saco"),
        ("2 sacos do lixo", "sacos do lixo", "2", "un"),
        ("arroz 1kg x2", "arroz 1kg", "2", "un"),
        ("já temos azeite", "azeite", "0", None),
        ("azeite - não comprar", "azeite", "0", None),
        ("não esquecer o pão", "pão", None, None),
        ("já não há sal", "sal", None, None),
        ("fraldas tamanho 4", "fraldas tamanho 4", None, None),
        ("água 6x1,5L", "água 6x1,5l", None, None),
        ("n comprar sal", "sal", "0", None),
        ("sem cebolas esta semana", "cebolas", "0", None),
        ("salmão ~400 g", "salmão", "400", "g"),
        ("bifes +- 600g", "bifes", "600", "g"),
        ("vinho até 5€", "vinho", None, None),
        ("◻️ kiwis", "kiwis", None, None),
        ("**2 alfaces**", "alfaces", "2", "un"),
        ("2 pares de luvas", "luvas", "2", "par"),
        ("melão x1 1/2", "melão", "1.5", "un"),
        ("latas de atum", "atum", None, "lata"),
        ("gel 3 em 1", "gel 3 em 1", None, None),
    ],
)
def test_amounts(text, item, quantity, unit):
    line = parse_line(text)
    assert (line.item, line.quantity, line.unit) == (item, quantity and Decimal(quantity), unit)


@pytest.mark.parametrize("text", ["~~sal~~", "s\u0336a\u0336l\u0336", "sal ✔", "sal (comprado)"])
def test_other_ways_to_tick(text):
    assert (parse_line(text).item, parse_line(text).ticked) == ("sal", True)


def test_line_numbers_are_not_amounts():
    lines = parse_list("1 - leite\n2 - 6 ovos\n3 - pão").lines
    assert [line.quantity for line in lines] == [None, 6, None]


def test_a_heading_can_keep_its_lines_out():
    lines = parse_list("Não comprar:\narroz\n\nmassa").lines
    assert [line.quantity for line in lines if line.item] == [0, None]


def test_several_things_on_a_line_are_all_kept():
    lines = parse_list("leite, 6 ovos e pão\nbananas, bem maduras").lines
    assert [line.item for line in lines] == ["leite", "ovos", "pão", "bananas"]


def test_they_stay_one_entry_of_the_file():
    entries = parse_list("leite, ovos e pão\n" * 2).as_written()
    assert [(entry["text"], entry["item"]) for entry in entries] == [
        ("leite, ovos e pão", "leite")
    ] * 2
    assert [thing["item"] for thing in entries[0]["also"]] == ["ovos", "pão"]


def test_a_long_list_without_marks_has_lost_its_ticks():
    assert parse_list("canela\n" * 409).lost_ticks
    assert not parse_list("☑ canela\n" * 400 + "leite\n" * 9).lost_ticks
    assert not parse_list("canela\n" * 40).lost_ticks


@pytest.mark.parametrize("text", ["sal\n" * 5001, "x" * 1001])
def test_limits(text):
    with pytest.raises(BadInput):
        parse_list(text)


PIECES = ["leite", "2", "1/2", "0", "x", "kg", "de", "meia", "não", *"()[]-:?*#☑🍌½", " ", " ", " "]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=20))
def test_no_line_vanishes(written):
    shopping = parse_list("".join(f"{line}\n" for line in written))
    assert [line.text for line in shopping.lines] == written
    assert ShoppingList.model_validate_json(shopping.model_dump_json()) == shopping
