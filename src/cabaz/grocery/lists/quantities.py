"""Turns the amount on a line into the product's own terms: packs, or kilos when it is weighed."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import ceil

from cabaz.grocery.language.amounts import MEASURES
from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.words import lexicon, read_words
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import Size, read_size
from cabaz.grocery.values import Reason, Value, reason
from cabaz.grocery.vocabulary import vocabulary

_ONE = Decimal(1)
_PIECE = Decimal("0.2")
_PORTION = Decimal("0.5")
_HEAVIEST_PIECE = Decimal("1.5")  # times the typical weight
_SLICE = Decimal("0.02")
_SMALL_PIECE, _FEW = Decimal("0.025"), 3
_NEAR_ENOUGH = Decimal("0.2")  # of a pack: 1 kg in packs of 900 g is one pack
_UNKNOWN_SIZE = 2  # it may as well be twice what was asked for
_MOST_PACKS, _MOST_KILOS, _MOST_EUROS = 24, 6, 75


class Amount(Value):
    quantity: Decimal
    """Packs, or kilos when the product is weighed."""
    reason: Reason | None = None
    """How it was converted or estimated."""
    doubtful: bool = False
    """So much that a person should be asked."""
    of_asked: float = 1
    """What this comes to, over what the line states. A dozen eggs for "6 ovos" is 2."""


def quantity_for(line: ListLine, product: Product, usual: Decimal | None) -> Amount:
    """`usual` is what the household buys of this product at a time, in the same terms."""
    if line.quantity == 0:
        return Amount(quantity=Decimal(0))
    if line.quantity is None:
        if not product.weighed:
            return Amount(quantity=_whole(usual or _ONE))
        kilos = _in_steps(usual or max(_PORTION, _piece_weight(product) or _PORTION), product)
        return Amount(quantity=kilos, reason=None if usual else reason("list.portion", kilos=kilos))
    if product.weighed:
        quantity, why = _kilos(line.quantity, line, product)
    else:
        quantity, why = _packs(line.quantity, line, product, usual)
    return Amount(
        quantity=quantity,
        reason=why,
        doubtful=_is_implausible(quantity, product, usual),
        of_asked=_of_asked(line, line.quantity, why),
    )


def total_for(lines: Sequence[ListLine], product: Product, usual: Decimal | None) -> Amount:
    """What several lines for one product come to: 100 g and 200 g of sugar are one bag.

    A line without an amount adds nothing to those that state one.
    """
    stated: dict[tuple[str | None, Size | None], ListLine] = {}
    for line in filter(lambda line: line.quantity, lines):
        asked, unit = line.quantity or _ONE, line.unit
        if unit == "g":
            asked, unit = asked / 1000, "kg"
        key = (unit, read_size(line.item or ""))
        earlier = stated[key].quantity or 0 if key in stated else 0
        stated[key] = line.but(quantity=asked + earlier, unit=unit)
    amounts = [quantity_for(line, product, usual) for line in stated.values() or lines[:1]]
    if len(amounts) == 1:
        return amounts[0]
    total = sum((amount.quantity for amount in amounts), Decimal(0))
    return Amount(quantity=total, doubtful=_is_implausible(total, product, usual))


def _is_implausible(quantity: Decimal, product: Product, usual: Decimal | None) -> bool:
    """Whether this is so much, and so far above the usual amount, that a person must be asked."""
    most = _MOST_KILOS if product.weighed else _MOST_PACKS
    much = quantity > most or (quantity > 1 and quantity * (product.price or 0) > _MOST_EUROS)
    return much and quantity > 2 * (usual or 0)


def _of_asked(line: ListLine, asked: Decimal, conversion: Reason | None) -> float:
    match conversion:
        case Reason(code="list.measure_as_packs", args={"total": total}):
            return float(total) / float(_metric(asked, line))
        case Reason(code="list.pieces_as_packs", args={"packs": packs, "each": each}):
            return float(packs) * float(each) / float(asked)
        case Reason(code="list.size_unknown"):
            return _UNKNOWN_SIZE
    return 1


def _kilos(asked: Decimal, line: ListLine, product: Product) -> tuple[Decimal, Reason | None]:
    each = read_size(line.item or "")  # "2 carne picada 500g"
    if line.unit in MEASURES or (each and each.unit == "kg"):
        wanted = asked * each.amount if each and line.unit not in MEASURES else _metric(asked, line)
        kilos = _in_steps(wanted, product)
        return kilos, None if kilos == wanted else reason("list.in_steps", kilos=kilos)
    if line.unit == "fatia":
        piece = _SLICE
    elif line.unit in ("un", "cabeça", "posta", None):
        piece = _piece_weight(product) or product.step or _PIECE
        if product.step and piece < product.step <= piece * _HEAVIEST_PIECE:
            piece = product.step  # the shop's step is one piece, of a larger kind
    else:
        piece = max(_PORTION, product.step or _PORTION)
    kilos = _in_steps(asked * piece, product)
    return kilos, reason("list.pieces_as_weight", count=asked, kilos=kilos)


def _packs(
    asked: Decimal, line: ListLine, product: Product, usual: Decimal | None
) -> tuple[Decimal, Reason | None]:
    size = read_size(product.name)
    if line.unit in MEASURES:
        wanted, unit = _metric(asked, line), "l" if line.unit == "l" else "kg"
        if size is None or size.unit not in MEASURES:
            return _whole(usual or _ONE), reason("list.size_unknown")
        packs = _enough(wanted / size.amount)
        total = packs * size.amount
        return packs, reason("list.measure_as_packs", packs=packs, total=total, unit=unit)

    inside = _pieces_inside(size)
    if line.unit in vocabulary("list_lines")["bundles"]:
        if inside > 1 or not (bundle := _bundle(size, usual)):
            return _whole(asked), None
        packs = _whole(asked * bundle)
        code = "list.bundles_as_singles" if usual else "list.bundles_as_sixes"
        return packs, reason(code, count=asked, each=bundle, packs=packs)
    if inside > 1 and size and _counts_pieces(asked, line, product, size):
        packs = Decimal(ceil(asked / inside))
        return packs, reason("list.pieces_as_packs", count=asked, each=inside, packs=packs)
    piece = _SLICE if line.unit == "fatia" else _piece_weight(product)
    if line.unit == "posta":
        piece = Decimal(lexicon().piece_grams["posta",]) / 1000
    elif line.unit == "un" and piece and piece <= _SMALL_PIECE and asked <= _FEW:
        piece = None  # nobody buys two mushrooms
    if piece and size and size.unit == "kg" and line.unit in ("un", "fatia", "cabeça", "posta"):
        loose = line.unit == "fatia" or (size.drained is None and size.amount >= 2 * piece)
        if loose:  # five onions, sold in bags of a kilo
            packs = _enough(asked * piece / size.amount)
            return packs, reason("list.pieces_as_bags", count=asked, packs=packs)
    return _whole(asked), None


def _pieces_inside(size: Size | None) -> int:
    return 1 if size is None else size.pieces or size.packs


def _counts_pieces(asked: Decimal, line: ListLine, product: Product, size: Size) -> bool:
    """Whether "6 iogurtes" counts pots, as against "2 guardanapos", which counts packets."""
    named = read_size(line.item or "")
    if named and _pieces_inside(named) > 1:
        return False
    if line.unit in ("lata", "garrafa", "garrafão", "frasco", "boião", "pote", "tablete"):
        return size.packs > 1 or size.unit != "un"
    if line.unit in ("pacote", "pacotinho"):
        return size.packs > 1 and size.unit == "l"
    if line.unit not in ("un", "rolo", "saqueta", "fatia", "barra", "posta", None):
        return False
    counted = lexicon().counted.intersection(read_words(product.name)[:1])
    return line.unit != "un" or bool(counted) or asked > _FEW or asked >= _pieces_inside(size)


def _bundle(size: Size | None, usual: Decimal | None) -> int | None:
    """How many singles make the "pack" that they speak of. Cartons and bottles come in sixes."""
    if size and size.unit == "l" and size.amount <= 2 and (usual is None or usual >= 6):
        return 6
    return next((each for each in (6, 4) if usual and usual % each == 0), None)


def _piece_weight(product: Product) -> Decimal | None:
    known = lexicon()
    words = [word for word in read_words(product.name) if word not in known.ignored]
    head, *rest = words or [""]
    grams = next(filter(None, (known.piece_grams.get((head, word)) for word in rest)), None)
    if not grams and known.other_things.get(head, frozenset()).isdisjoint(rest):
        grams = known.piece_grams.get((head,))  # tinned tomato has no pieces
    return Decimal(grams) / 1000 if grams else None


def _metric(asked: Decimal, line: ListLine) -> Decimal:
    return asked / 1000 if line.unit == "g" else asked


def _in_steps(kilos: Decimal, product: Product) -> Decimal:
    step = product.step or Decimal("0.01")
    return Decimal(f"{product.rounded(_whole(kilos / step) * step).normalize():f}")


def _whole(number: Decimal) -> Decimal:
    return max(_ONE, Decimal(int(number.to_integral_value(ROUND_HALF_UP))))


def _enough(packs: Decimal) -> Decimal:
    return max(_ONE, Decimal(ceil(packs - _NEAR_ENOUGH)))
