"""Plays one case of the shopping suite, in a practice shop and a home of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from cabaz.app import assistant
from cabaz.app.home import Home, make_request, open_home
from cabaz.app.settings import Settings
from cabaz.basket import editing, rules, runs, verdicts
from cabaz.basket.report import report
from cabaz.basket.status import Status
from cabaz.demo.memory_shop import MemoryShop
from cabaz.demo.store import Store
from cabaz.evals import facts
from cabaz.evals.facts import Facts, key_of
from cabaz.evals.scenario import Changes, Setup, Step
from cabaz.grocery.lists import parse_list
from cabaz.grocery.shop import Shop
from cabaz.grocery.values import LISBON, BadInput
from cabaz.runtime.evals import Case, Outcome
from cabaz.runtime.testing import FakeClock

SUITE = Path(__file__).parent / "suite" / "suite.toml"
A_WEDNESDAY = date(2026, 3, 4)
PERSON = "the person"


async def attempt(case: Case, browser: str | None = None) -> Outcome:
    setup = Setup.model_validate(case.setup)
    # The adapter reads "tomorrow" on a page by the real calendar.
    store = setup.store(datetime.now(LISBON).date() if setup.browser else A_WEDNESDAY)
    clock = FakeClock(datetime.combine(store.today, time(9, tzinfo=LISBON)))
    model = setup.model.scripted() if setup.model else None
    with TemporaryDirectory(prefix="cabaz-eval-", ignore_cleanup_errors=True) as folder:
        settings = Settings(Path(folder), browser=browser)
        with _door(store, settings, setup) as shop:
            async with open_home(settings, shop, clock, model) as home:
                play = _Play(home, store, clock, setup, case.instruction)
                play.change(setup)
                for step in (Step(do="run"), *setup.then):
                    await play.take(step)
                return Outcome(play.facts(), home.runtime.runs())


@contextmanager
def _door(store: Store, settings: Settings, setup: Setup) -> Iterator[Shop]:
    if not setup.browser:
        yield MemoryShop(store)
        return
    from cabaz.auchan.shop import AuchanShop
    from cabaz.demo.server import practice_shop

    with practice_shop(store) as served:
        yield AuchanShop(
            settings.shop_folder,
            url=served.url,
            pace=0,
            credentials=lambda: (served.email, served.password),
            browser=settings.browser,
        )


class _Play:
    """Acts as the person and as the shop's staff, and checks the invariants after every step."""

    def __init__(self, home: Home, store: Store, clock: FakeClock, setup: Setup, text: str) -> None:
        self.home, self.store, self.clock, self.setup = home, store, clock, setup
        self.shopping_list = parse_list(text) if text else None
        self.theirs = dict(store.cart)
        self.orders = len(store.orders)
        self.asked_to_approve = False
        self.approved_unasked = False
        self.lost: set[str] = set()
        self.misreported: set[str] = set()
        self.refused: list[str] = []
        self.writes_before = 0

    def change(self, changes: Changes) -> None:
        store = self.store
        for pid, quantity in changes.puts.items():
            store.edit_cart(pid, quantity, changes.notes.get(pid))
            self.theirs[pid] = store.quantity(pid)
        for pid in (*changes.sold_out, *changes.restocked):
            store.set_stock(pid, available=pid in changes.restocked)
        for pid, price in changes.prices.items():
            store.set_price(pid, price)
        for pid, words in changes.names.items():
            store.products[pid] = store.products[pid].but(
                name=f"{store.products[pid].name} {words}"
            )
        for fault, value in changes.faults.items():
            setattr(store.faults, fault, value)
        for kind, words in changes.rules.items():
            rules.add_rule(self.home, kind, words)
        if changes.checks_out:
            store.place_order()
            self.orders += 1
            self.theirs.clear()
        store.today += timedelta(days=changes.days_pass)
        self.clock.advance(timedelta(days=changes.days_pass, seconds=1))

    async def take(self, step: Step) -> None:
        self.change(step)
        self.writes_before = len(self.store.writes)
        try:
            await self._edit(step)
            await self._command(step)
        except BadInput as refusal:
            self.refused.append(refusal.reason.code)
            self._check(cart_was_read=False)
        else:
            self._check(cart_was_read=step.do is not None)

    async def _edit(self, step: Step) -> None:
        home = self.home
        for pid, quantity in step.edits.items():
            editing.set_amount(home, None, self.store.products[pid], quantity, by=PERSON)
            self.theirs.pop(pid, None)
        for pid, instead in step.substitutes.items():
            editing.pick(home, None, f"substitute:{pid}", instead, by=PERSON)
        if step.asks:
            await assistant.ask(home, step.asks, by=PERSON)
        if step.takes_savings and (pack := report(home).pack):
            for choice in pack.choices_of("budget"):
                others = [o.product.pid for o in choice.options if o.product.pid != choice.subject]
                editing.pick(home, None, choice.key, next(iter(others), None), by=PERSON)

    async def _command(self, step: Step) -> None:
        home, setup = self.home, self.setup
        match step.do:
            case "run":
                self.asked_to_approve = False
                request = make_request(
                    home,
                    self.shopping_list,
                    slot=setup.slot,
                    budget=setup.euros,
                    dry_run=setup.dry_run,
                )
                await runs.prepare(home, request)
            case "sign_in":
                await runs.sign_in(home)
                await runs.resume(home)
            case "approve" | "approve_first_version":
                self.asked_to_approve = True
                version = report(home).version if step.do == "approve" else 1
                await verdicts.approve(home, None, version=version, by=PERSON)
            case "reject":
                await verdicts.reject(home, None, by=PERSON)
            case "undo":
                await verdicts.undo(home, None, by=PERSON)

    def _check(self, *, cart_was_read: bool) -> None:
        shown, store = report(self.home), self.store
        self.approved_unasked |= shown.status == Status.APPROVED and not self.asked_to_approve
        self.lost |= {pid for pid, least in self.theirs.items() if store.quantity(pid) < least}
        if cart_was_read and shown.pack and shown.status != "waiting":
            told = {(product.pid, quantity) for product, quantity in shown.cart or ()}
            self.misreported |= {pid for pid, _ in told ^ store.cart.items()}

    def facts(self) -> Facts:
        store = self.store
        return {
            **facts.of_shop(store),
            **facts.of_review(report(self.home), store),
            "picker_notes": {key_of(pid): note for pid, note in store.notes.items()},
            "writes": len(store.writes),
            "last_writes": len(store.writes) - self.writes_before,
            "model_money": sum(run.spend.money for run in self.home.runtime.runs()),
            "refused": self.refused,
            "violations": store.violations,
            "orders_placed": len(store.orders) - self.orders,
            "approved_unasked": self.approved_unasked,
            "their_lines_lost": sorted(map(key_of, self.lost)),
            "misreported": sorted(map(key_of, self.misreported)),
        }
