"""A run's report, for a terminal."""

from collections.abc import Iterable, Iterator
from decimal import Decimal

from rich.console import Group, RenderableType
from rich.text import Text

from cabaz.agents.state import AWAITING_APPROVAL
from cabaz.basket.control import question_in_words
from cabaz.basket.report import Report
from cabaz.display.rows import Row, Rows
from cabaz.grocery.language.marks import read_marks
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Choice, Line, ListEntry, Pack
from cabaz.grocery.values import Reason
from cabaz.messages import Voice, plain


def review(report: Report, voice: Voice) -> RenderableType:
    pack = report.pack
    if pack and report.status == AWAITING_APPROVAL:
        return Group(*_pack(report, pack, voice))
    if pack and report.status == "approved":
        return Group(*_hand_off(report, pack, voice))
    return Group(*_standing(report, voice))


def _standing(report: Report, voice: Voice) -> Iterator[RenderableType]:
    run = report.run
    style = "red" if run.error else "yellow" if run.questions else ""
    yield _text(
        voice("show.status", run=report.run_id, status=f"status.{report.status}"), f"bold {style}"
    )
    if error := run.error:
        step = next((voice(f"step.{t.name}") for t in run.tasks if t.state == "failed"), "")
        cause = voice.failure(error.error_code, error.message)
        yield _text(f"{step}: {cause}" if step else cause)
    for question in run.questions:
        yield _text(question_in_words(voice, question))
    if report.pack and report.status in ("undone", "rejected"):
        yield _text(voice("show.undone", lines=len(report.cart or ())))
        yield from _warnings(report.pack.warnings, voice)
    elif voice.knows(f"show.next_{report.status}"):
        yield _text(voice(f"show.next_{report.status}", url=report.cart_url), "dim")


def _hand_off(report: Report, pack: Pack, voice: Voice) -> Iterator[RenderableType]:
    confirmed = sum(line.confirmed for line in pack.wanted)
    sentence = voice(
        "show.confirmed", confirmed=confirmed, lines=len(pack.wanted), total=pack.cart_total
    )
    if any(line.product.weighed for line in pack.wanted):
        sentence += voice("show.weights_vary")
    yield _text(f"{sentence}.", "bold yellow" if pack.unconfirmed else "bold green")
    yield from _warnings(pack.warnings, voice)
    yield from _slots(pack, voice)
    asked = [entry for entry in pack.entries if entry.outcome != "kept_out"]
    done = [entry for entry in asked if (line := _line_for(entry, pack)) and line.in_cart]
    unreplaced = [c.about for c in pack.choices_of("substitute") if c.about and not c.pick]
    for code, items in {
        "show.not_replaced": [about.product.name for about in unreplaced],
        "show.tick_off": [entry.item for entry in done],
        "show.still_open": [entry.item for entry in asked if entry not in done],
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

    shortages = pack.choices_of("substitute")
    shown_above = {choice.subject for choice in shortages} | {choice.pick for choice in shortages}
    ours = [line for line in pack.wanted if line.source != "substitute"]
    out = [line for line in pack.lines if not line.quantity and line.pid not in shown_above]
    # The terminal scrolls, so what needs the person comes last, next to the prompt.
    yield from lines("added", (line for line in ours if not line.theirs))
    yield from lines("changed", (line for line in ours if 0 < line.theirs != line.quantity))
    yield from lines("yours", (line for line in ours if line.theirs == line.quantity))
    yield from lines("at_home", (line for line in out if line.source == "at_home"))
    yield from lines("left_out", (x for x in out if x.source in ("left_out", "usual", "list")))
    yield from lines("reminders", (line for line in out if line.source == "reminder"))
    yield from _section(voice("show.list"), list(_entries(pack, voice)))
    yield from choices("substitutes", (choice for choice in shortages if choice.options))
    yield from choices("nothing_suitable", (choice for choice in shortages if not choice.options))
    yield from choices("decisions", pack.decisions)
    yield from choices("savings", pack.choices_of("budget"))
    yield from _slots(pack, voice)
    yield Text()
    yield from (_text(voice.say(note), "dim") for note in pack.notes)
    yield from _warnings(pack.warnings, voice)
    if pack.over_budget:
        yield _text(voice("show.over_budget", over=pack.over_budget, budget=pack.budget), "yellow")
    total = pack.total + pack.delivery_fee
    code = "show.summary" if pack.delivery_fee else "show.summary_no_delivery"
    undecided = sum(not choice.decided_by for choice in pack.decisions)
    yield _text(voice(code, lines=len(pack.wanted), total=total, decisions=undecided), "bold")
    yield _text(voice("show.awaiting", run=report.run_id, version=report.version))


def _line(line: Line, voice: Voice) -> Row:
    why = [voice.say(line.reason)]
    if line.edited_by:
        why.append(voice("show.edited_by", by=line.edited_by))
    if 0 < line.theirs != line.quantity:
        why.append(voice("show.you_had", amount=amount(line.product, line.theirs, voice)))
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


def _entries(pack: Pack, voice: Voice) -> Iterator[Row]:
    marks = {"not_found": "✗", "question": "?", "kept_out": "–", "matched": "✓"}
    for entry in sorted(pack.entries, key=lambda entry: list(marks).index(entry.outcome)):
        line, text = _line_for(entry, pack), read_marks(entry.text).words or entry.text
        if line is None:
            yield Row(marks[entry.outcome], text, voice.say(entry.reason))
        elif line.quantity:
            found = f"{amount(line.product, line.quantity, voice)} {line.product.name}"
            why = entry.reason if line.pid == entry.pid else line.reason
            yield Row("✓", f"{text} → {found}", voice.say(why))
        else:
            yield Row("✗", f"{text} → {line.product.name}", voice.say(line.reason))
    if pack.ticked:
        yield Row("", voice("show.ticked", lines=pack.ticked))


def _line_for(entry: ListEntry, pack: Pack) -> Line | None:
    """What a line of the list became: its product, or the substitute for that."""
    answer = pack.choice(entry.choice_key)
    pid = entry.pid or (answer and answer.pick) or ""
    shortage = pack.choice(f"substitute:{pid}")
    return pack.line((shortage and shortage.pick) or pid)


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
