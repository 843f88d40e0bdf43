"""A run's report, for a terminal."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from rich.console import Group, RenderableType
from rich.text import Text

from cabaz.app.spending import aisle_name
from cabaz.basket.control import question_in_words
from cabaz.basket.needs import Need
from cabaz.basket.report import Report
from cabaz.basket.rows import Row as CartRow
from cabaz.basket.status import WITHDRAWN, Status
from cabaz.basket.view import View, view_of
from cabaz.display.learning import lessons
from cabaz.display.rows import Row, Rows
from cabaz.grocery.language.marks import read_marks
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ListEntry, Pack
from cabaz.grocery.values import Reason
from cabaz.messages import Voice, plain


def review(report: Report, voice: Voice, *, everything: bool = False) -> RenderableType:
    """With `everything`, a draft also shows reasons, alternatives and what was left out."""
    pack = report.pack
    if pack and report.status == Status.IN_REVIEW:
        return Group(*_pack(report, pack, voice, everything))
    if pack and report.status == Status.APPROVED:
        return Group(*_hand_off(report, pack, voice))
    return Group(*_standing(report, voice))


def _standing(report: Report, voice: Voice) -> Iterator[RenderableType]:
    run = report.run
    style = "red" if run.error else "yellow" if run.questions else ""
    yield _text(
        voice("show.status", run=report.run_id, status=report.status.message), f"bold {style}"
    )
    if error := run.error:
        step = next((voice(f"step.{t.name}") for t in run.tasks if t.state == "failed"), "")
        cause = voice.failure(error.error_code, error.message)
        yield _text(f"{step}: {cause}" if step else cause)
    for question in run.questions:
        yield _text(question_in_words(voice, question))
    if report.pack and report.status in WITHDRAWN:
        yield _text(voice("show.undone", lines=len(report.cart or ())))
        ours = sum(line.in_cart > line.theirs for line in report.pack.lines)
        if ours and report.status == Status.REJECTED:
            yield _text(voice("show.still_ours", lines=ours))
        yield from _warnings(report.pack.warnings, voice)
    if report.status == Status.INTERRUPTED:
        yield _text(voice("review.write_in_doubt"))
    if voice.knows(f"show.next_{report.status}"):
        yield _text(voice(f"show.next_{report.status}", url=report.cart_url), "dim")


def _hand_off(report: Report, pack: Pack, voice: Voice) -> Iterator[RenderableType]:
    hand_off = view_of(report).hand_off
    sentence = voice("show.confirmed", confirmed=hand_off.confirmed, **hand_off.totals.in_words)
    if hand_off.weights_vary:
        sentence += voice("show.weights_vary")
    yield _text(f"{sentence}.", "bold yellow" if hand_off.unconfirmed else "bold green")
    yield from (_text(voice.say(change)) for change in hand_off.total_changes)
    yield from _warnings(pack.warnings, voice)
    yield from _slots(pack, voice)
    for code, items in {
        "show.not_replaced": [about.product.name for about in hand_off.not_replaced],
        "show.tick_off": [entry.item for entry in hand_off.to_tick],
        "show.still_open": [entry.item for entry in hand_off.still_open],
    }.items():
        if items:
            yield from (Text(), _text(voice(code, items=", ".join(items))))
    yield Text()
    yield _text(voice("show.shop_substitutes"), "dim")
    yield _text(voice("show.finish_on_shop"), "bold")
    yield _link(report.cart_url, "underline")


def _pack(report: Report, pack: Pack, voice: Voice, everything: bool) -> Iterator[RenderableType]:
    view = view_of(report)
    if report.reopened:
        changed = [_row(row, voice, everything) for row in view.changed_rows]
        yield from _section(voice("show.since_approval"), changed)
    else:
        yield from _cart(view, voice, everything)
    if everything:
        yield from _the_rest(view, pack, voice)
    # The terminal scrolls, so what needs the person comes last, next to the prompt.
    needs = [row for need in view.needs for row in _need(need, view, voice, everything)]
    yield from _section(voice("show.needs"), needs)
    yield from lessons(report.comparison, voice)
    yield from _slots(pack, voice, None if everything else 1)
    yield Text()
    yield from (_text(voice.say(note), "dim") for note in pack.notes)
    yield from _warnings(view.warnings, voice)
    yield _text(voice("show.summary", needs=len(view.needs), **view.totals.in_words), "bold")
    if view.can_approve:
        yield _text(voice("show.awaiting", run=report.run_id, version=report.version))
    else:
        yield _text(voice("review.empty"))


def _cart(view: View, voice: Voice, everything: bool) -> Iterator[RenderableType]:
    for aisle in (aisle for aisle in view.aisles if aisle.rows):
        yield Text(plain(aisle_name(aisle.name, voice)), "bold cyan")
        yield Rows([_row(row, voice, everything) for row in aisle.rows])


def _the_rest(view: View, pack: Pack, voice: Voice) -> Iterator[RenderableType]:
    for title, sources in {
        "show.at_home": ("at_home",),
        "show.left_out": ("left_out",),
        "show.reminders": ("reminder",),
    }.items():
        lines = (line for line in view.left_out if line.source in sources)
        rows = [Row("", line.product.name, voice.say(line.reason)) for line in lines]
        yield from _section(voice(title), rows)
    yield from _section(voice("show.list"), list(_entries(view, pack, voice)))


def _row(row: CartRow, voice: Voice, everything: bool) -> Row:
    line = row.line
    edited = [voice("show.edited_by", by=line.edited_by)] if line.edited_by else []
    marks = ", ".join([*(voice(f"show.mark_{mark}") for mark in row.marks), *edited])
    why = _reasons(row, voice) if everything else ""
    if not line.quantity:
        return Row("–", line.product.name, why, marks=marks or voice("show.is_out"))
    how_many = amount(line.product, line.quantity, voice)
    return Row(how_many, line.product.name, why, voice.money(line.cost), marks)


def _reasons(row: CartRow, voice: Voice) -> str:
    line = row.line
    why = [voice.say(line.reason)]
    if 0 < line.theirs != line.quantity:
        why.append(voice("show.you_had", amount=amount(line.product, line.theirs, voice)))
    if "estimate" in row.marks:
        why.append(voice("show.estimate"))
    if "dearer" in row.marks:
        why.append(voice("show.price_rose", usual=line.usual_price))
    if "promotion" in row.marks:
        why.append(voice("show.promotion", was=line.product.list_price))
    return "; ".join(why)


def _need(need: Need, view: View, voice: Voice, everything: bool) -> Iterator[Row]:
    why = voice.say(need.why)
    if need.row and need.kind == "keep":
        yield _row(need.row, voice, everything)._replace(why=why)
    elif need.row:
        yield Row("?", need.row.line.product.name, why)
    elif need.entry:
        yield Row("?", _as_written(need.entry), why)
    else:
        yield Row("!", why)
    if need.kind == "budget":
        for saving in view.savings:
            if saving.about and saving.pick == saving.subject:
                yield Row("·", saving.about.product.name, voice.say(saving.question))
        if view.budget_shortfall:
            yield Row("!", voice("review.budget_shortfall", over=view.budget_shortfall))
    elif need.choice and not need.choice.is_keep_or_drop:
        for option in need.choice.options[: None if everything else 1]:
            difference = option.cost_difference
            yield Row(
                "·",
                f"{amount(option.product, option.quantity, voice)} {option.product.name}",
                voice.say(option.reason) if option.reason and everything else "",
                f"{'+' * (difference > 0)}{voice.money(difference)}" if difference else "",
            )


def _entries(view: View, pack: Pack, voice: Voice) -> Iterator[Row]:
    marks = {"question": "?", "kept_out": "–", "matched": "✓"}
    for result in view.listed:
        text = _as_written(result.entry)
        if line := result.line:
            how_many = f"{amount(line.product, line.quantity, voice)} " if line.quantity else ""
            text += f" → {how_many}{line.product.name}"
        yield Row(marks.get(result.outcome, "✗"), text, voice.say(result.reason))
    if pack.ticked:
        yield Row("", voice("show.ticked", lines=pack.ticked))


def _as_written(entry: ListEntry) -> str:
    return read_marks(entry.text).words or entry.text


def _slots(pack: Pack, voice: Voice, most: int | None = None) -> Iterator[RenderableType]:
    rows = []
    for ranked in pack.slots.best[:most] if pack.slots else ():
        when = voice("show.slot", start=ranked.slot.start, end=ranked.slot.end)
        rows.append(Row("", when, voice.say(ranked.reason), voice.money(ranked.slot.price)))
    if pack.slots and pack.slots.note:
        rows.append(Row("!", voice.say(pack.slots.note)))
    return _section(voice("show.slots"), rows)


def _warnings(warnings: Iterable[Reason], voice: Voice) -> Iterator[RenderableType]:
    for warning in warnings:
        yield _text(f"! {voice.say(warning)}", "yellow")
        if url := warning.args.get("url"):
            yield _link(f"  {url}", "dim")


def _section(title: str, rows: list[Row]) -> Iterator[RenderableType]:
    if rows:
        yield from (Text(), Text(title, "bold cyan"), Rows(rows))


def amount(product: Product, quantity: Decimal, voice: Voice) -> str:
    return f"{voice.number(quantity)} {'kg' if product.weighed else '×'}"


def _text(sentence: str, style: str = "") -> Text:
    return Text(plain(sentence), style, overflow="fold")


def _link(url: str, style: str) -> Text:
    """Never folded, so that it can be copied whole. Print it without cropping."""
    return Text(plain(url), style, no_wrap=True, overflow="ignore")
