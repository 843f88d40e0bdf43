"""The probability that each product is in the next shop.

Four simple estimates are pooled on the log-odds scale. The pool starts from fixed weights, so it
works from the first order on, and the household's own history then moves them.
"""

from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# For each input: its weight before any evidence, and how firmly that is held (1 / variance).
_PRIOR, _FIRMNESS = np.array(
    [
        (0.3, 20),  # constant
        (0.2, 10),  # how often it was bought in the last few shops
        (0.2, 10),  # how often over a longer time
        (0.3, 10),  # how often its need comes up, times its share of that need
        (0.4, 10),  # the chance that its need has run out by now, times that share
        (-0.5, 10),  # its need came up only once, and after the first shop: perhaps an occasion
        (-1.0, 2),  # a till-style name: the picker chose it, not the household
    ]
).T
_SHORT_MEMORY, _LONG_MEMORY, _CHOICE_MEMORY, _INTERVAL_MEMORY = 0.6, 0.85, 0.5, 0.8
_LESSON_MEMORY = 0.95
_FIRST_GAP_DAYS = 14


class Shops(NamedTuple):
    """A history as arrays, with a row for each shop and a column for each product."""

    days: Floats
    bought_on: Floats
    """The day of the purchase, or zero. A top-up makes it later than the day of its shop."""
    excused: Flags
    """Left out for that shop alone, which says nothing about the habit."""
    need: NDArray[np.intp]
    till_name: Flags


def probabilities(shops: Shops, today: float, pace: Floats) -> Floats:
    """`pace` is how much faster than in the past each need is used up."""
    evidence = _Evidence(shops)
    inputs, outcomes, weights = [], [], []
    for shop, day in enumerate(shops.days):
        if (asked := evidence.seen & ~shops.excused[shop]).any():
            inputs.append(evidence.inputs(day)[asked])
            outcomes.append(shops.bought_on[shop, asked] > 0)
            weights.append(np.full(asked.sum(), _LESSON_MEMORY ** (len(shops.days) - 1 - shop)))
        evidence.observe(shop)
    pool = _fit(*map(np.concatenate, (inputs, outcomes, weights))) if inputs else _PRIOR
    return _sigmoid(evidence.inputs(today, pace) @ pool)


class _Average:
    """One running mean for each column, in which old values fade."""

    def __init__(self, size: int, memory: float) -> None:
        self._memory = memory
        self._total, self.weight = np.zeros(size), np.zeros(size)

    def add(self, values: Floats | Flags, where: Flags) -> None:
        self._total = np.where(where, self._memory * self._total + values, self._total)
        self.weight = np.where(where, self._memory * self.weight + 1, self.weight)

    def mean(self, guess: float, worth: float) -> Floats:
        """Drawn towards a first guess that is worth so many observations."""
        return (self._total + guess * worth) / (self.weight + worth)


class _Evidence:
    """What was known before a shop. It reads the shops one by one, so it cannot look ahead."""

    def __init__(self, shops: Shops) -> None:
        products, needs = len(shops.need), shops.need.max() + 1
        self._shops = shops
        self._days: list[float] = []
        self.seen = np.zeros(products, bool)
        self._lately = _Average(products, _SHORT_MEMORY)
        self._often = _Average(products, _LONG_MEMORY)
        self._share = _Average(products, _CHOICE_MEMORY)
        self._need_rate = _Average(needs, _LONG_MEMORY)
        self._log_interval = _Average(needs, _INTERVAL_MEMORY)
        self._log_interval_squared = _Average(needs, _INTERVAL_MEMORY)
        self._times_met, self._last_met = np.zeros(needs), np.zeros(needs)

    def observe(self, shop: int) -> None:
        need, counts = self._shops.need, ~self._shops.excused[shop]
        bought = self._shops.bought_on[shop] > 0
        met_on = np.zeros_like(self._last_met)
        np.maximum.at(met_on, need, self._shops.bought_on[shop])
        met, known = met_on > 0, self._last_met > 0
        need_counts = np.bincount(need, ~counts) == 0

        self._lately.add(bought, counts)
        self._often.add(bought, counts)
        self._share.add(bought, counts & met[need])
        self._need_rate.add(met, known & need_counts)
        log_interval = np.log(np.maximum(met_on - self._last_met, 1))
        self._log_interval.add(log_interval, met & known)
        self._log_interval_squared.add(log_interval**2, met & known)
        self._times_met += met
        self._last_met = np.maximum(self._last_met, met_on)
        self.seen |= bought
        self._days.append(self._shops.days[shop])

    def inputs(self, day: float, pace: Floats | float = 1) -> Floats:
        need, share = self._shops.need, self._share.mean(0.1, worth=0.2)
        estimates = (
            self._lately.mean(0.1, worth=0.5),
            self._often.mean(0.1, worth=0.5),
            share * self._need_rate.mean(0.25, worth=1.5)[need],
            share * self._has_run_out(day, pace)[need],
        )
        log_odds = (np.log(estimate / (1 - estimate)) for estimate in estimates)
        one_off = (self._times_met == 1) & (self._last_met > self._days[0])
        return np.column_stack(
            [np.ones(len(need)), *log_odds, one_off[need], self._shops.till_name]
        )

    def _has_run_out(self, day: float, pace: Floats | float) -> Floats:
        """A renewal process with log-logistic intervals, in which a habit may also have ended."""
        gap = median(np.diff(self._days[-13:]).tolist() or [_FIRST_GAP_DAYS])
        centre = self._log_interval.mean(np.log(3 * gap), worth=0.3)
        weight, plain_mean = self._log_interval.weight, self._log_interval.mean(0, worth=1e-9)
        variance = self._log_interval_squared.mean(0, worth=1e-9) - plain_mean**2
        spread = np.sqrt((weight * variance + 1.5 * 0.6**2) / (weight + 1.5))

        def wanted_by(when: float) -> Floats:
            # A shop takes what runs out nearer to it than to the next one.
            days = np.maximum(when - self._last_met, 0) * pace + gap / 2
            return _sigmoid((np.log(days) - centre) / (spread * np.sqrt(3) / np.pi))

        alive = self._times_met / (self._times_met + 1)
        passed = np.where(self._last_met < self._days[-1], wanted_by(self._days[-1]), 0)
        chance: Floats = alive * (wanted_by(day) - passed) / (1 - alive * passed)
        return chance.clip(0.01, 0.95)


def _fit(inputs: Floats, outcomes: Floats, weights: Floats) -> Floats:
    """The most probable weights of a logistic regression under the prior, by Newton's method."""
    pool: Floats = _PRIOR
    for _ in range(25):
        chance = _sigmoid(inputs @ pool)
        slope = inputs.T @ (weights * (outcomes - chance)) - _FIRMNESS * (pool - _PRIOR)
        curvature = (inputs.T * (weights * chance * (1 - chance))) @ inputs + np.diag(_FIRMNESS)
        step = np.linalg.solve(curvature, slope)
        pool = pool + step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-4:
            break
    return pool


def _sigmoid(log_odds: Floats) -> Floats:
    chance: Floats = (1 + np.tanh(log_odds / 2)) / 2
    return chance
