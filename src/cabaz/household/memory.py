"""What a household's runs remember from one to the next."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import date
from pathlib import Path

from cabaz.grocery import ownership
from cabaz.grocery.learning.comparison import Comparison, Corrections
from cabaz.grocery.learning.proposal import Proposal, at_checkout
from cabaz.grocery.orders import Order
from cabaz.grocery.ownership import CartEvent, Claim, Released
from cabaz.grocery.products import Product
from cabaz.grocery.review.decisions import Decision, Decisions
from cabaz.grocery.rules import Rule
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, Value
from cabaz.household.shelves import Shelf, Shelves, V
from cabaz.runtime.database import Database

# One entry for each format version. Append; never edit one that was released.
MIGRATIONS = (
    """
    CREATE TABLE memory (
        household TEXT NOT NULL,
        shelf TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (household, shelf, key)
    )
    """,
    # A claim of format 1 also held what the person had decided about its line.
    """
    INSERT INTO memory (household, shelf, key, value)
    SELECT household, 'decisions', key, value FROM memory WHERE shelf = 'claims'
    """,
)


class Cycle(Value):
    """The time between two orders, in which one cart is being filled."""

    last_order: str | None
    proposal: Proposal | None = None
    previous: Proposal | None = None
    """The last proposal that an order followed."""


class _Notices(Value):
    reasons: tuple[Reason, ...]


class Memory:
    def __init__(self, target: Path | str, household: str) -> None:
        self._database = Database(target, "household", MIGRATIONS, scope=household)
        self._household = household
        self.shelves = Shelves(self._database, household)
        self._orders = self.shelf("orders", Order)
        self._rules = self.shelf("rules", Rule)
        self._cycle = self.shelf("cycle", Cycle)
        self._notices = self.shelf("notices", _Notices)
        self._claims = self.shelf("claims", Claim)
        self._decisions = self.shelf("decisions", Decision)
        self._corrections = self.shelf("corrections", Corrections)
        self.products = self.shelf("products", Product)
        """What the shop told us of a product that order lines do not, by its folded name."""

    def shelf(self, name: str, kind: type[V]) -> Shelf[V]:
        return self.shelves.open(name, kind)

    def try_lock(self, name: str) -> Callable[[], None] | None:
        """Try for a lock that ends with this process. Returns a function to release it, or None."""
        return self._database.try_lock(f"{name} of {self._household}")

    def keeps_its_locks(self) -> bool:
        """True while the connection, and so its locks, are alive. Another worker may end them."""
        return self._database.is_connected()

    def transaction(self) -> AbstractContextManager[None]:
        return self._database.transaction()

    def close(self) -> None:
        self._database.close()

    def forget(self) -> None:
        self._database.execute("DELETE FROM memory WHERE household = ?", (self._household,))
        self._database.scrub()

    def orders(self) -> list[Order]:
        """Return the orders, oldest first. One fetched from the shop hides any imported copy."""
        orders = self._orders.all().values()
        fetched = _by_day(filter(_has_pids, orders))
        shown = (
            order
            for order in orders
            if _has_pids(order) or not any(_same(order, other) for other in fetched[order.day])
        )
        return sorted(shown, key=lambda order: order.placed_at)

    def add_orders(self, orders: Iterable[Order]) -> int:
        """Import orders from a file, except those already here. Returns how many were new."""
        known = self._orders.all()
        days = _by_day(known.values())
        new = {
            order.id: order
            for order in orders
            if order.id not in known and not any(_same(order, other) for other in days[order.day])
        }
        self._orders.put(new)
        return len(new)

    def keep_order(self, order: Order) -> None:
        """Store an order that was fetched from the shop."""
        self._orders.put({order.id: order})

    def rules(self) -> list[Rule]:
        """Return the rules, oldest first."""
        return sorted(self._rules.all().values(), key=lambda rule: (rule.on, rule.subject))

    def learn(self, rules: Iterable[Rule]) -> None:
        self._rules.put({rule_id(rule): rule for rule in rules})

    def unlearn(self, rule: Rule) -> None:
        self._rules.delete(rule_id(rule))

    def rule_replaced_by(self, rule: Rule) -> Rule | None:
        """Return the rule whose place this one would take."""
        return self._rules.get(rule_id(rule))

    def claims(self) -> dict[str, Claim]:
        return self._claims.all()

    def record(self, *events: CartEvent) -> None:
        """Bring the claims up to date with what happened to the cart. Nothing else writes them."""
        with self._database.transaction():
            before = self.claims()
            after = functools.reduce(ownership.apply, events, before)
            self._claims.put({pid: c for pid, c in after.items() if c != before.get(pid)})
            for pid in before.keys() - after.keys():
                self._claims.delete(pid)

    def decisions(self) -> dict[str, Decision]:
        return self._decisions.all()

    def replace_decisions(self, decisions: Decisions) -> None:
        with self._database.transaction():
            self._decisions.clear()
            self._decisions.put(decisions)

    def knows_the_cart(self) -> bool:
        """True once a run has looked at the shop. False again if this memory has been lost."""
        return bool(self._cycle.get("current") or self.claims())

    def cycle(self) -> Cycle:
        return self._cycle.get("current") or Cycle(last_order=None)

    def note_last_order(self, last_order: str | None) -> None:
        """Record the newest order. If it is new, the cart was bought, so every claim is dropped."""
        with self._database.transaction():
            cycle = self.cycle()
            if cycle.last_order != last_order:
                bought = cycle.proposal and at_checkout(
                    cycle.proposal, self.claims(), self.decisions()
                )
                self.record(Released())
                self.replace_decisions({})
                self._cycle.put(
                    {"current": Cycle(last_order=last_order, previous=bought or cycle.previous)}
                )

    def note_proposal(self, proposal: Proposal) -> None:
        self._cycle.put({"current": self.cycle().but(proposal=proposal)})

    def note_compared(self) -> None:
        """Mark the previous proposal, so that it is compared with its order only once."""
        if (cycle := self.cycle()).previous:
            self._cycle.put({"current": cycle.but(previous=cycle.previous.but(compared=True))})

    def corrections(self) -> Corrections:
        return self._corrections.get("current") or Corrections()

    def keep_corrections(self, corrections: Corrections) -> None:
        self._corrections.put({"current": corrections})

    def last_comparison(self) -> Comparison | None:
        """Return it with any lesson whose rule has since been deleted or replaced as refused."""
        if not (last := self.corrections().last):
            return None
        lessons = (
            each.but(state="refused")
            if each.holds and self.rule_replaced_by(each.rule) != each.rule
            else each
            for each in last.lessons
        )
        return last.but(lessons=tuple(lessons))

    def notices(self, run_id: str) -> tuple[Reason, ...]:
        """Return the fallbacks that were used at the shop in one run."""
        kept = self._notices.get(run_id)
        return kept.reasons if kept else ()

    def forget_notices(self) -> None:
        self._notices.clear()

    def keep_notices(self, run_id: str, notices: Sequence[Reason]) -> None:
        if new := [notice for notice in notices if notice not in self.notices(run_id)]:
            self._notices.put({run_id: _Notices(reasons=(*self.notices(run_id), *new))})


def rule_id(rule: Rule) -> str:
    """Return a rule's short id. Contradictory rules share one, so the later replaces the other."""
    match rule.kind:
        case "accepted" | "refused":
            topic = f"stand-in {rule.other_pid or rule.other}"
        case "still_have" | "ran_out":
            topic = f"stock {rule.on}"
        case "not_this_time":
            topic = f"skipped {rule.on}"
        case kind:
            topic = kind
    return hashlib.sha256(f"{topic} {rule.pid or fold(rule.subject)}".encode()).hexdigest()[:8]


def _has_pids(order: Order) -> bool:
    return any(line.pid for line in order.lines)


def _by_day(orders: Iterable[Order]) -> defaultdict[date, list[Order]]:
    days = defaultdict(list)
    for order in orders:
        days[order.day].append(order)
    return days


def _same(one: Order, other: Order) -> bool:
    """True if two orders of one day have mostly the same products, and so are one order."""
    ours, theirs = ({fold(line.name) for line in order.lines} for order in (one, other))
    return 2 * len(ours & theirs) >= min(len(ours), len(theirs))
