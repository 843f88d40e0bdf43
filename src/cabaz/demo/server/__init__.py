"""A `Store` served on loopback with the real shop's structure, for the real adapter to drive."""

from cabaz.demo.server._hosting import PracticeShop, practice_shop

__all__ = ["PracticeShop", "practice_shop"]
