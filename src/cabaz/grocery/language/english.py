"""The shop speaks only Portuguese. This finds its words for everyday things named in English."""

import re

from cabaz.grocery.vocabulary import vocabulary


def with_shop_amount(words: str) -> str:
    """Rewords a leading amount, as in "two cans of tuna", for the reader of lists."""
    known = vocabulary("english")
    for english, ours in known["amounts"].items():
        words = re.sub(rf"(?i)^(?:{english})(?= )", ours, words)
    for english, ours in known["measures"].items():
        words = re.sub(rf"(?i)^([\d.,]+) ?(?:{english})\b", rf"\1 {ours}", words)
    return words


def in_shop_words(item: str) -> str:
    """Unchanged, unless the whole of it is one thing that we know in English."""
    things: dict[str, str] = vocabulary("english")["things"]
    said = item.lower()
    forms = (said, said.removesuffix("s"), said.removesuffix("es"), re.sub("ies$", "y", said))
    return next((things[form] for form in forms if form in things), item)
