from datetime import date

import pytest

from cabaz.grocery.diet import DIETS, objection, read_diet
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.traits import is_store_brand, read_traits
from cabaz.messages import Voice


def product(name, **fields):
    return Product(pid=name, name=name, **fields)


def rules(kind, subject, **fields):
    return [Rule(kind=kind, subject=subject, on=date(2026, 1, 1), **fields)]


@pytest.mark.parametrize(
    "milk",
    [
        product("LEITE S/ LACTOSE 1L"),
        product("LEITE 0% LACTOSE 1L"),
        product("leite isento de lactose 1l"),
        product("LEITE SEM LACTOZE 1L"),
        product("LEITE SEM GLÚTEN E LACTOSE 1L"),
        product("LEITE 1L", labels=("Sem lactose",)),
        product("LEITE 1L", category="alimentacao/produtos-lacteos/sem-lactose"),
    ],
)
def test_every_way_of_saying_lactose_free_counts(milk):
    assert read_traits(milk).has("lactose", "free")
    assert objection(milk, rules("diet", "lactose-free")) is None


@pytest.mark.parametrize("name", ["LEITE DE COCO 400ML", "PÃO SERRANO DE LEITE 8UN"])
def test_the_word_milk_does_not_make_milk(name):
    assert read_traits(product(name)).kind != read_traits(product("LEITE MAGRO 1L")).kind
    assert objection(product(name), rules("never", "leite") + rules("diet", "lactose-free")) is None


def test_cows_milk_badged_vegan_is_still_dairy():
    milk = product("LEITE MAGRO SEM LACTOSE COM AVEIA 1L", labels=("Vegan",))
    assert objection(milk, rules("diet", "vegan"))


@pytest.mark.parametrize(
    ("diet", "unsuitable", "suitable"),
    [
        ("lactose-free", "IOGURTE GREGO 4X125G", "IOGURTE DE SOJA 4X125G"),
        ("dairy-free", "NATAS SEM LACTOSE 200ML", "MANTEIGA DE AMENDOIM 300G"),
        ("gluten-free", "ESPARGUETE 500G", "ESPARGUETE S/GLÚTEN 500G"),
        ("gluten-free", "FILETES PANADOS 400G", "ARROZ AGULHA 1KG"),
        ("nut-free", "GELADO DE PISTÁCHIO 1L", "NOZ MOSCADA 20G"),
        ("nut-free", "MIOLO DE NOZES 200G", "CHAMPÔ DE AMÊNDOA 300ML"),
        ("nut-free", "TARTE DE PECAN 400G", "TARTE DE MAÇÃ 400G"),
        ("shellfish-free", "RISSÓIS DE CAMARÃO 12UN", "CEREAIS CHOCO 375G"),
        ("vegetarian", "CALDO DE GALINHA 8UN", "OVOS DE GALINHAS AO AR LIVRE 12UN"),
        ("vegetarian", "HAMBÚRGUER 4X100G", "HAMBÚRGUER VEGETAL 2X100G"),
        ("vegetarian", "ATUM AO NATURAL 120G", "RAÇÃO PARA GATO COM ATUM 2KG"),
        ("vegetarian", "COELHO INTEIRO KG", "COELHO DE CHOCOLATE 100G"),
        ("vegan", "MEL DE URZE 500G", "MELÃO KG"),
        ("no-pork", "FIAMBRE FATIAS 200G", "FIAMBRE DE PERU FATIAS 200G"),
        ("no-pork", "CARNE PICADA MISTA 500G", "PÃO DE HAMBÚRGUER 4UN"),
        ("no-alcohol", "CERVEJA 6X33CL", "CERVEJA 0,0% 6X33CL"),
        ("no-alcohol", "VINHO SOLAR VELHO 75CL", "VINAGRE DE VINHO 250ML"),
        ("sugar-free", "REFRIGERANTE LARANJA 1L", "REFRIGERANTE LARANJA ZERO 1L"),
        ("caffeine-free", "CAFÉ MOÍDO 250G", "CAFÉ MOÍDO DESCAFEINADO 250G"),
    ],
)
def test_a_diet_rules_out_what_plainly_breaks_it(diet, unsuitable, suitable):
    assert objection(product(unsuitable), rules("diet", diet)).code == "diet.unsuitable"
    assert objection(product(suitable), rules("diet", diet)) is None


@pytest.mark.parametrize(
    ("words", "banned", "allowed"),
    [
        ("porco", "COSTELETAS DE SUÍNO KG", "COSTELETAS DE BORREGO KG"),
        ("marca Serrano", "QUEIJO SERRANO 200G", "QUEIJO DA ILHA 200G"),
        ("cogumelos", "PIZZA DE COGUMELO 300G", "PIZZA DE ATUM 300G"),
        ("sal", "SAL GROSSO 1KG", "SALMÃO SEM SAL 200G"),
    ],
)
def test_never_by_words(words, banned, allowed):
    assert objection(product(banned), rules("never", words)).args == {"subject": words}
    assert objection(product(allowed), rules("never", words)) is None


def test_never_by_pid_covers_other_sizes_and_nothing_else():
    never = rules("never", "CEBOLA KG", pid="7")
    assert objection(Product(pid="7", name="RENAMED"), never)
    assert objection(product("CEBOLA 2KG"), never)
    assert objection(product("SOPA DE CEBOLA 1L"), never) is None


@pytest.mark.parametrize("language", ["en", "pt"])
@pytest.mark.parametrize("diet", DIETS)
def test_a_diet_is_read_back_from_its_key_and_from_its_name(diet, language):
    assert read_diet(diet) == read_diet(Voice(language)(f"diet.{diet}")) == diet


@pytest.mark.parametrize(
    ("words", "diet"),
    [("somos celíacos", "gluten-free"), ("paleo", None), ("vegan e sem glúten", None)],
)
def test_a_diet_in_other_words(words, diet):
    assert read_diet(words) == diet


def test_store_brands_are_known_by_name_or_by_brand():
    assert is_store_brand(product("arroz polegar:1kg"))
    assert is_store_brand(product("ARROZ 1KG", brand="AUCHAN"))
    assert not is_store_brand(product("ARROZ LEZÍRIA 1KG"))
