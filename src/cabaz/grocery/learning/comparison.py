"""Compares a draft with the order that followed it, and draws rules from the differences."""

from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import Field

from cabaz.grocery.diet import objection
from cabaz.grocery.forecast import Score, is_purchase, score
from cabaz.grocery.language.naming import names
from cabaz.grocery.learning.proposal import Guess, Proposal
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, amount_of
from cabaz.grocery.rules import Rule, RuleKind, fixed_amount
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, Value, reason

_LEAST_KEPT = 0.25
"""The share of a draft that an order must hold to have come from it."""
_WEIGHT_VARIES = Decimal("0.25")
_PARTY_FACTOR = 2
_PARTY_LINES = 3
_UNUSUAL_ORDERS = 5


class Lesson(Value):
    rule: Rule
    state: Literal["learned", "asked", "confirmed", "refused"] = "learned"
    """A lesson that is only asked about changes nothing until it is confirmed."""
    drafted: Decimal | None = None
    """The amount that the person changed."""
    replaced: Rule | None = None
    """The rule whose place this one takes. Refusing the lesson restores it."""

    @property
    def holds(self) -> bool:
        return self.state in ("learned", "confirmed")

    @property
    def is_open(self) -> bool:
        return self.state in ("learned", "asked")

    @property
    def in_words(self) -> Reason:
        rule = self.rule
        code = f"learning.{rule.kind}" if self.holds else f"learning.{rule.kind}_{self.state}"
        amounts = {"drafted": self.drafted or ZERO, "quantity": rule.quantity or ZERO}
        return reason(code, subject=rule.subject, other=rule.other or "", unit=rule.unit, **amounts)


class Comparison(Value):
    order: str
    on: date
    score: Score
    lessons: tuple[Lesson, ...]

    @property
    def counts(self) -> dict[str, int]:
        """The arguments of a sentence about the score."""
        kept, removed = len(self.score.kept), len(self.score.removed)
        return {"kept": kept, "drafted": kept + removed, "added": len(self.score.added)}


class Corrections(Value):
    """What the household's orders have shown so far."""

    removed: dict[str, date] = Field(default_factory=dict)
    """By pid, the day of the order that a drafted product was first missing from."""
    asked: tuple[str, ...] = ()
    """The products whose amount in the last usual shop was taken for an exception."""
    unusual: tuple[tuple[str, str], ...] = ()
    """The order id and pid of each recent purchase whose amount was for that once."""
    last: Comparison | None = None


def bought_since(pid: str | None, day: date, orders: Sequence[Order]) -> bool:
    later = (order for order in orders if order.day >= day and order.status != "cancelled")
    return any(line.pid == pid and is_purchase(line) for order in later for line in order.lines)


def order_from(proposal: Proposal, orders: Sequence[Order]) -> Order | None:
    """Return the order that the draft became. None if it was cancelled, or made from scratch."""
    first_day, drafted = proposal.on, _as_lines(proposal.products)
    later = [o for o in orders if o.day >= first_day] if first_day else orders[-1:]
    for order in later:
        is_new = order.id not in proposal.earlier_orders and order.status != "cancelled"
        if is_new and drafted and len(score(drafted, order).kept) >= _LEAST_KEPT * len(drafted):
            return order
    return None


def compare(
    proposal: Proposal, order: Order, rules: Sequence[Rule], before: Corrections
) -> Corrections:
    """Return the corrections with one more order taken in, and its comparison as the last."""
    changes = _Changes(proposal, order, rules)
    removed, asked, lessons = dict(before.removed), before.asked, list[Lesson]()
    if proposal.usual_period:
        for product in changes.removed():
            if removed.pop(product.pid, None):
                lessons.append(Lesson(rule=changes.rule("stays_out", product)))
            else:
                removed[product.pid] = order.day
        amounts = list(changes.amounts(repeated=before.asked))
        asked = tuple(each.rule.pid or "" for each in amounts if each.state == "asked")
        lessons += amounts
    comparison = Comparison(
        order=order.id,
        on=order.day,
        score=score(_as_lines(proposal.products), order),
        lessons=(*lessons, *changes.meanings()),
    )
    return before.but(removed=removed, asked=asked, last=comparison)


