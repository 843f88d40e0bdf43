from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabaz.grocery.diet import objection
from cabaz.grocery.language.rules import DIETS, Diet, read_diet, read_restrictions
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
    assert objection(product(name), rules("never", "leite")) is None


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
        ("vegetarian", "PIZZA ROYALE 350G", "PIZZA MARGHERITA 350G"),
        ("vegetarian", "POSTA DE CHERNE KG", "BIFE DE SEITAN 200G"),
        ("vegetarian", "SALAME FATIAS 100G", "SALAME DE CHOCOLATE 300G"),
        ("vegetarian", "FILETES DE DOURADA 200G", "LINHAÇA MOÍDA DOURADA 250G"),
        ("vegetarian", "ARROZ DE PATO 300G", "VINHO TINTO QUINTA DO PATO 75CL"),
        ("no-pork", "PIZZA QUEIJO E SALAME 350G", "PIZZA DE FRANGO 350G"),
        ("no-pork", "FOLHADO DE SALSICHA 100G", "FOLHADO DE SALSICHA DE PERU 100G"),
        ("shellfish-free", "MIOLO DE VIEIRAS 200G", "BOLACHA VIEIRA MARIA 200G"),
        ("dairy-free", "CAFÉ COM LEITE 16 CÁPSULAS", "FEIJÃO MANTEIGA 420G"),
        ("gluten-free", "CUP NOODLES GALINHA 65G", "NOODLES DE ARROZ 250G"),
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


MILK, FREE_MILK = "LEITE MEIO GORDO 1L", "LEITE SEM LACTOSE 1L"


@pytest.mark.parametrize("kind", ["never", "diet"])
@pytest.mark.parametrize(
    ("words", "banned", "allowed"),
    [
        ("celíaco", ["ESPARGUETE 500G"], ["ESPARGUETE SEM GLÚTEN 500G", "ARROZ 1KG"]),
        ("a miuda e celiaca", ["PÃO DE FORMA 600G"], ["FARINHA DE ARROZ 1KG"]),
        ("alergia a ovos", ["OVOS M 12UN", "MAIONESE 450ML", "MADALENAS 300G"], [MILK]),
        ("my son has an egg allergy", ["OVOS M 12UN"], ["MAIONESE VEGAN 250ML"]),
        ("intolerante à lactose", [MILK, "ACTIMEL MORANGO 6X100G"], [FREE_MILK]),
        ("sem lactose", [MILK, "PIZZA VEGETARIANA 350G"], [FREE_MILK, "FACA DE QUEIJO ACTUEL"]),
        ("sem glúten e sem lactose", [MILK, "BOLACHA MARIA 200G"], [FREE_MILK]),
        ("s/ glutem s/ lactose", [MILK, "BOLACHA MARIA 200G"], [FREE_MILK]),
        ("alergia ao leite e a kiwi", [FREE_MILK, "KIWI KG"], ["BEBIDA DE AVEIA 1L"]),
        ("nada de porco", ["BACON 150G", "LOMBO DE SUÍNO KG"], ["FIAMBRE DE PERU 150G"]),
        ("peixe, exceto atum e bacalhau", ["PESCADA KG"], ["ATUM 120G", "BACALHAU KG"]),
        ("só leite sem lactose", [MILK], [FREE_MILK, "QUEIJO FLAMENGO 200G"]),
        ("leite com lactose", [MILK], [FREE_MILK]),
        ("o Rui não gosta de cogumelos nem de atum", ["COGUMELOS 300G", "ATUM 120G"], [MILK]),
        ("we don't eat mushrooms", ["PIZZA COGUMELOS 300G"], ["PIZZA ATUM 300G"]),
        ("filha celíaca", ["BOLACHA MARIA 200G"], [MILK]),
        ("M&M's", ["DRAGEIAS M&M'S 200G"], ["OVOS M 12UN"]),
        ("jam", ["DOCE DE MORANGO 280G"], ["GOMAS 250G", "BATATA DOCE KG"]),
        ("limão", ["LIMÃO KG"], ["DETERGENTE LOIÇA LIMÃO 1L"]),
        ("vegan exceto mel", [MILK, "IOGURTE COM MEL 125G"], ["MEL 500G", "MAIONESE VEGAN 250ML"]),
        ("somos vegetarianos, mas comemos peixe", ["FRANGO KG"], ["PESCADA KG"]),
        ("sem lactose (manteiga pode), kiwi", [MILK, "KIWI KG"], ["MANTEIGA 250G"]),
        ("sem lactose exceto queijo e manteiga", [MILK], ["QUEIJO 200G", "MANTEIGA 250G"]),
        ("porco não, vaca sim", ["CARNE PICADA MISTA 500G"], ["BIFE DE NOVILHO KG"]),
        ("sem glúten, pode ser bio", ["ESPARGUETE BIO 500G"], [MILK]),
        ("não só porco mas também kiwi", ["BACON 150G", "KIWI KG"], [MILK]),
        ("sem lactose, só o leite", [MILK], [FREE_MILK]),
        ("no fish but tuna is ok", ["PESCADA KG"], ["ATUM 120G"]),
        ("peixe exceto atum; kiwi", ["PESCADA KG", "KIWI KG"], ["ATUM 120G"]),
        ("carne só frango ou peru", ["BACON 150G"], ["FRANGO KG", "BIFE DE PERU KG"]),
        ("só comemos carnes brancas", ["BACON 150G"], ["FRANGO KG"]),
        ("só café Delta ou Nicola, porco", ["CAFÉ SICAL 250G", "BACON 150G"], ["CAFÉ NICOLA 250G"]),
        ("comemos de tudo menos peixe", ["PESCADA KG"], [MILK]),
        ("peixe congelado", ["PESCADA CONGELADA KG"], ["PESCADA KG", "ERVILHA CONGELADA 1KG"]),
        ("água com gás", ["ÁGUA COM GÁS 1L"], ["ÁGUA MINERAL 1.5L", "ÁGUA SEM GÁS 1.5L"]),
        ("leite de vaca", [MILK], ["BEBIDA DE AVEIA 1L"]),
        ("sem glúten para a Ana", ["ESPARGUETE 500G"], [MILK]),
        ("o Rui é alérgico a nozes, a Ana a kiwi", ["NOZES KG", "KIWI KG"], [MILK]),
        ("a lactose faz-me mal", [MILK], [FREE_MILK]),
        ("pizza de queijo e fiambre", ["PIZZA QUEIJO E FIAMBRE 300G"], ["FIAMBRE 200G"]),
    ],
)
def test_a_stored_rule_is_read_as_a_person_means_it(kind, words, banned, allowed):
    forbidden = [name for name in banned + allowed if objection(product(name), rules(kind, words))]
    assert forbidden == banned


