"""A damaged page gives the right answer or a named error, never a wrong one."""

import random
from collections import Counter

import pytest
from selectolax.lexbor import LexborHTMLParser

from cabaz.auchan import pages


def cart(page):
    read = pages.parse_cart(page)
    lines = [(x.product.pid, x.quantity, x.product.available) for x in read.cart.lines]
    return lines, read.uuids, read.cart.total


def order(page):
    lines = pages.parse_order(page).lines
    return [(x.quantity, x.measure) for x in lines if x.quantity and "SACO" not in x.name]


def tiles(page):
    return [(x.pid, x.available) for x in pages.parse_search(page)]


def is_same(read, whole):
    return read == whole


def is_part(read, whole):
    """These pages print no count, so a row removed whole leaves no trace."""
    return bool(read) and set(read) <= set(whole)


def orders(page):
    return [(x.id, x.placed_at, x.status) for x in pages.parse_orders(page)]


CASES = {
    "cart-full": (cart, is_same, ".auc-js-cart-item, .basket-total, .number-of-items"),
    "order-detail": (order, is_same, ".auc-orders__product-card, .auc-orders__order-card"),
    "search-few-results": (tiles, is_same, ".product-tile, .auc-js-search-results-count"),
    "product": (tiles, is_same, ".product-detail"),
    "order-list": (orders, is_part, ".auc-orders__order-summary"),
    "delivery-slots": (pages.parse_slots, is_part, ".auc-js-book-slot"),
}


def damage(html, rows, dice):
    """Aimed at one of the rows that are read, since most of a page is menus."""
    harm = dice.choice(["cut", "drop", "empty", "empty"])
    if harm == "cut":
        return html[: dice.randrange(len(html))]
    tree = LexborHTMLParser(html)
    row = dice.choice(tree.css(rows))
    inside = list(row.traverse())
    if harm == "drop":
        (row if dice.random() < 0.2 else dice.choice(inside)).decompose()
    else:
        share = dice.choice([0.05, 0.2, 0.5])
        for node in inside:
            for attribute in list(node.attributes) if node.is_element_node else []:
                if dice.random() < share:
                    node.attrs[attribute] = ""
    return tree.html


@pytest.mark.parametrize("rounds", [16, pytest.param(600, marks=pytest.mark.soak)])
@pytest.mark.parametrize("name", CASES)
def test_damage_never_gives_a_wrong_answer(shared, name, rounds):
    html = (shared / f"auchan/pages/{name}.html").read_text("utf-8")
    parse, is_right, rows = CASES[name]
    whole, outcomes = parse(pages.Page(html)), Counter()
    for seed in range(rounds):
        page = pages.Page(damage(html, rows, random.Random(f"{name} {seed}")))
        try:
            assert is_right(parse(page), whole), f"seed {seed}"
            outcomes["read"] += 1
        except pages.Unreadable:
            outcomes["refused"] += 1
    assert outcomes["read"] and outcomes["refused"]
