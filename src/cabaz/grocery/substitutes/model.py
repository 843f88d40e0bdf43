"""Two logistic regressions over the evidence. `scripts/fit_substitutes.py` writes their weights."""

import math
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

Weights = Mapping[str, tuple[float, float]]
"""For "bias" and each measure, its weight towards `acceptable` and towards `unsuitable`."""


class Chances(NamedTuple):
    acceptable: float
    """That a household would be content to find it preselected."""
    unsuitable: float
    """That it is not even worth showing."""


def estimate(evidence: Mapping[str, float]) -> Chances:
    inputs = {"bias": 1, **evidence}
    weighed = [(weights()[name], value) for name, value in inputs.items() if name in weights()]
    totals = (sum(pair[outcome] * value for pair, value in weighed) for outcome in (0, 1))
    return Chances(*(1 / (1 + math.exp(-total)) for total in totals))


@cache
def weights() -> Weights:
    return tomllib.loads(files(__package__).joinpath("weights.toml").read_text(encoding="utf-8"))