@pytest.mark.parametrize("words", ["o Rui é celíaco", "a miúda é intolerante ao glúten"])
def test_whoever_a_rule_concerns_is_not_banned(words):
    assert read_restrictions(words).parts == (Diet("gluten-free"),)


@pytest.mark.parametrize("diet", DIETS)
def test_a_diet_with_exceptions_is_read_back_from_what_is_stored(diet):
    stored = Diet(diet, ("bolo de anos", "kiwi"))
    assert read_restrictions(stored.subject, as_diet=True).parts == (stored,)


def test_what_is_allowed_is_never_banned():
    assert read_restrictions("só frango e peru") == ((), ("frango", "peru"))


def test_a_shelf_that_two_things_share_proves_neither():
    baking = "alimentação/mercearia/leite-condensado-e-preparado-para-bolos"
    assert not objection(product("FERMENTO 100G", category=baking), rules("diet", "dairy-free"))
    lamb = product("PÁ DE BORREGO KG", category="alimentação/congelados/carne/porco-e-borrego")
    assert not objection(lamb, rules("diet", "no-pork"))


def test_a_shelf_is_evidence_where_the_name_says_nothing():
    shelved = product("YOFRESH MORANGO 6X100G", category="alimentação/produtos-lácteos/iogurtes")
    assert objection(shelved, rules("diet", "lactose-free"))
    assert objection(shelved, rules("never", "iogurtes"))
    assert not objection(shelved.but(labels=("Sem lactose",)), rules("diet", "lactose-free"))


@given(st.text(max_size=60))
def test_any_words_can_be_read_as_a_rule(words):
    objection(product(MILK), rules("never", words))


def test_store_brands_are_known_by_name_or_by_brand():
    assert is_store_brand(product("arroz polegar:1kg"))
    assert is_store_brand(product("ARROZ 1KG", brand="AUCHAN"))
    assert not is_store_brand(product("ARROZ LEZÍRIA 1KG"))
