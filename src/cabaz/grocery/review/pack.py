"""Everything that a person sees before they approve."""

from collections.abc import Iterable
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Literal

from cabaz.grocery.orders import OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.slots import SlotAdvice
from cabaz.grocery.values import Reason, Value

ZERO = Decimal(0)
KILOS_IN_A_PIECE = Decimal("0.2")  # until the shop says
NOTICEABLE_RISE = Decimal("1.05")

Source = Literal[
    "yours",  # the person put it in the cart, or chose its amount
    "list",
    "usual",  # drafted by the forecast
    "substitute",
    "at_home",  # left out: probably not used up yet
    "left_out",  # left out for any other reason
    "reminder",  # ticked on the list, but overdue
    "extra",  # sometimes bought
]


class Line(Value):
    product: Product
    source: Source
    reason: Reason
    quantity: Decimal = ZERO
    """What the pack proposes to buy."""
    usual: Decimal = Decimal(1)
    """What one tap puts in."""
    in_cart: Decimal = ZERO
    """As last read back."""
    theirs: Decimal = ZERO
    """The person's own amount, at that same read."""
    priced: bool = False
    """Its price, stock and step are the shop's own, and not taken from an old order."""
    probability: float | None = None
    usual_price: Decimal | None = None
    edited_by: str | None = None
    moved_at: datetime | None = None
    """Which of the person's changes on the shop this line has taken in."""
    moved_after: int | None = None
    """How many edits had been made when that change was noticed. It beats those."""

    @property
    def pid(self) -> str:
        return self.product.pid

    @property
    def target(self) -> Decimal:
        """What the cart should hold. A sold-out line of theirs is not ours to remove."""
        if not self.product.available and self.theirs and not self.edited_by:
            return self.in_cart
        return self.quantity

    @property
    def confirmed(self) -> bool:
        return self.in_cart == self.target

    @property
    def is_estimate(self) -> bool:
        return not (self.priced or self.in_cart)

    @property
    def cost(self) -> Decimal:
        return cost(self.product, self.quantity)

    @property
    def price_rose(self) -> bool:
        price, usual = self.product.price, self.usual_price
        return bool(self.in_cart and price and usual and price >= usual * NOTICEABLE_RISE)

    @property
    def real_promotion(self) -> bool:
        """Reduced, and below what the household usually pays."""
        price, listed = self.product.price, self.product.list_price
        return bool(price and listed and price < min(listed, self.usual_price or listed))


class Option(Value):
    product: Product
    quantity: Decimal
    reason: Reason | None = None
    cost_difference: Decimal | None = None


class Choice(Value):
    """One tap: one of the options, or none of them."""

    kind: Literal["substitute", "list", "again", "unsure", "dearer", "budget"]
    subject: str
    """A pid, or for `list` the words on the list."""
    question: Reason
    about: Option | None = None
    """The product in question, with the amount that was wanted."""
    options: tuple[Option, ...] = ()
    pick: str | None = None
    decided_by: str | None = None
    asked_after: int = 0
    """How many edits had been made when it was asked. None of those answers it."""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.subject}"

    @property
    def is_keep_or_drop(self) -> bool:
        """True if it asks whether to buy a line of the draft, rather than which product to add."""
        return self.kind not in ("substitute", "list")

    def offers(self, pid: str) -> bool:
        return any(option.product.pid == pid for option in self.options)

    @property
    def picked(self) -> Option | None:
        return next((option for option in self.options if option.product.pid == self.pick), None)

    @property
    def stake(self) -> Decimal:
        """What a wrong answer could cost."""
        return max((cost(option.product, option.quantity) for option in self.options), default=ZERO)


class ListEntry(Value):
    """What became of one open line of the shopping list."""

    text: str
    item: str
    outcome: Literal["matched", "question", "not_found", "kept_out"]
    reason: Reason
    pid: str | None = None
    remark: str | None = None
    set_aside: bool = False
    """A person said to go on without a product for it."""

    @property
    def choice_key(self) -> str:
        return f"list:{self.item}"


