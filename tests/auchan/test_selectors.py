import pytest
from selectolax.lexbor import LexborHTMLParser

from cabaz.auchan.pages import Page, parse_cart
from cabaz.auchan.selectors import TABLE, Selectors
from cabaz.grocery.values import BadInput
from cabaz.messages import Voice
from tests.auchan.markup import cart


def test_every_built_in_selector_is_css():
    for alternatives in TABLE.values():
        assert [LexborHTMLParser("").css(selector) for selector in alternatives]


def test_without_a_file_the_table_is_the_built_in_one(tmp_path):
    assert Selectors.load(tmp_path / "none.toml")["cart.line"] == TABLE["cart.line"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ['cart.total = ".sum"', '"cart.total" = [".sum"]'])
def test_an_override_comes_first_and_repairs_a_page(tmp_path, line, encoding):
    file = tmp_path / "selectors.toml"
    file.write_text(f"format = 1\r\n{line}\r\n", encoding, newline="")
    selectors = Selectors.load(file)
    page = Page(cart().replace("basket-total", "sum"), selectors=selectors)

    assert selectors["cart.total"] == (".sum", *TABLE["cart.total"])
    assert (str(parse_cart(page).cart.total), page.fallbacks) == ("5.47", set())


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("format = 2", "format 1"),
        ("cart.line = ", "Could not read"),
        ('cart.lines = ".x"', "Did you mean cart.line?"),
        ('cart.line = "div[["', "not a CSS selector"),
        ("cart.line = [3]", "not a CSS selector"),
        pytest.param("#" * 200_000, "too big", id="big"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, told):
    file = tmp_path / "selectors.toml"
    file.write_text(text)
    with pytest.raises(BadInput) as caught:
        Selectors.load(file)
    assert told in Voice("en").say(caught.value.reason)
    assert str(file) in Voice("pt").say(caught.value.reason)
