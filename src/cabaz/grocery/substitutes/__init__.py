"""Substitutes for a product that is out of stock or too dear. docs/substitutes.md has the method.

Written rules (`differences`) say what is unsafe. A small learned model (`evidence`, `model`) says
how alike the rest are. `ranking` adds the household's rules and the price, and decides.
"""

from cabaz.grocery.substitutes.ranking import Offer, Ranking, cheaper_equivalents, rank
from cabaz.grocery.substitutes.searches import as_listed, queries

__all__ = ["Offer", "Ranking", "as_listed", "cheaper_equivalents", "queries", "rank"]
