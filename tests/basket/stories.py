"""Random stories of a household, its shop and its machine, judged by the shop alone.

They check two promises: a line is ours only if we sent it, and the screen is a promise.
"""

import asyncio
import contextvars
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

from hypothesis import note
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from cabaz.app.home import make_request
from cabaz.app.settings import Settings
from cabaz.basket import control, editing, rules, runs, verdicts
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.status import RESUMABLE, Status
from cabaz.basket.view import view_of
from cabaz.demo.catalogue import pid_of
from cabaz.demo.store import Faults
from cabaz.display.json_report import report_as_json
from cabaz.grocery.lists import parse_list
from cabaz.grocery.values import BadInput
from cabaz.runtime.testing import crash_at
from tests.basket.watched_shop import WatchedShop
from tests.households import Household, cart_of, english, small_store

ZERO = Decimal(0)
HABITS = {"milk": 6, "bananas": "1.2", "tuna": 4}
SHELVES = ("LEITE", "BANANA", "ATUM", "OVOS", "VINHO", "QUEIJO")
# In memory where the system has such a folder: a story commits hundreds of times.
FOLDER = "/dev/shm" if Path("/dev/shm").is_dir() else None

pids = st.sampled_from([pid_of(key) for key in (*HABITS, *HABITS, "milk-branded", "eggs", "wine")])
steps = st.sampled_from([0, 1, 2, 4, 6])
numbers = st.integers(0, 7)
lists = st.sampled_from([None, None, "2 ovos", "3 leite\nqueijo\nxyzzy", "0 atum\nbananas"])
faults = st.sampled_from(
    [
        *(
            {name: n}
            for name in ("lapse_after", "lost_reply", "dropped_connection")
            for n in (1, 2)
        ),
        {"silent_drop": 1},
        {"stock_cap": 3},
        {"no_delivery_context": True},
    ]
)
on_the_shop = st.one_of(
    st.tuples(st.just("set_line"), pids, steps),
    st.tuples(st.just("add_what_is_drafted"), pids),
    st.tuples(st.just("change_price"), numbers, st.sampled_from(["0.01", "1", "-0.1"])),
    st.tuples(st.just("change_stock"), numbers),
    st.sampled_from([("empty_cart",), ("check_out",)]),
)
mishaps = st.one_of(
    st.none(),
    st.tuples(st.just("meanwhile"), st.integers(1, 10), on_the_shop),
    st.tuples(st.just("just_before_the_write"), pids),
    st.one_of(
        st.tuples(st.just("fault"), faults),
        st.tuples(st.just("crash"), st.integers(1, 45)),
        st.tuples(st.sampled_from(["kill", "cancel"]), st.integers(1, 10)),
    ),
)
edits = st.one_of(
    st.tuples(st.just("set_amount"), pids, steps, st.sampled_from([None, "never", "still_have"])),
    st.tuples(st.just("pick"), numbers, numbers),
    st.tuples(st.just("take_back"), numbers),
    st.tuples(st.just("add_rule"), st.sampled_from(["atum", "leite", "vinho"])),
)


def when(*statuses):
    return precondition(lambda story: story.status in statuses)


