"""A run's report, for a terminal."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from rich.console import Group, RenderableType
from rich.text import Text

from cabaz.basket.control import question_in_words
from cabaz.basket.report import Report
from cabaz.basket.status import WITHDRAWN, Status
from cabaz.basket.view import View, view_of
from cabaz.display.rows import Row, Rows
from cabaz.grocery.language.marks import read_marks
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Choice, Line, Pack
from cabaz.grocery.values import Reason
from cabaz.messages import Voice, plain


def review(report: Report, voice: Voice) -> RenderableType:
    pack = report.pack
    if pack and report.status == Status.IN_REVIEW:
        return Group(*_pack(report, pack, voice))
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


def _pack(report: Report, pack: Pack, voice: Voice) -> Iterator[RenderableType]:
    def lines(title: str, chosen: Iterable[Line]) -> Iterator[RenderableType]:
        return _section(voice(f"show.{title}"), [_line(line, voice) for line in chosen])

    def choices(title: str, chosen: Iterable[Choice]) -> Iterator[RenderableType]:
        rows = [row for choice in chosen for row in _choice(choice, voice)]
        return _section(voice(f"show.{title}"), rows)

    view = view_of(report)
    shortages, ours = view.shortages, view.written
    dropped = [line for aisle in view.aisles.values() for line in aisle]
    out = [x for x in (*view.at_home, *view.left_out, *dropped, *view.reminders) if not x.quantity]
    # The terminal scrolls, so what needs the person comes last, next to the prompt.
    yield from lines("added", (line for line in ours if not line.theirs))
    yield from lines("changed", (line for line in ours if 0 < line.theirs != line.quantity))
    yield from lines("yours", (line for line in ours if line.theirs == line.quantity))
    yield from lines("at_home", (line for line in out if line.source == "at_home"))
    yield from lines("left_out", (x for x in out if x.source in ("left_out", "usual", "list")))
    yield from lines("reminders", (line for line in out if line.source == "reminder"))
    yield from _section(voice("show.list"), list(_entries(view, pack, voice)))
    yield from choices("substitutes", (choice for choice in shortages if choice.options))
    yield from choices("nothing_suitable", (choice for choice in shortages if not choice.options))
    yield from choices("decisions", view.decisions)
    yield from choices("savings", view.savings)
    yield from _slots(pack, voice)
    yield Text()
    yield from (_text(voice.say(note), "dim") for note in pack.notes)
    yield from _warnings(pack.warnings, voice)
    if pack.over_budget:
        yield _text(voice("show.over_budget", over=pack.over_budget, budget=pack.budget), "yellow")
    yield _text(
        voice("show.summary", decisions=view.open_decisions, **view.totals.in_words), "bold"
    )
    yield _text(voice("show.awaiting", run=report.run_id, version=report.version))


def _line(line: Line, voice: Voice) -> Row:
    why = [voice.say(line.reason)]
    if line.edited_by:
        why.append(voice("show.edited_by", by=line.edited_by))
    if 0 < line.theirs != line.quantity:
        why.append(voice("show.you_had", amount=amount(line.product, line.theirs, voice)))
    if line.quantity and line.is_estimate and line.edited_by:
        why.append(voice("show.estimate"))
    if line.price_rose:
        why.append(voice("show.price_rose", usual=line.usual_price))
    if line.real_promotion:
        why.append(voice("show.promotion", was=line.product.list_price))
    if not line.quantity:
        return Row("", line.product.name, "; ".join(why))
    how_many = amount(line.product, line.quantity, voice)
    return Row(how_many, line.product.name, "; ".join(why), voice.money(line.cost))


def _choice(choice: Choice, voice: Voice) -> Iterator[Row]:
    about, picked, question = choice.about, choice.picked, voice.say(choice.question)
    if about is None:
        yield Row("?", choice.subject, question)
    else:
        row = Row(amount(about.product, about.quantity, voice), about.product.name)
        if choice.kind != "substitute":
            state = voice("show.is_in" if choice.pick == choice.subject else "show.is_out")
            yield row._replace(why=f"{state}: {question}", price=voice.money(choice.stake))
            return
        yield row if picked else row._replace(why=question)
    for option in [picked] if picked else choice.options:
        difference = option.cost_difference
        yield Row(
            "→" if picked else "·",
            f"{amount(option.product, option.quantity, voice)} {option.product.name}",
            voice.say(option.reason) if option.reason else "",
            f"{'+' * (difference > 0)}{voice.money(difference)}" if difference else "",
        )


def _entries(view: View, pack: Pack, voice: Voice) -> Iterator[Row]:
    marks = {"question": "?", "kept_out": "–", "matched": "✓"}
    for result in view.unmatched_first:
        text = read_marks(result.entry.text).words or result.entry.text
        if line := result.line:
            how_many = f"{amount(line.product, line.quantity, voice)} " if line.quantity else ""
            text += f" → {how_many}{line.product.name}"
        yield Row(marks.get(result.outcome, "✗"), text, voice.say(result.reason))
    if pack.ticked:
        yield Row("", voice("show.ticked", lines=pack.ticked))


def _slots(pack: Pack, voice: Voice) -> Iterator[RenderableType]:
    rows = []
    for ranked in pack.slots.best if pack.slots else ():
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
