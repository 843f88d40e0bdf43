"""Finds the product for each line of the shopping list: our usual one first, then the shop's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.history import amount_of, known_product, product_of
from cabaz.agents.state import Shopping
from cabaz.agents.stock_pruner import as_line
from cabaz.grocery.forecast import Forecast, Prediction
from cabaz.grocery.language.marks import read_marks
from cabaz.grocery.lists import (
    ListLine,
    Match,
    ShoppingList,
    match,
    names,
    quantity_for,
    search_query,
)
from cabaz.grocery.products import Product
from cabaz.grocery.review.choices import keep_or_drop
from cabaz.grocery.review.pack import Choice, Line, ListEntry, Option
from cabaz.grocery.review.reconcile import Listed
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, reason
from cabaz.runtime import Degraded

REMINDERS = 5
WHICH_LINES = "which_lines"


async def propose(ctx: Shopping, shopping_list: ShoppingList, forecast: Forecast) -> Listed:
    items = [line for line in shopping_list.lines if line.item]
    if shopping_list.lost_ticks:
        items = await _ask_which_are_current(ctx, items)
    await _find_imported(ctx, items, forecast)
    matcher = _Matcher(ctx, forecast)
    for line in items:
        if not line.ticked:
            await matcher.take(line)
    ticked = [line for line in items if line.ticked]
    return Listed(
        lines=tuple(matcher.lines.values()),
        entries=tuple(matcher.entries),
        choices=tuple(matcher.choices.values()),
        kept_out=tuple(line for line in items if line.quantity == 0 and not line.ticked),
        reminders=await matcher.reminders(ticked),
        ticked=len(ticked),
        unused=shopping_list.skipped,
    )


async def _find_imported(ctx: Shopping, items: Sequence[ListLine], forecast: Forecast) -> None:
    """Imported history has only names. Look up those that the list speaks of, to match them too."""
    wanted = [line for line in items if not line.ticked and line.quantity != 0]
    for bought in (habit.line for habit in forecast.predictions if habit.line.pid is None):
        by_name = Product(pid="", name=bought.name, category=bought.category)
        if any(names(line, by_name) for line in wanted):
            await product_of(ctx, bought)


async def _ask_which_are_current(ctx: Shopping, items: list[ListLine]) -> list[ListLine]:
    while True:
        answer = await ctx.ask(
            f"The list has {len(items)} lines and no tick marks. Which are current? "
            "Answer with their numbers, like 1-9, 12, or with all or none.",
            context={"code": WHICH_LINES, "lines": [line.text for line in items]},
        )
        if (current := _numbers(answer, len(items))) is not None:
            return [line.but(ticked=n not in current) for n, line in enumerate(items, 1)]


def _numbers(answer: str, count: int) -> set[int] | None:
    words = fold(answer)
    if words in ("all", "todas", "todos", "tudo"):
        return set(range(1, count + 1))
    if words in ("none", "nenhuma", "nenhum", "nada"):
        return set()
    spans = re.findall(r"(\d{1,5})(?: ?(?:-|–|a|to) ?(\d{1,5}))?", words)
    return {n for first, last in spans for n in range(int(first), int(last or first) + 1)} or None


@dataclass
class _Matcher:
    ctx: Shopping
    forecast: Forecast
    lines: dict[str, Line] = field(default_factory=dict)
    entries: list[ListEntry] = field(default_factory=list)
    choices: dict[str, Choice] = field(default_factory=dict)

    def __post_init__(self) -> None:
        memory = self.ctx.deps.memory
        seen = memory.products.all()
        self._rules = memory.rules()
        self._habits: dict[str, Prediction] = {}
        self._usual: list[Product] = []
        self._stated: dict[tuple[str, str], dict[ListLine, Decimal]] = {}
        for habit in sorted(self.forecast.predictions, key=lambda p: -p.probability):
            if product := known_product(habit.line, seen.get(fold(habit.line.name))):
                self._habits.setdefault(product.pid, habit)
                self._usual.append(product)
        previous, orders = memory.cycle().previous, memory.orders()
        bought = {line.pid for line in orders[-1].lines} if orders else set()
        listed = previous.listed.items() if previous else ()
        self._just_bought = {item for item, pid in listed if pid in bought}

    async def take(self, line: ListLine) -> None:
        if line.quantity == 0:
            return self._account(line, "kept_out", reason("choice.kept_out"))
        try:
            found = await self._match(line)
        except Degraded as failure:
            self.ctx.flag(failure.code, failure.message)
            return self._account(line, "not_found", reason("choice.not_searched"))
        if found.product is None and not found.options:
            return self._account(line, "not_found", found.reason)
        if found.product is None:
            options = [await self._option(line, product) for product in found.options]
            return self._ask(line, found.reason, [option for option, _ in options])
        option, doubtful = await self._option(line, found.product)
        if doubtful:
            modest, _ = await self._option(line.but(quantity=None, unit=None), found.product)
            so_much = reason("list.so_much", text=read_marks(line.text).words)
            return self._ask(line.but(quantity=None), so_much, [modest])
        self._add(line, option)
        return self._account(line, "matched", option.reason or found.reason, option.product.pid)

    async def _match(self, line: ListLine) -> Match:
        ours = match(line, self._usual, usual=True, rules=self._rules)
        if ours.product:
            return ours
        results = await self.ctx.call(tools.search, query=search_query(line))
        theirs = match(line, results, usual=False, rules=self._rules)
        taught = any(r.kind == "means" and r.subject == fold(line.item or "") for r in self._rules)
        if not ours.options or (taught and theirs.product):
            return theirs
        options = (*ours.options, *filter(None, [theirs.product]), *theirs.options)
        return ours.but(options=tuple({option.pid: option for option in options}.values())[:4])

    async def _option(self, line: ListLine, product: Product) -> tuple[Option, bool]:
        usual = None
        if habit := self._habits.get(product.pid):
            counted = habit.line.but(measure="piece") if product.weighed else habit.line
            product = await product_of(self.ctx, counted) or product
            usual = amount_of(habit.line, product)
        amount = quantity_for(line, product, usual)
        option = Option(product=product, quantity=amount.quantity, reason=amount.reason)
        return option, amount.doubtful

    def _in_all(self, line: ListLine, option: Option, question: str = "") -> Decimal:
        """Stated amounts of a product add up. A repeated line, or one without any, adds nothing."""
        stated = self._stated.setdefault((question, option.product.pid), {})
        if line.quantity:
            stated[line.but(text="")] = option.quantity
        return sum(stated.values(), Decimal(0)) or option.quantity

    def _add(self, line: ListLine, option: Option) -> None:
        product, quantity = option.product, self._in_all(line, option)
        habit = self._habits.get(product.pid)
        self.lines[product.pid] = added = Line(
            product=product,
            source="list",
            reason=reason("line.on_list", item=line.item or ""),
            quantity=quantity,
            usual=quantity,
            probability=habit.probability if habit else None,
            usual_price=habit.usual_price if habit else None,
        )
        if habit and fold(line.item or "") in self._just_bought:
            question = reason("choice.again", item=line.item or "", on=habit.last_bought)
            choice = keep_or_drop("again", added, question)
            self.choices[choice.key] = choice

    def _ask(self, line: ListLine, question: Reason, options: Sequence[Option]) -> None:
        subject = line.item or ""
        offered = tuple(each.but(quantity=self._in_all(line, each, subject)) for each in options)
        choice = Choice(kind="list", subject=subject, question=question, options=offered)
        self.choices[choice.key] = choice
        self._account(line, "question", question)

    def _account(self, line: ListLine, outcome: str, why: Reason, pid: str | None = None) -> None:
        text, item = line.text.strip(), line.item
        self.entries.append(
            ListEntry(
                text=text, item=item, outcome=outcome, reason=why, pid=pid, remark=line.remark
            )
        )

    async def reminders(self, ticked: Sequence[ListLine]) -> tuple[Line, ...]:
        matches = (match(line, self._usual, usual=True, rules=self._rules) for line in ticked)
        habits = {m.product.pid: self._habits[m.product.pid] for m in matches if m.product}
        overdue = sorted((h for h in habits.values() if h.overdue), key=lambda h: -h.probability)
        return tuple(
            [
                as_line(habit, product, "reminder")
                for habit in overdue[:REMINDERS]
                if (product := await product_of(self.ctx, habit.line))
            ]
        )
