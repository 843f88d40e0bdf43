"""Judges a change from what the cart holds after each write. Pure: it sends nothing."""

import math
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from cabaz.grocery.shop import CartChange, CartLine

Reading = Literal["kg", "pieces"]
"""What the shop takes `quantity` to mean when a weighed product is added."""
Answer = Literal["accepted", "refused", "unknown", "overtaken"]
"""`overtaken`: accepted, and then the page showed more than we had put there."""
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

    def was_overtaken(self, held: Decimal, holds: Decimal) -> bool:
        """A person's change just after an add could pass for a stock limit, or a misreading."""
        unlike_reply = self.left is not None and holds not in (held, self.left)
        return self.answer == "overtaken" or (self.answer == "accepted" and unlike_reply)

    def gain(self, reading: Reading, step: Decimal) -> Decimal:
        return whole_steps(self.number * step if reading == "pieces" else self.number, step)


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
    was_absent: bool = False
    failures: Counter[str] = field(default_factory=Counter)
    misread: bool = False
    proven: bool = False
    """A write has shown that `reading` is the shop's."""

    @property
    def ruled_out(self) -> set[str]:
        return {kind for kind, count in self.failures.items() if count >= _TRIES}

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
        self.note = (line.note if line else "") or self.note
        self.was_absent |= line is None
        holds = line.quantity if line else Decimal(0)
        verdict = self._verdict(self.last, holds)
        self.held, self.last = holds, None
        return verdict

    def _verdict(self, write: Write | None, holds: Decimal) -> Verdict:
        target, gain, step = self.change.quantity, holds - self.held, self.step
        overtaken = write and write.was_overtaken(self.held, holds)
        ours = write if gain > 0 and not overtaken else None
        surprised = bool(ours and step and self._learn(ours, gain, step))
        if holds == target or (step and target and 0 < holds - target < step):
            return "done"
        if write is None:
            return "go_on" if holds in (self.held, self.change.before) else "moved"
        if overtaken:
            return "moved"
        if not gain:
            return self._had_no_effect(write)
        if write.kind == "remove":
            return "moved" if holds else "go_on"
        if surprised:
            return "go_on"
        if gain < 0 or holds > target:
            return "moved"
        got_all_it_asked = step and gain == write.gain(self.reading, step)
        return "go_on" if got_all_it_asked or write.answer == "unknown" else "short"

    def _had_no_effect(self, write: Write) -> Verdict:
        """The cart was read back, so a write that the shop accepted and lost is safe to repeat."""
        self.failures[write.kind] += {"unknown": 0, "accepted": 1, "refused": _TRIES}[write.answer]
        if write.kind not in self.ruled_out:
            return "go_on"
        at_its_limit = write.answer == "accepted" and 0 < self.held < self.change.quantity
        return "short" if at_its_limit else "ruled_out"

    def _learn(self, write: Write, gain: Decimal, step: Decimal) -> bool:
        """Whether the shop read the add in the other way than we meant it."""
        other: Reading = "pieces" if self.reading == "kg" else "kg"
        meant, otherwise = write.gain(self.reading, step), write.gain(other, step)
        if write.kind != "add" or meant == otherwise:
            return False
        self.proven = gain == meant
        # A stock limit can stop too large an add anywhere on its way.
        overshot = not self.trusted and meant < gain < otherwise
        if self.proven or self.misread or not (overshot or abs(gain - otherwise) < step):
            return False
        # Too small a gain may be a stock limit too, so the new reading must yet prove itself.
        self.reading, self.misread = other, True
        return True
