"""The shop speaks only Portuguese. This finds its words for everyday things named in English."""

import re
from functools import lru_cache

from cabaz.grocery.vocabulary import vocabulary


def with_shop_amount(words: str) -> str:
    """Rewords a leading amount, as in "two cans of tuna", for the reader of lists."""
    known = vocabulary("english")
    for english, ours in known["amounts"].items():
        words = re.sub(rf"(?i)^(?:{english})(?= )", ours, words)
    if words[:1].isdigit():
        for english, ours in known["measures"].items():
            words = re.sub(rf"(?i)^([\d.,]+) ?(?:{english})\b", rf"\1 {ours}", words)
    return words


@lru_cache(maxsize=4096)
def in_shop_words(item: str) -> str:
    """Unchanged, unless all of it is English that we know: "frozen peas", "strawberry jam"."""
    words = item.lower().split()
    for start in range(min(len(words), 4)):
        if thing := _thing(" ".join(words[start:])):
            kinds = vocabulary("english")["kinds"]
            before = [kinds.get(word) or _thing(word) for word in words[:start]]
            return " ".join([thing, *filter(None, before)]) if all(before) else item
    return item


def _thing(said: str) -> str | None:
    things: dict[str, str] = vocabulary("english")["things"]
    forms = (said, said.removesuffix("s"), said.removesuffix("es"), re.sub("ies$", "y", said))
    return next((things[form] for form in forms if form in things), None)
