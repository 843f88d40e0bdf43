"""Buying the same amount in another pack."""

from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from cabaz.grocery.products import Product
from cabaz.grocery.sizes import Size, pack_size, unit_price, with_lost_point

_FINEST_STEP = Decimal("0.05")  # kilos, while a weighed product's own step is unknown
_TYPICAL_PIECE = Decimal("0.25")
_MOST_DEARER = 2  # times another's unit price, for a size read with a point put back


class Conversion(NamedTuple):
    quantity: Decimal
    """Packs of the other product, or kilos in whole steps."""
    cost_difference: Decimal | None
    amount_ratio: float | None
    """What is bought over what was wanted. None when the two share no measure."""
    price_ratio: float | None
    """Of the prices for equal amounts."""


def convert(quantity: Decimal, original: Product, other: Product) -> Conversion:
    """The nearest to `quantity` of `original` that can be bought of `other`; never nothing."""
    ours, theirs = measures(original, beside=other), measures(other, beside=original)
    # Only a shared measure will do: a price per roll says nothing about a price per kilo.
    worth = next((ours[unit] / theirs[unit] for unit in ours if unit in theirs), None)
    exact = quantity * worth if worth else _piece_for_piece(quantity, original, other)
    step = (other.step or _FINEST_STEP) if other.weighed else Decimal(1)
    bought = step * max(1, int((exact / step).to_integral_value(ROUND_HALF_UP)))
    amount_ratio = float(bought / exact) if worth and exact > 0 else None
    if not (original.price and other.price):
        return Conversion(bought, None, amount_ratio, None)
    difference = round(bought * other.price - quantity * original.price, 2)
    price_ratio = float(other.price * worth / original.price) if worth else None
    return Conversion(bought, difference, amount_ratio, price_ratio)


def measures(product: Product, beside: Product | None = None) -> dict[str, Decimal]:
    """What one unit of quantity holds, in each way that it can be told, the best first.

    Kilos and litres are both "bulk": the shop itself mixes them for yoghurts and sauces.
    """
    found: dict[str, Decimal | int | None] = {}
    if product.weighed:
        found = {"bulk": 1, "un": 1 / product.step if product.step else None}
    elif size := size_beside(product, beside) if beside else pack_size(product):
        found = {"drained": size.drained, _measure(size.unit): size.amount, "un": size.pieces}
    elif product.price and (stated := unit_price(product)):
        found = {_measure(stated[1]): product.price / stated[0]}
    return {unit: Decimal(amount) for unit, amount in found.items() if amount}


def size_beside(product: Product, other: Product) -> Size | None:
    """Its size, with a lost point put back if only that explains its price beside `other`.

    "15L" for 0.59 beside 1.5L for 0.62 is a litre and a half.
    """
    size, theirs = pack_size(product), measures(other).get("bulk")
    smaller = with_lost_point(size) if size else None
    if smaller and theirs and product.price and other.price:
        fits = product.price / smaller.amount <= _MOST_DEARER * other.price / theirs
        return smaller if fits else size
    return size


def _measure(unit: str) -> str:
    return "bulk" if unit in ("kg", "l") else unit


def _piece_for_piece(quantity: Decimal, original: Product, other: Product) -> Decimal:
    """Four packs of unknown weight become four pieces of a weighed product, never four kilos."""
    pieces = quantity / (original.step or quantity or 1) if original.weighed else quantity
    return pieces * (other.step or _TYPICAL_PIECE) if other.weighed else pieces
