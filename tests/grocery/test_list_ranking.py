"""Which of a search's results a line gets. Every product here is invented."""

from datetime import date
from decimal import Decimal

import pytest

from cabaz.grocery.lists import find_in_shop, match, parse_line, parse_list, total_for
from cabaz.grocery.lists.equivalents import find_equivalent
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.text import fold

TODAY = date(2026, 1, 14)
FRESH, FROZEN = "produtos-frescos/legumes", "alimentação/congelados/legumes"
PANTRY, DAIRY = "alimentação/mercearia/conservas", "alimentação/produtos-lácteos/leites"


def product(name, category="", price=1, **fields):
    return Product(pid=name, name=name.upper(), category=category, price=price, **fields)


def shop(*products):
    """A search that wants every word, in the singular or as the start of one."""

    async def search(query):
        search.asked.append(query)
        words = [word.removesuffix("s") for word in fold(query).split() if word != "de"]
        return [p for p in products if all(f" {word}" in f" {fold(p.name)}" for word in words)]

    search.asked = []
    return search


@pytest.mark.parametrize(
    ("text", "passed_over", "meant"),
    [
        ("nabos", product("nabo auchan 1kg", FROZEN), product("nabo serrano 1kg", FRESH)),
        ("nabos congelados", product("nabo 1kg", FRESH), product("nabo serrano 1kg", FROZEN)),
        ("canela", product("canela com baunilha 40g"), product("canela serrana 40g")),
        ("leite", product("leite auchan sem lactose 1l"), product("leite serrano 1l")),
        ("2 latas de grão", product("grão frasco 500(400)g"), product("grão vale 500(400)g")),
        ("garrafão de água", product("água auchan 1.5l"), product("água serrana 5l", price=2)),
        ("6 ovos", product("ovos auchan 24un", price=2), product("ovos serranos 6un")),
        ("batatas p/ fritar", product("batata para cozer 2kg"), product("batata fritar 2kg")),
        ("luvas", product("luvas auchan", "automóvel/oficina"), product("luvas vale", "limpeza")),
        ("frozen peas", product("ervilhas 400(250)g", PANTRY), product("ervilhas 1kg", FROZEN)),
    ],
)
def test_the_shops_first_result_is_passed_over(text, passed_over, meant):
    assert match(parse_line(text), [passed_over, meant], usual=False).product == meant


def test_otherwise_the_shops_order_decides():
    two = [product("quinoa vale 500g"), product("quinoa serra 500g")]
    picks = [match(parse_line("quinoa"), found, usual=False).product for found in (two, two[::-1])]
    assert picks == two


def test_what_nearly_all_results_share_is_no_special_kind():
    wipes = [product(f"papa {brand} baby 250g") for brand in ("vale", "serra", "rio")]
    assert match(parse_line("papa"), wipes, usual=False).product == wipes[0]
    assert match(parse_line("papa"), wipes[:1], usual=False).product is None


def test_garlic_is_no_toothbrush():
    found = match(parse_line("3 dentes de alho"), [product("escova de dentes 2un")], usual=False)
    assert (found.product, found.options) == (None, ())


def test_tablets_for_dentures_are_no_chewing_gum():
    gum = product("pastilhas elásticas menta 80g")
    assert match(parse_line("pastilhas p/ a dentadura"), [gum], usual=False).product is None


def test_plain_fruit_is_never_a_tin_unasked():
    found = match(parse_line("3 pêssegos"), [product("pêssego 800(400)g", PANTRY)], usual=False)
    assert (found.product, found.reason.code) == (None, "list.none_fresh")


def test_the_usual_is_asked_about_when_there_is_none():
    found = match(parse_line("mel do costume"), [product("mel vale 500g")], usual=False)
    assert (found.product, found.reason.code) == (None, "list.no_usual")


def test_a_blocked_line_names_the_rule():
    never = Rule(kind="never", subject="mel", on=TODAY)
    found = match(parse_line("mel"), [product("mel vale 500g")], usual=False, rules=[never])
    assert (found.product, found.options) == (None, ())
    assert "mel" in found.reason.args.values()
    assert not found.reason.code.startswith("list.")


@pytest.mark.parametrize(
    ("text", "meant", "reason"),
    [
        ("kleenex", "lenços vale 10un", "other_brand"),
        ("pampers 5", "fraldas vale t5 40un", "other_brand"),
        ("asucar", "açúcar vale 1kg", "from_search"),
        ("tremossos", "tremoços vale 300g", "from_search"),
        ("kombuxa", "kombucha vale 1l", "from_search"),
        ("buziozinhos", None, "not_found"),
        ("frango p/ grelhar", "frango vale 1kg", "purpose_unchecked"),
    ],
)
async def test_a_line_is_searched_for_in_other_words(text, meant, reason):
    names = ("lenços vale 10un", "fraldas vale t4 40un", "fraldas vale t5 40un", "açúcar vale 1kg")
    names += ("tremoços vale 300g", "kombucha vale 1l", "frango vale 1kg")
    search = shop(*map(product, names))
    found = await find_in_shop(parse_line(text), search)
    assert (found.product and found.product.pid, found.reason.code) == (meant, f"list.{reason}")
    assert len(search.asked) <= 3


async def test_one_search_is_enough_for_a_plain_line():
    search = shop(*(product(f"sumo {brand} 1l") for brand in ("vale", "serra", "rio")))
    assert (await find_in_shop(parse_line("sumos"), search)).product
    assert search.asked == ["sumo"]


async def test_a_rule_may_give_a_word_another_meaning():
    search = shop(product("pão caseiro 400g"), product("pão de forma 600g"))
    means = Rule(kind="means", subject="pao", other="pão de forma", on=TODAY)
    found = await find_in_shop(parse_line("Pães"), search, [means])
    assert found.product.pid == "pão de forma 600g"


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("Leite UHT Magro Pingo Doce", "leite vale magro 1l"),
        ("Leite Magro Quintarola 1 L", "leite vale magro 1l"),
        ("Leite Magro Continente 6x1L", "leite auchan magro 6x1l"),
        ("Leite sem Lactose Milbona", None),
    ],
)
async def test_the_equivalent_of_another_shops_product(theirs, ours):
    names = ("leite auchan magro 6x1l", "leite vale inteiro 1l", "leite vale magro 1l")
    found = await find_equivalent(theirs, shop(*(product(name, DAIRY) for name in names)))
    assert (found and found.pid) == ours


def test_amounts_add_up_before_they_become_packs():
    lines = parse_list("200 g de açúcar\n0,3 kg de açúcar\n2 colheres de açúcar").lines
    assert total_for(lines, product("açúcar 1kg"), Decimal(3)).quantity == 1
