"""Regular expressions made from the phrases of `list_lines.toml`."""

import re
from functools import cache

from cabaz.grocery.language.amounts import any_of
from cabaz.grocery.vocabulary import vocabulary


@cache
def pattern(template: str) -> re.Pattern[str]:
    """A regular expression in which `<name>` stands for any phrase of that name.

    It matches text in lower case and without accents: see `amounts.shadow`.
    """
    phrases = vocabulary("list_lines")["phrases"]
    return re.compile(re.sub(r"(?<!P)<(\w+)>", lambda name: any_of(phrases[name[1]]), template))
