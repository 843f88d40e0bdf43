"""The list of orders, and one order."""

import re
from dataclasses import dataclass
from datetime import datetime

from cabaz.auchan.pages import notation
from cabaz.auchan.pages.cart import BAG_PID
from cabaz.auchan.pages.page import Page, Part, Unreadable
from cabaz.auchan.pages.products import read_image
from cabaz.grocery.orders import Measure, Order, OrderLine, OrderStatus, OrderSummary
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON

_AMOUNT = r"(\d{1,4}(?:[.,]\d{1,3})?)"
_QUANTITY = re.compile(rf"(?<!\S)(?:x ?{_AMOUNT}|{_AMOUNT} ?kg)(?= [\d.,]+ ?€$|$)", re.I)
_CANCELLED = re.compile(r"cancelad|anulad")
_DELIVERED = re.compile(r"(?<!nao )\b(entregue|levantad|recolhid|concluid)")
_UNDER_WAY = re.compile(r"\bem (expedicao|preparacao|processamento|transito|distribuicao)")


@dataclass(frozen=True)
class Heading:
    """What the shop prints above an order, in the list and on the order's own page."""

    summary: OrderSummary
    number: str | None
    """What the customer knows the order by. Links use the id instead."""
    product_count: int | None


def parse_orders(page: Page) -> list[OrderSummary]:
    """Newest first."""
    summaries = (heading.summary for heading in listed_headings(page))
    return sorted(summaries, key=lambda order: order.placed_at, reverse=True)


def listed_headings(page: Page) -> list[Heading]:
    page.expect("orders")
    rows = page.all("orders.row")
    if page.cut_short or not (rows or page.first("orders.list")):
        raise Unreadable("orders", "incomplete", "the list is not all there")
    linked = {_order_id(link["href"]) for link in page.all("orders.link")}
    if len(linked) > len(rows):
        raise Unreadable("orders", "wrong_count", f"it links {len(linked)} and lists {len(rows)}")
    return [_heading(page, row, row.attribute_of("orders.link", "href")) for row in rows]


def own_heading(page: Page) -> Heading:
    page.expect("order")
    return _heading(page, page, page.frame["data-querystring"] if page.frame else "")


def parse_order(page: Page) -> Order:
    """Every line as printed, bags and `x0` lines too, except those of a cancelled delivery."""
    heading = own_heading(page)
    cards = page.all("order.line")
    if not cards or page.cut_short:
        raise Unreadable("order", "incomplete", "its lines are not all there")
    lines = [_line(page, card) for card in cards]
    if heading.summary.status != "cancelled":
        _check_count(heading, lines)
        for delivery in page.all("order.delivery"):
            if _status(delivery.text_of("order.status")) == "cancelled":
                for card in delivery.all("order.line"):
                    lines.remove(_line(page, card))
    return Order(**dict(heading.summary), lines=tuple(lines))


def _check_count(heading: Heading, lines: list[OrderLine]) -> None:
    """The count is the only check there is: the shop's own line prices miss its total."""
    printed = heading.product_count
    bought = sum(1 for line in lines if line.quantity and line.pid != BAG_PID)
    if printed is None or bought < printed:
        raise Unreadable("order", "wrong_count", f"it says {printed} products and has {bought}")


def _order_id(link: str) -> str:
    found = re.search(r"orderID=([\w-]+)", link)
    return found[1] if found else ""


def _heading(page: Page, part: Part, link: str) -> Heading:
    try:
        placed_at = datetime.fromisoformat(part.attribute_of("order.date", "data-date"))
    except ValueError:
        raise Unreadable(page.kind, "bad_entry", "an order has no date") from None
    if not _order_id(link):
        raise Unreadable(page.kind, "bad_entry", "an order has no id")
    statuses = {_status(label.text) for label in part.all("order.status")}
    if not statuses and part is not page:
        statuses = {_status_in_row(part.text)}
    summary = OrderSummary(
        id=_order_id(link),
        placed_at=placed_at if placed_at.tzinfo else placed_at.replace(tzinfo=LISBON),
        total=notation.euros(part.text_of("order.total")),
        status=_overall(statuses),
    )
    number = re.search(r"\d{5,}", part.text_of("order.number"))
    return Heading(
        summary, number[0] if number else None, notation.count(part.text_of("order.count"))
    )


def _status(label: str) -> OrderStatus:
    """Past orders may show none. A word that we have not met means that it has not come yet."""
    if _CANCELLED.search(fold(label)):
        return "cancelled"
    return "delivered" if not label or _DELIVERED.search(fold(label)) else "on_its_way"


def _status_in_row(text: str) -> OrderStatus:
    """How the list marks an unfinished order has not been seen, so its words are looked for."""
    if _CANCELLED.search(fold(text)):
        return "cancelled"
    return "on_its_way" if _UNDER_WAY.search(fold(text)) else "delivered"


def _overall(deliveries: set[OrderStatus]) -> OrderStatus:
    if "on_its_way" in deliveries:
        return "on_its_way"
    return "cancelled" if deliveries == {"cancelled"} else "delivered"


def _line(page: Page, card: Part) -> OrderLine:
    url = notation.absolute(card.attribute_of("card.link", "href"), page.base_url)
    pid, category = notation.product_path(url)
    name = card.attribute_of("card.image", "alt") or card.text_of("order.line_name").upper()
    printed = _QUANTITY.search(card.text_of("order.line_quantity") or card.text)
    quantity = notation.number(printed[1] or printed[2]) if printed else None
    if not name or not printed or quantity is None:
        raise Unreadable("order", "bad_entry", "a line has no name or no quantity")

    measure: Measure = "un"
    if printed[2] or quantity % 1:
        measure = "kg"
    elif notation.named_by_the_kilo(name):
        measure = "piece"
    price = notation.euros(card.text_of("order.line_price") or printed.string[printed.end() :])
    if price and quantity and measure != "un":
        # Packs show the price of one. Kilos and pieces show the price per kilo times the quantity.
        price = notation.cents(price / quantity)
    return OrderLine(
        name=name,
        quantity=quantity,
        measure=measure,
        price=price or None,
        pid=pid,
        category=category,
        url=url,
        image=read_image(page, card),
    )
