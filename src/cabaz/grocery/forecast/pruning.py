"""Cuts a forecast down to one order's worth of lines."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from cabaz.grocery.forecast.predictions import Forecast, Prediction
from cabaz.grocery.values import Value, reason

SUGGESTIONS = 30
"""How many are worth a person's glance."""
_LEAST_PROBABILITY = 0.1


class Draft(Value):
    """Each part has the most probable first."""

    draft: tuple[Prediction, ...]
    left_out: tuple[Prediction, ...]
    """The products of the last few orders that are not drafted."""
    suggestions: tuple[Prediction, ...]
    """All that are not drafted."""


def prune(forecast: Forecast, merge: int = 3) -> Draft:
    """`merge` is how many of the last orders are accounted for line by line."""
    candidates = list(_candidates(forecast))
    expected = sum(p.probability for p in forecast.predictions) + forecast.newcomers
    draft = candidates[: _best_length([p.probability for p in candidates], expected)]
    names = {prediction.line.name for prediction in draft}
    covering = {prediction.need: prediction.line.name for prediction in reversed(draft)}
    rest = [_undrafted(p, covering) for p in forecast.predictions if p.line.name not in names]
    return Draft(
        draft=tuple(draft),
        left_out=tuple(prediction for prediction in rest if prediction.orders_ago <= merge),
        suggestions=tuple(rest),
    )


def _candidates(forecast: Forecast) -> Iterator[Prediction]:
    """A replaced product may stand for its need, but never comes in beside a likelier one."""
    needs = set()
    for prediction in forecast.predictions:
        if prediction.probability < _LEAST_PROBABILITY:
            return
        if not prediction.held_back and not (prediction.replaced and prediction.need in needs):
            needs.add(prediction.need)
            yield prediction


def _best_length(chances: Sequence[float], expected: float) -> int:
    """The length with the best expected F1, given the expected size of the order."""
    scores = [hits / (length + expected) for length, hits in enumerate(accumulate(chances), 1)]
    return scores.index(max(scores)) + 1 if scores else 0


def _undrafted(prediction: Prediction, covering: dict[str, str]) -> Prediction:
    other = covering.get(prediction.need)
    if other and not prediction.held_back:
        return prediction.but(reason=reason("forecast.covered", name=other), at_home=False)
    return prediction.but(reason=prediction.against)
