"""Reads a shopping list as people write it. Every line is accounted for."""

import re
from decimal import Decimal
from functools import cache
from typing import Any

from cabaz.grocery.language.amounts import any_of, is_amount, shadow, split_amount
from cabaz.grocery.language.marks import Marked, read_marks
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.values import BadInput, Reason, Value
from cabaz.grocery.vocabulary import vocabulary

MAX_LINES = 5000
MAX_LINE_LENGTH = 1000
LONGEST_PLAUSIBLE = 100
"""More open lines than this, with no tick marks, are a checklist that lost them."""

_BRACKETS = re.compile(r" ?[(\[]([^()\[\]]*)(?:[)\]]|$)")
_BREAK = re.compile(r" ?(?:(?<!\d),|,(?!\d)|;| -+>? | => | // |: |[?!]+ |\.\.+ ) ?")
_PRICE_OR_LINK = re.compile(
    r" ((?:(?:at[ée]|m[áa]x\.?) )?\d+(?:[.,]\d\d?)? ?(?:€|euros?\b)|https?://\S+)"
)
_SHORT_NO = re.compile(r"\b[nñ](?= (?:compr|traz|trag|precis|[eé] precis|h[aá] |temos|esque))")
_NUMBERING = re.compile(r"\s*(\d+)(?: ?[-–:]\s*|\s+)(?=\S)")


class ListLine(Value):
    text: str
    item: str | None = None
    """Lower case and spelled as typed. None for a heading or an empty line."""
    quantity: Decimal | None = None
    """None: the usual amount. Zero: do not buy."""
    unit: str | None = None
    """`kg`, `g`, `l`, `un`, or a container in the singular, like `lata`."""
    ticked: bool = False
    remark: str | None = None
    ask: bool = False
    """The writer was unsure."""
    part: int = 0
    """On a line that names several things, how many came before this one."""
    whole: str | None = None
    """That line, of which `text` is then a part."""


class ShoppingList(Value):
    lines: tuple[ListLine, ...] = ()
    lost_ticks: bool = False
    """So long, and so bare of tick marks, that a person must say which lines are current."""
    skipped: tuple[Reason, ...] = ()
    """The parts of its file that were not read."""

    @property
    def open_lines(self) -> list[ListLine]:
        """Those that name something, and are not ticked off."""
        return [line for line in self.lines if line.item and not line.ticked]

    def as_written(self) -> list[dict[str, Any]]:
        """One entry for each line of the file. The further things on a line are its `also`."""
        entries: list[dict[str, Any]] = []
        for line in self.lines:
            entry = line.model_dump(exclude={"part", "whole"})
            if line.part:
                entries[-1]["also"].append(entry)
            else:
                entries.append(entry | {"text": line.whole or line.text, "also": []})
        return entries


def parse_list(text: str) -> ShoppingList:
    """A line for each line of the text, and one for each thing where a line names several."""
    written = text.removeprefix("\ufeff").splitlines()
    check_size(written)
    lines: list[ListLine] = []
    section: dict[str, object] = {}
    has_marks = False
    for original, bare in zip(written, _without_numbering(written), strict=True):
        marks = read_marks(bare)
        has_marks |= marks.boxed
        if _is_heading(marks):
            lines.append(ListLine(text=original, ticked=marks.ticked))
            section = _section(marks.words)
            continue
        things = _things(marks.words)
        for part, thing in enumerate(things):
            line = _read(original, marks._replace(words=thing))
            if len(things) > 1:
                line = line.but(text=thing, part=part, whole=original)
            lines.append(line if marks.boxed else line.but(**section))
    return ShoppingList(lines=tuple(lines), lost_ticks=not has_marks and too_many_open(lines))


def parse_line(text: str) -> ListLine:
    """One line, on its own and about one thing."""
    marks = read_marks(text)
    return ListLine(text=text, ticked=marks.ticked) if _is_heading(marks) else _read(text, marks)


def check_size(written: list[str]) -> None:
    if len(written) > MAX_LINES:
        raise BadInput("list.too_many_lines", count=len(written), limit=MAX_LINES)
    for number, line in enumerate(written, start=1):
        if len(line) > MAX_LINE_LENGTH:
            raise BadInput("list.line_too_long", line=number, limit=MAX_LINE_LENGTH)


def too_many_open(lines: list[ListLine]) -> bool:
    return sum(bool(line.item) and not line.ticked for line in lines) > LONGEST_PLAUSIBLE


@cache
def _pattern(template: str) -> re.Pattern[str]:
    """A regular expression in which `<name>` stands for those phrases of the vocabulary."""
    phrases = vocabulary("list_lines")["phrases"]
    return re.compile(re.sub(r"<(\w+)>", lambda name: any_of(phrases[name[1]]), template))


def _without_numbering(written: list[str]) -> list[str]:
    """In "1 - leite, 2 - ovos, 3 - pão" the numbers count lines, not things."""
    found = [_NUMBERING.match(line) for line in written]
    numbers = [int(number[1]) for number in found if number]
    unnumbered = (line for line, number in zip(written, found, strict=True) if not number)
    if len(numbers) < 3 or numbers != list(range(1, len(numbers) + 1)):
        return written
    rest = [line[number.end() :] for line, number in zip(written, found, strict=True) if number]
    # Without a dash, a short run is more likely amounts: "1 alface, 2 pepinos, 3 tomates".
    dashed = all(re.search("[-–:]", number[0]) for number in found if number)
    if not dashed and (len(numbers) < 5 or sum(bool(line.strip()) for line in unnumbered) > 1):
        return written
    return [rest.pop(0) if number else line for line, number in zip(written, found, strict=True)]


