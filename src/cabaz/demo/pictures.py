"""A small drawing for each product, made of a shape from `pictures.toml`, a colour and a label."""

import tomllib
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

from cabaz.demo.catalogue import catalogue

_PLAIN_BAG = "bag sand"
_LETTER_WIDTH = 0.74
"""Of a bold capital, as a share of the font's size."""


@cache
def _artwork() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("pictures.toml").read_text("utf-8"))


def picture(pid: str) -> str:
    """Return a product's picture, as an SVG document that refers to nothing outside itself."""
    entry = catalogue().get(pid)
    shape_name, colour_name, *label = (entry.picture if entry else _PLAIN_BAG).split()
    shape, colour = _artwork()["shape"][shape_name], _artwork()["colour"][colour_name]
    dark = _mix(colour, "#1d1a24", 0.3)
    backdrop = _mix(_mix(colour, "#b9a888", 0.3), "#ffffff", 0.8)
    drawing = shape["svg"].format(main=colour, dark=dark, light=_mix(colour, "#ffffff", 0.45))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 120 120" width="240" height="240" '
        'stroke-linecap="round" stroke-linejoin="round">'
        f'<rect width="120" height="120" fill="{backdrop}"/>'
        '<ellipse cx="60" cy="104" rx="36" ry="4.5" opacity=".1"/>'
        f"{drawing}{_lettering(label[0], dark, *shape['label']) if label else ''}</svg>"
    )


def _lettering(text: str, colour: str, middle: int, room: int) -> str:
    """Return SVG text, stretched to a known width so that it fits in any font."""
    size = min(11, room / len(text) / _LETTER_WIDTH)
    return (
        f'<text x="60" y="{middle + size * 0.36:.1f}" text-anchor="middle" fill="{colour}" '
        f'font-family="sans-serif" font-weight="bold" font-size="{size:.1f}" '
        f'textLength="{size * len(text) * _LETTER_WIDTH:.1f}">{escape(text)}</text>'
    )


def _mix(colour: str, other: str, share: float) -> str:
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()
