from datetime import UTC, datetime, timedelta

import pytest

from cabaz.grocery.shop import Slot
from cabaz.grocery.slots import SlotAdvice, rank_slots, read_preference
from cabaz.grocery.values import LISBON, BadInput
from cabaz.messages import Voice

WEDNESDAY = datetime(2026, 12, 30, 8, tzinfo=LISBON)


def week(first=WEDNESDAY):
    """Two-hour slots from 10:30 to 22:30, dearer on the first day and cheaper on the sixth."""
    starts = (
        (day, first.replace(hour=hour, minute=30) + timedelta(day))
        for day in range(7)
        for hour in range(10, 22, 2)
    )
    fees = {0: 7, 5: 4}
    return [
        Slot(id=f"{at:%a %H}", start=at, end=at + timedelta(hours=2), price=fees.get(day, 6))
        for day, at in starts
    ]


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("", "Mon 10"),
        ("o mais barato", "Mon 10"),
        ("o mais cedo possível", "Wed 10"),
        ("sábado de manhã", "Sat 10"),
        ("weekdays after 18:30", "Mon 18"),
        ("amanhã à noite", "Thu 18"),
        ("2 janeiro", "Sat 10"),
        ("não à segunda", "Thu 10"),
        ("segunda não", "Thu 10"),
        ("sexta à tarde ou sábado", "Fri 12"),
        ("quinta à noite ou segunda de manhã", "Mon 10"),
        ("entre as 14h e as 18h", "Mon 14"),
        ("fim de semana, mas não de manhã", "Sat 12"),
        ("dia 3 às 15h", "Sun 14"),
        ("Saturday 4-7pm", "Sat 16"),
    ],
)
def test_preferences(words, best):
    advice = rank_slots(week(), words, WEDNESDAY)
    assert (advice.best[0].slot.id, advice.best[0].fits, advice.note) == (best, True, None)
    assert all(Voice("pt").say(ranked.reason) for ranked in advice.best)


def test_three_that_differ():
    best = rank_slots(week(), "", WEDNESDAY).best
    assert [ranked.slot.id for ranked in best] == ["Mon 10", "Thu 10", "Wed 10"]


def test_tomorrow_is_lisbons_tomorrow():
    slots = [
        slot.but(start=slot.start.astimezone(UTC), end=slot.end.astimezone(UTC))
        for slot in week(datetime(2026, 7, 4, tzinfo=LISBON))
    ]
    now = datetime(2026, 7, 3, 23, 30, tzinfo=UTC)
    best = rank_slots(slots, "Amanhã 10:30 - 12:30", now).best[0]
    assert (best.slot.start, best.fits) == (datetime(2026, 7, 5, 10, 30, tzinfo=LISBON), True)


def test_the_trade_off_when_the_wanted_slot_is_full():
    slots = [slot.but(available=slot.id != "Sat 10") for slot in week()]
    advice = rank_slots(slots, "sábado de manhã", WEDNESDAY)
    assert not any(ranked.fits for ranked in advice.best)
    assert Voice("en").say(advice.note).endswith("The closest is Saturday, 2 January at 12:30.")
    assert SlotAdvice.model_validate_json(advice.model_dump_json()) == advice


def test_notes():
    full = [slot.but(available=False) for slot in week()]
    assert rank_slots(full, "", WEDNESDAY).note.code == "slot.all_full"
    assert rank_slots(week(), "xpto", WEDNESDAY).note.code == "slot.ignored"
    assert rank_slots(week(), "sábado xpto", WEDNESDAY).note.args == {"words": "xpto"}


@pytest.mark.parametrize("words", ["xpto", "31 de fevereiro", "depois das 25h", "sábado " * 50])
def test_refused(words):
    with pytest.raises(BadInput) as refusal:
        read_preference(words)
    assert "“" in Voice("en").say(refusal.value.reason)  # it gives an example
