"""How long a need's purchases last, from their dates and from what the household has said."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

from cabaz.grocery.forecast.ledger import Purchase
from cabaz.grocery.rules import Rule

_RECENT_INTERVALS, _LONGEST_LONE_INTERVAL = 5, 120
_REMARKS_TO_HEED, _REMARK_DAYS, _REMARK_FACTOR = 3, 180, 1.25
_WEEK = 7


class Stock:
    def __init__(self, purchases: Sequence[Purchase], rules: Sequence[Rule], on: date) -> None:
        self.last = max(purchases, key=lambda purchase: purchase.order)
        self.age = (on - self.last.day).days
        self._on = on
        days = sorted({purchase.day for purchase in purchases})[-_RECENT_INTERVALS - 1 :]
        self._intervals = [(later - earlier).days for earlier, later in pairwise(days)]
        if len(self._intervals) == 1 and self._intervals[0] > _LONGEST_LONE_INTERVAL:
            self._intervals = []  # two occasions, and no habit
        remarks = [rule for rule in rules if rule.kind in ("still_have", "ran_out")]
        # Older remarks have had time to show in the purchases themselves.
        self._remarks = [rule for rule in remarks if (on - rule.on).days < _REMARK_DAYS]
        signs = [1 if rule.kind == "ran_out" else -1 for rule in self._remarks]
        self.pace: float = _REMARK_FACTOR ** sum(signs[-_REMARKS_TO_HEED:])
        self.lasts = round(median(self._intervals) / self.pace) if self._intervals else None

    @property
    def remark(self) -> Rule | None:
        """What the household said of the last purchase, while that still holds."""
        rule = self._remarks[-1] if self._remarks else None
        # Remarks are made in the review, so an order of the same day came after.
        if rule is None or (rule.on <= self.last.day and self._on > rule.on):
            return None
        expiry = rule.on + timedelta(max(_WEEK, (self.lasts or 0) // 2))
        return rule if rule.kind == "ran_out" or self._on < expiry else None

    @property
    def is_left(self) -> bool:
        return self.lasts is not None and self.age < 0.75 * self.lasts

    @property
    def is_plentiful(self) -> bool:
        """It has never been bought again so soon, and should last for weeks yet."""
        if self.lasts is None:
            return False
        soonest = min(self._intervals) / self.pace
        return self.age < 0.6 * soonest and self.lasts - self.age >= 3 * _WEEK

    @property
    def is_due(self) -> bool:
        """It is bought like clockwork, and its time has come."""
        if self.lasts is None or len(self._intervals) < 2:
            return False
        steady = max(self._intervals) <= 1.3 * min(self._intervals)
        return steady and 0.9 * self.lasts <= self.age <= 1.5 * self.lasts

    @property
    def is_overdue(self) -> bool:
        if self.lasts is None or len(self._intervals) < 2:
            return False
        return self.age >= max(1.5 * self.lasts, self.lasts + _WEEK)
