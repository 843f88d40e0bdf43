"""Tells the amount on a line from the name of what is wanted."""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary

MEASURES = ("kg", "g", "l")
_LARGEST_BARE_COUNT = 48  # beyond it, a number after a name is a model or a grade


class Wanted(NamedTuple):
    item: str
    quantity: Decimal | None = None
    unit: str | None = None


def shadow(text: str) -> str:
    """Lower-case text without its accents, letter for letter, so that positions carry over."""
    return text if text.isascii() else "".join(fold(letter)[:1] or letter for letter in text)


def any_of(words: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(words, key=len, reverse=True)) + ")"


class _Grammar:
    def __init__(self) -> None:
        words = self.words = vocabulary("list_lines")
        self.units: dict[str, tuple[str, Decimal]] = {
            word: (measure["unit"], Decimal(str(measure.get("times", 1))))
            for measure in words["measures"]
            for word in measure["words"]
        }
        measure = any_of(word for word, (unit, _) in self.units.items() if unit in MEASURES)
        for container, spellings in words["containers"].items():
            self.units |= dict.fromkeys(spellings, (container, Decimal(1)))

        word = any_of(words["numbers"])
        digits = r"(?:(?:\d{1,3} (?:e )?)?\d/[1-9]\b|\d{1,6}(?:[.,]\d{1,3})?(?!\d)|[.,]\d{1,3})"
        spelled = rf"\b{word}(?: e {word})*\b"
        # Of "2 ou 3" and "2-3", the larger counts.
        number = (
            rf"(?:(?:{digits}|{spelled})(?:-| a | ou ))?"
            rf"(?P<number>{digits}(?: e mei[oa]\b)?|{spelled})"
        )
        unit = rf"(?P<unit>{any_of(self.units)})(?![\w'-])\.?(?P<half> e mei[oa]\b)?"
        amount = rf"{number}(?:[ -]?(?:de )?{unit})?"
        item, of = r"(?P<item>.*[^\W\d].*)", r"(?:d[eoa]s? |d')"

        self.name = re.compile(rf"{any_of(words['names'])}\b|\d+[x*]\d")
        self.leading = re.compile(
            rf"(?:x ?(?=\d))?\(?{amount}\)?(?P<times> ?[x*])?(?: ?[-:,;=])? (?:x )?{of}?{item}"
        )
        self.leading_unit = re.compile(rf"{unit} {of}{item}")
        self.times = re.compile(rf"(?<=\S)(?: [x*] ?{digits}| {digits} ?x)(?= [^\d]|$)")
        self.trailing = re.compile(rf"(?P<gap> ?[-:,;=] |[:;=]| \(| |(?<!\d),){amount}\)?$")
        self.trailing_unit = re.compile(rf" \(?{unit}\)?$")
        self.inner = re.compile(rf" (?P<number>{digits}) ?(?P<unit>{measure})(?P<half>)(?= )")
        self.bracketed = re.compile(rf"(?:x ?)?(?:{amount}(?: ?x)?|duzia)")

    def value(self, found: re.Match[str]) -> tuple[Decimal, str]:
        parts = found.groupdict()
        unit, times = self.units.get(parts["unit"], ("un", Decimal(1)))
        written = parts.get("number") or "1"
        if (unit == "g" or times < 1) and re.fullmatch(r"[1-9]\d?\.\d{3}", written):
            written = written.replace(".", "")  # nobody asks for a gram and a half
        return (self.number(written) + (Decimal("0.5") if parts["half"] else 0)) * times, unit

    def number(self, written: str) -> Decimal:
        """Adds up the terms of "1 1/2" or "duzentos e cinquenta"."""
        return sum(map(self._term, re.split(r" e |(?<=\d) ", written)), Decimal(0))

    def _term(self, written: str) -> Decimal:
        if written in self.words["numbers"]:
            return Decimal(str(self.words["numbers"][written]))
        above, _, below = written.replace(",", ".").partition("/")
        return round(Decimal(above) / Decimal(below), 3) if below else Decimal(above)

    def holds(self, container: str, item: str) -> bool:
        """Whether the word is a container here: "molho de coentros", but not "molho de soja"."""
        item = shadow(item)
        only = self.words["only_before"].get(container)
        if only and not item.startswith(tuple(only)):
            return False
        return not re.sub(r"^(para|p/) ?(o )?", "", item).startswith(
            tuple(self.words["not_before"].get(container, ()))
        )


_grammar = cache(_Grammar)


def is_amount(text: str) -> bool:
    """Whether these words are an amount and nothing more, like "2 latas"."""
    return bool(_grammar().bracketed.fullmatch(shadow(text)))


def split_amount(text: str) -> Wanted:
    """Take the amount off a lower-case line. A size that names the product stays in the item."""
    if times := _grammar().times.search(shadow(text)):
        count = _grammar().number(times[0].strip(" x*"))
        rest = (text[: times.start()] + text[times.end() :]).rstrip(" -:,")
        each = _leading(rest)
        if each and each.quantity is not None:
            return each._replace(quantity=each.quantity * count)
        return Wanted(rest, count, "un")
    return _leading(text) or _trailing(text) or Wanted(text)


def _leading(text: str) -> Wanted | None:
    grammar, letters = _grammar(), shadow(text)
    if grammar.name.match(letters):
        return None
    found = grammar.leading.fullmatch(letters) or grammar.leading_unit.fullmatch(letters)
    if not found:
        return None
    quantity, unit = grammar.value(found)
    item, counted = text[found.start("item") :], "number" in found.groupdict()
    if item.startswith("%"):
        return None
    if not grammar.holds(unit, item):
        return Wanted(text[found.start("unit") :], quantity, "un") if counted else None
    if not counted and found["unit"].endswith("s"):
        # "latas de atum" does not say how many
        return Wanted(item, None, unit) if unit in grammar.words["containers"] else None
    if unit not in MEASURES and (each := _leading(item)) and each.quantity is not None:
        if each.unit == "un":  # "2 caixas de 6 ovos"
            return each._replace(quantity=quantity * each.quantity)
        size = item.removesuffix(each.item).strip().removesuffix(" de")  # "2 latas de 400 g de"
        item = f"{each.item} {size}"
    return Wanted(item, quantity, unit)


def _trailing(text: str) -> Wanted | None:
    grammar, letters = _grammar(), shadow(text)
    found = grammar.trailing.search(letters) or grammar.inner.search(letters)
    if not found:
        found = grammar.trailing_unit.search(letters)
        if not found or not (found["half"] or found["unit"] == "duzia"):
            return None
    before = letters[: found.start()].split()
    if not any(letter.isalpha() for letter in letters[: found.start()]):
        return None
    quantity, unit = grammar.value(found)
    set_apart = found.groupdict().get("gap", " ") != " "
    if unit in MEASURES and before[0] in grammar.words["sized"]:
        return None
    if not set_apart and not found["unit"] and before[0] in grammar.words["in_sizes"]:
        return None
    if not set_apart and _names_the_product(found, before[-1], quantity, unit):
        return None
    item = text[: found.start()].removesuffix(" de") + text[found.end() :]
    return Wanted(item, quantity, unit)


def _names_the_product(found: re.Match[str], previous: str, quantity: Decimal, unit: str) -> bool:
    if found["unit"]:
        return unit == "rolo" or bool(re.fullmatch(r"\d+x|x", previous))  # "12 rolos", "6 x 1l"
    return (
        previous.rstrip(".") in _grammar().words["numbered"]
        or previous.startswith("n.")
        or not re.fullmatch(r"0|[1-9]\d?", found["number"])
        or quantity > _LARGEST_BARE_COUNT
    )
