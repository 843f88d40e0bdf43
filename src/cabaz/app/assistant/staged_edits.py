"""Holds a model's edits to the draft until they have been checked, and then makes them."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from decimal import Decimal
from functools import cached_property

from cabaz.app.home import Home
from cabaz.basket import editing
from cabaz.basket.report import report
from cabaz.basket.search import our_products
from cabaz.grocery.diet import objection
from cabaz.grocery.products import Product
from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.edits import Pick, SetAmount, subject
from cabaz.grocery.review.pack import ZERO, Line, Option, Pack
from cabaz.grocery.shop import Shop
from cabaz.grocery.substitutes import rank
from cabaz.grocery.values import BadInput, Declined, Reason, reason
from cabaz.messages import Voice

MOST_ADDED = Decimal(100)
"""Euros that one request may add to the draft."""
MOST_STAGED = 300

Staged = SetAmount | Pick


class StagedEdits:
    """One request's view of the latest draft. `seen` holds what searches have shown, by pid."""

    def __init__(
        self, home: Home, by: str, voice: Voice, seen: dict[str, Product] | None = None
    ) -> None:
        shown = report(home)
        self.home, self.by, self.shown, self.before = home, by, shown, shown.require_pack()
        self.voice, self.rules = voice, home.memory.rules()
        self.seen = {} if seen is None else seen
        self.edits: list[Staged] = []
        self._drafted = shown.drafted or self.before
        self._lock = AsyncExitStack()
        self._shop: Shop | None = None

    @property
    def pack(self) -> Pack:
        """The pack with the staged edits applied."""
        return self._with(self.edits)

    @cached_property
    def bought(self) -> list[Option]:
        return our_products(self.home)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        """Release the household's lock when the block ends, if a search took it."""
        async with self._lock:
            yield

    async def shop(self) -> Shop:
        if self._shop is None:
            deps = await self._lock.enter_async_context(self.home.lock_cart("run.doing_search"))
            self._shop = deps.shop
        return self._shop

    def line(self, pid: str) -> Line:
        if line := self.pack.line(pid):
            return line
        raise BadInput("assistant.not_in_draft")

    def product(self, pid: str) -> Product:
        """Return the known product with this pid. A model gives only pids, so it invents none."""
        offered = (option for choice in self.before.choices for option in choice.options)
        line = self.before.line(pid)
        if product := line.product if line else self.seen.get(pid):
            return product
        if option := next((o for o in (*offered, *self.bought) if o.product.pid == pid), None):
            return option.product
        raise BadInput("assistant.unknown_product")

    def amount(self, product: Product, quantity: Decimal) -> SetAmount:
        return editing.amount_edit(self.home, self.pack, product, quantity, by=self.by)

    def pick(self, key: str, pid: str | None) -> Pick:
        return editing.pick_edit(self.home, self.pack, key, pid, by=self.by)

    def stage(self, *edits: Staged) -> None:
        """Stage all the edits, or none if the resulting draft breaks a rule or the budget."""
        self.shown.require_editable()
        if len(self.edits) + len(edits) > MOST_STAGED:
            raise Declined("assistant.too_many", most=MOST_STAGED)
        after = self._with([*self.edits, *edits])
        self._check_rules(after)
        if why := self._too_dear(after, self.before):
            raise Declined(why.code, **why.args)
        self.edits += edits

    async def commit(self) -> tuple[list[str], list[Reason]]:
        """Make the staged edits. Returns their ids, and cabaz's own account of what changed."""
        home, was = self.home, report(self.home, self.shown.run_id)
        meanwhile = was.edits[len(self.shown.edits) :]
        # A person's word beats a model's.
        theirs = {subject(edit) for edit in meanwhile if isinstance(edit, Staged)}
        if not (edits := [edit for edit in self.edits if subject(edit) not in theirs]):
            return [], []
        try:
            made = editing.make_edits(home, was, edits)
        except BadInput as refusal:
            return [], [refusal.reason]
        now = await editing.check_prices(home, was.run_id, by=self.by)
        # The checks in `stage` may have used an old order's price.
        if now.version == made.version + 1 and (
            why := self._too_dear(now.require_pack(), was.require_pack())
        ):
            for edit in reversed(edits):
                editing.take_back(home, was.run_id, edit.id, by=self.by)
            return [], [why]
        return [edit.id for edit in edits], list(changes(was.require_pack(), now.require_pack()))

    def _too_dear(self, after: Pack, before: Pack) -> Reason | None:
        if after.over_budget > before.over_budget:
            return reason("assistant.over_budget", budget=after.budget or ZERO)
        if after.total - before.total > MOST_ADDED:
            return reason("assistant.too_dear", most=MOST_ADDED)
        return None

    def _with(self, staged: Sequence[Staged]) -> Pack:
        return reviewed(self._drafted, [*self.shown.edits, *staged])

    def _check_rules(self, after: Pack) -> None:
        added = [line for line in after.wanted if line.quantity > self.before.quantity(line.pid)]
        missing = {choice.subject for choice in after.choices_of("substitute")}
        missing |= {line.pid for line in after.lines if line.edited_by == self.by}
        gone = [line for line in after.lines if line.pid in missing and not line.quantity]
        for product in (line.product for line in added):
            if barred := objection(product, self.rules):
                raise Declined("assistant.barred", name=product.name, why=self.voice.say(barred))
            # Taking one thing out and putting its like in is a substitution, however it is asked.
            for line in gone:
                alike = rank(line.product, line.usual, [product]).offers
                if alike and not rank(line.product, line.usual, [product], self.rules).offers:
                    raise Declined("assistant.no_swap", name=line.product.name, other=product.name)


def changes(before: Pack, after: Pack) -> Iterator[Reason]:
    for line in before.with_lines(after.lines).lines:
        was, now = before.quantity(line.pid), after.quantity(line.pid)
        if was != now:
            name, unit = line.product.name, " kg" if line.product.weighed else ""
            yield reason("assistant.changed", name=name, was=was, now=now, unit=unit)
