import json
import quopri
import re
from decimal import Decimal as D

import pytest

from cabaz.app.doctor.saved_page import inspect_page
from cabaz.auchan import pages
from cabaz.auchan.pages import Page, Unreadable
from cabaz.grocery.values import BadInput
from tests.auchan.markup import QUINCES, TEA, cart, facts, framed, order, order_line, slot

FIGS = order_line("FIGO KG", "0.5Kg", "2,00")
RICE = order_line("ARROZ AGULHA 1 KG", "x3", "1,10")
SIGN_IN = '<form><input id="uname1"><input id="pwd1"></form>'


def failure(parse, *given):
    with pytest.raises(Unreadable) as caught:
        parse(*given)
    return caught.value.code


@pytest.mark.parametrize(
    ("html", "kind", "signed_in"),
    [
        (framed("Cart-Show", "", "false"), "cart", False),
        (framed("Wishlist-Show", ""), "unknown", True),
        (
            framed("Cart-Show", '<i class="auc-recaptcha-check" data-showmodal="true">'),
            "challenge",
            True,
        ),
        ('<div class="g-recaptcha"></div>', "challenge", None),
        (SIGN_IN, "login", False),
        ("", "unknown", None),
    ],
)
def test_kind_and_sign_in(html, kind, signed_in):
    assert (Page(html).kind, Page(html).signed_in) == (kind, signed_in)


def test_an_order_being_edited_and_a_placeholder_token():
    page = Page(
        cart(
            more='<i class="auc-js__order-change" data-showmodal="true"></i>'
            '<input name="csrf_token" value="csrf_token"><i data-token-value="real"></i>'
        )
    )
    assert (page.editing_order, page.csrf_token) == (True, "real")


def test_a_cart_counts_kilos_even_when_its_box_counts_pieces():
    read = pages.parse_cart(Page(cart(), "http://127.0.0.1:1"))
    line = read.cart.line("2")
    assert (line.quantity, line.product.step, line.note) == (D("1.2"), D("0.3"), "bem maduros")
    assert (line.product.category, line.product.image) == (
        "frescos/fruta",
        "http://127.0.0.1:1/2.jpg",
    )
    assert (read.uuids, read.counts_pieces) == ({"1": "u1", "2": "u2"}, {"2": True})


def test_lines_are_read_without_any_of_their_classes():
    page = Page(cart(re.sub(r' class="[^"]*"', "", TEA + QUINCES)))
    assert pages.parse_cart(page) == pages.parse_cart(Page(cart()))
    assert "cart.line" in page.fallbacks


def test_a_booked_slot_stays_out_of_the_total():
    html = cart(total="10,47", more='<p class="shipping-cost">5,00 €</p>')
    assert pages.parse_cart(Page(html)).cart.total == D("5.47")


def test_a_script_link_is_dropped():
    html = cart().replace("/pt/frescos/fruta/x/1.html", "javascript:go('.html')")
    assert pages.parse_cart(Page(html)).cart.line("1").product.url is None


@pytest.mark.parametrize(
    ("html", "code"),
    [
        (SIGN_IN, "cart_unrecognised"),
        (framed("Cart-Show", "<basket-view></basket-view>"), "cart_incomplete"),
        (cart(count=3), "cart_wrong_count"),
        (cart(total="9,00"), "cart_wrong_total"),
        (cart(TEA + TEA, total="6,07"), "cart_unclear"),
        (cart().replace('data-uuid="u1"', 'data-uuid=""'), "cart_bad_entry"),
        (
            cart().replace(facts(quantity="1.2"), "").replace('ed="true">', 'ed="">'),
            "cart_bad_entry",
        ),
    ],
    ids=range(7),
)
def test_a_doubtful_cart_is_a_named_error(html, code):
    assert failure(pages.parse_cart, Page(html)) == code


def reply(value, total, price=4):
    item = {
        "id": "2",
        "productName": "MARMELO KG",
        "price": {"sales": {"value": price}},
        "quantitySelector": {"uuid": "u2", "value": value, "stepQuantity": 0.3},
        "measuresInfo": {"salesUnit": "KG"},
    }
    return json.dumps({"cart": {"items": [item], "totals": {"grandTotal": f"{total} €"}}})


@pytest.mark.parametrize(
    ("value", "total", "kilos"),
    [(0.9, "3,67", "0.9"), (4, "4,87", "1.2"), (3, "3,67", "0.9"), (3, "12,07", "3")],
)
def test_a_reply_s_box_value_becomes_kilos(value, total, kilos):
    assert pages.parse_cart_json(reply(value, total)).cart.quantity("2") == D(kilos)


def test_kilos_or_pieces_is_never_guessed():
    text = reply(3, "0,22", price=0.05)
    assert failure(pages.parse_cart_json, text) == "cart_unclear"
    assert pages.parse_cart_json(text, {"2": True}).cart.quantity("2") == D("0.9")


