import pytest

from cabaz.grocery.needs import need_of


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("MANTEIGA SERRA C/SAL 250G", "manteiga com sal auchan 125 g"),
        ("Ovos Classe L 12un", "ovo do campo meia dúzia"),
        ("queijo serra mozzarella 125g", "queijo mozzarella auchan:250g"),
        ("deterg. roupa lavanda 40d", "detergente máquina roupa 80 doses"),
        ("hamburgers de vaca 2un", "hambúrguer novilho 400g"),
        ("massa isenta de glúten 500g", "massa s/gluten 400g"),
        ("desodorisante roll-on 50ml", "desodorizante spray 150ml"),
        ("refrigã\x89rante cola 2l", "refrigerante cola 6x0.33l"),
    ],
)
def test_equivalent_products_share_a_need(one, other):
    assert need_of(one) == need_of(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("leite meio gordo 1l", "leite meio gordo s/ lactose 1l"),
        ("leite 1l", "leite de coco 400ml"),
        ("pão de leite 6un", "leite 1l"),
        ("café moído 250g", "café moído descafeinado 250g"),
        ("detergente roupa 40d", "detergente máquina loiça 30un"),
        ("ração para gato 2kg", "ração para cão 2kg"),
        ("cerejas kg", "cerveja 33cl"),
        ("vinagre de sidra", "vinagre de vinho"),
        ("123", "456"),
    ],
)
def test_different_products_do_not(one, other):
    assert need_of(one) != need_of(other)
