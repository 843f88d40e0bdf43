"""How much a pack holds. The shop states it only in the product's name."""

import re
from decimal import Decimal
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from cabaz.grocery.products import PriceBasis, Product
from cabaz.grocery.values import Value
from cabaz.grocery.vocabulary import vocabulary

Unit = Literal["kg", "l", "un", "dose", "m"]
_FEWEST_LOOSE_SHEETS = 8


class Size(Value):
    amount: Decimal
    """Of the whole pack: 6X1L is 6."""
    unit: Unit
    packs: int = 1
    drained: Decimal | None = None
    """Kilos in the whole pack without its oil or brine."""
    pieces: int | None = None
    """The count, when the name gives one: beside a weight, or as the amount itself."""

    @property
    def usable(self) -> Decimal:
        """What the shop's price per kilo is based on."""
        return self.drained or self.amount


class _Patterns(NamedTuple):
    measure: re.Pattern[str]
    pieces: re.Pattern[str]
    dozen: re.Pattern[str]
    pack: re.Pattern[str]
    holder: re.Pattern[str]
    leftover: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    words = vocabulary("sizes")
    number = r"\d{1,5}(?:[.,]\d{1,3})?"
    measures, counts = "|".join(words["measures"]), "|".join(words["counts"].values())
    start, end = r"(?<![\w.,])", r"(?![\w'’-])"
    times = r"(?:(?P<packs>[1-9]\d{0,2})\s*[x*×]\s*)?"
    # "9-14KG" and "<10KG" describe the baby or the dog, and "+6M" is an age.
    wearer = rf"(?<![\d.,])(?P<range>{number}\s*[-/]\s*|[<>]\s*|\+\s*(?=\d+m\b)|(?=\d+m\+))"
    # Not inside a number or a code such as "B12", but perhaps after "EMB." or "COM".
    apart = r"(?<!\d)(?<!\d[.,x*])(?<!\b[a-z])"
    drained = rf"(?:{measures})?\s*\(\s*(?P<drained>{number})\s*(?:\)\s*|(?=(?:{measures})\)))"
    bonus = rf"(?:{counts})?\s*\+\s*(?P<bonus>\d{{1,3}})\s*"
    sources = (
        rf"(?:{wearer}|{apart}){times}(?P<net>{number})\s*(?:{drained})?(?P<unit>{measures}){end}",
        rf"{start}(?!3d){times}(?P<count>[1-9]\d{{0,3}})\s*(?:{bonus})?(?P<unit>{counts}){end}",
        rf"{start}(?:(?P<many>{'|'.join(words['dozens'])}|[1-9])\s+)?{words['dozen']}{end}",
        rf"{start}(?:{words['pack']}\s*(?P<count>[1-9]\d?){end}(?![.,]\d)|{words['single']}$)",
        rf"\s*(?:{words['holders']})\b",
        rf"{start}(?:kg|un|{words['pack']}|\d+x\d+){end}|\+\s*\d+\s*%\s*gr[aá]tis|[()=#]",
    )
    return _Patterns(*(re.compile(source, re.IGNORECASE) for source in sources))


@lru_cache(maxsize=16384)
def read_size(name: str) -> Size | None:
    """None for loose goods ("CEBOLA KG") and for names that state no size."""
    counted = _counted(name)
    measured = None if _patterns().holder.match(name) else _measured(name)
    if measured is None or counted is None:
        return measured or counted
    if counted.unit == "dose" or measured.unit == "m":
        return counted
    bottles = counted.pieces or 1
    if measured.unit == "l" and measured.packs == 1 and _patterns().pack.search(name):
        # "33CL PACK 6" gives the size of one bottle.
        return measured.but(amount=measured.amount * bottles, packs=bottles)
    return measured.but(pieces=counted.pieces)


@lru_cache(maxsize=16384)
def without_size(name: str) -> str:
    """The name that all pack sizes of a product share."""
    found = _patterns()
    if not found.holder.match(name):
        name = found.measure.sub(lambda match: " " if match["range"] is None else match[0], name)
    name = found.pieces.sub(lambda match: match[0] if _is_thickness(match) else " ", name)
    for pattern in (found.dozen, found.pack, found.leftover):
        name = pattern.sub(" ", name)
    return " ".join(name.split()).strip(" :-.,")


def unit_price(product: Product) -> tuple[Decimal, PriceBasis] | None:
    """The shop's own figure, or else ours. Compare two only when their bases agree."""
    if product.unit_price and product.unit_price_basis:
        return product.unit_price, product.unit_price_basis
    if product.price is None:
        return None
    if product.weighed:
        return product.price, "kg"
    size = read_size(product.name)
    if size is None or size.unit == "m":
        return None
    return (product.price / size.usable).quantize(Decimal("0.01")), size.unit


def _measured(name: str) -> Size | None:
    sizes = []
    for match in _patterns().measure.finditer(name):
        unit, scale = next(
            meaning
            for spelling, meaning in vocabulary("sizes")["measures"].items()
            if re.fullmatch(spelling, match["unit"], re.IGNORECASE)
        )
        packs = int(match["packs"] or 1)
        net, drained = (
            Decimal((match[part] or "0").replace(",", ".")) * Decimal(scale) * packs
            for part in ("net", "drained")
        )
        if net and match["range"] is None:
            sizes.append(Size(amount=net, unit=unit, packs=packs, drained=drained or None))
    # "360G(4X90G)" says one thing twice, and "20G PROTEÍNA 200G" ends with the size.
    return max(reversed(sizes), key=lambda s: (s.packs > 1, s.drained is not None), default=None)


def _counted(name: str) -> Size | None:
    found = _patterns()
    counts = [match for match in found.pieces.finditer(name) if not _is_thickness(match)]
    washes = [
        match
        for match in counts
        if re.fullmatch(vocabulary("sizes")["counts"]["dose"], match["unit"], re.IGNORECASE)
    ]
    if match := next(iter(washes or counts), None):
        packs = int(match["packs"] or 1)
        total = packs * (int(match["count"]) + int(match["bonus"] or 0))
        if washes:
            return Size(amount=Decimal(total), unit="dose", packs=packs)
        return Size(amount=Decimal(total), unit="un", packs=packs, pieces=total)
    if match := found.dozen.search(name):
        many = (match["many"] or "1").lower()
        total = vocabulary("sizes")["dozens"].get(many) or 12 * int(many)
    elif match := found.pack.search(name):
        total = int(match["count"] or 1)
    else:
        return None
    return Size(amount=Decimal(total), unit="un", pieces=total)


def _is_thickness(count: re.Match[str]) -> bool:
    sheets = re.fullmatch(vocabulary("sizes")["sheets"], count["unit"], re.IGNORECASE)
    return bool(sheets) and int(count["count"]) < _FEWEST_LOOSE_SHEETS
