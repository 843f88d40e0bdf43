"""Measures of how well cabaz shops."""
