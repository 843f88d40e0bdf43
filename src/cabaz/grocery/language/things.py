"""Parts what a sentence speaks of into single things, each read as a line of a list is."""

import re

from cabaz.grocery.language.amounts import split_amount
from cabaz.grocery.language.english import in_shop_words, with_shop_amount
from cabaz.grocery.language.lists import ListLine, parse_line
from cabaz.grocery.language.splitting import split_things

_ARTICLE = r"(?:the|some|any|also|an|d?[oa]s?|de|uns|umas|tamb[eé]m) "
# A sentence has articles, which show where a thing begins even when its name is unknown.
_BEFORE_ANOTHER = re.compile(
    rf",? (?:nem|and|or) |,? e (?={_ARTICLE})|, (?=the |[oa]s? (?!d[eoa]s? |mais |que ))",
    re.IGNORECASE,
)


def read_things(words: str) -> list[ListLine]:
    """Return a line for each thing in words like "2 leites, o arroz e as bananas"."""
    parts = (thing for part in _BEFORE_ANOTHER.split(words) for thing in split_things(_bare(part)))
    lines = (_as_product(parse_line(_bare(part))) for part in parts)
    return [line.but(item=in_shop_words(line.item)) for line in lines if line.item]


def _as_product(line: ListLine) -> ListLine:
    """On a list a dish asks for its ingredients. In "só 2 lasanhas de atum" it is a ready meal."""
    if line.kind != "dish":
        return line
    item, quantity, unit = split_amount(line.item or "")
    return line.but(kind="product", item=item, quantity=quantity, unit=unit)


def _bare(words: str) -> str:
    """Return the words without their article, and with an English amount in figures."""
    counted = with_shop_amount(words := words.strip())
    if counted == words:
        counted = with_shop_amount(re.sub(rf"(?i)^(?:{_ARTICLE})+", "", words))
    return re.sub(r"(?i)^(\d+) of (?:the )?", r"\1 ", counted)
