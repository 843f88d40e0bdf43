"""Where things are on the shop's pages: one table of CSS selectors, best alternative first.

Later alternatives lean on structure and data attributes, which outlive a renaming of classes.
"""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from cabaz.grocery.text import to_text
from cabaz.grocery.values import BadInput

FORMAT = 1
_MAX_KILOBYTES = 100
_REMOVE = '[data-action*="Cart-RemoveProductLineItem"]'

TABLE: dict[str, tuple[str, ...]] = {
    # Every page
    "page.frame": (".page[data-action]", "[data-action][data-authenticated]"),
    "page.delivery": (".auc-header__delivery[data-has-context]", "[data-has-context]"),
    "page.token_field": ("input[name=csrf_token]",),
    "page.token_holder": ("[data-token-value]",),
    "page.order_edit": (
        ".auc-js__order-change[data-showmodal]",
        '[data-showmodal][data-url*="Order-ShowOrderChange"]',
    ),
    "page.analytics": ("input[name=gtmOnLoad]",),
    # Signing in, and the check that only a person may answer
    "login.email": ("#uname1", "form input[type=email]"),
    "login.password": ("#pwd1", "form input[type=password]"),
    "login.submit": ("#btnSubmit_login",),
    "login.error": ("#errorModal",),
    "login.code": ("input[autocomplete=one-time-code]", "input[inputmode=numeric]"),
    "challenge.page": (
        "#challenge-form, .g-recaptcha, .h-captcha, .cf-turnstile, #px-captcha",
        'iframe[src*="captcha"], iframe[src*="challenges."], script[src*="/challenge-platform/"]',
    ),
    "challenge.modal": (
        ".auc-recaptcha-check[data-showmodal]",
        '[data-showmodal][data-url*="Recaptcha-"]',
    ),
    # Safe exits. `[data-dismiss]` is not one: the buttons that empty the cart carry it too.
    "popup.cookies": ("#onetrust-accept-btn-handler",),
    "popup.push": ("#onesignal-slidedown-cancel-button",),
    "popup.close": (".modal.show .close",),
    # Inside a product's card, be it a tile, a cart line or the product's own page
    "card.link": ('a[href*=".html"]',),
    "card.image": ('a[href*=".html"] img, img[itemprop=image]', 'img[src*="/dw/image/"]'),
    "card.price": (".sales .value",),
    "card.list_price": (".strike-through",),
    "card.unit_price": (".auc-measures--price-per-unit",),
    "card.least_weight": (".auc-measures--avg-weight",),
    "card.per_kilo": (".auc-avgWeight",),
    "card.labels": (".auc-product-labels img[alt]", "[data-has-labels] img[alt]"),
    "card.promotion": (".promotions .auc-js-promotion-label", '[data-url*="Promo-ShowModal"]'),
    "card.unavailable": (
        ".auc-unavailable-text, .auc-product-unavailable--button, "
        ".product-tile.auc-product-unavailable",
    ),
    "card.control": (".auc-qty-selector[data-unit-measure]", "[data-unit-measure]"),
    "card.quantity": ("input[type=number]",),
    "card.add": ("button.auc-js-add-to-cart",),
    "card.typed_quantity": ("input[inputmode=decimal]", "input[type=text], input[type=number]"),
    # The cart
    "cart.line": (".auc-js-cart-item[data-pid]", f"[data-pid][data-gtm]:has({_REMOVE})"),
    "cart.remove": (".remove-product[data-uuid]", f"{_REMOVE}[data-uuid]"),
    "cart.line_total": (".auc-js-cart-item-price",),
    "cart.note": ("textarea[name=preparationNotes]",),
    "cart.saved_note": ("input[name=savedNotes]",),
    "cart.note_button": ("[data-preparation-notes-value]",),
    "cart.empty": (".cart-empty", ".auc-cart--empty"),
    "cart.count": (".number-of-items",),
    "cart.subtotal": (".sub-total",),
    "cart.bags": (".auc-js-cart-bags-total",),
    "cart.deposits": (".auc-js-cart-container-total",),
    "cart.discounts": (".discount-total",),
    "cart.delivery": (".shipping-cost",),
    "cart.total": (".basket-total", ".products-total"),
    "cart.minimum": (".auc-cart--information-medium",),
    # Search results, and tiles elsewhere
    "search.tile": (".product-grid .product-tile[data-pid]", ".product-grid [data-pid][data-gtm]"),
    "search.counter": (".auc-js-search-results-count", ".search-result-count"),
    "search.none": ('[class*="no-result"]',),
    "home.tile": (".product-tile[data-pid]", "[data-pid][data-gtm]"),
    # A product's page
    "product.detail": (".product-detail[data-pid]", "[data-pid][data-ean]"),
    "product.name": ("h1.product-name", "h1"),
    "product.availability": (".product-availability[data-available]", "[data-available]"),
    "product.data": ('script[type="application/ld+json"]',),
    # Orders
    "orders.list": (".auc-orders",),
    "orders.row": (".auc-orders__order-summary", 'a[href*="orderID="]:has([data-date])'),
    "orders.link": ('a[href*="orderID="]',),
    "order.date": ("[data-date]",),
    "order.number": (".auc-orders__order-number",),
    "order.count": (".auc-orders__order-products", ".auc-checkout__totals-products-section"),
    "order.total": (".auc-orders__order-price", ".grand-total-sum"),
    "order.status": (".auc-order-status",),
    "order.delivery": (".auc-orders__sub-order-card",),
    "order.line": (".auc-orders__product-card", 'div:has(> a[href*=".html"] > img[alt])'),
    "order.line_name": (".auc-orders__product-name",),
    "order.line_quantity": (".auc-orders__product-quantity",),
    "order.line_price": (".auc-orders__product-price",),
    # Delivery slots
    "slots.slot": (".auc-js-book-slot[data-slot-id]", "[data-slot-id][data-date][data-time]"),
    "slots.placeholder": (".auc-book-slot__slots-placeholder",),
    "slots.terms": ("[data-has-slots-to-book]",),
    "slots.day_tab": ("[data-day-has-limited-availability]",),
    "slots.day": ('[id^="week-day-"]',),
}


