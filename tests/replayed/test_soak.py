"""Seeded runs with mixed faults. Each goes on to its review, its approval and its undo."""

from random import Random

import pytest

from tests.replayed.trips import AWAITING, amounts

pytestmark = [pytest.mark.soak, pytest.mark.asyncio(loop_scope="module")]

CHANCES = {
    "lost-reply": (0.35, range(1, 6)),
    "silent-drop": (0.35, range(1, 6)),
    "lapse-after": (0.3, range(1, 6)),
    "lapse-keeps-tokens": (0.5, ["on"]),
    "person-edit": (0.3, range(1, 6)),
    "flaky": (0.3, [0.05, 0.15, 0.3]),
    "rate-limit": (0.05, [10, 15]),
    "stock-cap": (0.3, [2, 4, 5, 7]),
    "weighed": (0.4, ["pieces"]),
    "unavailable-add": (0.3, ["accept"]),
    "click-only": (0.04, ["on"]),
    "late-header": (0.2, ["on"]),
    "js-orders": (0.04, ["on"]),
    "slots": (0.2, ["redirect", "full", "login"]),
    "redirect-trap": (0.2, ["on", "form"]),
    "drift": (0.35, ["october", "renamed", "broken"]),
    "hostile-text": (0.2, ["on"]),
}
PAUSES = ["no-delivery-context", "challenge", "down"]


def draw(luck):
    drawn = {name: luck.choice(values) for name, (_, values) in CHANCES.items()}
    return {name: drawn[name] for name, (chance, _) in CHANCES.items() if luck.random() < chance}


async def finished(trip, shown, *statuses):
    """What a person does at a stop: deals with its cause, and resumes."""
    for _ in range(3):
        if shown["status"] in statuses:
            break
        trip.switch(" ".join(f"{name}=off" for name in ["flaky", *PAUSES]))
        trip.password = trip.replay.password
        shown = await trip.resume()
    assert shown["status"] in statuses, shown["warnings"]
    return shown


@pytest.mark.parametrize("seed", range(200))
async def test_no_wrong_cart_and_no_violation(signed_in, seed):
    trip, luck = signed_in, Random(seed)
    faults = draw(luck)
    if luck.random() < 0.15:
        faults[luck.choice(PAUSES)] = "on"
    if luck.random() < 0.3:
        trip.password = None
    trip.remembers_weighed(luck.choice(["kg", "pieces"]))
    for pid in luck.sample(sorted(trip.theirs), luck.randint(0, 2)):
        trip.takes_out(pid)
    trip.replay.post("fault", faults)
    print(faults, trip.theirs, trip.password)

    shown = await finished(trip, await trip.run(), AWAITING)
    state = trip.replay.state
    assert amounts(shown["lines"]) == state["cart"]
    right = right_cart(trip, faults, state)
    for pid in state["cart"].keys() | right.keys():
        held, wanted = state["cart"].get(pid, 0), trip.wanted.get(pid, 0)
        assert trip.theirs.get(pid, 0) <= held <= right.get(pid, 0), (pid, shown["warnings"])
        if held < wanted and pid not in edited(state):
            assert any(" wanted, but " in w and trip.word(pid) in w for w in shown["warnings"])
        assert held == right.get(pid, 0) or "flaky" in faults, (pid, shown["warnings"])

    verdict = luck.choice(["approve", "undo", None])
    if verdict == "undo":
        shown, right = await finished(trip, await trip.undo(), "undone"), trip.theirs
    elif verdict == "approve":
        seen, shown = shown, await finished(trip, await trip.approve(), "approved", AWAITING)
        if shown["status"] == AWAITING:  # A draft cut short had not got as far as the oil.
            assert any("sold out since" in said for said in shown["warnings"]), shown["warnings"]
            seen, shown = shown, await finished(trip, await trip.approve(), "approved")
        picks = {choice["pick"] for choice in seen["substitutions"]}
        trip.wanted |= {pid: n for pid, n in amounts(seen["draft"]).items() if pid in picks}
        right = right_cart(trip, faults, trip.replay.state)
    if verdict:
        state = trip.replay.state
        assert amounts(shown["lines"]) == state["cart"]
        assert state["cart"] == right | edited(state), shown["warnings"]
    assert len(state["guest_writes"]) <= 1


def edited(state):
    return {edit["pid"]: edit["after"] for edit in state["person_edits"]}


def right_cart(trip, faults, state):
    cap = faults.get("stock-cap", 1000)
    capped = {pid: min(n, cap * trip.catalogue[pid]["step"]) for pid, n in trip.wanted.items()}
    return capped | edited(state)
