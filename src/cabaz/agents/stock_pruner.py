"""StockPruner: what to draft, what is probably still at home, and what else might be wanted."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from cabaz.agents.history import known_product, product_of
from cabaz.agents.imported import product_or_equivalent
from cabaz.agents.state import Shopping
from cabaz.grocery.forecast import Forecast, Prediction, habits, prune
from cabaz.grocery.forecast.predictions import STAYS_OUT
from cabaz.grocery.orders import OrderLine
from cabaz.grocery.period import USUAL_DAYS, Period, for_period
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Line, Source, amount_of
from cabaz.grocery.rules import Rule, fixed_amount
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON, Reason, Value, reason

EXTRAS = 30


class Pruned(Value):
    lines: tuple[Line, ...]
    unlisted: tuple[Reason, ...]
    """Imported products that the shop's search does not know."""
    notes: tuple[Reason, ...] = ()


def as_line(prediction: Prediction, product: Product, source: Source) -> Line:
    amount, bought = amount_of(prediction.line, product), prediction.line
    stands_in = source == "usual" and bought.pid is None and fold(bought.name) != fold(product.name)
    return Line(
        product=product,
        source=source,
        reason=reason("list.equivalent", name=bought.name) if stands_in else prediction.reason,
        quantity=amount if source == "usual" else ZERO,
        usual=amount,
        probability=prediction.probability,
        usual_price=prediction.usual_price,
    )


async def propose(ctx: Shopping, forecast: Forecast, merge: int) -> Pruned:
    lines: dict[str, Line] = {}
    habit_of: dict[str, Prediction] = {}
    unlisted = []
    for prediction, source in _sorted_out(forecast, merge):
        bought = prediction.line
        source = "extra" if ctx.input.top_up else source
        if source == "extra" and bought.pid is None:  # not worth a search
            product = known_product(bought, ctx.deps.memory.products.get(fold(bought.name)))
        else:
            product = await product_or_equivalent(ctx, bought)
        if product:
            lines.setdefault(product.pid, as_line(prediction, product, source))
            habit_of.setdefault(product.pid, prediction)
        elif source == "usual":
            unlisted.append(reason("review.not_in_shop", name=bought.name))
    rules = ctx.deps.memory.rules()
    if ctx.input.top_up:
        kept = {pid: _in_fixed_amount(line, rules) for pid, line in lines.items()}
        return Pruned(
            lines=tuple(kept.values()), unlisted=(), notes=(reason("period.note_top_up"),)
        )
    for rule in (rule for rule in rules if rule.kind == "always"):
        if line := await _always_wanted(ctx, rule, lines.get(rule.pid or ""), forecast):
            lines[line.pid] = line
    period, today = period_of(ctx), ctx.now().astimezone(LISBON).date()
    fitted = (
        for_period(_in_fixed_amount(line, rules), habit_of.get(pid), period, today)
        for pid, line in lines.items()
    )
    return Pruned(lines=tuple(fitted), unlisted=tuple(unlisted), notes=period.notes)


def period_of(ctx: Shopping) -> Period:
    usual = habits(ctx.deps.memory.orders()).days_between or USUAL_DAYS
    return Period(usual, ctx.input.days or usual, ctx.input.days_away)


async def _always_wanted(
    ctx: Shopping, rule: Rule, line: Line | None, forecast: Forecast
) -> Line | None:
    why = reason("rule.line_always")
    if line is None:
        habits = (habit.line for habit in forecast.predictions if habit.line.pid == rule.pid)
        bought = next(habits, OrderLine(name=rule.subject, pid=rule.pid, quantity=Decimal(1)))
        if not (product := await product_of(ctx, bought)):
            return None
        line = Line(product=product, source="usual", reason=why, usual=amount_of(bought, product))
    return line.but(source="usual", reason=why, quantity=line.usual, probability=1.0)


def _in_fixed_amount(line: Line, rules: Sequence[Rule]) -> Line:
    amount = fixed_amount(line.product, rules)
    return line.but(usual=amount, quantity=amount if line.quantity else ZERO) if amount else line


def _sorted_out(forecast: Forecast, merge: int) -> Iterator[tuple[Prediction, Source]]:
    draft = prune(forecast, merge)
    for prediction in draft.draft:
        yield prediction, "usual"
    for prediction in draft.left_out:
        yield prediction, "at_home" if prediction.at_home else "left_out"
    shown = {prediction.line.name for prediction in draft.left_out}
    for prediction in [p for p in draft.suggestions if p.line.name not in shown][:EXTRAS]:
        yield prediction, "left_out" if prediction.reason.code == STAYS_OUT else "extra"