class Selectors:
    """`selectors[name]` gives the alternatives in the order to try them, a person's own first."""

    def __init__(self, overrides: Mapping[str, tuple[str, ...]] | None = None) -> None:
        self._overrides = overrides or {}

    def __getitem__(self, name: str) -> tuple[str, ...]:
        return (*self._overrides.get(name, ()), *TABLE[name])

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read `format = 1` and lines like `cart.line = [".new"]`. The file need not exist."""
        stored = _read(path)
        if stored.pop("format", FORMAT) != FORMAT:
            raise BadInput("page.selectors_format", path=str(path), format=FORMAT)
        return cls({name: _checked(path, name, given) for name, given in _entries(stored)})


def _read(path: Path) -> dict[str, object]:
    try:
        if path.stat().st_size > _MAX_KILOBYTES * 1024:
            raise BadInput("page.selectors_too_big", path=str(path), limit=_MAX_KILOBYTES)
        return tomllib.loads(to_text(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput("page.selectors_unreadable", path=str(path), cause=str(error)) from None


def _entries(stored: dict[str, object]) -> Iterator[tuple[str, object]]:
    """TOML makes a table of `cart.line` and one key of `"cart.line"`; both mean the same here."""
    for key, value in stored.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{name}", given) for name, given in value.items())
        else:
            yield key, value


def _checked(path: Path, name: str, given: object) -> tuple[str, ...]:
    if name not in TABLE:
        from difflib import get_close_matches

        nearest = get_close_matches(name, TABLE, n=1, cutoff=0)[0]
        raise BadInput("page.selector_unknown", path=str(path), name=name, nearest=nearest)
    alternatives = tuple(given) if isinstance(given, list) else (given,)
    for alternative in alternatives:
        if not _is_css(alternative):
            raise BadInput("page.selector_bad", path=str(path), name=name, text=str(alternative))
    return alternatives


def _is_css(text: object) -> bool:
    if not isinstance(text, str) or not text.strip():
        return False
    try:
        LexborHTMLParser("<p>").css(text)
    except SelectolaxError:
        return False
    return True
