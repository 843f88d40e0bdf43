"""Reads "sábado de manhã" or "weekdays after 18:30" as days and hours."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Literal

from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, Value
from cabaz.grocery.vocabulary import vocabulary

MAX_LENGTH = 300
DAY = 24 * 60
_LEAP_YEAR = 2024

Goal = Literal["cheap", "soon", "late"]


class Days(Value):
    """The days for which all that is given holds."""

    weekdays: tuple[int, ...] = ()
    ahead: int | None = None
    weeks_ahead: int | None = None
    day: int | None = None
    month: int | None = None


class Hours(Value):
    """In minutes since midnight in Lisbon."""

    start: int = 0
    end: int = DAY
    loose: bool = False
    """A part of the day need only hold the middle of a slot."""


class Window(Value):
    """Any of these days, at any of these hours. None given means all."""

    days: tuple[Days, ...] = ()
    hours: tuple[Hours, ...] = ()


class Preference(Value):
    wanted: tuple[Window, ...] = ()
    avoided: tuple[Window, ...] = ()
    goal: Goal = "cheap"
    unread: str = ""
    """The words that meant nothing to us."""


Term = Days | Hours | str


def read_preference(text: str) -> Preference:
    if len(text) > MAX_LENGTH:
        raise BadInput("slot.too_long", limit=MAX_LENGTH)
    try:
        terms = list(_terms(fold(text).replace("–", "-")))
    except ValueError:
        raise BadInput("slot.no_such_time", text=text) from None
    unread = [term[1:] for term in terms if isinstance(term, str) and term.startswith("?")]
    goals: tuple[Goal, ...] = ("cheap", "soon", "late")
    asked = [goal for term in terms for goal in goals if term == goal]
    wanted, avoided = _windows(terms)
    if text.strip() and not (wanted or avoided or asked or "any" in terms):
        raise BadInput("slot.not_understood", text=text)
    return Preference(
        wanted=wanted, avoided=avoided, goal=next(iter(asked), "cheap"), unread=" ".join(unread)
    )


@cache
def _scanner() -> re.Pattern[str]:
    source = vocabulary("slots")
    words = source["words"]
    weekday = f"(?:{'|'.join(source['weekdays'])})(?:[ -]feiras?)?"
    month = f"(?:{'|'.join(source['months'])})"
    clock = (
        r"(?:\d\d?(?:[:h.]\d\d)? ?(?:h(?:oras?)?|[ap]m|da (?:manha|tarde|noite))?|meio[ -]dia|noon)"
        rf"(?! ?(?:{words['counted']})\b)"
    )
    kinds = {
        "date": rf"\d{{4}}-\d\d-\d\d|\d\d?/\d\d?(?:/\d{{2,4}})?|(?:dia )?\d\d?(?:st|nd|rd|th)? "
        rf"(?:de |of )?{month}(?: (?:de )?\d{{4}})?|{month} \d\d?(?:st|nd|rd|th)?"
        r"|dia \d\d?|\d\d?(?:st|nd|rd|th)",
        "span": rf"{weekday} ?(?:a|ate|to|through|-) ?{weekday}|entre {weekday} e {weekday}",
        "weekday": weekday,
        "ahead": "|".join(source["days_ahead"]),
        "in_days": r"(?:daqui a|dentro de|in) \d\d? (?:dias?|days?)",
        "count": rf"\d+ (?:{words['counted']})",
        **{name: words[name] for name in ("weekend", "this_week", "next_week", "workdays")},
        **{name: words[name] for name in ("cheap", "soon", "late")},
        "part": "|".join(source["parts_of_day"]),
        "between": rf"(?:from )?(?P<one>{clock}) ?(?:e as|{words['to']}) ?(?P<two>{clock})",
        "after": rf"(?:{words['after']}) (?P<since>{clock})",
        "before": rf"(?:{words['before']}) (?P<till>{clock})",
        "at": clock,
        **{name: words[name] for name in ("any", "not", "filler")},
        "unknown": r"\w+",
    }
    named = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items())
    return re.compile(rf"(?P<pause>[,;]|\b(?:mas|but)\b)|\b(?:{named})\b")


def _terms(text: str) -> Iterator[Term]:
    source = vocabulary("slots")
    for found in _scanner().finditer(text):
        said = found[0]
        match found.lastgroup:
            case "date":
                yield _date(said)
            case "span" | "weekday":
                days = [_index(word, source["weekdays"]) for word in re.findall(r"\w+", said)]
                first, *others = [day for day in days if day is not None]
                length = (others[-1] - first) % 7 if others else 0
                yield Days(weekdays=tuple((first + n) % 7 for n in range(length + 1)))
            case "ahead":
                table = source["days_ahead"]
                yield Days(ahead=next(n for words, n in table.items() if re.fullmatch(words, said)))
            case "in_days":
                yield Days(ahead=int(said.split()[-2]))
            case "weekend" | "workdays" as kind:
                yield Days(weekdays=(5, 6) if kind == "weekend" else (0, 1, 2, 3, 4))
            case "this_week" | "next_week" as kind:
                yield Days(weeks_ahead=int(kind == "next_week"))
            case "part":
                table = source["parts_of_day"]
                start, end = next(h for words, h in table.items() if re.fullmatch(words, said))
                if said == "tonight":
                    yield Days(ahead=0)
                yield Hours(start=int(start * 60), end=int(end * 60), loose=True)
            case "between":
                start, end = _minutes(found["one"]), _minutes(found["two"]) or DAY
                if end <= start < DAY / 2:  # "10 to 2"
                    end += DAY // 2
                yield Hours(start=start, end=end)
            case "after":
                yield Hours(start=_minutes(found["since"]))
            case "before":
                yield Hours(end=_minutes(found["till"]))
            case "at":
                yield Hours(start=_minutes(said), end=_minutes(said))
            case "unknown" | "count":
                yield f"?{said}"
            case kind if kind and kind != "filler":
                yield kind


def _index(word: str, patterns: list[str]) -> int | None:
    return next((n for n, pattern in enumerate(patterns) if re.fullmatch(pattern, word)), None)


def _date(said: str) -> Days:
    numbers = [int(number) for number in re.findall(r"\d+", said)]
    day, *rest = reversed(numbers) if "-" in said else numbers
    named = [_index(word, vocabulary("slots")["months"]) for word in said.split()]
    month = next((n + 1 for n in named if n is not None), rest[0] if rest else None)
    date(_LEAP_YEAR, 1 if month is None else month, day)  # raises for a day that no year has
    return Days(day=day, month=month)


def _minutes(clock: str) -> int:
    found = re.match(r"(\d+)(?:[:h.](\d\d))?", clock)
    hour, minute = (int(found[1]), int(found[2] or 0)) if found else (12, 0)
    # Nobody delivers at six in the morning, so "after 6" means the evening.
    if hour < 12 and (re.search("pm|tarde|noite", clock) or (0 < hour < 8 and "m" not in clock)):
        hour += 12
    if minute > 59 or hour * 60 + minute > DAY:
        raise ValueError(clock)
    return hour * 60 + minute


def _windows(terms: list[Term]) -> tuple[tuple[Window, ...], tuple[Window, ...]]:
    """Days and hours pair up in the order said: "sexta à tarde ou sábado" is two windows."""
    wanted: list[Window] = []
    avoided: list[Window] = []
    into, said = wanted, list[Days | Hours]()

    def close() -> None:
        if said:
            days = _narrow_days([term for term in said if isinstance(term, Days)])
            hours = _narrow_hours([term for term in said if isinstance(term, Hours)])
            into.append(Window(days=days, hours=hours))
            said.clear()

    for term, following in zip(terms, [*terms[1:], "pause"], strict=False):
        if isinstance(term, Days | Hours):
            if said and type(term) is type(said[0]) and type(term) is not type(said[-1]):
                close()
            said.append(term)
        elif term == "not" and following == "pause":  # "ao domingo não"
            into = avoided
            close()
            into = wanted
        elif term == "not" or (term == "pause" and into is avoided):
            close()
            into = avoided if term == "not" else wanted
        elif term == "pause" and len({type(one) for one in said}) > 1:
            close()
    close()
    return tuple(wanted), tuple(avoided)


def _narrow_days(days: list[Days]) -> tuple[Days, ...]:
    """Makes one day of "sábado da próxima semana"."""
    week = next((one.weeks_ahead for one in days if one.weeks_ahead is not None), None)
    others = [one.but(weeks_ahead=week) for one in days if one.weeks_ahead is None]
    if len(others) == 2 and others[0].weekdays and others[1].day:  # "sábado, dia 17"
        return (others[1],)
    return tuple(others or days)


def _narrow_hours(hours: list[Hours]) -> tuple[Hours, ...]:
    """Makes one stretch of "depois das 14 e antes das 18", but not of "de manhã ou à noite"."""
    if len(hours) < 2 or all(one.loose for one in hours):
        return tuple(hours)
    start, end = max(one.start for one in hours), min(one.end for one in hours)
    return (Hours(start=start, end=end),) if start <= end else tuple(hours)
