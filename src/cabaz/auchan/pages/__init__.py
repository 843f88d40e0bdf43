"""Pure parsers: the text of a page or a reply in, grocery values out, or `Unreadable`."""

from cabaz.auchan.pages.cart import CartPage, parse_cart
from cabaz.auchan.pages.orders import parse_order, parse_orders
from cabaz.auchan.pages.page import Kind, Page, Unreadable
from cabaz.auchan.pages.products import parse_product, parse_search
from cabaz.auchan.pages.replies import parse_cart_json, parse_variation
from cabaz.auchan.pages.slots import parse_slots

__all__ = [
    "CartPage",
    "Kind",
    "Page",
    "Unreadable",
    "parse_cart",
    "parse_cart_json",
    "parse_order",
    "parse_orders",
    "parse_product",
    "parse_search",
    "parse_slots",
    "parse_variation",
]
