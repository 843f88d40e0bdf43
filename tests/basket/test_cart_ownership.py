"""Whatever the household, the shop and the machine do, in any order, the promises hold.

`STORIES=500 pytest tests/app/test_cart_ownership.py` tells more stories.
"""

import os
from collections import defaultdict
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from random import Random

import pytest

from cabaz.basket import editing, verdicts
from cabaz.basket.report import report
from cabaz.demo.catalogue import pid_of
from cabaz.demo.store import Faults
from cabaz.grocery.values import BadInput
from cabaz.runtime.testing import crash_at
from tests.households import cart_of, small_store, warnings

AWAITING = "awaiting-user-approval"
HABITS = {"milk": 6, "bananas": "1.2", "tuna": 4}
KEYS = [*HABITS, *HABITS, "milk-branded", "eggs", "wine"]
LISTS = [None, None, "2 ovos", "3 leite\nqueijo\nxyzzy", "0 atum\nbananas\nbananas"]
ODDS = {"run": 3, "rerun": 1, "dry_run": 1, "resume": 2, "approve": 4, "refresh": 2, "undo": 2}
ODDS |= {"edit": 4, "pick": 3, "take_back": 1, "change_on_shop": 4, "place_order": 0.7}
ODDS |= {"stock": 4, "price": 1, "fault": 1.5, "wait": 0.5}


