"""Reads a shopping list as people write it. Every line is accounted for."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Any, Self

from cabaz.grocery.language.amounts import shadow, split_amount
from cabaz.grocery.language.chats import is_conversation, is_noise, product_in_sentence
from cabaz.grocery.language.items import Kind, read_item
from cabaz.grocery.language.marks import Marked, read_marks
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.splitting import is_product, split_doubtful, split_things
from cabaz.grocery.language.words import read_words, starts_with_product
from cabaz.grocery.values import BadInput, Reason, Value
from cabaz.grocery.vocabulary import vocabulary

MAX_LINES = 5000
MAX_LINE_LENGTH = 1000
MAX_WORDS = 50_000
MAX_THINGS = 5000
LONGEST_PLAUSIBLE = 100
"""More open lines than this, with no tick marks, are a checklist that lost them."""

_NUMBERING = re.compile(r"\s*(\d{1,4})(?: ?[-–:]\s*|\s+)(?=\S)")
_INSTEAD = re.compile(r"\bafinal\b(?!.*\bmais\b)", re.IGNORECASE)
_LABEL = re.compile(r"([^\W\d][^:,;()]{0,30}): (?=\S)")


class ListLine(Value):
    text: str
    item: str | None = None
    """Lower case and spelled as typed. None for a heading, an empty line or conversation."""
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
    heading: str | None = None
    """The heading that it stands under, or the label before it."""
    kind: Kind = "product"
    """Otherwise a `dish`, an `unnamed` wish like "qualquer coisa", or `conversation`."""

    def split(self) -> list["ListLine"]:
        """A line for each noun, for when "leite ovos" proves to be no single product.

        The later nouns may yet be a flavour that the shop lacks, so they are asked about.
        """
        first, *others = split_doubtful(self.item or "")
        if not others:
            return [self]
        whole = self.but(whole=self.whole or self.text)
        rest = (whole.but(text=x, item=x, quantity=None, unit=None, ask=True) for x in others)
        return [whole.but(text=first, item=first), *rest]


class ShoppingList(Value):
    lines: tuple[ListLine, ...] = ()
    lost_ticks: bool = False
    """So long, and so bare of tick marks, that a person must say which lines are current."""
    skipped: tuple[Reason, ...] = ()
    """The parts of its file that were not read."""

    @classmethod
    def joined(cls, *lists: Self) -> Self:
        """One list with the lines of them all."""
        return cls(
            lines=tuple(line for one in lists for line in one.lines),
            lost_ticks=any(one.lost_ticks for one in lists),
            skipped=tuple(part for one in lists for part in one.skipped),
        )

    @property
    def conversation(self) -> list[str]:
        """The words of the lines that were read as talk, or as a recipe's steps."""
        return [read_marks(line.text).words for line in self.lines if line.kind == "conversation"]

    @property
    def open_lines(self) -> list[ListLine]:
        """Those that name something, and are not ticked off."""
        return [line for line in self.lines if line.item and not line.ticked]

    def as_written(self) -> list[dict[str, Any]]:
        """One entry for each line of the file. The further things on a line are its `also`."""
        entries: list[dict[str, Any]] = []
        for line in self.lines:
            plain = {"kind"} if line.kind == "product" else set()
            entry = line.model_dump(exclude={"part", "whole", "heading", *plain})
            if line.part:
                entries[-1]["also"].append(entry)
            else:
                entries.append(entry | {"text": line.whole or line.text, "also": []})
        return entries


def parse_list(text: str) -> ShoppingList:
    """A line for each line of the text, and one for each thing where a line names several."""
    written = text.removeprefix("\ufeff").splitlines()
    check_size(written)
    marked = [read_marks(line) for line in _without_numbering(written)]
    lines: list[ListLine] = []
    things = 0
    for line in _read_lines(written, marked):
        lines.append(line)
        things += line.item is not None
        if things > MAX_THINGS:
            raise BadInput("list.too_many_things", limit=MAX_THINGS)
    if any(marks.in_chat for marks in marked):
        lines = _with_second_thoughts(lines)
    has_marks = any(marks.boxed for marks in marked)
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
    if sum(len(line.split()) for line in written) > MAX_WORDS:
        raise BadInput("list.too_many_words", limit=MAX_WORDS)


def too_many_open(lines: list[ListLine]) -> bool:
    return sum(bool(line.item) and not line.ticked for line in lines) > LONGEST_PLAUSIBLE


def _read_lines(written: list[str], marked: list[Marked]) -> Iterator[ListLine]:
    labels = Counter(found[1] for marks in marked if (found := _LABEL.match(marks.words)))
    heading: str | None = None
    section: dict[str, object] = {}
    titles = _recipe_titles(marked)
    for place, (text, marks) in enumerate(zip(written, marked, strict=True)):
        if place in titles:
            heading = marks.words
            yield ListLine(text=text, kind="conversation")
            continue
        if _is_heading(marks):
            yield ListLine(text=text, ticked=marks.ticked)
            section = _section(marks.words)
            if not pattern("<ingredients>\\b.*").fullmatch(_bare(marks.words)):
                heading = marks.words or heading
            continue
        label, words = _split_label(marks.words, labels)
        marks = marks._replace(words=words)
        if _is_talk(marks) or (section.get("kind") and not marks.boxed):
            yield ListLine(text=text, kind="conversation")
            continue
        things = split_things(words)
        for part, thing in enumerate(things):
            line = _read(text, marks._replace(words=thing)).but(heading=label or heading)
            if marks.in_chat and len(things) > 1 and _is_talk(marks._replace(words=thing)):
                line = ListLine(text=text, kind="conversation")
            if len(things) > 1:
                line = line.but(text=thing, part=part, whole=text)
            yield line if marks.boxed or not line.item else line.but(**section)