@pytest.mark.parametrize(
    "text", ["", "[]", '{"error": true}', '{"items": [1]}', "[" * 9999], ids=range(5)
)
def test_a_reply_without_a_cart_or_product_is_a_named_error(text):
    assert failure(pages.parse_cart_json, text).startswith("cart_")
    assert failure(pages.parse_variation, text) == "product_unrecognised"


def test_the_three_meanings_of_an_order_s_price():
    html = order(3, ("Entregue", FIGS + RICE + order_line("NABO KG", "x4", "6,00")))
    assert [(x.measure, x.quantity, x.price) for x in pages.parse_order(Page(html)).lines] == [
        ("kg", D("0.5"), D(4)),
        ("un", 3, D("1.10")),
        ("piece", 4, D("1.50")),
    ]


@pytest.mark.parametrize(
    ("first", "second", "status", "lines"),
    [
        ("Entregue", "Em expedição", "on_its_way", 2),
        ("Entregue", "Cancelada", "delivered", 1),
        ("Cancelada", "Cancelada", "cancelled", 2),
    ],
)
def test_a_split_order(first, second, status, lines):
    read = pages.parse_order(Page(order(2, (first, FIGS), (second, RICE))))
    assert (read.status, len(read.lines)) == (status, lines)


def test_an_order_that_lacks_lines_is_not_a_smaller_order():
    assert failure(pages.parse_order, Page(order(2, ("Entregue", "")))) == "order_incomplete"
    assert failure(pages.parse_order, Page(order(2, ("Entregue", RICE)))) == "order_wrong_count"


def test_no_orders_and_no_results_need_the_page_to_say_so():
    counter = '<p class="auc-js-search-results-count">{} resultados</p>'
    assert pages.parse_orders(Page(framed("Order-History", '<div class="auc-orders"></div>'))) == []
    assert pages.parse_search(Page(framed("Search-Show", counter.format(0)))) == []
    assert failure(pages.parse_orders, Page(framed("Order-History", ""))) == "orders_incomplete"
    assert failure(pages.parse_search, Page(framed("Search-Show", ""))) == "search_incomplete"
    lost = Page(framed("Search-Show", counter.format("1 - 3 de 3")))
    assert failure(pages.parse_search, lost) == "search_wrong_count"


def test_a_tile_whose_controls_have_not_loaded_still_has_its_step():
    tile = (
        f'<div class="product-grid"><div class="product-tile" data-pid="3"'
        f' data-gtm="{facts(name="ROMÃ", price="0.00", dimension7="No")}">Quant. Mínima = 350g'
    )
    [product] = pages.parse_search(Page(framed("Search-Show", tile)))
    assert (product.weighed, product.step) == (True, D("0.35"))
    assert (product.price, product.available) == (None, False)


def test_slots_are_in_lisbon_time_and_may_end_at_midnight():
    [late] = pages.parse_slots(Page(slot("22:00 - 00:00")))
    assert (late.end.isoformat(), late.price) == ("2026-07-02T00:00:00+01:00", D("4.50"))
    rows = slot(), slot(is_open="false"), slot(late="true")
    assert [pages.parse_slots(Page(row))[0].available for row in rows] == [True, False, False]


def single_file(html):
    head = 'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\n'
    head += "Content-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n"
    return head.encode() + quopri.encodestring(html.encode()) + b"\n--b--\n"


@pytest.mark.parametrize("form", ["utf-8-sig", "utf-16", "cp1252", "single file"])
def test_a_page_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "plain").write_text(cart(), "utf-8")
    saved = single_file(cart()) if form == "single file" else cart().encode(form)
    (tmp_path / "saved").write_bytes(saved)
    assert inspect_page(tmp_path / "saved") == inspect_page(tmp_path / "plain")


def test_an_unknown_page_is_bad_input(tmp_path):
    (tmp_path / "page").write_text("<h1>Receitas</h1>")
    with pytest.raises(BadInput, match=r"page\.unknown"):
        inspect_page(tmp_path / "page")


def test_doctor_prints_json_a_safe_table_or_the_cause(cabaz, tmp_path):
    file = tmp_path / "cart.html"
    file.write_text(cart().replace("MARMELO", r"[red]\u001b[2J"), "utf-8")
    assert cabaz("doctor", "--page", file, "--json").json["lines"][1]["quantity"] == 1.2
    shown = cabaz("doctor", "--page", file).stdout
    assert "[red]" in shown and "1.2 kg" in shown and "\x1b" not in shown
    file.write_text(cart(count=5), "utf-8")
    refused = cabaz("doctor", "--page", file, expect=2, CABAZ_LANGUAGE="pt").stderr
    assert "carrinho" in refused and "cart_wrong_count" in refused
