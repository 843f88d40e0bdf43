"""Reads what makes a shop unlike the usual one: "só a lista", "for four weeks", "we are away"."""

import re
from decimal import Decimal

from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.cues import count_in
from cabaz.grocery.period import Plan
from cabaz.grocery.vocabulary import vocabulary

_DAYS = {"dia": 1, "day": 1, "sem": 7, "wee": 7, "qui": 14, "for": 14, "mes": 30, "mon": 30}


def read_plan(text: str) -> tuple[Plan, str]:
    """Return the plan that the text states, and the rest of the text."""
    patterns, plan = vocabulary("phrases")["plans"], Plan()

    def take(name: str) -> re.Match[str] | None:
        nonlocal text
        pattern = patterns[name].replace("<period>", patterns["period"])
        if found := re.search(rf"\b(?:{pattern})\b", shadow(text).lower()):
            text = f"{text[: found.start()]} {text[found.end() :]}"
        return found

    if take("away"):
        plan = plan._replace(away=True, days_away=_days(take("for_how_long")))
    elif lasting := take("lasting"):
        plan = plan._replace(days=_days(lasting))
    if take("top_up"):
        plan = plan._replace(top_up=True)
    return plan, " ".join(text.split()).strip(" ,")


def _days(period: re.Match[str] | None) -> int | None:
    if period is None:
        return None
    count = count_in(period["count"] or "") or Decimal(1)
    return round(count * _DAYS[period["unit"][:3]])
