"""The cart page. Writes are computed from it, so nothing is believed on one witness."""

import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from cabaz.auchan.pages import notation
from cabaz.auchan.pages.notation import dig, json_object, words
from cabaz.auchan.pages.page import Page, Part, Unreadable
from cabaz.auchan.pages.products import read_card
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartLine

BAG_PID = "3029532"
"""The carrier bags, which the shop lists as a product but does not count as one."""
CENT = Decimal("0.01")

_Analytics = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class CartPage:
    cart: Cart
    uuids: dict[str, str] = field(default_factory=dict)
    """By pid: the shop's id of each line, which a removal must name."""
    counts_pieces: dict[str, bool] = field(default_factory=dict)
    """By pid, for each weighed line with a quantity box: whether it holds pieces, not kilos."""
    shows_notes: bool = False
    """Whether the picker's notes could be read. If not, a removal could lose one unseen."""


def parse_cart(page: Page) -> CartPage:
    page.expect("cart")
    cards, analytics = page.all("cart.line"), _analytics(page)
    if not cards:
        if analytics or not page.first("cart.empty"):
            raise Unreadable("cart", "incomplete", "it has no lines and does not say it is empty")
        return CartPage(Cart(), shows_notes=True)

    lines, uuids, counts_pieces = [], {}, {}
    for card in cards:
        line = _line(page, card, analytics)
        pid = line.product.pid
        lines.append(line)
        uuids[pid] = card.attribute_of("cart.remove", "data-uuid")
        switched = card.flag_of("card.control", "data-is-unit-switched")
        if line.product.weighed and switched is not None:
            counts_pieces[pid] = switched
    check_identities(lines, uuids)
    _check_count(page, lines, analytics)
    minimum = re.search(r"\d{1,4}(?:[.,]\d\d)?", page.text_of("cart.minimum"))
    cart = Cart(
        lines=tuple(lines),
        total=_checked_total(page, lines, analytics),
        minimum_order=notation.number(minimum[0]) if minimum else None,
    )
    shows_notes = all(
        _note(card) is not None or not line.product.available
        for card, line in zip(cards, lines, strict=True)
    )
    return CartPage(cart, uuids, counts_pieces, shows_notes)


def check_identities(lines: list[CartLine], uuids: dict[str, str]) -> None:
    for pid, times in Counter(line.product.pid for line in lines).items():
        if times > 1:
            raise Unreadable("cart", "unclear", f"product {pid} is on {times} lines")
        if not uuids[pid]:
            raise Unreadable("cart", "bad_entry", f"the line of product {pid} has no id")


def _analytics(page: Page) -> _Analytics:
    """The cart once more, as it was when the page loaded."""
    items = dig(json_object(page.attribute_of("page.analytics", "value")), "ecommerce", "items")
    listed = {words(dig(i, "item_id")): i for i in items} if isinstance(items, list) else {}
    return {pid: item for pid, item in listed.items() if pid not in ("", BAG_PID)}


def _line(page: Page, card: Part, analytics: _Analytics) -> CartLine:
    product = read_card(page, card)
    event, listed = json_object(card["data-gtm-new"]), analytics.get(product.pid, {})
    total = notation.euros(card.text_of("cart.line_total"))
    if total is None:
        total = notation.euros(_last_amount(card.text))
    readings = [
        _box_quantity(card, product),
        notation.number(event.get("quantity")),
        notation.number(listed.get("quantity")),
    ]
    quantity = _confirmed(readings, product.price, total)
    if quantity is None:
        raise Unreadable("cart", "bad_entry", f"the quantity of {product.pid} is in doubt")

    # An unavailable line has no quantity box, so nothing on it names its unit.
    product = product.but(weighed=product.weighed or bool(quantity % 1))
    if notation.price(event.get("discount")) and (full := notation.price(event.get("price"))):
        product = product.but(list_price=notation.cents(full / (readings[1] or quantity)))
    return CartLine(product=product, quantity=quantity, total=total, note=_note(card) or "")


def _note(card: Part) -> str | None:
    """The note to the picker, or None if the line has no known place for one."""
    found = [
        *(saved["value"] for saved in card.all("cart.saved_note")),
        *(button["data-preparation-notes-value"] for button in card.all("cart.note_button")),
        *(typed.typed_text for typed in card.all("cart.note")),
    ]
    return next(filter(None, found), "") if found else None


def _last_amount(text: str) -> str:
    """What is due comes after the struck-out amount. The cart's total will confirm it."""
    amounts: list[str] = re.findall(r"(?<![\d.,])[\d.]{1,7},\d\d ?€(?! ?/)", text)
    return amounts[-1] if amounts else ""


def _box_quantity(card: Part, product: Product) -> Decimal | None:
    value = notation.number(card.attribute_of("card.quantity", "value"))
    if value and product.weighed and card.flag_of("card.control", "data-is-unit-switched"):
        return notation.number(value * product.step) if product.step else None
    return value


def _confirmed(
    readings: list[Decimal | None], price: Decimal | None, total: Decimal | None
) -> Decimal | None:
    """The first reading that another one, or the line's own arithmetic, bears out."""
    for quantity in filter(None, readings):
        if readings.count(quantity) > 1:
            return quantity
        if price and total and abs(price * quantity - total) <= CENT:
            return quantity
    return None


def _check_count(page: Page, lines: list[CartLine], analytics: _Analytics) -> None:
    printed = notation.count(page.text_of("cart.count"))
    if printed is None and analytics:
        printed = len(analytics)
    if printed is not None and printed != len(lines):
        raise Unreadable("cart", "wrong_count", f"it says {printed} lines and has {len(lines)}")


def _checked_total(page: Page, lines: list[CartLine], analytics: _Analytics) -> Decimal:
    """The printed total, less any delivery fee, once the lines are seen to account for it."""

    def printed(name: str) -> Decimal:
        return notation.euros(page.text_of(name)) or Decimal(0)

    total = notation.euros(page.text_of("cart.total"))
    if total is None:
        raise Unreadable("cart", "incomplete", "it has no total")
    sums = [sum((line.total or 0 for line in lines), Decimal(0))]
    # A coupon for the whole order shows on no line. The lines then need another witness.
    if {line.product.pid: line.total for line in lines} == {
        pid: notation.number(item.get("price")) for pid, item in analytics.items()
    }:
        sums.append(printed("cart.subtotal") - printed("cart.discounts"))
    # No page has yet shown whether deposits and a booked slot count in the total.
    for delivery in (Decimal(0), printed("cart.delivery")):
        for deposits in (printed("cart.deposits"), Decimal(0)):
            products = total - delivery - deposits - printed("cart.bags")
            if any(abs(products - amount) <= CENT for amount in sums):
                return total - delivery
    raise Unreadable("cart", "wrong_total", f"lines of {sums[0]} € do not explain {total} €")
