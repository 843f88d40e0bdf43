"""Finds the product for each line of the shopping list: our usual one first, then the shop's."""

import re
from collections.abc import Sequence
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.history import known_product, product_of
from cabaz.agents.imported import product_or_equivalent
from cabaz.agents.state import Shopping
from cabaz.agents.stock_pruner import as_line
from cabaz.grocery.forecast import Forecast, Prediction
from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.marks import read_marks
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.lists import (
    ListLine,
    Match,
    ShoppingList,
    find_in_shop,
    match,
    names,
    total_for,
)
from cabaz.grocery.lists.matching import MAX_OPTIONS, taught_meaning
from cabaz.grocery.products import Product
from cabaz.grocery.review.choices import keep_or_drop
from cabaz.grocery.review.pack import Choice, Line, ListEntry, Option, amount_of
from cabaz.grocery.review.reconcile import Listed
from cabaz.grocery.rules import fixed_amount
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, reason
from cabaz.runtime import Degraded

REMINDERS = 5
WHICH_LINES = "which_lines"
_HABIT = 3  # purchases, before a product is called the usual one
_HALF_LIFE = 3  # orders
_MOST_QUOTED = 8

_Matched = tuple[ListLine, Match]


async def propose(ctx: Shopping, shopping_list: ShoppingList, forecast: Forecast) -> Listed:
    items = [line for line in shopping_list.lines if line.item]
    if shopping_list.lost_ticks:
        items = await _ask_which_are_current(ctx, items)
    bought = ctx.input.drafted_before.bought_in(ctx.deps.memory.orders())
    current = [line for line in items if not line.ticked and line.text.strip() not in bought]
    ticked = [line for line in items if line.ticked]
    await _find_imported(ctx, current, forecast)
    matcher = _Matcher(ctx, forecast)
    matched = [found for line in current for found in await matcher.match(line)]
    return (await matcher.draft(matched)).but(
        kept_out=tuple(line for line in current if line.quantity == 0),
        reminders=await matcher.reminders(ticked),
        ticked=len(ticked),
        unused=(
            *shopping_list.skipped,
            *_not_read(shopping_list.conversation),
            *_already_bought(bought),
        ),
    )


def _already_bought(texts: list[str]) -> list[Reason]:
    words = ", ".join(read_marks(text).words for text in texts)
    return [reason("standing.already_bought", words=words)] if texts else []


def _not_read(conversation: list[str]) -> list[Reason]:
    words = _shortened(conversation, " · ")
    return [reason("list.conversation", count=len(conversation), words=words)] if words else []


def _shortened(texts: list[str], between: str) -> str:
    return between.join(texts[:_MOST_QUOTED] + ["…"] * (len(texts) > _MOST_QUOTED))


async def _find_imported(ctx: Shopping, lines: Sequence[ListLine], forecast: Forecast) -> None:
    """Look up the imported products that the list mentions, since an import has only names."""
    imported = {h.line.name: h.line for h in _most_bought_first(forecast) if h.line.pid is None}
    by_name = [Product(pid=n, name=n, category=line.category) for n, line in imported.items()]
    matches = (match(line, by_name, usual=True) for line in lines if line.quantity != 0)
    named = (product for m in matches for product in (m.product, *m.options) if product)
    for name in dict.fromkeys(product.pid for product in named):
        await product_or_equivalent(ctx, imported[name])


def _most_bought_first(forecast: Forecast) -> list[Prediction]:
    """Sort by purchases, with recent ones counting more, so a change of brand soon takes over.

    What was bought only as a substitute comes last.
    """

    def rank(habit: Prediction) -> tuple[bool, float]:
        stood_in = habit.against.code == "forecast.stand_in"
        return stood_in, -habit.times_bought * 0.5 ** (habit.orders_ago / _HALF_LIFE)

    return sorted(forecast.predictions, key=rank)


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