class Pack(Value):
    lines: tuple[Line, ...]
    """Drafted or not: a line that is left out has no quantity."""
    choices: tuple[Choice, ...] = ()
    entries: tuple[ListEntry, ...] = ()
    ticked: int = 0
    slots: SlotAdvice | None = None
    """None when they could not be read."""
    warnings: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    """Worth knowing, though nothing went wrong."""
    changes_since_seen: tuple[Reason, ...] = ()
    """Why the total at the last check differed from the one that the person had seen."""
    cart_total: Decimal = ZERO
    minimum_order: Decimal | None = None
    budget: Decimal | None = None
    usual_spend: Decimal | None = None
    checked_at: datetime
    last_order: str | None = None
    """The newest order when this was drafted. Once there is a newer one, the cart was bought."""

    def line(self, pid: str) -> Line | None:
        return next((line for line in self.lines if line.pid == pid), None)

    def quantity(self, pid: str) -> Decimal:
        line = self.line(pid)
        return line.quantity if line else ZERO

    def choice(self, key: str) -> Choice | None:
        return next((choice for choice in self.choices if choice.key == key), None)

    def lines_from(self, *sources: Source) -> list[Line]:
        return [line for line in self.lines if line.source in sources]

    def choices_of(self, kind: str) -> list[Choice]:
        return [choice for choice in self.choices if choice.kind == kind]

    def with_lines(self, lines: Iterable[Line]) -> "Pack":
        """Replace these lines where they stand, and append the new ones."""
        merged = {line.pid: line for line in (*self.lines, *lines)}
        return self.but(lines=tuple(merged.values()))

    def with_choices(self, choices: Iterable[Choice]) -> "Pack":
        merged = {choice.key: choice for choice in (*self.choices, *choices)}
        return self.but(choices=tuple(merged.values()))

    def warn(self, *warnings: Reason) -> "Pack":
        new = [w for i, w in enumerate(warnings) if w not in (*self.warnings, *warnings[:i])]
        return self.but(warnings=(*self.warnings, *new))

    @property
    def wanted(self) -> list[Line]:
        return [line for line in self.lines if line.quantity]

    @property
    def unconfirmed(self) -> list[Line]:
        """Where the cart differs from the pack. With their links, these are the checklist."""
        return [line for line in self.lines if not line.confirmed]

    @property
    def total(self) -> Decimal:
        """The shop's own total, adjusted by what is yet to be written."""
        pending = (cost(line.product, line.target - line.in_cart) for line in self.unconfirmed)
        return max(ZERO, self.cart_total + sum(pending, ZERO))

    @property
    def delivery_fee(self) -> Decimal:
        return self.slots.best[0].slot.price if self.slots and self.slots.best else ZERO

    @property
    def total_with_delivery(self) -> Decimal:
        return self.total + self.delivery_fee

    @property
    def over_budget(self) -> Decimal:
        return max(ZERO, self.total_with_delivery - self.budget) if self.budget else ZERO


def cost(product: Product, quantity: Decimal) -> Decimal:
    return ((product.price or ZERO) * quantity).quantize(Decimal("0.01"))


def pieces_as_kilos(pieces: Decimal, product: Product) -> Decimal:
    return pieces * (product.step or KILOS_IN_A_PIECE)


def in_whole_steps(quantity: Decimal, product: Product) -> Decimal:
    """Round to the nearest amount that the shop sells, which is at least its minimum."""
    if quantity and product.step:
        steps = (quantity / product.step).quantize(Decimal(1), ROUND_HALF_UP)
        quantity = max(Decimal(1), steps) * product.step
    return product.rounded(quantity)


def amount_of(line: OrderLine, product: Product) -> Decimal:
    """An order line's quantity in the cart's terms: packs, or kilos."""
    if not product.weighed:
        return (
            Decimal(1) if line.measure == "kg" else max(Decimal(1), Decimal(round(line.quantity)))
        )
    if line.measure != "kg":
        return pieces_as_kilos(line.quantity, product)
    return in_whole_steps(line.quantity, product)


def one_step(product: Product) -> Decimal:
    """Return what one tap adds: a pack, or about one piece of a weighed product."""
    return product.step or (KILOS_IN_A_PIECE if product.weighed else Decimal(1))


def restated(quantity: Decimal, presumed: Product, actual: Product) -> Decimal:
    """Four of something that turns out to be weighed are four pieces, never four kilos."""
    turned_out_weighed = actual.weighed and not presumed.weighed
    return pieces_as_kilos(quantity, actual) if turned_out_weighed else quantity
