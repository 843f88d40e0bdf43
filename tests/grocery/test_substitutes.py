import json
import runpy
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from cabaz.grocery.packs import convert
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.substitutes import Ranking, cheaper_equivalents, queries, rank
from cabaz.grocery.substitutes.evidence import compare
from cabaz.grocery.substitutes.model import weights
from cabaz.grocery.traits import facets
from cabaz.grocery.vocabulary import vocabulary
from cabaz.messages import Voice


def product(name, price="1", **fields):
    return Product(pid=name, name=name, price=price, **fields)


def rule(kind, other=None, day=1):
    named = {"other": other.name, "other_pid": other.pid} if other else {}
    return Rule(kind=kind, subject=MILK.name, pid=MILK.pid, on=date(2026, 1, day), **named)


def offered(original, *candidates, rules=()):
    return [offer.product for offer in rank(original, Decimal(1), candidates, rules).offers]


MILK = product("LEITE SERRANO MEIO GORDO 1L", "0.86", brand="SERRANO")
SIX_PACK = product("LEITE SERRANO MEIO GORDO 6X1L", "5.16", brand="SERRANO")
OWN_BRAND = product("LEITE AUCHAN MEIO GORDO 1L", "0.70")
DEARER = product("LEITE PRADO MEIO GORDO 1L", "1.10", brand="PRADO")
SKIMMED = product("LEITE SERRANO MAGRO 1L", "0.50", brand="SERRANO")
GOAT = product("LEITE DE CABRA MEIO GORDO 1L", "0.90")
LOOSE_PEARS = product("PERA KG", "2", weighed=True, step="0.3")


@pytest.mark.parametrize(
    ("original", "quantity", "candidate", "converted", "difference"),
    [
        (SIX_PACK, "2", MILK, "12", "0"),
        (MILK, "12", SIX_PACK, "2", "0"),
        (product("PERA 1KG", "2"), "2", LOOSE_PEARS, "2.1", "0.2"),
        (LOOSE_PEARS, "1.5", product("PERA 500G"), "3", "0"),
        (product("ATUM 120(60)G"), "4", product("ATUM 120(80)G"), "3", "-1"),
    ],
)
def test_the_quantity_is_converted(original, quantity, candidate, converted, difference):
    pick = rank(original, Decimal(quantity), [candidate]).pick
    assert (pick.quantity, pick.cost_difference) == (Decimal(converted), Decimal(difference))


def test_packs_of_unknown_weight_never_become_kilos():
    ranking = rank(product("PERA", "0.5"), Decimal(4), [LOOSE_PEARS])
    assert (ranking.pick, ranking.offers[0].quantity) == (None, Decimal("1.2"))


def test_a_price_per_roll_is_not_compared_with_a_price_per_kilo():
    by_weight = product("PÃO DE LEITE 10UN 350G", "1.59", unit_price="4.54", unit_price_basis="kg")
    by_roll = product("PÃO DE LEITE FOFO 8UN", "2.04", unit_price="0.26", unit_price_basis="un")
    assert offered(product("PÃO DE LEITE FORNO 10UN 350G", "2"), by_roll, by_weight)[0] == by_weight
    assert cheaper_equivalents(by_weight, Decimal(1), [by_roll]) == ()


def test_beside_a_pick_only_its_like_is_offered():
    assert offered(MILK, SKIMMED, DEARER, GOAT, OWN_BRAND) == [OWN_BRAND, DEARER]


def test_the_original_and_the_sold_out_are_dropped_and_five_remain():
    many = [OWN_BRAND.but(pid=str(number)) for number in range(8)]
    assert offered(MILK, MILK, DEARER.but(available=False)) == []
    assert len(offered(MILK, *many)) == 5


def test_a_doubtful_offer_is_shown_with_its_doubt_and_not_picked():
    ranking = rank(MILK, Decimal(1), [SKIMMED])
    assert (ranking.pick, ranking.reason.code) == (None, "substitute.unsure")
    assert Voice("pt").say(ranking.offers[0].reason) == "Parecido, mas confirme a gordura"
    assert Ranking.model_validate_json(ranking.model_dump_json()) == ranking


def test_nothing_with_lactose_replaces_lactose_free_milk():
    ranking = rank(product("LEITE MEIO GORDO SEM LACTOSE 1L"), Decimal(1), [MILK, GOAT])
    assert (ranking.offers, ranking.reason.code) == ((), "substitute.nothing_suitable")


@pytest.mark.parametrize("category", ["", "animais/gatos/snacks"])
def test_pet_food_and_food_never_replace_each_other(category):
    chicken = product("PEITO DE FRANGO 100G")
    treat = product("PEITO DE FRANGO PARA GATO 100G", category=category)
    assert offered(chicken, treat) == offered(treat, chicken) == []


