"""Names, numbers and dates as people and spreadsheets write them. A bad one is a ValueError."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON

MAX_NAME_LENGTH = 300
MAX_NUMBER = 10**6

_NUMBER = re.compile(
    r"(?:x|€|eur)?(\d{0,6}[.,]?\d{1,15}(?:e[+-]?0?\d)?)(?:x|€|eur(?:os?)?|un(?:id)?\.?|kg)?"
)
_THOUSANDS = re.compile(r"(?<=\d)(?:\.(?=\d{3},)|,(?=\d{3}\.))")
_YEAR_FIRST = re.compile(r"(\d{4})([-/. ]?)(\d{1,2})\2(\d{1,2})(?!\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d{2})(?![\d:])")
_MONTHS = "jan fe[vb] mar a[bp]r ma[iy] jun jul a(?:go|ug) se[tp] o[uc]t nov de[zc]"
_CLOCK = re.compile(r"(\d{1,2})[:h](\d{2})(?::(\d{2}))?\s*([ap]m)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_YEARS = range(1990, 2200)
_NOON = time(12)


@lru_cache(maxsize=4096)
def read_name(text: str) -> str:
    """Return a name with plain spaces and composed accents, which copying may have changed."""
    return re.sub(r"[\s\0]", " ", unicodedata.normalize("NFC", text).replace("\u200b", "")).strip()


@lru_cache(maxsize=4096)
def read_number(text: str) -> Decimal:
    """Parse a number. A lone comma or point is the decimal mark, never a thousands separator."""
    match = _NUMBER.fullmatch(_THOUSANDS.sub("", "".join(text.lower().split())))
    if match is None or (number := Decimal(match[1].replace(",", "."))) >= MAX_NUMBER:
        raise ValueError(text)
    return number


def is_month_first(dates: Iterable[str]) -> bool:
    """True if some date can only be month first, and none can only be day first."""
    parts = [(int(m[1]), int(m[2])) for text in dates if (m := _YEAR_LAST.match(text))]
    return any(second > 12 for _, second in parts) and all(first <= 12 for first, _ in parts)


def read_moment(text: str, *, month_first: bool = False) -> datetime:
    """Parse a date and time. Without a zone it is Lisbon's, and without a time it is noon."""
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d", text) and not text.lower().endswith("m"):
        moment = datetime.fromisoformat(re.sub(r" (\d):", r" 0\1:", text))
    else:
        moment = datetime.combine(_day(fold(text), month_first), _time(text.lower()))
    return check_year(moment if moment.tzinfo else moment.replace(tzinfo=LISBON))


def check_year(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(moment)
    return moment


def _day(text: str, month_first: bool) -> date:
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(serial[1]))
    if match := _YEAR_FIRST.match(text):
        return date(int(match[1]), int(match[3]), int(match[4]))
    if match := _YEAR_LAST.match(text):
        day, month, year = map(int, match.groups())
        if month_first:
            day, month = month, day
    else:
        (month,) = (n for n, name in enumerate(_MONTHS.split(), 1) if re.search(rf"\b{name}", text))
        day, year = map(int, re.findall(r"\d{1,4}", _CLOCK.sub("", text)))
    return date(year + 2000 if year < 100 else year, month, day)


def _time(text: str) -> time:
    if (clock := _CLOCK.search(text)) is None:
        return _NOON
    hour = int(clock[1]) % 12 + 12 * (clock[4] == "pm") if clock[4] else int(clock[1])
    return time(hour, int(clock[2]), int(clock[3] or 0))