def _recipe_titles(marked: list[Marked]) -> set[int]:
    """The places of lines like "Bolo de iogurte" that stand alone above "Ingredientes"."""
    filled = [place for place, marks in enumerate(marked) if marks.words]
    return {
        place
        for place, below in pairwise(filled)
        if pattern("ingredient(?:es|s)(?: \\(.*| para \\d.*)?").fullmatch(
            _bare(marked[below].words)
        )
        and (place == 0 or not marked[place - 1].words)
        and not (marked[place].boxed or _is_heading(marked[place]))
        and read_item(marked[place].words).quantity is None
    }


def _is_talk(marks: Marked) -> bool:
    if is_noise(marks.words):
        return True
    return marks.in_chat and all(map(is_conversation, split_things(marks.words)))


def _split_label(words: str, labels: Counter[str]) -> tuple[str | None, str]:
    """In "fruta: maçãs e peras" and "Mãe: leite", the things come after the colon."""
    found, names = _LABEL.match(words), vocabulary("list_lines")
    if not found:
        return None, words
    label, rest = found[1], words[found.end() :]
    bare = _bare(label)
    if pattern("<refuse>|<wish>|<unsure>|<bought>").fullmatch(bare):
        return None, words
    if bare in names["titles"] + names["aisles"] or pattern("<speaker>|para .+").fullmatch(bare):
        return (label, rest) if any(map(str.isalpha, rest)) else (None, words)
    if not is_product(label) and (labels[label] > 1 or len(split_things(rest)) > 1):
        return (label, rest) if is_product(rest) or is_noise(rest) else (None, words)
    return None, words


def _with_second_thoughts(lines: list[ListLine]) -> list[ListLine]:
    """In a chat, a later "já comprei o pão" or "afinal não" settles the earlier "pão".

    "Afinal são 6 pães" takes the place of an earlier amount, and does not add to it.
    """
    settled: dict[tuple[str, ...], ListLine] = {}
    corrected: set[tuple[str, ...]] = set()
    result = []
    for line in reversed(lines):
        words = tuple(read_words(line.item or ""))
        if line.item and (line.ticked or line.quantity == 0):
            settled.setdefault(words, line)
        elif line.item and (later := settled.get(words)):
            line = line.but(ticked=later.ticked, quantity=later.quantity, unit=later.unit)
        elif words in corrected:
            line = ListLine(text=line.text, part=line.part, whole=line.whole, kind="conversation")
        elif line.quantity and _INSTEAD.search(line.whole or line.text):
            corrected.add(words)
        result.append(line)
    return result[::-1]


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


def _bare(heading: str) -> str:
    return shadow(heading.lower()).strip(" #=-_*[]():")


def _is_heading(marks: Marked) -> bool:
    words, names = _bare(marks.words), vocabulary("list_lines")
    if not any(letter.isalnum() for letter in words) or marks.words.rstrip(" *_").endswith(":"):
        return True
    if marks.framed:
        # Bold alone may be stress: "**leite**".
        stressed = starts_with_product(split_amount(words).item)
        return not stressed or marks.words[0] in "#=[" or words in names["aisles"]
    return not marks.boxed and bool(
        re.sub(r"[\d/ .-]+$", "", words) in names["titles"]
        or (marks.words.isupper() and words in names["aisles"])
        or pattern("<ticked_heading>|<recipe_heading>|<steps_heading>").fullmatch(words)
    )


def _section(heading: str) -> dict[str, object]:
    """What a heading says of the lines below it, down to the next heading or empty line."""
    words = _bare(heading)
    if pattern("<ticked_heading>|<bought>").fullmatch(words):
        return {"ticked": True}
    if pattern("<refuse>( <refuse_tail>)?").fullmatch(words):
        return {"quantity": Decimal(0), "unit": None}
    if pattern("<steps_heading>").fullmatch(words):
        return {"kind": "conversation"}
    return {}


def _read(text: str, marks: Marked) -> ListLine:
    read = read_item(marks.words)
    line = ListLine(
        text=text,
        item=read.item,
        quantity=Decimal(0) if marks.crossed else read.quantity,
        unit=None if marks.crossed else read.unit,
        ticked=marks.ticked or read.bought,
        remark=read.remark,
        ask=read.ask,
        kind=read.kind,
    )
    if marks.in_chat and read.kind == "product" and (parts := product_in_sentence(read.item)):
        talk, item = parts
        return line.but(item=item, remark=", ".join(filter(None, (talk, read.remark))), ask=True)
    return line