def test_never_substitute_offers_nothing():
    never = [rule("never_substitute")]
    assert rank(MILK, Decimal(1), [OWN_BRAND], never).reason.code == "substitute.never"
    assert cheaper_equivalents(MILK, Decimal(6), [OWN_BRAND], never) == ()
    assert offered(DEARER, OWN_BRAND, rules=never) == [OWN_BRAND]


def test_an_accepted_substitute_is_picked_until_it_is_refused():
    accepted, refused = rule("accepted", SKIMMED), rule("refused", SKIMMED, day=2)
    assert rank(MILK, Decimal(1), [OWN_BRAND, SKIMMED], [accepted]).pick.product == SKIMMED
    assert offered(MILK, OWN_BRAND, SKIMMED, rules=[refused, accepted]) == [OWN_BRAND]


def test_acceptance_outvotes_neither_safety_nor_diet():
    vegan = Rule(kind="diet", subject="vegan", on=date(2026, 1, 1))
    assert offered(MILK, GOAT, rules=[rule("accepted", GOAT)]) == []
    assert offered(MILK, OWN_BRAND, rules=[rule("accepted", OWN_BRAND), vegan]) == []


def test_cheaper_saves_by_price_and_not_by_being_other_or_less():
    smaller = product("LEITE PRADO MEIO GORDO 700ML", "0.50", brand="PRADO")
    [offer] = cheaper_equivalents(MILK, Decimal(6), [SKIMMED, DEARER, SIX_PACK, OWN_BRAND])
    assert (offer.product, offer.cost_difference) == (OWN_BRAND, Decimal("-0.96"))
    assert cheaper_equivalents(MILK, Decimal(1), [SKIMMED, DEARER, smaller]) == ()


def test_one_large_tin_is_no_saving_on_three_small_ones():
    ours = product("COGUMELOS PRADO LAMINADOS 185(105)G", "1.20", brand="PRADO")
    small = product("COGUMELOS AUCHAN LAMINADOS 185(105)G", "0.80", brand="AUCHAN")
    large = product("COGUMELOS AUCHAN LAMINADOS 560(315)G", "1.90", brand="AUCHAN")
    offers = cheaper_equivalents(ours, Decimal(3), [large, small])
    assert [offer.product for offer in offers] == [small]


def test_cheaper_equivalents_come_biggest_saving_first_and_within_the_rules():
    cheapest = product("LEITE VALE MEIO GORDO 1L", "0.62", brand="VALE")
    found = [OWN_BRAND, GOAT.but(price=Decimal("0.6")), cheapest]
    offers = cheaper_equivalents(MILK, Decimal(6), found)
    assert [offer.product for offer in offers] == [cheapest, OWN_BRAND]
    [offer] = cheaper_equivalents(MILK, Decimal(6), found, [rule("refused", cheapest)])
    assert offer.product == OWN_BRAND


def test_what_the_household_has_bought_comes_first_but_only_if_it_is_fit():
    found = [OWN_BRAND, DEARER, SKIMMED]
    assert rank(MILK, Decimal(1), found, bought={DEARER.pid}).pick.product == DEARER
    assert rank(MILK, Decimal(1), found, bought={SKIMMED.pid}).pick.product == OWN_BRAND


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("CERVEJA PIPA LATA 33CL", "CERVEJA PIPA 00% LATA 33CL"),
        ("CERVEJA PIPA LATA 33CL", "CERVEJA PIPA ZERO LATA 33CL"),
        ("PEITO DE PERU PRADO BRASEADO KG", "PEITO DE PERU PRADO KG"),
        ("CAMARÃO MARÉ COZIDO 500G", "CAMARÃO MARÉ 500G"),
    ],
)
def test_alcohol_and_raw_food_are_never_swapped_either_way(one, other):
    assert offered(product(one), product(other)) == offered(product(other), product(one)) == []


def test_a_veggie_dish_is_not_replaced_by_one_that_does_not_say_so():
    veggie, plain = product("FOLHADO PRADO VEGGIE 200G"), product("FOLHADO PRADO 200G")
    assert offered(veggie, plain) == []


@pytest.mark.parametrize("coffee", ["CAFÉ TORRA MOÍDO 250G", "CAFÉ TORRA LOTE CHÁVENA 250G"])
@pytest.mark.parametrize(
    "milky",
    ["CAFÉ TORRA CAPPUCCINO SAQUETAS 250G", "CAPUCINO TORRA 10X25G", "CAFÉ TORRA COM LEITE 250G"],
)
def test_coffee_and_cappuccino_are_never_swapped(coffee, milky):
    assert offered(product(coffee), product(milky)) == []
    assert offered(product(milky), product(coffee)) == []


