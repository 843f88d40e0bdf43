"""Judges a change from what the cart holds after each write. Pure: it sends nothing."""

import math
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from cabaz.grocery.shop import CartChange, CartLine

Reading = Literal["kg", "pieces"]
"""What the shop takes `quantity` to mean when a weighed product is added."""
Unit = Reading | Literal["packs"]
Answer = Literal["accepted", "refused", "unsent", "unknown", "overtaken"]
"""`unsent`: it never reached the household's cart, for a reason that may pass.
`overtaken`: accepted, and then the page showed more than we had put there."""
Verdict = Literal["done", "short", "moved", "go_on", "ruled_out"]
"""`ruled_out`: this kind of write does not work, and another may."""

_TRIES = 2


def whole_steps(kilos: Decimal, step: Decimal | None) -> Decimal:
    return math.ceil(kilos / step) * step if step else kilos


@dataclass
class Write:
    kind: Literal["add", "remove", "controls"]
    number: Decimal = Decimal(0)
    """The `quantity` that an add sent."""
    answer: Answer = "unknown"
    left: Decimal | None = None
    """What an add's own reply says that the line held."""
    maybe_resent: bool = False
    """The browser lost its connection meanwhile, so the shop may have had the request twice."""
    judged_late: bool = False
    """The call failed before the cart was read back, so a person has had time to change it."""

    @property
    def stored_nothing(self) -> bool:
        refused = self.answer == "refused" and self.kind != "controls" and not self.maybe_resent
        return refused or self.answer == "unsent"

    def was_overtaken(self, held: Decimal, holds: Decimal) -> bool:
        """A person's change just after an add could pass for a stock limit, or a misreading."""
        unlike_reply = self.left is not None and holds not in (held, self.left)
        return self.answer == "overtaken" or (self.answer == "accepted" and unlike_reply)

    def gains(self, reading: Reading, step: Decimal) -> set[Decimal]:
        """The kilos that an add may give. A shop that counts pieces may drop a fraction of one."""
        if reading == "kg":
            return {whole_steps(self.number, step)}
        return {math.ceil(self.number) * step, max(1, int(self.number)) * step}


@dataclass
class Progress:
    """How far one change has come. It outlives a failed call, so that the next can finish it."""

    change: CartChange
    reading: Reading
    held: Decimal
    """What the line held when we could last account for it."""
    note: str
    trusted: bool = False
    """An earlier change has just proven `reading`. One that was only remembered may be stale."""
    last: Write | None = None
    """Sent, and not yet judged."""
    step: Decimal | None = None
    minimum: Decimal | None = None
    was_absent: bool = False
    failures: Counter[str] = field(default_factory=Counter)
    misread: bool = False
    proven: bool = False
    """A write has shown that `reading` is the shop's."""

    @property
    def ruled_out(self) -> set[str]:
        return {kind for kind, count in self.failures.items() if count >= _TRIES}

    @property
    def unit(self) -> Unit:
        return self.reading if self.change.product.weighed else "packs"

    def try_whole_pieces_after(self, failed: Write) -> None:
        """Count pieces from here on, if the add may have failed for not being a whole number."""
        if self._may_need_whole_number(failed):
            self.reading = "pieces"
            del self.failures["add"]

    def _may_need_whole_number(self, write: Write) -> bool:
        unproven = self.unit == "kg" and not (self.trusted or self.proven or self.misread)
        lost = write.number % 1 if write.answer == "refused" else write.number < 1
        return write.kind == "add" and unproven and bool(lost)

    def next_add(self) -> Write:
        missing = self.change.quantity - self.held
        if not self.change.product.weighed or self.reading == "kg":
            return Write("add", missing)
        # One piece is the least that can be bought, and its line tells us the step.
        return Write("add", Decimal(math.ceil(missing / self.step) if self.step else 1))

    def judge(self, line: CartLine | None) -> Verdict:
        """Account for the line as it is now."""
        if self.change.product.weighed:
            self.step = (
                (line.product.step if line else None) or self.step or self.change.product.step
            )
        self.minimum = (line.product.minimum if line else None) or self.change.product.minimum
        self.note = (line.note if line else "") or self.note
        self.was_absent |= line is None
        holds = line.quantity if line else Decimal(0)
        verdict = self._verdict(self.last, holds)
        self.held, self.last = holds, None
        return verdict

    def _verdict(self, write: Write | None, holds: Decimal) -> Verdict:
        target, gain, step = self.change.quantity, holds - self.held, self.step
        rounded = self.change.product.but(step=step, minimum=self.minimum).rounded(target)
        reached = holds in (target, rounded)
        if write is None or not gain:
            if holds not in (self.held, self.change.before):
                return "moved"
            if reached:
                return "done"
            if write and write.was_overtaken(self.held, holds):
                return "moved"
            return self._had_no_effect(write) if write else "go_on"
        if write.stored_nothing or write.was_overtaken(self.held, holds):
            return "moved"
        ours_beyond_doubt = self._was_resent(write, gain) or bool(
            gain > 0 and step and self._learn(write, gain, step)
        )
        if reached:
            return "done"
        if write.kind == "remove":
            return "moved" if holds else "go_on"
        if ours_beyond_doubt:
            return "go_on"
        if gain < 0 or holds > target:
            return "moved"
        if step and gain in write.gains(self.reading, step):
            return "go_on"
        if write.answer == "unknown":
            return "moved" if write.judged_late and write.kind == "add" else "go_on"
        return "short"

    def _was_resent(self, write: Write, gain: Decimal) -> bool:
        """Whether the connection dropped and the line rose by exactly two of our adds."""
        if write.kind != "add" or not write.maybe_resent:
            return False
        if self.step is None:
            return gain == 2 * write.number
        return gain / 2 in write.gains("kg", self.step) | write.gains("pieces", self.step)

    def _had_no_effect(self, write: Write) -> Verdict:
        """The cart was read back, so a write that the shop accepted and lost is safe to repeat."""
        self.failures[write.kind] += {"accepted": 1, "refused": _TRIES}.get(write.answer, 0)
        if write.kind not in self.ruled_out:
            return "go_on"
        at_its_limit = write.answer == "accepted" and 0 < self.held < self.change.quantity
        return "short" if at_its_limit and not self._may_need_whole_number(write) else "ruled_out"

    def _learn(self, write: Write, gain: Decimal, step: Decimal) -> bool:
        """Whether the shop read the add in the other way than we meant it."""
        other: Reading = "pieces" if self.reading == "kg" else "kg"
        meant, otherwise = write.gains(self.reading, step), write.gains(other, step)
        if write.kind != "add" or gain in meant & otherwise:
            return False
        self.proven = gain in meant
        # A stock limit can stop too large an add anywhere on its way.
        overshot = not self.trusted and max(meant) < gain < max(otherwise)
        if self.proven or self.misread or not (overshot or gain in otherwise):
            return False
        # Too small a gain may be a stock limit too, so the new reading must yet prove itself.
        self.reading, self.misread = other, True
        return True
