"""Spending in the terminal, with bars."""

from collections.abc import Sequence
from decimal import Decimal

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from cabaz.app.spending import Spending, aisle_name, month_name
from cabaz.messages import Voice, plain

LONGEST_BAR = 24


def spending_report(found: Spending, say: Voice, *, ascii_only: bool) -> RenderableType:
    period, breakdown, block = found.period, found.breakdown, "#" if ascii_only else "■"
    first, last = (month_name(found.months[end].first_day, say) for end in (0, -1))
    span = say("spending.span", first=first, last=last)
    months = [(month_name(month.first_day, say), month.total) for month in found.months]
    aisles = [(aisle_name(aisle, say), amount) for aisle, amount in breakdown.aisles.items()]
    aisles += [(say("spending.rest"), breakdown.rest)] if breakdown.rest else []
    within = month_name(breakdown.first_day, say) if found.chosen else span
    drafts = [
        Text(f"{say.date(draft.ordered_on)}: ").append(
            say(
                "spending.score",
                kept=len(draft.score.kept),
                drafted=draft.drafted,
                added=len(draft.score.added),
            )
        )
        for draft in found.drafts
    ]
    summary = say(
        "spending.summary", total=period.total, orders=period.orders, mean=found.monthly_mean
    )
    return Group(
        Text(f"{say('spending.by_month')}: {span}", "bold"),
        Text(summary),
        _bars(months, say, block),
        Text(f"\n{say('spending.by_aisle')}: {within}", "bold"),
        _bars(aisles, say, block),
        Text(f"\n{say('spending.rises')}", "bold"),
        _rises(found, say) if found.rises else Text(say("spending.no_rises")),
        Text(f"\n{say('spending.drafts')}", "bold"),
        *(drafts or [Text(say("spending.no_drafts"))]),
        Text("\n" + say("spending.as_of", on=found.last_order, year=found.last_order.year), "dim"),
    )


def _bars(rows: Sequence[tuple[str, Decimal]], say: Voice, block: str) -> Table:
    table, most = Table.grid(padding=(0, 2)), max((amount for _, amount in rows), default=0)
    table.add_column(overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    table.add_column(style="green", overflow="crop")
    for label, amount in rows:
        length = round(LONGEST_BAR * amount / most) if most > 0 else 0
        table.add_row(Text(plain(label)), say.money(amount), block * length)
    return table


def _rises(found: Spending, say: Voice) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    table.add_column(no_wrap=True)
    for rise in found.rises:
        prices = say("spending.prices", before=rise.before, now=rise.now) + "/kg" * rise.by_weight
        table.add_row(f"+{say.percent(rise.share)}", Text(plain(rise.name)), prices)
    return table
