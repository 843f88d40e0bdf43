"""Forecasts each past order from those before it, beside the simple habits that we must beat."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from cabaz.grocery.forecast.ledger import is_purchase, real_orders
from cabaz.grocery.forecast.predictions import predict
from cabaz.grocery.forecast.pruning import SUGGESTIONS, prune
from cabaz.grocery.needs import need_of
from cabaz.grocery.orders import Order
from cabaz.grocery.values import BadInput, Value

_WARM_UP, _MOST_SCORED = 9, 100
_RECENCY = 0.85
_BINS = 10


class Accuracy(Value):
    """Means over the orders."""

    lines: float
    precision: float
    recall: float
    f1: float
    edits: float
    """Lines to remove plus lines to add."""
    edit_ratio: float | None
    """Edits over those of merging the last three orders; None if that needed none."""


class Backtest(Value):
    first_order: int
    last_order: int
    by_name: dict[str, Accuracy]
    by_need: dict[str, Accuracy]
    coverage: float
    """The share of an order found in the draft or the suggestions."""
    calibration_error: float
    exact_quantities: float
    """Among the drafted products that were bought."""


class _Trial(NamedTuple):
    bought: set[str]
    drafts: dict[str, set[str]]
    coverage: float
    chances: list[tuple[float, bool]]
    quantities: list[bool]


def backtest(orders: Sequence[Order]) -> Backtest:
    """Scores from the tenth order on, or the later half of a short history; at most 100."""
    real = real_orders(orders)
    if len(real) < 2:
        raise BadInput("history.too_short")
    first = max(min(_WARM_UP, len(real) // 2), len(real) - _MOST_SCORED)
    trials = [_trial(real[:place], real[place]) for place in range(first, len(real))]
    return Backtest(
        first_order=first + 1,
        last_order=len(real),
        by_name=_accuracies(trials, str),
        by_need=_accuracies(trials, need_of),
        coverage=fmean(trial.coverage for trial in trials),
        calibration_error=_calibration_error([pair for t in trials for pair in t.chances]),
        exact_quantities=fmean([right for t in trials for right in t.quantities] or [0]),
    )


def _trial(past: Sequence[Order], order: Order) -> _Trial:
    bought = {line.name: line.quantity for line in order.lines if is_purchase(line)}
    baskets = [{line.name for line in o.lines if is_purchase(line)} for o in past]
    forecast = predict(past, order.day)
    draft = prune(forecast)
    ours = {p.line.name: p.line.quantity for p in draft.draft}
    shown = {*ours, *(p.line.name for p in draft.suggestions[:SUGGESTIONS])}
    return _Trial(
        bought=set(bought),
        drafts={
            "cabaz": set(ours),
            "recency_frequency": _most_frequent(baskets, _RECENCY),
            "top_frequency": _most_frequent(baskets, 1),
            "merge_last_3": set().union(*baskets[-3:]),
            "last_order": baskets[-1],
        },
        coverage=len(shown & bought.keys()) / len(bought),
        chances=[(p.probability, p.line.name in bought) for p in forecast.predictions],
        quantities=[ours[name] == bought[name] for name in ours if name in bought],
    )


def _most_frequent(baskets: Sequence[set[str]], memory: float) -> set[str]:
    """An average order's worth of names. Ties go to the more recent, then by name."""
    weights: dict[str, float] = defaultdict(float)
    for age, basket in enumerate(reversed(baskets)):
        for name in sorted(basket):
            weights[name] += memory**age
    size = round(fmean(map(len, baskets)))
    return {name for name, _ in Counter(weights).most_common(size)}


def _accuracies(trials: Sequence[_Trial], key: Callable[[str], str]) -> dict[str, Accuracy]:
    pairs = {
        method: [(set(map(key, t.drafts[method])), set(map(key, t.bought))) for t in trials]
        for method in trials[0].drafts
    }
    edits = {method: fmean(len(draft ^ real) for draft, real in pairs[method]) for method in pairs}
    return {
        method: Accuracy(
            lines=fmean(len(draft) for draft, _ in results),
            precision=fmean(len(draft & real) / max(1, len(draft)) for draft, real in results),
            recall=fmean(len(draft & real) / len(real) for draft, real in results),
            f1=fmean(2 * len(draft & real) / (len(draft) + len(real)) for draft, real in results),
            edits=edits[method],
            edit_ratio=edits[method] / edits["merge_last_3"] if edits["merge_last_3"] else None,
        )
        for method, results in pairs.items()
    }


def _calibration_error(chances: Sequence[tuple[float, bool]]) -> float:
    """The mean distance between probability and frequency, in ten bins of equal width."""
    excess = [0.0] * _BINS
    for chance, happened in chances:
        excess[min(int(chance * _BINS), _BINS - 1)] += chance - happened
    return sum(map(abs, excess)) / len(chances)