def test_a_litre_replaces_a_small_bottle_of_the_same_but_not_lunch_box_packs():
    litre = [product("SUMO POMAR MAÇÃ 1L", "2")]
    assert rank(product("SUMO POMAR MAÇÃ 250ML", "0.7"), Decimal(4), litre).pick.quantity == 1
    assert rank(product("SUMO POMAR MAÇÃ 3X200ML", "1.5"), Decimal(2), litre).pick is None


def test_a_size_that_lost_its_point_is_read_by_its_price():
    bottle = product("ÁGUA RIO 1.5L", "0.5")
    assert rank(product("ÁGUA PICO 15L", "0.5"), Decimal(2), [bottle]).pick.quantity == 2
    assert convert(Decimal(2), product("ÁGUA PICO 15L", "4.5"), bottle).quantity == 20


def test_a_near_product_of_another_kind_is_shown():
    shelf = {"category": "produtos-frescos/peixaria/fumados"}
    trout = product("TRUTA FUMADA 100G", "4", **shelf)
    assert offered(product("TÁRTARO DE TRUTA FUMADA 100G", "5", **shelf), trout, MILK) == [trout]


def test_the_weights_are_those_of_the_measures_taken():
    dairy = {"category": "alimentacao/lacteos/leites"}
    compared = compare(MILK.but(**dairy), Decimal(1), [DEARER.but(**dairy), DEARER])
    unmatched = {name for each in compared for name in each.evidence} ^ weights().keys()
    assert {n for n in unmatched if not n.startswith(("kind_", "aisle_", "trait_"))} == {"bias"}


def test_fitting_finds_the_measure_that_decides():
    fit = runpy.run_path(str(Path(__file__).parents[2] / "scripts/fit_substitutes.py"))["fit"]
    fitted = fit([({"near": n % 2, "noise": n // 2 % 2}, n % 2, not n % 2) for n in range(400)])
    assert fitted["near"][0] > 2 > -2 > fitted["near"][1]
    assert fitted["noise"] == (0, 0)
    assert "rare" not in fit([({"rare": n < 3}, n < 200, n > 300) for n in range(400)])


def test_searches_widen_and_keep_the_diet_until_the_last():
    assert queries(product("PÃO FORNO DE FORMA SEM GLÚTEN 400G", brand="FORNO")) == [
        "pão forno de forma sem glúten",
        "pão forma sem glúten",
        "pão forma",
    ]
    assert queries(product("QUEIJO PRADO TOMME CURADO 200G", brand="PRADO"))[1] == "queijo tomme"
    assert queries(product("NABO KG")) == ["nabo"]
    assert queries(product("1KG")) == []


def test_every_trait_that_can_be_questioned_has_a_name():
    for name, table in (vocabulary("traits") | vocabulary("varieties")).items():
        facet = facets()[name]
        verdicts = {facet.lost, facet.gained}
        if len(table.get("words", ())) != 1:
            verdicts.add(facet.changed)
        if verdicts & {"ask", "mild"}:
            assert Voice("en").knows(f"substitute.trait_{name}"), name


def listing(product, **changes):
    return {"pid": product.pid, "name": product.name, "price": float(product.price)} | changes


def test_eval_needs_no_labels(cabaz, tmp_path):
    file = tmp_path / "cases.json"
    candidates = [listing(GOAT), listing(OWN_BRAND, pid=7, price="0,70 €", unit_price="0.7 €/Lt")]
    case = {"id": "a", "original": listing(MILK), "candidates": candidates}
    file.write_text(json.dumps({"cases": [case]}, ensure_ascii=False), "utf-16")
    [outcome] = cabaz("eval", "substitution", file, "--json").json["cases"]
    assert (outcome["id"], outcome["pick"], outcome["offered"]) == ("a", "7", ["7"])


def test_eval_scores_against_labels(cabaz, tmp_path):
    file = tmp_path / "cases.json"
    case = {"original": listing(MILK), "candidates": [listing(OWN_BRAND, pid="7")]}
    labels = [{"acceptable": ["7"]}, {"acceptable": [], "forbidden": ["7"]}]
    file.write_text(json.dumps([case | label for label in labels]))
    printed = cabaz("eval", "substitution", file).stdout
    assert "Right in 1 of 2 (50%). Forbidden products offered: 1. Preselected: 1." in printed


def test_eval_names_what_is_wrong_with_a_file(cabaz, tmp_path):
    file = tmp_path / "cases.json"
    file.write_text(json.dumps([{"original": listing(MILK, price="cheap"), "candidates": []}]))
    assert "cases[0].original.price" in cabaz("eval", "substitution", file, expect=2).stderr
