import json

import pytest

from cabaz.auchan.pages import Page, parse_search


def tile(name, price, per_kilo="", classes=""):
    facts = json.dumps({"name": name, "id": "1", "price": price})
    html = f"""<html><div class="page" data-action="Search-Show"><div class="product-grid">
        <div class="product-tile {classes}" data-pid="1" data-gtm='{facts}'>
        <span class="auc-measures--price-per-unit">{per_kilo}</span></div></div></div></html>"""
    [product] = parse_search(Page(html))
    return product


@pytest.mark.parametrize(
    ("name", "per_kilo", "weighed"),
    [
        ("PAIO KG", "3 €/Kg", True),
        ("PAIO KG", "", True),
        ("PAIO KG", "12 €/Kg", False),
        ("GAMBA 30/40 KG", "3 €/Kg", True),
        ("SAL 1 KG", "3 €/Kg", False),
        ("SAL 1/2 KG", "", False),
    ],
)
def test_a_name_in_kilos_is_weighed_unless_its_price_is_a_packs(name, per_kilo, weighed):
    assert tile(name, "3.00", per_kilo).weighed == weighed


def test_a_class_alone_marks_a_tile_as_sold_out():
    assert tile("SAL 1KG", "1").available
    assert not tile("SAL 1KG", "1", classes="auc-product-unavailable").available
