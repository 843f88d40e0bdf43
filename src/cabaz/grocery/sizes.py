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
_UNIT_PRICE_TOLERANCE = Decimal("1.35")  # the shop may leave a free extra out of its figure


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
    extra: re.Pattern[str]
    grade: re.Pattern[str]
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
    free = words["free"]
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
        rf"{apart}(?<![x*×])(?P<net>{number})\s*(?P<unit>{measures})?\s*\+\s*(?P<extra>{number})\s*"
        rf"(?:(?P<extra_unit>{measures}){end}(?:\s*(?:{free}))?|%\s*(?:{free}))",
        # The weight class of a fish, or the number of a cake: "2KG A 4KG", "Nº12 KG".
        rf"{start}(?:{number}\s*(?:kg|gr?)?\s+a\s+{number}\s*|n\.?[º°]\.?\s*\d+\s+)kg{end}",
        rf"{start}(?!3d){times}(?P<count>[1-9]\d{{0,3}})\s*(?:{bonus})?(?P<unit>{counts}){end}",
        rf"{start}(?:(?P<many>{'|'.join(words['dozens'])}|[1-9])\s+)?{words['dozen']}{end}",
        rf"{start}(?:{words['pack']}\s*(?P<count>[1-9]\d?){end}(?![.,]\d)|{words['single']}$)",
        rf"\s*(?:{words['holders']})\b",
        rf"{start}(?:kg|un|{words['pack']}|\d+x\d+){end}|\+\s*\d+\s*%\s*(?:{free})|[()=#]",
    )
    return _Patterns(*(re.compile(source, re.IGNORECASE) for source in sources))


@lru_cache(maxsize=16384)
def read_size(name: str) -> Size | None:
    """None for loose goods ("CEBOLA KG") and for names that state no size."""
    name = _patterns().grade.sub(" ", _corrected(name))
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
    found, name = _patterns(), _corrected(name)
    if not found.holder.match(name):
        name = found.grade.sub(" ", name)
        name = found.measure.sub(lambda match: " " if match["range"] is None else match[0], name)
    name = found.pieces.sub(lambda match: match[0] if _is_thickness(match) else " ", name)
    for pattern in (found.dozen, found.pack, found.leftover):
        name = pattern.sub(" ", name)
    return " ".join(name.split()).strip(" :-.,")


def pack_size(product: Product) -> Size | None:
    """The size in the name, unless the unit price shows that it lost its point: 15L for 1.5L."""
    size = read_size(product.name)
    if size and product.price and product.unit_price and product.unit_price_basis == size.unit:
        smaller = with_lost_point(size)
        if smaller and _agree(product.unit_price, product.price / smaller.amount):
            return smaller
    return size


def with_lost_point(size: Size) -> Size | None:
    """A size like 15L with its decimal point put back. None if it cannot have lost one."""
    each = size.amount / size.packs
    if size.unit not in ("kg", "l") or size.drained or each < 10 or each % 1 or not each % 10:
        return None
    return size.but(amount=size.amount / 10 ** each.adjusted())


def unit_price(product: Product) -> tuple[Decimal, PriceBasis] | None:
    """The shop's figure, or ours where it has none or contradicts its own price and size.

    Compare two only when their bases agree.
    """
    stated, basis = product.unit_price, product.unit_price_basis
    shops = (stated, basis) if stated and basis else None
    if not product.price:
        return shops
    size = Size(amount=Decimal(1), unit="kg") if product.weighed else pack_size(product)
    if size is None or size.unit == "m":
        return shops
    if shops:
        comparable = basis == size.unit or {basis, size.unit} == {"kg", "l"}
        amounts = (size.amount, size.usable)
        if not comparable or any(_agree(shops[0], product.price / each) for each in amounts):
            return shops
    return (product.price / size.usable).quantize(Decimal("0.01")), size.unit


def _agree(one: Decimal, other: Decimal) -> bool:
    return max(one, other) <= min(one, other) * _UNIT_PRICE_TOLERANCE + Decimal("0.01")


def _corrected(name: str) -> str:
    """The name with its size in the usual notation: "6X033L" becomes "6X0.33L"."""
    for pattern, replacement in vocabulary("sizes")["corrections"]:
        name = re.sub(pattern, replacement, name, flags=re.IGNORECASE)
    return name if _patterns().holder.match(name) else _patterns().extra.sub(_with_extra, name)


def _with_extra(match: re.Match[str]) -> str:
    """One size for "200G+50G GRÁTIS", "1500+300 ML" or "1KG +25% OFERTA"."""
    spelling = match["unit"] or match["extra_unit"]
    if not spelling:
        return match[0]
    unit, scale = _unit(spelling)
    net, extra = _number(match["net"]), _number(match["extra"])
    extra_unit, extra_scale = _unit(match["extra_unit"] or spelling)
    # In "Nº3 + 500G" or "TAMANHO 4 +9KG" the first number is no amount; "250G +6M" is an age.
    if extra_unit != unit or unit == "m" or (not match["unit"] and extra > net):
        return match[0]
    total = net + (extra * extra_scale / scale if match["extra_unit"] else net * extra / 100)
    return f"{total.quantize(Decimal('0.001')).normalize():f}{spelling}"


def _unit(spelling: str) -> tuple[Unit, Decimal]:
    """The unit that a spelling measures in, and how much of it: "cl" is 0.01 litres."""
    return next(
        (unit, Decimal(scale))
        for pattern, (unit, scale) in vocabulary("sizes")["measures"].items()
        if re.fullmatch(pattern, spelling, re.IGNORECASE)
    )


def _number(written: str | None) -> Decimal:
    return Decimal((written or "0").replace(",", "."))


def _measured(name: str) -> Size | None:
    sizes = []
    for match in _patterns().measure.finditer(name):
        unit, scale = _unit(match["unit"])
        packs = int(match["packs"] or 1)
        net, drained = (_number(match[part]) * scale * packs for part in ("net", "drained"))
        if net and match["range"] is None:
            sizes.append(Size(amount=net, unit=unit, packs=packs, drained=drained or None))
    # "360G(4X90G)" says one thing twice, and "20G PROTEÍNA 200G" ends with the size.
    size = max(reversed(sizes), key=lambda s: (s.packs > 1, s.drained is not None), default=None)
    if size and size.packs > 1 and any(10 * total.amount == size.amount for total in sizes):
        return size.but(amount=size.amount / 10)  # "125G (2X625G)" lost the point of 62.5
    return size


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