def _is_heading(marks: Marked) -> bool:
    words, names = shadow(marks.words.lower()).strip(" #=-_*[]"), vocabulary("list_lines")
    if not any(letter.isalnum() for letter in words) or words.endswith(":"):
        return True
    if marks.framed:
        # Bold alone may be stress: "**leite**".
        stressed = starts_with_product(split_amount(words).item)
        return not stressed or marks.words[0] in "#=" or words in names["aisles"]
    return not marks.boxed and bool(
        re.sub(r"[\d/ .-]+$", "", words) in names["titles"]
        or (marks.words.isupper() and words in names["aisles"])
        or _pattern("<ticked_heading>").fullmatch(words)
    )


def _section(heading: str) -> dict[str, object]:
    """What a heading says of the lines below it, down to the next heading or empty line."""
    words = shadow(heading.lower()).strip(" #=-_*[]:")
    if _pattern("<ticked_heading>|<bought>").fullmatch(words):
        return {"ticked": True}
    if _pattern("<refuse>( <refuse_tail>)?").fullmatch(words):
        return {"quantity": Decimal(0), "unit": None}
    return {}


def _things(words: str) -> list[str]:
    """Split "leite, ovos e pão", but only when every part is plainly a product."""
    label, colon, rest = words.partition(": ")
    names = vocabulary("list_lines")
    if colon and shadow(label.lower()) in (*names["titles"], *names["aisles"]):
        words = rest
    parts = re.split(r"(?:(?<!\d),|,(?!\d)|;)(?![^(]*\)) ?", words.rstrip(",;. "))
    if len(parts) == 1:
        return [words]
    if all(map(_is_product, last := parts[-1].split(" e "))):
        parts[-1:] = last
    if refusal := _pattern("<refuse> ").match(shadow(parts[0].lower())):
        parts[1:] = [parts[0][: refusal.end()] + part for part in parts[1:]]
    known = sum(map(_is_product, parts))
    return parts if known == len(parts) or (known > 2 and all(parts)) else [words]


def _is_product(words: str) -> bool:
    item = parse_line(words).item
    return item is not None and starts_with_product(item)


def _read(text: str, marks: Marked) -> ListLine:
    words, remarks = _split_remarks(_SHORT_NO.sub("não", marks.words.lower()))
    words = _pattern(r"^sem (.+) <this_time>$").sub(r"nada de \1", words)
    ask, refused, ticked = "?" in marks.words, marks.crossed, marks.ticked

    opening = _pattern(r"(?:(<wish>)|(<refuse>|nao)|(<unsure>)|(<bought>)):? (?:[oa]s? )?(?=\S)")
    while found := opening.match(shadow(words)):
        refused, ask = refused or bool(found[2]), ask or bool(found[3])
        ticked, words = ticked or bool(found[4]), words[found.end() :]
    if found := _pattern(r" (<refuse>( <refuse_tail>)?|nao|<bought>)$").search(shadow(words)):
        words, remarks = words[: found.start()], [words[found.start() + 1 :], *remarks]
    for remark in map(shadow, remarks):
        refused |= bool(_pattern("<refuse>( <refuse_tail>)?|nao").fullmatch(remark))
        ticked |= bool(_pattern("<bought>").fullmatch(remark))
        ask |= bool(_pattern("<condition>").search(remark))

    item, quantity, unit = split_amount(words)
    if refused or quantity == 0:
        quantity, unit = Decimal(0), None
    return ListLine(
        text=text,
        item=item.strip(" -:,.") or marks.words.lower(),
        quantity=quantity if quantity is None else Decimal(f"{quantity.normalize():f}"),
        unit=unit,
        ticked=ticked,
        remark=", ".join(remarks) or None,
        ask=ask or " ou " in item,
    )


def _split_remarks(words: str) -> tuple[str, list[str]]:
    """The item with its amount, and whatever else was said."""
    said = [aside.strip() for aside in _BRACKETS.findall(words) + _PRICE_OR_LINK.findall(words)]
    words = _PRICE_OR_LINK.sub("", _BRACKETS.sub("", words)).strip()
    first, *others = [part for part in _BREAK.split(words) if part.strip(" ?!.-")] or [""]
    # "2 - leite" and "não comprar: arroz" say something before they name the item.
    if others and (
        is_amount(first) or _pattern("<refuse>|<wish>|<unsure>").fullmatch(shadow(first))
    ):
        first = f"{first} {others.pop(0)}"
    if aside := _pattern(r" <aside>\b").search(shadow(first)):
        first, others = first[: aside.start()], [first[aside.start() :], *others]
    first = first.strip(" ?!.…,;")

    remarks = []
    for part in filter(None, (part.strip(" ?!.…") for part in others + said)):
        if is_amount(part) and first and split_amount(first).quantity is None:
            counted = "x" in (part[0], part[-1])
            first = f"{first} {part}" if counted else f"{first} ({part})"
        elif part.isdigit() and split_amount(first).unit in ("kg", "g", "l"):
            first = f"{first} x{part}"  # "arroz 1kg (2)"
        else:
            remarks.append(part)
    return first, remarks
