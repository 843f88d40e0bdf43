"""Ranks delivery slots by a preference in words. Nothing here can book one."""

from cabaz.grocery.slots.preference import Preference, read_preference
from cabaz.grocery.slots.ranking import RankedSlot, SlotAdvice, rank_slots

__all__ = ["Preference", "RankedSlot", "SlotAdvice", "rank_slots", "read_preference"]
