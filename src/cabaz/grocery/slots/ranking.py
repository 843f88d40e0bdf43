"""Picks three slots worth a look, and says what each costs in money or convenience."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from cabaz.grocery.shop import Slot
from cabaz.grocery.slots.preference import DAY, Days, Hours, Preference, Window, read_preference
from cabaz.grocery.values import LISBON, BadInput, Reason, Value, reason

SHOWN = 3
_SEARCHED_DAYS = 62


class RankedSlot(Value):
    slot: Slot
    reason: Reason
    fits: bool


class SlotAdvice(Value):
    best: tuple[RankedSlot, ...] = ()
    note: Reason | None = None


class _Miss(NamedTuple):
    """How far a slot is from the preference. Smaller is better, field by field."""

    avoided: bool
    days: int
    minutes: int


def rank_slots(slots: Sequence[Slot], preference: str, now: datetime) -> SlotAdvice:
    try:
        wish = read_preference(preference)
        note = reason("slot.partly_read", words=wish.unread) if wish.unread else None
    except BadInput:
        wish, note = Preference(), reason("slot.ignored", text=preference[:80])
    coming = [slot for slot in slots if slot.start > now]
    free = [slot for slot in coming if slot.available]
    if not free:
        return SlotAdvice(note=reason("slot.all_full" if coming else "slot.none_offered"))

    today = now.astimezone(LISBON).date()
    miss = {slot: _miss(slot, wish, today) for slot in coming}

    def order(slot: Slot) -> tuple[object, ...]:
        when = slot.start.timestamp() * (-1 if wish.goal == "late" else 1)
        return (miss[slot], slot.price, when) if wish.goal == "cheap" else (miss[slot], when)

    ranked = sorted(free, key=order)
    fitting = [slot for slot in ranked if not any(miss[slot])]
    chosen = _varied(fitting, wish) + ranked[len(fitting) :]
    # A day that they ruled out is offered only when nothing else is left.
    chosen = [slot for slot in chosen if not miss[slot].avoided] or chosen
    if not fitting:
        full = any(not any(distance) for distance in miss.values())
        code = "slot.preferred_full" if full else "slot.none_fits"
        note = reason(code, text=preference, start=chosen[0].start.isoformat())
    best = (
        RankedSlot(slot=slot, reason=_why(slot, miss[slot], fitting), fits=slot in fitting)
        for slot in chosen[:SHOWN]
    )
    return SlotAdvice(best=tuple(best), note=note)


def _varied(fitting: list[Slot], wish: Preference) -> list[Slot]:
    """The best, then the best of other days, so that one busy day does not spoil all three."""
    if wish.goal != "cheap":
        cheapest = sorted(fitting, key=lambda slot: slot.price)[:1]
        return list(dict.fromkeys(fitting[: SHOWN - 1] + cheapest + fitting))
    best_of_day: dict[date, Slot] = {}
    for slot in fitting:
        best_of_day.setdefault(slot.start.astimezone(LISBON).date(), slot)
    soonest = sorted(fitting, key=lambda slot: slot.start)[:1]
    leaders = list(best_of_day.values())
    return list(dict.fromkeys(leaders[: SHOWN - 1] + soonest + leaders + fitting))


def _why(slot: Slot, miss: _Miss, fitting: list[Slot]) -> Reason:
    if miss.avoided:
        return reason("slot.ruled_out")
    if miss.days:
        return reason("slot.other_day_and_hour" if miss.minutes else "slot.other_day")
    if miss.minutes:
        return reason("slot.other_hour")
    extra = slot.price - min(other.price for other in fitting)
    if slot.start == min(other.start for other in fitting):
        return reason("slot.soonest", extra=extra) if extra else reason("slot.soonest_and_cheapest")
    return reason("slot.dearer", extra=extra) if extra else reason("slot.cheapest")


def _miss(slot: Slot, wish: Preference, today: date) -> _Miss:
    local = slot.start.astimezone(LISBON)
    start = local.hour * 60 + local.minute
    end = min(DAY, start + int((slot.end - slot.start).total_seconds()) // 60)

    def days_off(window: Window) -> int:
        return min((_days_off(local.date(), days, today) for days in window.days), default=0)

    def distance(window: Window) -> tuple[int, int]:
        return days_off(window), min((_minutes_off(start, end, h) for h in window.hours), default=0)

    def touches(hours: Hours) -> bool:
        if hours.loose or hours.start == hours.end:
            return not _minutes_off(start, end, hours)
        return start < hours.end and hours.start < end

    avoided = any(
        not days_off(window) and (not window.hours or any(map(touches, window.hours)))
        for window in wish.avoided
    )
    return _Miss(avoided, *min(map(distance, wish.wanted), default=(0, 0)))


def _days_off(day: date, days: Days, today: date) -> int:
    def holds(other: date) -> bool:
        ahead = (other - today).days
        return (
            ahead >= 0
            and (not days.weekdays or other.weekday() in days.weekdays)
            and days.ahead in (None, ahead)
            and days.weeks_ahead in (None, (ahead + today.weekday()) // 7)
            and days.day in (None, other.day)
            and days.month in (None, other.month)
        )

    near = (
        n for n in range(_SEARCHED_DAYS) for sign in (1, -1) if holds(day + timedelta(n * sign))
    )
    return next(near, _SEARCHED_DAYS)


def _minutes_off(start: int, end: int, hours: Hours) -> int:
    if hours.start == hours.end:  # "às 15h" is the slot that holds that moment
        return max(0, start - hours.start, hours.start - end + 1)
    if hours.loose:
        start = end = (start + end) // 2
    return max(0, hours.start - start) + max(0, end - hours.end)
