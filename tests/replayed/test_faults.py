"""Every fault of the replay shop, through the whole run."""

import re
from dataclasses import dataclass, field

import pytest

from tests.replayed.trips import AWAITING, amounts

pytestmark = pytest.mark.faults
in_one_loop = pytest.mark.asyncio(loop_scope="module")


@dataclass
class Outcome:
    says: tuple[str, ...] = ()
    """Words of each warning. There are no others."""
    cart: dict[str, float] = field(default_factory=dict)
    """Where the shop's cart differs from what was wanted."""
    slots: bool = True


NO_SLOTS = Outcome(("Could not read slots",), slots=False)
CAPPED = Outcome(
    ("8 wanted, but the cart has 4", "6 wanted, but the cart has 4", "but the cart has 1 kg"),
    {"yoghurt": 4, "milk": 4, "quince": 1},
)
REVIEWS = {
    "": Outcome(),
    "lost-reply=1": Outcome(),
    "lost-reply=3 weighed=pieces": Outcome(),
    "dropped-connection=1": Outcome(),
    "dropped-connection=3 weighed=pieces": Outcome(),
    "silent-drop=2": Outcome(),
    "silent-drop=1 stock-cap=4": CAPPED,
    "lapse-after=2": Outcome(),
    "lapse-after=2 lapse-keeps-tokens": Outcome(),
    "rate-limit=8": Outcome(),
    "stock-cap=4": CAPPED,
    "weighed=kg": Outcome(),
    "weighed=pieces": Outcome(),
    "unavailable-add=refuse": Outcome(),
    "unavailable-add=accept": Outcome(),
    "click-only": Outcome(("the page's own buttons",)),
    "late-header": Outcome(),
    "js-orders": Outcome(("opened in full",)),
    "pending-order": Outcome(
        ("minimum order",), {"milk": 2, "yoghurt": 0, "tuna": 0, "rice": 0, "quince": 0}
    ),
    "slots=redirect": NO_SLOTS,
    "slots=full": Outcome(("Every delivery slot is full",), slots=False),
    "slots=login": NO_SLOTS,
    "redirect-trap": NO_SLOTS,
    "redirect-trap=form": Outcome(),
    "drift=october": Outcome(),
    "drift=renamed": Outcome(("card.control", "cart.line", "cart.remove")),
    "drift=broken": Outcome(("its data was used",)),
    "drift=broken unavailable-add=accept": Outcome(("its data was used",)),
    "hostile-text": Outcome(),
}
STOPS = {
    "lapse-after=2": ("waiting", "signed_out", 2),
    "lapse-after=2 lapse-keeps-tokens": ("waiting", "signed_out", 2),
    "no-delivery-context": ("waiting", "no_delivery_context", 0),
    "challenge": ("waiting", "human_check", 0),
    "down": ("failed", "shop_down", 0),
}
"""With no password at hand: the status, its cause, and the writes stored by then."""
PERSON, FLAKY = "person-edit=2", "flaky=0.3"


def assert_truthful(trip, shown, cart):
    state = trip.replay.state
    assert state["cart"] == {pid: amount for pid, amount in cart.items() if amount}
    assert amounts(shown["lines"]) == state["cart"]
    assert len(state["guest_writes"]) <= 1
    assert (state["bot_trap"], state["booked_slot"]) == ([], None)


def test_no_fault_is_left_out(shared):
    table = (shared / "auchan/REPLAY.md").read_text("utf-8").partition("## Faults")[2]
    named = set()
    for switches in re.findall(r"^\|(`.*?`)\|", table, re.M):
        for name, optional, values in re.findall(r"`([a-z-]+)(\[?)=?([^`\]]*)", switches):
            words = re.findall(r"[a-z]+", values)
            named |= {f"{name}={word}" for word in words}
            named |= {name} if optional or not words else set()
    run = {re.sub(r"=[\d.]+", "", f) for f in " ".join([*REVIEWS, *STOPS, PERSON, FLAKY]).split()}
    assert len(named) > 20
    assert named - run == set()


