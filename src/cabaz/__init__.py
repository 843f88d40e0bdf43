"""Prepares a household's Auchan.pt cart and stops for approval."""

__version__ = "0.1.0"
