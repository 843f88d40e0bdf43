"""Checks each step against the run's budget, the daily cap and the sub-runs around it."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, NoReturn

from cabaz.runtime._errors import Failure
from cabaz.runtime._failures import BudgetExhausted, Halt, Signal
from cabaz.runtime._history import Tally, day_of
from cabaz.runtime._values import Budget

if TYPE_CHECKING:
    from cabaz.runtime._session import Session

NOTHING = Decimal(0)
LIMITS = ("steps", "tokens", "money", "seconds")


@dataclass(eq=False, slots=True)
class Hold:
    """What a step in flight may come to cost, so that parallel steps cannot overspend."""

    task: str
    subruns: Sequence[tuple[str, Budget]]
    steps: int = 0
    tokens: int = 0
    money: Decimal = NOTHING


class MustQueue(Signal):
    """A reservation fits the budget, but not while other steps hold theirs."""

    def __init__(self, tokens: int, money: Decimal) -> None:
        self.tokens, self.money = tokens, money


class Budgets:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._held = Tally()
        self._held_in: defaultdict[tuple[str, str], Tally] = defaultdict(Tally)
        self._released = asyncio.Event()

    def change(self, hold: Hold, steps: int, tokens: int = 0, money: Decimal = NOTHING) -> None:
        """Set what a step holds, without checking it."""
        if tokens < hold.tokens or money < hold.money:
            self._released.set()
            self._released = asyncio.Event()
        self._adjust(hold, steps, tokens, money)

    def take_step(self, hold: Hold, steps: int = 1, *, paid: bool = False) -> None:
        """Hold a step, or raise if a budget has no room for it."""
        self.change(hold, steps)
        try:
            self._check(hold, paid=paid, alone=True)
        except BaseException:
            self.change(hold, 0)
            raise

    def reserve(self, hold: Hold, tokens: int, money: Decimal, *, may_queue: bool) -> None:
        """Hold tokens and money. Raises MustQueue if only other steps' holds are in the way."""
        self.change(hold, hold.steps, tokens, money)
        self._check(hold, paid=False, alone=may_queue)
        if may_queue and self._shortfall(hold, paid=False, alone=False):
            # Nobody is woken, or those in the queue would wake each other for ever.
            self._adjust(hold, hold.steps, 0, NOTHING)
            raise MustQueue(tokens, money)

    async def queue(self, hold: Hold, wanted: MustQueue) -> None:
        """Wait until a reservation has been made."""
        while True:
            try:
                return self.reserve(hold, wanted.tokens, wanted.money, may_queue=True)
            except MustQueue:
                await self._released.wait()

    def seconds_left(self, hold: Hold) -> tuple[float, Budget] | None:
        """The working time left to the tightest sub-run that limits it, and its budget."""
        spent = self._session.history.ledger(hold.task).subruns
        capped = [(n, budget) for n, budget in hold.subruns if "seconds" in budget.model_fields_set]
        left = [(budget.seconds - spent[name].seconds, budget) for name, budget in capped]
        return min(left, key=lambda each: each[0], default=None)

    def spent_today(self) -> Tally:
        session, spent = self._session, Tally()
        today = day_of(session.now())
        others = session.host.journal.spending(today, but=session.log.run)
        for spend in (session.history.days[today].spend(), *others):
            spent.add(dict(spend), "seconds")
        return spent

    def out_of_time(self) -> bool:
        history = self._session.history
        return history.spent.seconds + self._session.unrecorded_seconds() >= history.budget.seconds

    def exhaust(self, limit: str) -> NoReturn:
        allowed = getattr(self._session.history.budget, limit)
        message = f"The run has spent its budget of {allowed} for {limit}."
        self._end("budget_exhausted", f"{message} Resume it with a larger one.")

    def _adjust(self, hold: Hold, steps: int, tokens: int, money: Decimal) -> None:
        for held in (self._held, *[self._held_in[hold.task, name] for name, _ in hold.subruns]):
            held.steps += steps - hold.steps
            if tokens != hold.tokens or money != hold.money:
                held.tokens += tokens - hold.tokens
                held.money += money - hold.money
        hold.steps, hold.tokens, hold.money = steps, tokens, money

    def _check(self, hold: Hold, *, paid: bool, alone: bool) -> None:
        match self._shortfall(hold, paid=paid, alone=alone):
            case ("run", limit, _):
                self.exhaust(limit)
            case ("day", limit, cap):
                message = f"Today's cap of {getattr(cap, limit)} for {limit} is spent."
                self._end("daily_cap", f"{message} Resume tomorrow, or raise the cap.")
            case ("subrun", limit, budget):
                raise subrun_spent(budget, limit)

    def _shortfall(self, hold: Hold, *, paid: bool, alone: bool) -> tuple[str, str, Budget] | None:
        """The first limit that is passed. With `alone`, others' reservations do not count."""
        session = self._session
        history, unrecorded = session.history, session.unrecorded_seconds()

        def over(budget: Budget, limits: Sequence[str], spent: Tally, held: Tally) -> str | None:
            reserved = hold if alone else held
            if "steps" in limits and spent.steps + held.steps > budget.steps:
                return "steps"
            if "tokens" in limits and _passes(spent.tokens, reserved.tokens, budget.tokens, paid):
                return "tokens"
            if "money" in limits and _passes(spent.money, reserved.money, budget.money, paid):
                return "money"
            if "seconds" in limits and spent.seconds + unrecorded > budget.seconds:
                return "seconds"
            return None

        if limit := over(history.budget, LIMITS, history.spent, self._held):
            return "run", limit, history.budget
        cap = session.host.daily_cap
        if cap and (limit := over(cap, [*cap.model_fields_set], self.spent_today(), self._held)):
            return "day", limit, cap
        unrecorded = 0  # A sub-run's seconds are those of its steps.
        for name, budget in hold.subruns:
            spent, held = history.ledger(hold.task).subruns[name], self._held_in[hold.task, name]
            if limit := over(budget, [*budget.model_fields_set], spent, held):
                return "subrun", limit, budget
        return None

    def _end(self, code: str, message: str) -> NoReturn:
        self._session.end("budget-exhausted", Failure(code, message, fixer="user"), at_once=False)
        raise Halt


def subrun_spent(budget: Budget, limit: str) -> BudgetExhausted:
    message = f"The sub-run has spent its {getattr(budget, limit)} for {limit}."
    return BudgetExhausted("budget_exhausted", message)


def _passes(spent: Decimal | int, held: Decimal | int, allowed: Decimal | int, paid: bool) -> bool:
    return spent + held > allowed or (paid and spent >= allowed)
