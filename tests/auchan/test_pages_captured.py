"""The pages captured from the real shop, against the values recorded beside them."""

import json
from decimal import Decimal

import pytest

from cabaz.app.doctor.saved_page import inspect_page
from cabaz.auchan.pages import Page, parse_cart, parse_order, parse_product, parse_search

KINDS = {
    "cart-empty": "cart",
    "cart-full": "cart",
    "cart-signed-out": "cart",
    "delivery-slots": "slots",
    "home-signed-out": "home",
    "order-detail": "order",
    "order-list": "orders",
    "product": "product",
    "search-few-results": "search",
    "search-leite": "search",
    "search-signed-out": "search",
    "search-with-unavailable": "search",
}
AT_LEAST = {
    "lines": {"pid", "name", "quantity", "url", "sold_by_weight"},
    "tiles": {"pid", "name", "brand", "price", "unit_price", "available"},
    "orders": {"order_id", "number", "placed_at", "product_count", "total"},
    "slots": {"slot_id", "date", "start", "end", "price", "available"},
}


@pytest.fixture
def captured(shared):
    def load(name):
        folder = shared / "auchan/pages"
        answers = (folder / f"expected/{name}.json").read_text("utf-8")
        page = Page((folder / f"{name}.html").read_text("utf-8"))
        return page, json.loads(answers, parse_float=Decimal)

    return load


@pytest.mark.parametrize("name", KINDS)
def test_every_field_we_report_has_its_expected_value(shared, captured, name):
    found, (_, expected) = inspect_page(shared / f"auchan/pages/{name}.html"), captured(name)
    if name == "product":
        expected["tiles"] = [dict(expected)]
    [key] = AT_LEAST.keys() & expected.keys()

    assert (found["kind"], found["fallbacks"]) == (KINDS[name], [])
    for field in (found.keys() & expected.keys()) - {key}:
        assert found[field] == expected[field], field
    for ours, theirs in zip(found[key], expected[key], strict=True):
        fields = ours.keys() & theirs.keys()
        assert fields >= AT_LEAST[key]
        assert {f: ours[f] for f in fields} == {f: theirs[f] for f in fields}


def test_the_sign_in_form(shared):
    found = inspect_page(shared / "auchan/pages/login.html")
    assert (found["kind"], found["signed_in"]) == ("login", False)


def test_the_cart_gives_steps_pieces_and_its_total(captured):
    page, expected = captured("cart-full")
    read = parse_cart(page)
    weighed = [line for line in expected["lines"] if line["sold_by_weight"]]

    assert read.cart.total == expected["totals"]["total"]
    assert read.counts_pieces == {line["pid"]: line["unit_switched"] for line in weighed}
    assert [read.cart.line(w["pid"]).product.step for w in weighed] == [w["step"] for w in weighed]
    for line, printed in zip(read.cart.lines, expected["lines"], strict=True):
        if struck := printed["struck_line_total"]:
            assert abs(line.product.list_price * line.quantity - struck) <= Decimal("0.01")
    assert not page.editing_order


def test_order_prices_become_per_pack_or_per_kilo(captured):
    page, expected = captured("order-detail")
    measures = {"per unit": "un", "line total": "kg", "pieces x price per kg": "piece"}
    for line, printed in zip(parse_order(page).lines, expected["lines"], strict=True):
        assert line.measure == measures[printed["price_basis"]]
        times = 1 if line.measure == "un" else line.quantity
        assert abs(line.price * times - printed["printed_price"]) <= Decimal("0.01")


def test_every_product_has_its_own_image_loaded_or_not(captured):
    products = [
        *parse_search(captured("search-with-unavailable")[0]),
        *(line.product for line in parse_cart(captured("cart-full")[0]).cart.lines),
        *parse_order(captured("order-detail")[0]).lines,
        parse_product(captured("product")[0]),
    ]
    for product in products:
        assert product.image.startswith("https://") and product.category
        assert product.url.startswith("https://www.auchan.pt/pt/")
    assert len({product.image for product in products}) >= len({p.pid for p in products})


@pytest.mark.parametrize("name", ["cart-empty", "delivery-slots"])
def test_a_usable_token_is_found(captured, name):
    assert captured(name)[0].csrf_token not in (None, "csrf_token")


def test_a_minimum_above_one_pack_is_read(captured):
    tiles = parse_search(captured("search-signed-out")[0])
    [sold_in_fives] = [product for product in tiles if product.minimum]
    assert [sold_in_fives.rounded(Decimal(n)) for n in (0, 2, 6)] == [0, 5, 6]


def test_a_note_on_a_button_is_read(shared):
    page = Page((shared / "cases/pages/cart-note.html").read_text("utf-8"))
    assert [line.note for line in parse_cart(page).cart.lines] == ["validade longa"]
