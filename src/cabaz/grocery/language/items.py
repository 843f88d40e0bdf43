"""Reads the words for one thing: what it is, how much, and whatever else was said of it."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

from cabaz.grocery.language.amounts import is_amount, shadow, split_amount
from cabaz.grocery.language.english import with_shop_amount
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.recipes import read_ingredient

_BRACKETS = re.compile(r" ?[(\[]([^()\[\]]*)(?:[)\]]|$)")
_BREAK = re.compile(r" ?(?:(?<!\d),|,(?!\d)|;| -+>? | => | // |: |[?!]+ |\.\.+ ) ?")
_PRICE_OR_LINK = re.compile(
    r" ((?:(?:at[ée]|m[áa]x\.?|a) )?(?:\d+(?:[.,]\d\d?)? ?(?:€|eur(?:os?)?\b)|€ ?\d+(?:[.,]\d\d?)?"
    r"|(?<!x )\d{1,3}[.,]\d\d(?= ?(?:$|/|cada\b|x ?\d)))(?: ?/ ?\w+| cada)?|https?://\S+)"
)
_COUNT_AND_PRICE = re.compile(r" (\d{1,2}) ?x (\d{1,3}[.,]\d\d(?: ?€)?)$")  # as on a receipt
_WORTH = re.compile(r"^(\d+(?:[.,]\d\d?)? ?(?:€|eur(?:os?)?)) de (.+)")  # "5€ de fiambre"
_SHORT_NO = re.compile(r"\b[nñ](?= (?:compr|traz|trag|precis|[eé] precis|h[aá] |temos|esque))")

Kind = Literal["product", "dish", "unnamed", "conversation"]


class Item(NamedTuple):
    item: str
    quantity: Decimal | None
    unit: str | None
    remark: str | None
    ask: bool
    bought: bool
    kind: Kind
    wished: bool
    """It opens with words like "falta" or "é preciso"."""


@lru_cache(maxsize=4096)
def read_item(written: str) -> Item:
    """The words have no tick marks or bullets. A quantity of zero means "do not buy"."""
    words, remarks = _split_remarks(_SHORT_NO.sub("não", written.lower()))
    words = pattern(r"^sem (.+) <this_time>$").sub(r"nada de \1", words)
    ask = "?" in written and not pattern(r"(?:<lead_in> )*<request>\b").match(shadow(words))
    refused = bought = wished = False

    opening = pattern(
        r"(?:(<wish>|<request>)|(<refuse>|nao)|(<unsure>)|(<bought>)|<lead_in>)[:,]? "
        r"(?:[oa]s? (?!do costume|mesmo|habitual|vaca que))?(?=\S)"
    )
    while found := opening.match(shadow(words)):
        wished, refused = wished or bool(found[1]), refused or bool(found[2])
        ask, bought, words = ask or bool(found[3]), bought or bool(found[4]), words[found.end() :]
    closing = pattern(r" (?:<ran_out>|<refuse>(?: <refuse_tail>)?|nao|<bought>)$")
    if found := closing.search(shadow(words)):
        words, remarks = words[: found.start()], [words[found.start() + 1 :], *remarks]
    for remark in map(shadow, remarks):
        refused |= bool(pattern("<refuse>( <refuse_tail>)?|nao").fullmatch(remark))
        bought |= bool(pattern("<bought>").fullmatch(remark))
        ask |= bool(pattern("<condition>").search(remark))

    kind = _kind(shadow(words), remarks)
    if kind == "product":
        words, measures = read_ingredient(with_shop_amount(re.sub(r"^[oa]s? (?!vaca)", "", words)))
        remarks = measures + remarks
        item, quantity, unit = split_amount(words)
    else:
        item, quantity, unit = words, None, None
    if refused or quantity == 0:
        quantity, unit = Decimal(0), None
    return Item(
        item=item.strip(" -:,.") or written.lower(),
        quantity=quantity if quantity is None else Decimal(f"{quantity.normalize():f}"),
        unit=unit,
        remark=", ".join(remarks) or None,
        ask=ask or " ou " in item,
        bought=bought,
        kind=kind,
        wished=wished,
    )


def _kind(words: str, remarks: list[str]) -> Kind:
    if pattern(r"<anything>(?: .*)?|(?:[oa]s? )?<as_usual>").fullmatch(words):
        return "unnamed"
    if pattern(r"<ingredients>(?: (?:para|pra|p/|d[eoa]s?)\b.*)?").fullmatch(words):
        return "dish" if " " in words or remarks else "unnamed"
    dish = pattern(r"(?:fazer .+|(?:[\w-]+ ){0,3}<dish>)(?: (?:para|pra|p/) .+)?").fullmatch(words)
    return "dish" if dish else "product"


def _split_remarks(words: str) -> tuple[str, list[str]]:
    """The item with its amount, and whatever else was said."""
    words = re.sub(r"(?<=\w),? afinal(?= \d+$)", "", _WORTH.sub(r"\2 \1", words))
    asides = [aside.strip() for aside in _BRACKETS.findall(words)]
    words = _COUNT_AND_PRICE.sub(r" x\1 \2", _BRACKETS.sub("", words)).strip()
    said = asides + _PRICE_OR_LINK.findall(words)
    words = _PRICE_OR_LINK.sub("", words).strip(" :-")
    first, *others = [part for part in _BREAK.split(words) if part.strip(" ?!.-")] or [""]
    # "2 - leite" and "não comprar: arroz" say something before they name the item.
    opening = pattern("(?:(?:<refuse>|<wish>|<request>|<unsure>|<lead_in>)(?: |$))+")
    while others and (is_amount(first) or opening.fullmatch(shadow(first))):
        first = f"{first} {others.pop(0)}"
    unnamed = pattern(r"[oa]s? <as_usual>").fullmatch(shadow(first))
    if not unnamed and (aside := pattern(r" (?:<aside>|<as_usual>)\b").search(shadow(first))):
        first, others = first[: aside.start()], [first[aside.start() :], *others]
    first = first.strip(" ?!.…,;")

    remarks = []
    for part in filter(None, (part.strip(" ?!.…") for part in others + said)):
        price = re.fullmatch(r"\d{1,3}[.,]\d\d", part) and part not in asides
        if is_amount(part) and not price and first and split_amount(first).quantity is None:
            counted = "x" in (part[0], part[-1])
            first = f"{first} {part}" if counted else f"{first} ({part})"
        elif part.isdecimal() and split_amount(first).unit in ("kg", "g", "l"):
            first = f"{first} x{part}"  # "arroz 1kg (2)"
        else:
            remarks.append(part)
    return first, remarks
