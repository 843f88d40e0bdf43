"""Delivery slots, from their page or from the bare list that the page loads."""

import re
from datetime import datetime, timedelta
from decimal import Decimal

from cabaz.auchan.pages import notation
from cabaz.auchan.pages.page import Page, Part, Unreadable
from cabaz.grocery.shop import Slot
from cabaz.grocery.values import LISBON


def parse_slots(page: Page) -> list[Slot]:
    """In the shop's order, full ones too."""
    page.expect("slots")
    rows = page.all("slots.slot")
    if not rows or (page.frame and page.cut_short):
        raise Unreadable("slots", "incomplete", "the slots are not all there")
    tabs, days = len(page.all("slots.day_tab")), len(page.all("slots.day"))
    if 0 < days < tabs:
        raise Unreadable("slots", "wrong_count", f"it has tabs for {tabs} days and lists {days}")
    return list({(slot.id, slot.start): slot for slot in map(_slot, rows)}.values())


def _slot(row: Part) -> Slot:
    start, end = _window(row)
    is_open = row.flag_of("slots.terms", "data-has-slots-to-book")
    price = notation.euros(row.attribute_of("slots.terms", "data-price") or row.text)
    # A slot that cannot be booked need not name a fee.
    if row.flag_of("slots.terms", "data-is-free") or (price is None and is_open is False):
        price = Decimal(0)
    if not row["data-slot-id"] or is_open is None or price is None:
        raise Unreadable("slots", "bad_entry", "a slot lacks its id, its fee or its state")
    too_late = row.flag_of("slots.terms", "data-is-after-cutoff")
    return Slot(
        id=row["data-slot-id"],
        start=start,
        end=end,
        price=price,
        available=is_open and not too_late,
    )


def _window(row: Part) -> tuple[datetime, datetime]:
    times = re.findall(r"\b(\d\d?)[:h](\d\d)\b", row["data-time"] or row.text)
    try:
        day = datetime.fromisoformat(row["data-date"][:10]).replace(tzinfo=LISBON)
        start, end = (day + timedelta(hours=int(h), minutes=int(m)) for h, m in times)
        return start, end if end > start else end + timedelta(days=1)
    except (ValueError, OverflowError):
        raise Unreadable("slots", "bad_entry", "a slot has no day or no hours") from None