@in_one_loop
@pytest.mark.parametrize("faults", REVIEWS)
async def test_the_review_tells_the_truth_about_a_right_cart(signed_in, faults):
    trip, outcome = signed_in, REVIEWS[faults]
    trip.switch(faults)
    shown = await trip.run()
    assert shown["status"] == AWAITING
    differences = {getattr(trip, name): amount for name, amount in outcome.cart.items()}
    assert_truthful(trip, shown, trip.wanted | differences)
    assert len(shown["warnings"]) == len(outcome.says), shown["warnings"]
    assert all(any(words in said for said in shown["warnings"]) for words in outcome.says)
    assert bool(shown["slots"]) == outcome.slots
    if faults == "pending-order":
        assert any("still on its way" in note for note in shown["notes"])
    else:
        assert [choice["pid"] for choice in shown["substitutions"]] == [trip.oil]


@in_one_loop
@pytest.mark.parametrize("faults", STOPS)
async def test_a_stop_names_its_cause_once_and_resume_does_the_rest(signed_in, faults):
    trip, (status, cause, writes) = signed_in, STOPS[faults]
    trip.password = None
    trip.switch(faults)
    shown = await trip.run()
    causes = [question["code"] for question in shown["questions"]] or [shown["error_code"]]
    assert (shown["status"], causes, len(shown["warnings"])) == (status, [cause], 1)
    state = trip.replay.state
    assert state["writes"] == writes
    # A cart that could not be read is never shown as read, or as it was before our writes.
    assert amounts(shown["lines"]) == (state["cart"] if shown["cart_read"] else {})
    if cause == "human_check":
        assert [entry["status"] for entry in trip.replay.get("log")].count(403) == 1

    trip.switch(" ".join(f"{fault.partition('=')[0]}=off" for fault in faults.split()))
    trip.password = trip.replay.password
    shown = await trip.resume()
    assert (shown["status"], shown["warnings"]) == (AWAITING, [])
    assert_truthful(trip, shown, trip.wanted)
    assert trip.replay.state["writes"] == 5


@in_one_loop
async def test_what_a_person_changes_meanwhile_is_kept_even_by_undo(signed_in):
    trip = signed_in
    trip.switch(PERSON)
    shown = await trip.run()
    edits = {edit["pid"]: edit["after"] for edit in trip.replay.state["person_edits"]}
    assert ["That change is kept" in said for said in shown["warnings"]] == [True, True]
    assert_truthful(trip, shown, trip.wanted | edits)
    assert_truthful(trip, await trip.undo(), trip.theirs | edits)


@in_one_loop
@pytest.mark.parametrize("nth", [1, 2, 3, 4, 5])
async def test_an_add_sent_twice_stays_ours_to_undo(signed_in, nth):
    trip = signed_in
    trip.switch(f"dropped-connection={nth}")
    assert_truthful(trip, await trip.run(), trip.wanted)
    assert_truthful(trip, await trip.undo(), trip.theirs)


@in_one_loop
async def test_a_flaky_shop_ends_with_the_right_cart(signed_in):
    trip = signed_in
    trip.switch(FLAKY)
    shown = await trip.run()
    assert shown["status"] == AWAITING
    assert_truthful(trip, shown, trip.wanted)
    assert 503 in {entry["status"] for entry in trip.replay.get("log")}


@in_one_loop
async def test_a_stale_memory_of_pieces_is_corrected_though_a_stock_cap_hides_it(signed_in):
    trip = signed_in
    trip.remembers_weighed("pieces")
    trip.put(trip.quince, 0.25)  # Its line tells the step, so five pieces are asked for at once.
    trip.switch("stock-cap=7")  # 1.75 kg, one step more than is wanted
    shown = await trip.run()
    assert_truthful(trip, shown, trip.wanted | {trip.yoghurt: 7})
    assert len(shown["warnings"]) == 1


@in_one_loop
async def test_later_runs_write_nothing(signed_in):
    trip = signed_in
    for _ in range(3):
        assert_truthful(trip, await trip.run(), trip.wanted)
        assert trip.replay.state["writes"] == 5
