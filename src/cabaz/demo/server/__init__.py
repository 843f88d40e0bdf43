"""A `Store` served on loopback with the real shop's structure, for the real adapter to drive."""

from cabaz.demo.server._hosting import PracticeShop, practice_shop
from cabaz.demo.server._variant import Variant

__all__ = ["PracticeShop", "Variant", "practice_shop"]