class Story:
    """Acts at random, and keeps its own account of what is the person's."""

    def __init__(self, we, seed):
        self.we, self.store, self.luck = we, we.store, Random(seed)
        self.told, self.text = [], None
        self.asked_for = defaultdict(Decimal, {pid_of(k): Decimal(n) for k, n in HABITS.items()})
        listed = {"eggs": 1, "eggs-six": 1, "milk-branded": 3}
        self.asked_for |= {pid_of(key): Decimal(amount) for key, amount in listed.items()}
        self.stand_ins, self.drafted_before_order = set(), False
        self.new_cart()

    def new_cart(self):
        self.theirs, self.edited, self.unnoticed = {}, set(), set()

    async def step(self, act):
        self.told.append(act)
        self.we.clock.advance(1)
        with suppress(BadInput):
            await getattr(self, act)()
        for pid, amount in self.theirs.items():
            assert pid in self.edited or self.store.quantity(pid) >= amount, f"{pid} was lowered"
        for pid, amount in self.store.cart.items():
            assert pid in self.stand_ins or amount <= self.asked_for[pid], f"nobody asked for {pid}"

    def tell(self, *details):
        self.told[-1] += f" {details}"

    async def at_the_shop(self, work, *, may_crash=True):
        """The report, unless the work was cut short."""
        point = self.luck.choice(["after_commit"] * 3 + ["before_effect", "after_effect"])
        nth = self.luck.randint(1, 40 if point == "after_commit" else 4)
        written, shown = len(self.store.writes), None
        try:
            with crash_at(point, nth=nth if may_crash and self.luck.random() < 0.25 else 0):
                shown = await work
        finally:
            self.tell(shown.status if shown else "cut short", self.store.writes[written:])
            assert not (self.drafted_before_order and self.store.writes[written:]), "bought"
            self.store.lapsed = False
        async with self.we.open() as home:
            assert not list(home.runtime.trace(report(home).run.id, error_code="unexpected"))
        if shown and shown.status == "failed":
            assert shown.run.error.code == "cart_was_bought"
        elif shown and shown.status != "waiting":
            self.check(shown)
            return shown
        return None

    def check(self, shown):
        if not self.told[-1].startswith("resume"):  # which may come after the last read
            self.unnoticed.clear()
        reported = cart_of(shown)
        for pid in {*reported, *self.store.cart} - self.unnoticed:
            assert reported.get(pid) == self.store.cart.get(pid), f"{pid} is misreported"
        said, pack = warnings(shown), shown.pack
        if shown.status == "undone":
            expected = self.theirs
        elif shown.status == "approved":
            expected = {line.pid: line.target for line in pack.lines}
        else:
            assert [entry.text for entry in pack.entries] == (self.text or "").splitlines()
            for entry in pack.entries:
                assert entry.outcome != "matched" or pack.line(entry.pid)
                assert entry.outcome != "question" or pack.choice(entry.choice_key)
            return
        for pid in {*expected, *self.store.cart} - self.unnoticed:
            if self.store.quantity(pid) != expected.get(pid, 0):
                assert self.store.products[pid].name in said, f"{pid} differs in silence"
                hindered = self.store.faults.stock_cap or not self.store.products[pid].available
                assert hindered or shown.status == "approved", f"{pid} was not undone"

    async def run(self, *, same_list=False, dry_run=False, may_crash=True):
        self.text = self.text if same_list else self.luck.choice(LISTS)
        self.tell(self.text)
        self.drafted_before_order = False
        return await self.at_the_shop(self.we.run(self.text, dry_run=dry_run), may_crash=may_crash)

    async def rerun(self):
        self.store.faults = Faults(stock_cap=self.store.faults.stock_cap)
        await self.run(may_crash=False)
        approved = self.luck.random() < 0.5 and await self.approve(may_crash=False)
        written = len(self.store.writes)
        await self.run(same_list=True, may_crash=False)
        if approved and approved.status == "approved":
            await self.approve(may_crash=False)
        assert self.store.writes[written:] == []

    async def dry_run(self):
        written = len(self.store.writes)
        await self.run(dry_run=True)
        assert self.store.writes[written:] == []

    async def resume(self):
        if (await self.we.report()).status in ("interrupted", "waiting"):
            await self.at_the_shop(self.we.resume())

    async def approve(self, *, may_crash=True):
        if pack := (await self.we.report()).pack:
            self.stand_ins |= {choice.pick for choice in pack.choices_of("substitute")}
        return await self.at_the_shop(self.we.approve(), may_crash=may_crash)

    async def refresh(self):
        written = len(self.store.writes)
        async with self.we.open() as home:
            await self.at_the_shop(verdicts.refresh(home, None, by="laptop"))
        assert self.store.writes[written:] == []

    async def undo(self):
        await self.at_the_shop(self.we.undo())

    def an_amount(self):
        key = self.luck.choice(KEYS)
        pid = pid_of(key)
        amount = self.luck.choice([0, 0, 1, 2, 3, 7]) * (self.store.products[pid].step or 1)
        self.tell(key, pid, amount)
        return key, pid, Decimal(amount)

    def allow(self, pid, amount):
        self.asked_for[pid] = max(self.asked_for[pid], amount)

    async def edit(self):
        key, pid, amount = self.an_amount()
        await self.we.set(key, amount)
        self.edited.add(pid)
        self.allow(pid, amount)

    async def pick(self):
        pack = (await self.we.report()).pack
        if pack and pack.choices:
            choice = self.luck.choice(pack.choices)
            option = self.luck.choice([None, *choice.options])
            pid = option and option.product.pid
            self.tell(choice.key, pid)
            async with self.we.open() as home:
                editing.pick(home, None, choice.key, pid, by="phone")
            if option and choice.kind == "list":
                self.allow(pid, option.quantity)

    async def take_back(self):
        async with self.we.open() as home:
            editing.take_back(home, None, by="phone")

    async def change_on_shop(self):
        key, pid, amount = self.an_amount()
        async with self.we.open() as home:
            claim = home.memory.claims.get(pid)
        # Neither a change made twice between two looks, nor one under a write, can be told.
        untellable = pid in self.unnoticed or (claim and claim.writing is not None)
        if untellable or amount == self.store.quantity(pid):
            return self.tell("not made")
        self.we.puts(key, amount)
        self.theirs[pid] = amount
        self.unnoticed.add(pid)
        self.edited.discard(pid)
        return self.allow(pid, amount)

    async def place_order(self):
        for pid, amount in self.store.cart.items():
            self.allow(pid, amount)
        self.store.place_order()
        self.new_cart()
        self.drafted_before_order = bool((await self.we.report()).pack)

    async def stock(self):
        pid = self.luck.choice([*map(pid_of, KEYS), *sorted(filter(None, self.stand_ins))])
        gone = [pid for pid, product in self.store.products.items() if not product.available]
        pid = self.luck.choice(gone) if gone and self.luck.random() < 0.4 else pid
        self.store.set_stock(pid, available=pid in gone)
        self.tell(pid, "back" if pid in gone else "sold out")

    async def price(self):
        pid = pid_of(self.luck.choice(KEYS))
        self.store.set_price(pid, self.store.products[pid].price + 1)
        self.tell(pid)

    async def fault(self):
        name = self.luck.choice(["lapse_after", "lapse_after", "lost_reply", "stock_cap"])
        self.store.faults = Faults(**{name: self.luck.randint(1, 3)})
        self.tell(self.store.faults.model_dump(exclude_defaults=True))

    async def wait(self):
        self.we.clock.advance(timedelta(hours=self.luck.choice([1, 25])))


@pytest.mark.parametrize("seed", range(int(os.environ.get("STORIES", 10))))
async def test_the_promises_hold_in_any_story(new_household, seed):
    story = Story(new_household(small_store(HABITS, orders=2)), seed)
    acts = story.luck.choices(list(ODDS), list(ODDS.values()), k=24)
    try:
        for act in ["change_on_shop", "stock", "run", *acts, "undo"]:
            await story.step(act)
    except Exception as error:
        error.add_note("\n".join(story.told))
        raise
