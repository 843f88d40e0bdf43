"""The practice shop's range, read from `catalogue.txt`."""

import re
import zlib
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from importlib.resources import files
from math import prod

from cabaz.grocery.products import PriceBasis, Product
from cabaz.grocery.text import fold

BAG = Product(
    pid="3029532",
    name="SACO DE ENTREGA",
    price=Decimal("0.07"),
    url="/pt/saco-de-entrega/3029532.html",
)

_SIZE = re.compile(r"(?:(\d+)X)?(?:\d+\()?([\d.]+)\)? ?(KG|G|ML|L|UN|SAQUETAS|DOSES)$")
_UNITS: dict[str, tuple[PriceBasis, str]] = {
    "KG": ("kg", "1"),
    "G": ("kg", "0.001"),
    "L": ("l", "1"),
    "ML": ("l", "0.001"),
    "UN": ("un", "1"),
    "SAQUETAS": ("un", "1"),
    "DOSES": ("dose", "1"),
}


@dataclass(frozen=True)
class Entry:
    key: str
    product: Product
    picture: str
    by_piece: bool
    """The shop counts this weighed product in pieces of one step."""
    retired: bool


def pid_of(key: str) -> str:
    """Return the product number for a key of the catalogue, such as `milk`."""
    return str(9_000_000 + zlib.crc32(key.encode()) % 1_000_000)


def counts_pieces(pid: str) -> bool:
    return pid in catalogue() and catalogue()[pid].by_piece


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def priced(product: Product, price: Decimal, was: Decimal | None = None) -> Product:
    """Return the product at a price, with the unit price and promotion that follow from it."""
    unit_price, basis = None, None
    if product.weighed:
        unit_price, basis = price, "kg"
    elif size := _SIZE.search(product.name):
        basis, factor = _UNITS[size[3]]
        unit_price = cents(price / prod(map(Decimal, (size[1] or 1, size[2], factor))))
    return product.but(
        price=price,
        list_price=was,
        promotion=f"-{1 - price / was:.0%}" if was else None,
        unit_price=unit_price,
        unit_price_basis=basis,
    )


@cache
def catalogue() -> dict[str, Entry]:
    """Return every entry, by product number."""
    entries, shelf = {}, ""
    for line in files(__package__).joinpath("catalogue.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            shelf = line.strip("[]")
        elif line and not line.startswith("#"):
            entry = _entry(shelf, *line.split(" | "))
            entries[entry.product.pid] = entry
    return entries


def _entry(shelf: str, key: str, title: str, price: str, picture: str, notes: str = "") -> Entry:
    words = notes.split(", ")
    amounts = {k: Decimal(v) for k, _, v in (word.partition("=") for word in words) if v}
    brand = re.search("{(.+)}", title)
    name = re.sub("[{}]", "", title)
    path = re.sub(r"[^a-z0-9/.]+", "-", fold(f"{shelf}/{name}"))
    step = amounts.get("kg") or amounts.get("piece")
    product = Product(
        pid=pid_of(key),
        name=name,
        brand=brand[1] if brand else None,
        category=shelf,
        url=f"/pt/{path}/{pid_of(key)}.html",
        weighed=step is not None,
        step=step,
        labels=tuple(word for word in words if word[:1].isupper()),
    )
    return Entry(
        key=key,
        product=priced(product, Decimal(price), amounts.get("was")),
        picture=picture,
        by_piece="piece" in amounts,
        retired="retired" in words,
    )
