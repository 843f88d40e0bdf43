"""The shop's JSON replies."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import product as combinations
from typing import Any

from cabaz.auchan.pages import notation
from cabaz.auchan.pages.cart import CENT, CartPage, check_identities
from cabaz.auchan.pages.notation import dig, json_object, words
from cabaz.auchan.pages.page import SHOP_URL, Unreadable
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartLine
from cabaz.grocery.sizes import read_size

_BAG_OR_DEPOSIT = Decimal("0.10")
_MOST_LINES_IN_DOUBT = 10


def parse_cart_json(text: str, counts_pieces: Mapping[str, bool] | None = None) -> CartPage:
    """The reply to `Cart-Get`, or the cart inside the reply to a write.

    It holds what each quantity box holds, and does not say whether a weighed line counts kilos
    or pieces. `counts_pieces` is what an earlier reading found; the rest is worked out, or the
    cart is unreadable. It has no notes, line totals or links, and may not tell what is in stock.
    """
    reply = json_object(text)
    basket = reply.get("cart") or reply.get("basket") or reply
    items = dig(basket, "items")
    if not isinstance(items, list):
        raise Unreadable("cart", "unrecognised", "the reply holds no cart")
    total = notation.euros(words(dig(basket, "totals", "grandTotal")))
    if not items and not total:
        return CartPage(Cart())
    if not items or total is None:
        raise Unreadable("cart", "incomplete", "the reply lacks its lines or its total")

    boxes = [_box(item) for item in items]
    uuids = {words(item["id"]): words(dig(item, "quantitySelector", "uuid")) for item in items}
    check_identities(boxes, uuids)
    pieces = _which_count_pieces(boxes, total, counts_pieces or {})
    return CartPage(Cart(lines=_in_kilos(boxes, pieces), total=total), uuids, pieces)


def _box(item: Any) -> CartLine:
    """A line whose quantity is still the value of its box."""
    value = notation.number(dig(item, "quantitySelector", "value"))
    step = notation.number(dig(item, "quantitySelector", "stepQuantity"))
    unit = words(dig(item, "measuresInfo", "salesUnit")).upper()
    product = _product(item)
    if product is None or not value or not unit or (unit == "KG" and not step):
        raise Unreadable("cart", "bad_entry", "a line lacks its product, quantity or unit")
    product = product.but(weighed=unit == "KG", step=step if unit == "KG" else None)
    return CartLine(product=product, quantity=value)


def _in_kilos(boxes: list[CartLine], pieces: Mapping[str, bool]) -> tuple[CartLine, ...]:
    return tuple(
        box.but(quantity=notation.number(box.quantity * box.product.step))
        if box.product.step and pieces[box.product.pid]
        else box
        for box in boxes
    )


def _which_count_pieces(
    boxes: list[CartLine], total: Decimal, known: Mapping[str, bool]
) -> dict[str, bool]:
    """Pieces are whole, and kilos come in whole steps. Where both fit, the total decides."""
    pieces, in_doubt = {}, []
    for box in boxes:
        pid, step = box.product.pid, box.product.step
        if step is None:
            continue
        if box.quantity % 1 or step == 1:
            pieces[pid] = False
        elif pid in known:
            pieces[pid] = known[pid]
        elif box.quantity % step:
            pieces[pid] = True
        else:
            in_doubt.append(pid)
    if not in_doubt:
        return pieces
    if len(in_doubt) <= _MOST_LINES_IN_DOUBT and all(box.product.price for box in boxes):
        guesses = (
            pieces | dict(zip(in_doubt, guess, strict=True))
            for guess in combinations((False, True), repeat=len(in_doubt))
        )
        rounding, extras = CENT * len(boxes), _most_extras(boxes)
        fitting = [g for g in guesses if -rounding <= total - _cost(_in_kilos(boxes, g)) <= extras]
        if len(fitting) == 1:
            return fitting[0]
    raise Unreadable("cart", "unclear", f"{', '.join(in_doubt)} may count kilos or pieces")


def _cost(lines: tuple[CartLine, ...]) -> Decimal:
    return sum((line.quantity * (line.product.price or 0) for line in lines), Decimal(0))


def _most_extras(boxes: list[CartLine]) -> Decimal:
    """The most that a total adds to its lines: a bag for every two, and a deposit per bottle."""
    sizes = ((box.quantity, read_size(box.product.name)) for box in boxes)
    bottles = sum(quantity * size.packs for quantity, size in sizes if size and size.unit == "l")
    return _BAG_OR_DEPOSIT * (len(boxes) // 2 + 2 + bottles)


def parse_variation(text: str, base_url: str = SHOP_URL) -> Product:
    """The reply to `Product-Variation`. It has no step, and no field says what is weighed."""
    data = json_object(text).get("product")
    product = _product(data)
    if product is None or not isinstance(dig(data, "available"), bool):
        raise Unreadable("product", "unrecognised", "the reply holds no product")
    url = notation.absolute(words(dig(data, "selectedProductUrl")), base_url)
    unit_price, basis = notation.unit_price(words(dig(data, "unitPerPrice")))
    product = product.but(
        url=url,
        category=notation.product_path(url)[1],
        unit_price=unit_price,
        unit_price_basis=basis,
    )
    return product.but(weighed=notation.sold_by_weight(product))


def _product(data: object) -> Product | None:
    pid, name = words(dig(data, "id")), words(dig(data, "productName"))
    if not pid or not name:
        return None
    return Product(
        pid=pid,
        name=name,
        brand=words(dig(data, "brand")) or None,
        price=notation.price(dig(data, "price", "sales", "value")),
        list_price=notation.price(dig(data, "price", "list", "value")),
        available=dig(data, "available") is not False,
    )
