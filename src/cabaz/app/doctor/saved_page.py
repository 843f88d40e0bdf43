"""Shows what cabaz reads from a page of the shop that a person saved."""

import email
import email.policy
from pathlib import Path
from typing import Any, cast

from cabaz.app.settings import load_settings
from cabaz.auchan import pages
from cabaz.auchan.pages.orders import Heading, listed_headings, own_heading
from cabaz.auchan.selectors import Selectors
from cabaz.grocery.orders import OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.shop import CartLine, Slot
from cabaz.grocery.values import BadInput
from cabaz.household.importing.files import decode, read_bytes

Fields = dict[str, Any]
_PRINTED_BASES = {"kg": "Kg", "l": "Lt", "un": "un", "dose": "Dose", None: None}


def inspect_page(path: Path) -> Fields:
    """Return what cabaz reads from a saved page: its kind, and its lines, orders or the like."""
    selectors = Selectors.load(load_settings().shop_folder / "selectors.toml")
    page = pages.Page(_html(path), selectors=selectors)
    if page.kind == "unknown":
        raise BadInput("page.unknown", path=str(path))
    try:
        content = _content(page)
    except pages.Unreadable as error:
        kind, problem = f"page.{error.kind}", f"page.{error.problem}"
        raise BadInput(
            "page.unreadable", path=str(path), kind=kind, problem=problem, code=error.code
        ) from None
    return {
        "kind": page.kind,
        "signed_in": page.signed_in,
        "has_delivery_context": page.has_delivery_context,
        "fallbacks": sorted(page.fallbacks),
        **content,
    }


def _html(path: Path) -> str:
    """Return a saved page's HTML. Chrome's and Edge's "single file" format wraps it in MIME."""
    data = read_bytes(path)
    page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
    return decode(cast(bytes, page.get_payload(decode=True)) if page else data, path)


def _content(page: pages.Page) -> Fields:
    match page.kind:
        case "cart":
            read = pages.parse_cart(page)
            lines = [_cart_line(line, read, page) for line in read.cart.lines]
            return {
                "total": read.cart.total,
                "minimum_order": read.cart.minimum_order,
                "lines": lines,
            }
        case "search" | "home" | "product":
            return {"tiles": [_product(product, page) for product in pages.parse_search(page)]}
        case "orders":
            return {"orders": [_heading(heading) for heading in listed_headings(page)]}
        case "order":
            lines = [_order_line(line, page) for line in pages.parse_order(page).lines]
            return _heading(own_heading(page)) | {"lines": lines}
        case "slots":
            return {"slots": [_slot(slot) for slot in pages.parse_slots(page)]}
        case _:
            return {}


def _link(url: str | None, page: pages.Page) -> str | None:
    return url and url.removeprefix(page.base_url)


def _product(product: Product, page: pages.Page) -> Fields:
    return {
        "pid": product.pid,
        "name": product.name,
        "brand": product.brand,
        "category": product.category,
        "url": _link(product.url, page),
        "price": product.price,
        "list_price": product.list_price,
        "unit_price": product.unit_price,
        "unit_price_unit": _PRINTED_BASES[product.unit_price_basis],
        "sold_by_weight": product.weighed,
        "step_kg": product.step,
        "promo_text": product.promotion,
        "labels": list(product.labels),
        "available": product.available,
    }


def _cart_line(line: CartLine, read: pages.CartPage, page: pages.Page) -> Fields:
    return _product(line.product, page) | {
        "uuid": read.uuids[line.product.pid],
        "quantity": line.quantity,
        "line_total": line.total,
        "note": line.note,
    }


def _heading(heading: Heading) -> Fields:
    placed = heading.summary.placed_at
    return {
        "order_id": heading.summary.id,
        "number": heading.number,
        "placed_at": placed.isoformat(timespec="milliseconds" if placed.microsecond else "seconds"),
        "product_count": heading.product_count,
        "total": heading.summary.total,
        "state": heading.summary.status,
    }


def _order_line(line: OrderLine, page: pages.Page) -> Fields:
    return {
        "pid": line.pid,
        "name": line.name,
        "category": line.category,
        "url": _link(line.url, page),
        "quantity": line.quantity,
        "measure": line.measure,
        "sold_by_weight": line.measure != "un",
        "price": line.price,
    }


def _slot(slot: Slot) -> Fields:
    return {
        "slot_id": slot.id,
        "date": slot.start.date().isoformat(),
        "start": f"{slot.start:%H:%M}",
        "end": f"{slot.end:%H:%M}",
        "price": slot.price,
        "available": slot.available,
    }