class Story(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.loop = tempfile.TemporaryDirectory(dir=FOLDER), asyncio.Runner()
        self.we = Household(Settings(Path(self.folder.name)), small_store(HABITS, orders=2))
        self.store, self.process = self.we.store, AsyncExitStack()
        sold = self.store.products.items()  # A smaller shop is quicker to search.
        self.store.products = {pid: p for pid, p in sold if p.name.startswith(SHELVES)}
        self.status = self.seen = self.rejecting = None
        self.approving = False
        self.approval_tried = set()
        """Runs that may have written to the cart, even if they began as dry runs."""
        self.bought_under_the_draft = False
        self.new_cart()
        self.restart()

    def teardown(self):
        self.loop.run(self.process.aclose())
        self.loop.close()
        self.folder.cleanup()

    def restart(self):
        """A new process: only what was stored carries over."""
        self.loop.run(self.process.aclose())
        self.shop = self.we.shop = WatchedShop(self.store)
        self.home = self.loop.run(self.process.enter_async_context(self.we.open()))

    # What the judge knows, from the person and the shop.

    def new_cart(self):
        self.theirs = defaultdict(Decimal)
        """What the person last made each line, on the shop."""
        self.approved = {}
        self.in_doubt = {}
        """What a write that was cut short left, where that is not what it asked for."""
        self.edited = set()
        """Lines that the person gave an amount in a review, which may be below their own."""
        self.edited_early = set()
        """Those of them that were edited before a run had a draft."""
        self.untellable = defaultdict(set)
        """Amounts that nobody could tell from no change, or from a write that was cut short."""

    def set_line(self, pid, count):
        self.put(pid, count * (self.store.products[pid].step or Decimal(1)))

    def add_what_is_drafted(self, pid):
        self.put(pid, {pid_of(k): Decimal(n) for k, n in HABITS.items()}.get(pid, Decimal(1)))

    def put(self, pid, amount):
        held = self.store.quantity(pid)
        if amount != held and amount not in self.untellable[pid]:
            note(f"  the person makes {pid} {amount}")
            self.untellable[pid].add(held)
            self.store.edit_cart(pid, amount)
            self.theirs[pid] = self.approved[pid] = amount
            if pid not in self.edited_early or report(self.home).pack:
                self.edited.discard(pid)

    def empty_cart(self):
        for pid in list(self.store.cart):
            self.put(pid, ZERO)

    def check_out(self):
        if self.store.cart:
            self.store.place_order()
            self.new_cart()
            # A run that has yet to draft may draft for the new cart.
            self.bought_under_the_draft |= bool(latest_run_id(self.home) and report(self.home).pack)

    def a_product(self, number):
        """One that the person is likely to be looking at."""
        shown = report(self.home) if latest_run_id(self.home) else None
        wanted = [line.pid for line in shown.pack.wanted] if shown and shown.pack else []
        candidates = [*reversed(wanted), *map(pid_of, (*HABITS, "wine"))]
        return self.store.products[candidates[number % len(candidates)]]

    def change_price(self, number, by):
        product = self.a_product(number)
        self.store.set_price(product.pid, product.price + Decimal(by))

    def change_stock(self, number):
        product = self.a_product(number)
        self.store.set_stock(product.pid, available=not product.available)

    def act(self, name, *args):
        getattr(self, name)(*args)

    # Running a command, with whatever goes wrong on the way.

    def command(self, work, mishap):
        """Return the report if the command read the cart and ran to its end."""
        kind, *details = mishap or (None,)
        self.shop.last_read, written = None, len(self.store.writes)
        late_checkout, shown = not self.bought_under_the_draft, None

        async def attempt():
            task, outside = asyncio.create_task(work), contextvars.copy_context()
            if kind == "meanwhile":
                self.shop.at_moment(details[0], lambda: outside.run(self.act, *details[1]))
            elif kind == "just_before_the_write":
                self.shop.before_write_of(details[0], lambda: self.add_what_is_drafted(details[0]))
            elif kind in ("kill", "cancel"):
                self.shop.at_moment(details[0], task.cancel)
            with suppress(BadInput, asyncio.CancelledError):
                return await task

        self.store.faults = Faults(**details[0]) if kind == "fault" else Faults()
        with crash_at("after_commit", nth=details[0] if kind == "crash" else 0):
            shown = self.loop.run(attempt(), context=contextvars.copy_context())
        self.shop.forget_plans()
        self.writes = self.store.writes[written:]
        self.hindered, self.store.faults, self.store.lapsed = kind == "fault", Faults(), False
        for pid, change in self.shop.unanswered.items():
            self.untellable[pid] |= {change.before, change.quantity, self.store.quantity(pid)}
            self.untellable[pid] |= {ZERO} if change.quantity < change.before else set()
            if (held := self.store.quantity(pid)) not in (change.before, change.quantity):
                self.in_doubt[pid] = held
        assert late_checkout or not self.writes, "cabaz wrote into the cart after the bought one"
        if late_checkout and self.bought_under_the_draft and kind == "meanwhile":
            assert not self.store.cart, "a write was left in the cart after the bought one"
        self.read = self.shop.last_read
        if shown is None or self.shop.unanswered:
            self.restart()
        if kind == "cancel" and latest_run_id(self.home):
            control.cancel(self.home, None, by="phone")
        self.look_around()
        note(f"  {self.status}, wrote {self.writes}")
        assert not (shown and shown.run.error) or shown.run.error.code == "cart_was_bought"
        finished = shown and shown.status not in RESUMABLE and self.read
        return shown if finished and self.check_report(shown) else None

    def look_around(self):
        self.status = report(self.home).status if latest_run_id(self.home) else None
        for pid, amount in self.theirs.items():
            assert pid in self.edited or self.store.quantity(pid) >= amount, f"{pid} was lowered"

    def check_report(self, shown):
        """True if nothing has happened on the shop since the report's last read."""
        read = {line.product.pid: line.quantity for line in self.read.lines}
        assert cart_of(shown) == read, "the cart is misreported"
        if self.read != self.store.read_cart() or self.bought_under_the_draft:
            return False
        self.untellable.clear()
        printed = report_as_json(shown, english)
        self.said = " ".join([*printed["warnings"], *printed["total_changes"]])
        for result in view_of(shown).listed:
            assert result.outcome != "matched" or result.line.quantity
            assert not result.in_cart or self.store.quantity(result.line.pid)
        return True

    def check_cart_is(self, expected, what):
        for pid in {*expected, *self.store.cart}:
            if self.store.quantity(pid) not in (expected.get(pid, 0), self.in_doubt.get(pid)):
                product = self.store.products[pid]
                assert product.name in self.said, f"{pid} is not as {what}, and that is not said"
                assert what == "seen" or self.hindered or not product.available, f"{pid} stayed"

    def check_verdict(self, shown, seen=None):
        if shown.status == Status.APPROVED and seen:
            self.check_approval(shown, seen)
        elif shown.status in (Status.UNDONE, Status.PARTLY_UNDONE):
            if shown.run_id != self.rejecting:
                self.check_cart_is(self.theirs, "the person left it")
                assert shown.status == Status.UNDONE or self.said
        elif shown.status == Status.REJECTED and not shown.request.dry_run:
            self.check_cart_is(self.theirs | self.approved, "last approved")

    def check_approval(self, shown, seen):
        wanted = {line.pid: line for line in seen.pack.wanted}
        self.check_cart_is({pid: line.quantity for pid, line in wanted.items()}, "seen")
        for pid in wanted.keys() & self.store.cart.keys():
            product, price = self.store.products[pid], wanted[pid].product.price
            assert product.price <= price or not product.available, f"{pid} is dearer than seen"
            assert product.price == price or product.name in self.said
        hand_off = view_of(shown).hand_off
        assert hand_off.totals.cart == self.store.read_cart().total
        assert hand_off.totals.total == view_of(seen).totals.total or hand_off.total_changes

    def after_verdict(self, shown):
        if shown:
            self.check_verdict(shown, self.seen)
        if self.status == Status.APPROVED and self.approving:
            self.approved, self.approving = dict(self.store.cart), False
        elif self.status in (Status.UNDONE, Status.PARTLY_UNDONE) and shown:
            self.approved = {}

    # The story's steps.

    @initialize(before=st.lists(on_the_shop, max_size=2), text=lists, mishap=mishaps)
    def first_run(self, before, text, mishap):
        for action in before:
            self.act(*action)
        self.run(text, False, mishap)

    @rule(text=lists, dry_run=st.booleans(), mishap=mishaps)
    def run(self, text, dry_run, mishap):
        self.bought_under_the_draft = False
        request = make_request(self.home, text and parse_list(text), dry_run=dry_run)
        self.command(runs.prepare(self.home, request), mishap)
        assert not (dry_run and self.writes)

    @rule(actions=st.lists(on_the_shop, min_size=1, max_size=2), hours=st.sampled_from([0, 25, -3]))
    def time_passes(self, actions, hours):
        self.we.clock.advance(timedelta(hours=hours))
        for action in actions:
            self.act(*action)

    @when(Status.IN_REVIEW, Status.APPROVED, Status.INTERRUPTED, Status.WAITING)
    @rule(changes=st.lists(edits, min_size=1, max_size=3), priced=st.booleans())
    def edit(self, changes, priced):
        for change in changes:
            with suppress(BadInput):
                self.act(*change)
        self.status = report(self.home).status
        if priced:
            self.loop.run(editing.check_prices(self.home, None, by="phone"))

    def set_amount(self, pid, count, why):
        product = self.store.products[pid]
        from_an_old_order = product.but(price=product.price / 2, step=None, available=True)
        amount = count * (Decimal("0.35") if product.weighed else Decimal(1))
        why = None if count else why
        shown = editing.set_amount(self.home, None, from_an_old_order, amount, by="phone", why=why)
        self.edited.add(pid)
        self.edited_early |= set() if shown.pack else {pid}
        if shown.pack and not product.weighed and shown.pack.line(pid).product.available:
            assert shown.pack.quantity(pid) == amount, "an edit was accepted and not made"

    def pick(self, number, option):
        if (pack := report(self.home).pack) and pack.choices:
            choice = pack.choices[number % len(pack.choices)]
            pid = [None, *(each.product.pid for each in choice.options)][
                option % (len(choice.options) + 1)
            ]
            editing.pick(self.home, None, choice.key, pid, by="phone")
            self.edited |= {choice.subject} if choice.kind == "dearer" else set()

    def take_back(self, number):
        if log := report(self.home).edits:
            editing.take_back(self.home, None, log[number % len(log)].id, by="phone")

    def add_rule(self, words):
        rules.add_rule(self.home, "never", words)

    @when(Status.IN_REVIEW)
    @rule(mishap=mishaps)
    def approve(self, mishap):
        self.seen, self.approving = report(self.home), True
        self.approval_tried.add(self.seen.run_id)
        approval = verdicts.approve(self.home, None, version=self.seen.version, by="laptop")
        self.after_verdict(self.command(approval, mishap))

    @when(Status.IN_REVIEW)
    @rule(mishap=mishaps, reject=st.booleans())
    def refresh_or_reject(self, mishap, reject):
        shown = report(self.home)
        self.rejecting = shown.run_id if reject else None
        self.seen, self.approving = None, False
        verdict = verdicts.reject if reject else verdicts.refresh
        self.after_verdict(self.command(verdict(self.home, None, by="laptop"), mishap))
        had_written = shown.run_id in self.approval_tried or not shown.request.dry_run
        assert not self.writes or (reject and had_written)

    @precondition(lambda story: story.status not in (None, Status.UNDONE, Status.BOUGHT))
    @rule(mishap=mishaps)
    def undo(self, mishap):
        self.rejecting = self.seen = None
        self.approving = False
        self.after_verdict(self.command(verdicts.undo(self.home, None, by="laptop"), mishap))

    @when(Status.INTERRUPTED, Status.WAITING)
    @rule(mishap=mishaps)
    def resume(self, mishap):
        self.after_verdict(self.command(runs.resume(self.home), mishap))