class _Matcher:
    def __init__(self, ctx: Shopping, forecast: Forecast) -> None:
        self._ctx, memory = ctx, ctx.deps.memory
        self._rules = memory.rules()
        self._results: dict[str, list[Product]] = {}
        self._lines: dict[str, Line] = {}
        self._choices: dict[str, Choice] = {}
        self._habits: dict[str, Prediction] = {}
        self._usual: list[Product] = []
        seen = memory.products.all()
        for habit in _most_bought_first(forecast):
            if product := known_product(habit.line, seen.get(fold(habit.line.name))):
                self._habits.setdefault(product.pid, habit)
                self._usual.append(product)
        previous, orders = memory.cycle().previous, memory.orders()
        bought = {line.pid for line in orders[-1].lines} if orders else set()
        listed = previous.listed.items() if previous else ()
        self._just_bought = {item for item, pid in listed if pid in bought}

    async def match(self, line: ListLine) -> list[_Matched]:
        """Return one match, or one for each part of a line that names several things."""
        if line.quantity == 0:
            return [(line, Match(reason=reason("choice.kept_out")))]
        try:
            if line.kind != "product" and not taught_meaning(line, self._rules):
                return [(line, await self._hint(line))]
            found = await self._find(line)
            if found.product or found.fitting or len(parts := line.split()) == 1:
                return [(line, found)]
            return [(part, await self._find(part)) for part in parts]
        except Degraded as failure:
            self._ctx.flag(failure.code, failure.message)
            return [(line, Match(reason=reason("choice.not_searched")))]

    async def _find(self, line: ListLine) -> Match:
        ours = match(line, self._usual, usual=True, rules=self._rules)
        if ours.product:
            return self._truly_said(line, ours, ours.product)
        theirs = await find_in_shop(line, self._search, self._rules)
        if not ours.options or (theirs.product and taught_meaning(line, self._rules)):
            return theirs
        options = (*ours.options, *filter(None, [theirs.product]), *theirs.options)
        distinct = tuple({option.pid: option for option in options}.values())
        return ours.but(options=distinct[:MAX_OPTIONS], fitting=len(ours.options))

    async def _search(self, query: str) -> list[Product]:
        if query not in self._results:
            self._results[query] = await self._ctx.call(tools.search, query=query)
        return self._results[query]

    def _truly_said(self, line: ListLine, ours: Match, product: Product) -> Match:
        """Correct a match's reason: it is "the usual one" only if it is bought often, and most."""
        if ours.reason.code != "list.our_usual":
            return ours
        habit = self._habits[product.pid]
        more = (p for p in self._usual if self._habits[p.pid].times_bought > habit.times_bought)
        if habit.times_bought >= _HABIT and not any(names(line, other) for other in more):
            return ours
        return ours.but(reason=reason("list.bought_before", on=habit.last_bought))

    async def _hint(self, line: ListLine) -> Match:
        """Return a hint for a line that names no product, with any ready-made dish as an option."""
        item = line.item or ""
        if line.kind == "unnamed":
            usual = pattern("(?:[oa]s? )?<as_usual>").fullmatch(shadow(item))
            return Match(reason=reason("list.the_usual" if usual else "list.unnamed", item=item))
        dish = re.sub(r" (?:para|pra|p/) \d.*", "", item)
        if not pattern(r"(?:<ingredients>|fazer)\b").match(shadow(dish)):
            ready = await self._find(line.but(item=dish))
            if ready.product and ready.product.pid in self._habits and dish == item:
                return ready
            if ready.product or (ready.fitting and ready.options):
                options = (ready.product,) if ready.product else ready.options
                return Match(options=options, reason=reason("list.dish_or_ready", item=item))
        return Match(reason=reason("list.dish", item=item))

    async def draft(self, matched: Sequence[_Matched]) -> Listed:
        """Return the draft's lines and questions, and an entry for what became of each thing."""
        counted = _without_repeats([line for line, _ in matched])
        sharing: dict[str, list[ListLine]] = {}
        for place in sorted(counted):
            sharing.setdefault(_subject(*matched[place]), []).append(matched[place][0])
        entries = []
        for place, (line, found) in enumerate(matched):
            entry = await self._settle(line, found, sharing[_subject(line, found)])
            if entry.pid and line.quantity and place not in counted:
                entry = entry.but(reason=reason("list.repeated"))
            entries.append(entry)
        lines, choices = tuple(self._lines.values()), tuple(self._choices.values())
        return Listed(lines=lines, entries=tuple(entries), choices=choices)

    async def _settle(self, line: ListLine, found: Match, together: list[ListLine]) -> ListEntry:
        """Add the product, or a question. `together` are the lines whose amounts add up."""
        if found.product is None:
            if found.options:
                return await self._ask(line, found.reason, found.options, together)
            return _entry(line, "kept_out" if line.quantity == 0 else "not_found", found.reason)
        option, doubtful = await self._option(together, found.product)
        if doubtful:
            said = _shortened([read_marks(one.text).words for one in together], " + ")
            so_much = reason("list.so_much", text=said)
            return await self._ask(line, so_much, [found.product], together)
        self._add(line, option)
        return _entry(line, "matched", option.reason or found.reason, option.product.pid)

    async def _ask(
        self, line: ListLine, question: Reason, among: Sequence[Product], together: list[ListLine]
    ) -> ListEntry:
        options = []
        for product in among:
            option, doubtful = await self._option(together, product)
            if doubtful:
                option, _ = await self._option([line.but(quantity=None, unit=None)], product)
            options.append(option)
        subject = line.item or ""
        choice = Choice(kind="list", subject=subject, question=question, options=tuple(options))
        self._choices[choice.key] = choice
        return _entry(line, "question", question)

    async def _option(self, lines: Sequence[ListLine], product: Product) -> tuple[Option, bool]:
        """Return the product in the lines' amount, and whether that is so large as to ask first."""
        usual: Decimal | None = None
        if habit := self._habits.get(product.pid):
            counted = habit.line.but(measure="piece") if product.weighed else habit.line
            product = await product_of(self._ctx, counted) or product
            usual = amount_of(habit.line, product)
        amount = total_for(lines, product, fixed_amount(product, self._rules) or usual)
        option = Option(product=product, quantity=amount.quantity, reason=amount.reason)
        return option, amount.doubtful

    def _add(self, line: ListLine, option: Option) -> None:
        habit, item = self._habits.get(option.product.pid), line.item or ""
        self._lines[option.product.pid] = added = Line(
            product=option.product,
            source="list",
            reason=reason("line.on_list", item=item),
            quantity=option.quantity,
            usual=option.quantity,
            probability=habit.probability if habit else None,
            usual_price=habit.usual_price if habit else None,
        )
        if habit and fold(item) in self._just_bought:
            question = reason("choice.again", item=item, on=habit.last_bought)
            choice = keep_or_drop("again", added, question)
            self._choices[choice.key] = choice

    async def reminders(self, ticked: Sequence[ListLine]) -> tuple[Line, ...]:
        matches = (match(line, self._usual, usual=True, rules=self._rules) for line in ticked)
        habits = {m.product.pid: self._habits[m.product.pid] for m in matches if m.product}
        overdue = sorted((h for h in habits.values() if h.overdue), key=lambda h: -h.probability)
        return tuple(
            [
                as_line(habit, product, "reminder")
                for habit in overdue[:REMINDERS]
                if (product := await product_of(self._ctx, habit.line))
            ]
        )


def _subject(line: ListLine, found: Match) -> str:
    """Return the key under which amounts add up: the line's product, or else its words."""
    return f"product {found.product.pid}" if found.product else f"words {line.item}"


def _without_repeats(lines: Sequence[ListLine]) -> set[int]:
    """Return the indexes of the lines that count. Under one heading, the same words count once."""
    first = {
        line.but(text="", part=0, whole=None): n for n, line in reversed(list(enumerate(lines)))
    }
    return set(first.values())


def _entry(line: ListLine, outcome: str, why: Reason, pid: str | None = None) -> ListEntry:
    text, remark = line.text.strip(), line.remark
    return ListEntry(text=text, item=line.item, outcome=outcome, reason=why, pid=pid, remark=remark)
