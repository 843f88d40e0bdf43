"""Products, from tiles, cart lines and their own pages."""

import re
from typing import Any

from cabaz.auchan.pages import notation
from cabaz.auchan.pages.notation import dig, json_object, words
from cabaz.auchan.pages.page import Page, Part, Unreadable
from cabaz.grocery.products import Product


def parse_search(page: Page) -> list[Product]:
    """The tiles of a search or of the home page, in the shop's order and once each."""
    if page.kind == "product":  # the platform answers an exact match with the product itself
        return [parse_product(page)]
    tiles = _home_tiles(page) if page.kind == "home" else _search_tiles(page)
    products: dict[str, Product] = {}
    for tile in tiles:
        product = read_card(page, tile)
        products.setdefault(product.pid, product)
    return list(products.values())


def _home_tiles(page: Page) -> list[Part]:
    if page.cut_short:
        raise Unreadable("home", "incomplete", "it is cut short")
    return page.all("home.tile")


def _search_tiles(page: Page) -> list[Part]:
    page.expect("search")
    tiles, counter = page.all("search.tile"), page.text_of("search.counter")
    if page.cut_short:
        raise Unreadable("search", "incomplete", "it is cut short")
    if shown := re.match(r"(\d{1,6}) ?- ?(\d{1,6})", counter):
        printed = int(shown[2]) - int(shown[1]) + 1 if int(shown[2]) else 0
        # Sponsored tiles may come on top of the count.
        if len(tiles) < printed:
            raise Unreadable("search", "wrong_count", f"it says {printed} and has {len(tiles)}")
    elif not tiles and notation.count(counter) != 0 and not page.first("search.none"):
        raise Unreadable("search", "incomplete", "it has no products and does not say so")
    return tiles


def parse_product(page: Page) -> Product:
    page.expect("product")
    detail = page.first("product.detail")
    if detail is None or page.cut_short:
        raise Unreadable("product", "incomplete", "the product is not all there")
    blocks = (json_object(script.typed_text) for script in page.all("product.data"))
    data = next((block for block in blocks if block.get("@type") == "Product"), {})
    available = detail.flag_of("product.availability", "data-available")
    if available is None:
        if not (stock := words(dig(data, "offers", "availability"))):
            raise Unreadable("product", "bad_entry", "it does not say whether it is in stock")
        available = stock.endswith("InStock")
    facts = {
        "id": data.get("sku"),
        "name": words(data.get("name")) or page.text_of("product.name"),
        "brand": dig(data, "brand", "name"),
        "price": dig(data, "offers", "price"),
    }
    return read_card(page, detail, facts).but(available=available)


def read_card(page: Page, card: Part, facts: dict[str, Any] | None = None) -> Product:
    """`facts` are what the shop tells its analytics. Tiles and cart lines carry their own."""
    facts = facts or json_object(card["data-gtm"])
    link = words(json_object(card["data-urls"]).get("productUrl"))
    url = notation.absolute(link or card.attribute_of("card.link", "href"), page.base_url)
    pid_in_url, category_in_url = notation.product_path(url)
    pid = card["data-pid"] or words(facts.get("id")) or pid_in_url
    name = words(facts.get("name")) or card.attribute_of("card.image", "alt")
    if not pid or not name:
        raise Unreadable(page.kind, "bad_entry", "a product has no id or no name")

    # Without the classes, the two measures are still recognisable by their wording.
    unit_price, basis = notation.unit_price(card.text_of("card.unit_price") or card.text)
    least = notation.least_weight(card.text_of("card.least_weight") or card.text)
    product = Product(
        pid=pid,
        name=name,
        brand=words(facts.get("brand")) or None,
        category=words(facts.get("category")) or category_in_url,
        url=url,
        image=read_image(page, card),
        price=notation.price(card.attribute_of("card.price", "content"))
        or notation.price(facts.get("price")),
        list_price=notation.price(card.attribute_of("card.list_price", "content")),
        unit_price=unit_price,
        unit_price_basis=basis,
        labels=tuple(dict.fromkeys(filter(None, (i["alt"] for i in card.all("card.labels"))))),
        promotion=card.text_of("card.promotion") or words(facts.get("dimension6")) or None,
        available=facts.get("dimension7") != "No" and not card.first("card.unavailable"),
    )
    if unit := card.attribute_of("card.control", "data-unit-measure"):
        weighed = unit.upper() == "KG"
    else:
        weighed = bool(least or card.first("card.per_kilo")) or notation.sold_by_weight(product)
    step = notation.number(card.attribute_of("card.control", "data-step-quantity")) or least
    least = notation.number(card.attribute_of("card.control", "data-min-quantity")) or least
    minimum = least if least and least > (step or 1) else None
    return product.but(weighed=weighed, step=step if weighed else None, minimum=minimum)


def read_image(page: Page, card: Part) -> str | None:
    """Below the fold, `src` is blank until the image is scrolled to."""
    image = card.first("card.image")
    return notation.absolute(image["data-src"] or image["src"], page.base_url) if image else None
