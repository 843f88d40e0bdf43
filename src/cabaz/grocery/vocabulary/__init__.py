"""The words of the shop and the kitchen, kept as TOML files apart from the logic that uses them."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def vocabulary(name: str) -> dict[str, Any]:
    """The contents of `<name>.toml` in this package. Read once and shared, so never change it."""
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
