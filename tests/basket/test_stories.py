import os

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from cabaz.agents import follow_ups
from cabaz.grocery import ownership
from cabaz.grocery.review import comparing
from tests.basket.stories import Story

SOAK_PARTS = 20


def tell(stories, **options):
    options |= {"stateful_step_count": 8, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(Story, settings=settings(max_examples=stories, **options))


def test_the_promises_hold_in_seeded_stories():
    tell(25)


@pytest.mark.soak
@pytest.mark.timeout(0)
@pytest.mark.parametrize("part", range(SOAK_PARTS))
def test_the_promises_hold_in_fresh_stories(part):
    stories = int(os.environ.get("STORIES", 10_000))
    tell(stories // SOAK_PARTS, derandomize=False, phases=[Phase.generate])


def claim_what_the_person_added(monkeypatch):
    answer = ownership._after_answer

    def taken_for_ours(claim, written, at):
        as_asked = written.quantity == claim.writing
        return answer(claim, written.but(outcome="done") if as_asked else written, at)

    monkeypatch.setattr(ownership, "_after_answer", taken_for_ours)


def reject_the_approved_cart_too(monkeypatch):
    for module in (ownership, follow_ups):
        monkeypatch.setattr(module, "amount_to_restore", lambda claim, **_: claim.theirs)


def approve_prices_never_shown(monkeypatch):
    rises = comparing.price_rises

    def only_for_lines_in_the_cart(seen, now):
        return [rise for rise in rises(seen, now) if seen.line(rise.subject).in_cart]

    for module in (comparing, follow_ups):
        monkeypatch.setattr(module, "price_rises", only_for_lines_in_the_cart)


@pytest.mark.faults
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("put_back", "complaint"),
    [
        (claim_what_the_person_added, "was lowered|not as the person left it"),
        (reject_the_approved_cart_too, "not as last approved"),
        (approve_prices_never_shown, "dearer than seen"),
    ],
)
def test_the_stories_catch_a_fault_that_is_put_back(monkeypatch, put_back, complaint):
    put_back(monkeypatch)
    with pytest.raises(AssertionError, match=complaint):
        tell(2000, phases=[Phase.generate], report_multiple_bugs=False)
