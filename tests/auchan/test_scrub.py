import re

import pytest

from cabaz.auchan import pages
from cabaz.auchan.scrub import scrub_page, scrub_text
from tests.auchan.markup import cart

PRIVATE = [
    "Rua das Amostras 12, 3.º Esq",
    "1234-567 Vila Teste",
    "+351 912 345 678",
    "912345678",
    "cliente@example.org",
    "000123456",
    "3f2b8c1e-0000-4000-8000-123456789abc",
    "Zk3vQ9xW1pL7mN2bR8tY5uJ0aS4dF6gH==",
]
PLACES = (
    '<p title="{0}" data-anything="{0}" onclick="{0}">{0}</p><!-- {0} --><input value="{0}">'
    '<textarea>{0}</textarea><script>{0}</script><a href="/pt/conta?x={0}"></a><img alt="{0}">'
    '<input name="gtmOnLoad" value=\'{{"user": "{0}"}}\'><meta content="{0}"><i content="{0}"></i>'
)


@pytest.mark.parametrize("private", [*PRIVATE, "Nome Apelido"])
def test_nothing_private_survives_anywhere_in_a_page(private):
    assert private not in scrub_page(cart(more=PLACES.format(private)))


@pytest.mark.parametrize("private", PRIVATE)
def test_nothing_private_survives_in_text(private):
    assert scrub_text(f"before {private}\nafter") == "before …\nafter"


@pytest.mark.parametrize(
    "text",
    [
        "GET /x?csrf_token=hush&pid=1",
        '{"password": "a hush"}',
        "Cookie: a=1; b=hush",
        "/home/hush/x",
    ],
)
def test_secrets_are_recognised_by_what_stands_before_them(text):
    assert "hush" not in scrub_text(text)


def test_known_words_go_and_useful_ones_stay():
    useful = "Cart-AddProduct answered 503 for 1234567 on 2026-03-01, code: cart_wrong_total"
    assert scrub_text(f"NOME Apelido: {useful}", ["Nome Apelido", ""]) == f"…: {useful}"


def test_a_scrubbed_cart_keeps_its_lines_and_loses_its_notes():
    line = pages.parse_cart(pages.Page(scrub_page(cart()))).cart.line("2")
    assert (line.product.name, str(line.quantity), line.note) == ("MARMELO KG", "1.2", "…")


@pytest.mark.parametrize(
    ("name", "read"),
    [
        (
            "cart-full",
            lambda p: [(x.product.name, x.quantity) for x in pages.parse_cart(p).cart.lines],
        ),
        ("order-list", lambda p: [(x.placed_at, x.total) for x in pages.parse_orders(p)]),
        ("order-detail", lambda p: [x.but(image=None) for x in pages.parse_order(p).lines]),
        ("delivery-slots", lambda p: [x.but(id="") for x in pages.parse_slots(p)]),
        ("search-few-results", lambda p: [x.but(image=None) for x in pages.parse_search(p)]),
        ("product", lambda p: pages.parse_product(p).but(image=None)),
    ],
)
def test_a_captured_page_parses_the_same_without_its_customer(shared, name, read):
    html = (shared / f"auchan/pages/{name}.html").read_text("utf-8")
    scrubbed = scrub_page(html)
    # What the captures hold in place of a person, an address, an id or a token.
    private = re.compile(r"(?:Rua do|Avaliador|Loja|VILA) Exemplo|0000-000|000999|FAKE|fa4e0", re.I)

    assert private.search(html) and not private.search(scrubbed)
    assert read(pages.Page(scrubbed)) == read(pages.Page(html))
