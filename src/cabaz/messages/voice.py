"""Turns codes and reasons into sentences."""

import datetime as dt
import re
import tomllib
from decimal import Decimal
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import TYPE_CHECKING, Any, Literal
from zoneinfo import ZoneInfo

from cabaz.messages.details import detail_of

if TYPE_CHECKING:
    from cabaz.grocery.values import Reason

Language = Literal["pt", "en"]
_LOCALES = {"pt": "pt_PT", "en": "en_GB"}
_SUGGESTED = re.compile(
    r"cabaz(?= (?:answer|approve|cancel|doctor|login|pause|reject"
    r"|repair|resume|review|rules|runs?|schedule|stats|stop|undo)\b)"
)


def pick_language(wanted: str) -> Language:
    """The first language we speak in a locale name or an Accept-Language header."""
    for tag in wanted.lower().split(","):
        if tag.strip().startswith("pt"):
            return "pt"
        if tag.strip().startswith("en"):
            return "en"
    return "en"


@cache
def catalog(topic: str) -> dict[str, dict[Language, str]]:
    """The templates of one topic: the part of a code before its dot."""
    source = files("cabaz.messages") / "catalog" / f"{topic}.toml"
    return tomllib.loads(source.read_text("utf-8")) if source.is_file() else {}


class Voice(Formatter):
    def __init__(self, language: Language, program: str = "cabaz") -> None:
        """`program` opens each command that a sentence suggests, as in `cabaz --demo`."""
        self.language, self.program = language, program

    def __call__(self, code: str, /, **args: object) -> str:
        topic, _, name = code.partition(".")
        template = _SUGGESTED.sub(self.program, catalog(topic)[name][self.language])
        return self.vformat(template, (), args)

    def knows(self, code: str) -> bool:
        topic, _, name = code.partition(".")
        return name in catalog(topic)

    def say(self, reason: "Reason") -> str:
        return self(reason.code, **reason.args)

    def failure(self, code: str, message: str) -> str:
        """Word an error of the runtime. Its own English message serves where we have no better."""
        detail = detail_of(code, message)
        if self.knows(f"error.{code}"):
            return self(f"error.{code}", message=message, detail=detail)
        if self.knows(f"failure.{code}") and (self.language != "en" or not message):
            return self(f"failure.{code}", detail=detail)
        return message

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            one, many = format_spec.split("|")
            return (one if Decimal(str(value)) == 1 else many).replace("#", self.number(value))
        if format_spec == "say":
            return ", ".join(map(self, value.split()))
        if format_spec == "quoted":  # A failure is stored as a code and an English message.
            return "".join(f" ({part})" for part in re.findall("“(.*?)”", str(value)))
        if format_spec == "cause":
            return self.failure(value, "") or f"({value})"
        if format_spec in ("money", "number", "percent", "date", "day", "time"):
            return str(getattr(self, format_spec)(value))
        return format(value, format_spec)

    def money(self, amount: Decimal | float | str) -> str:
        """Always as the shop prints it, so that the two can be compared at a glance."""
        from babel.numbers import format_currency

        return format_currency(Decimal(str(amount)), "EUR", locale="pt_PT")

    def number(self, amount: Decimal | float | str) -> str:
        digits = f"{Decimal(str(amount)):.3f}".rstrip("0").rstrip(".")
        return digits.replace(".", ",") if self.language == "pt" else digits

    def percent(self, share: Decimal | float | str) -> str:
        return f"{float(share):.0%}"

    def date(self, when: dt.date | str) -> str:
        return self._calendar(when, "d 'de' MMMM" if self.language == "pt" else "d MMMM")

    def day(self, when: dt.date | str) -> str:
        return f"{self._calendar(when, 'EEEE')}, {self.date(when)}"

    def time(self, when: dt.datetime | str) -> str:
        return f"{_in_lisbon(when):%H:%M}"

    def _calendar(self, when: object, pattern: str) -> str:
        from babel.dates import format_date

        return format_date(_in_lisbon(when), pattern, locale=_LOCALES[self.language])


def _in_lisbon(when: object) -> dt.datetime:
    moment = dt.datetime.fromisoformat(str(when))
    return moment.astimezone(ZoneInfo("Europe/Lisbon")) if moment.tzinfo else moment