def with_unusual(
    corrections: Corrections, proposal: Proposal, order: Order, orders: Sequence[Order]
) -> Corrections:
    """Add the order's purchases whose amounts came from a list, a top-up or another period.

    Those of older orders are forgotten, so that what has become the household's way does count.
    """
    guessed = {pid for pid, guess in proposal.guesses.items() if guess.quantity}
    pids = set(proposal.listed.values()) - guessed
    is_usual = proposal.usual_period and proposal.products
    new = [(order.id, x.pid) for x in order.lines if x.pid and (x.pid in pids or not is_usual)]
    recent = {each.id for each in orders[-_UNUSUAL_ORDERS:]}
    return corrections.but(unusual=tuple(p for p in (*corrections.unusual, *new) if p[0] in recent))


class _Changes:
    """The guesses of one draft that the person changed, in the review or on the shop."""

    def __init__(self, proposal: Proposal, order: Order, rules: Sequence[Rule]) -> None:
        self._proposal, self._rules, self._day = proposal, rules, order.day
        self._bought = {line.pid: line for line in order.lines if is_purchase(line)}
        self._recent = [rule for rule in rules if rule.on >= (proposal.on or order.day)]
        # An `x0` line was ordered, and the shop did not have it.
        excused = {line.pid for line in order.lines} - self._bought.keys()
        excused |= {rule.pid for rule in self._recent if rule.kind == "still_have"}
        self._guesses = [
            guess
            for pid, guess in proposal.guesses.items()
            if pid not in excused and not objection(guess.product, rules)
        ]

    def rule(self, kind: RuleKind, product: Product) -> Rule:
        return Rule(kind=kind, subject=product.name, pid=product.pid, on=self._day, learned=True)

    def removed(self) -> list[Product]:
        always = {rule.pid for rule in self._rules if rule.kind == "always"}
        missing = (guess.product for guess in self._missing() if guess.item is None)
        return [product for product in missing if product.pid not in always]

    def amounts(self, repeated: Sequence[str]) -> Iterator[Lesson]:
        """Yield each corrected amount. One that looks like an exception is only asked about."""
        kept = [
            (guess.product, guess.quantity, amount_of(line, guess.product))
            for guess in self._guesses
            if guess.quantity and (line := self._bought.get(guess.product.pid))
        ]
        changed = [each for each in kept if _differs(*each)]
        raised = sum(bought > drafted for _, drafted, bought in changed)
        is_party = raised >= max(_PARTY_LINES, len(kept) / 2)
        stated = {rule.pid for rule in self._rules if rule.quantity and not rule.learned}
        for product, drafted, bought in changed:
            if bought == fixed_amount(product, self._rules):
                continue
            is_large = bought > _PARTY_FACTOR * drafted or (is_party and bought > drafted)
            is_exception = (is_large or product.pid in stated) and product.pid not in repeated
            yield Lesson(
                rule=self.rule("amount", product).but(quantity=bought, weighed=product.weighed),
                state="asked" if is_exception else "learned",
                drafted=drafted,
            )

    def meanings(self) -> list[Lesson]:
        """Return the picks for words on the list, and the swaps of what they were matched to."""
        taught = {rule.subject: rule for rule in self._recent if rule.kind == "means"}
        drafted = {product.pid for product in self._proposal.products}
        added = [
            Product(pid=pid, name=line.name, category=line.category)
            for pid, line in self._bought.items()
            if pid and pid not in drafted
        ]
        for item in (guess.item for guess in self._missing() if guess.item):
            if len(instead := [product for product in added if names(item, product)]) == 1:
                swap = self.rule("means", instead[0]).but(
                    subject=fold(item), pid=None, other=instead[0].name, other_pid=instead[0].pid
                )
                taught.setdefault(swap.subject, swap)
        return [
            Lesson(rule=r) for r in taught.values() if r.learned and r.other_pid in self._bought
        ]

    def _missing(self) -> list[Guess]:
        return [guess for guess in self._guesses if guess.product.pid not in self._bought]


def _differs(product: Product, drafted: Decimal, bought: Decimal) -> bool:
    return abs(bought - drafted) > (_WEIGHT_VARIES * drafted if product.weighed else 0)


def _as_lines(products: Sequence[Product]) -> list[OrderLine]:
    return [OrderLine(name=p.name, pid=p.pid, quantity=Decimal(1)) for p in products]
