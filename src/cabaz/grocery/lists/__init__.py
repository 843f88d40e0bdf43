"""The shopping list: from lines as people write them to products and quantities."""

from cabaz.grocery.language.lists import ListLine, ShoppingList, parse_line, parse_list
from cabaz.grocery.lists.matching import Match, match, names
from cabaz.grocery.lists.quantities import Amount, quantity_for, total_for
from cabaz.grocery.lists.searching import find_in_shop, search_query

__all__ = [
    "Amount",
    "ListLine",
    "Match",
    "ShoppingList",
    "find_in_shop",
    "match",
    "names",
    "parse_line",
    "parse_list",
    "quantity_for",
    "search_query",
    "total_for",
]
