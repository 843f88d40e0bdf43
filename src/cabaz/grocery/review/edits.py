"""A person's edits, and the pack as it stands once they are applied."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Choice, Line, Pack, restated
from cabaz.grocery.values import Value, reason

Why = Literal["not_this_time", "still_have", "ran_out", "never"]


class _Signed(Value):
    id: str
    by: str
    at: datetime


class SetAmount(_Signed):
    kind: Literal["amount"] = "amount"
    product: Product
    quantity: Decimal
    why: Why | None = None


class Pick(_Signed):
    kind: Literal["pick"] = "pick"
    key: str
    pid: str | None
    never: bool = False
    """On a substitute: do not offer one for this product again."""


class TakeBack(_Signed):
    kind: Literal["take_back"] = "take_back"
    edit: str


class Rechecked(_Signed):
    """The pack was compared with the shop, which may have changed any line."""

    kind: Literal["rechecked"] = "rechecked"


Edit = Annotated[SetAmount | Pick | TakeBack | Rechecked, Field(discriminator="kind")]


def standing(edits: Sequence[Edit]) -> list[SetAmount | Pick]:
    """The edits that nobody took back, oldest first."""
    taken_back = {edit.edit for edit in edits if isinstance(edit, TakeBack)}
    return [e for e in edits if isinstance(e, SetAmount | Pick) and e.id not in taken_back]


def reviewed(pack: Pack, edits: Sequence[Edit]) -> Pack:
    """The pack with its preselected substitutes and every standing edit. The latest word wins."""
    choices = {choice.key: choice for choice in pack.choices}
    live = [e for e in standing(edits) if isinstance(e, SetAmount) or _is_on_offer(e, choices)]
    last_pick = {edit.key: edit for edit in live if isinstance(edit, Pick)}
    lines = {line.pid: line for line in pack.lines}
    for choice in pack.choices_of("substitute"):
        if choice.key not in last_pick:
            _apply_choice(lines, choice, None)
    adjusted = set()
    for edit in live:
        if isinstance(edit, SetAmount):
            adjusted.add(edit.product.pid)
            _apply_amount(lines, edit)
            choices |= _answered_by(choices, edit)
        elif edit is last_pick[edit.key]:
            _withdraw(lines, choices[edit.key], pack, adjusted)
            choices[edit.key] = choices[edit.key].but(pick=edit.pid, decided_by=edit.by)
            _apply_choice(lines, choices[edit.key], edit)
    return pack.but(lines=tuple(lines.values()), choices=tuple(choices.values()))


def _is_on_offer(edit: Pick, choices: dict[str, Choice]) -> bool:
    choice = choices.get(edit.key)
    return bool(choice and (edit.pid is None or choice.but(pick=edit.pid).picked))


def _withdraw(lines: dict[str, Line], choice: Choice, pack: Pack, adjusted: set[str]) -> None:
    """A new pick replaces the earlier one, even if its amount was adjusted since."""
    for option in choice.options:
        line, drafted = lines.get(option.product.pid), pack.line(option.product.pid)
        if line and line.pid in adjusted and not (drafted and drafted.quantity):
            lines[line.pid] = line.but(quantity=ZERO, edited_by=None)


def _apply_amount(lines: dict[str, Line], edit: SetAmount) -> None:
    line = lines.get(edit.product.pid) or Line(
        product=edit.product, source="yours", reason=reason("line.added"), usual=edit.quantity
    )
    _set(lines, line, restated(edit.quantity, edit.product, line.product), edit)


def _answered_by(choices: dict[str, Choice], edit: SetAmount) -> dict[str, Choice]:
    """Setting the amount of a product also answers any question that offered it."""
    pid = edit.product.pid
    return {
        key: choice.but(pick=pid if edit.quantity else None, decided_by=edit.by)
        for key, choice in choices.items()
        if choice.pick == pid or (choice.subject == pid and choice.kind != "substitute")
    }


def _apply_choice(lines: dict[str, Line], choice: Choice, edit: Pick | None) -> None:
    about = lines.get(choice.subject) if choice.kind not in ("substitute", "list") else None
    if about and choice.pick != about.pid:
        _set(lines, about, about.theirs, edit)
    if not (option := choice.picked):
        return
    line = lines.get(option.product.pid)
    if about and line is about:
        _set(lines, about, option.quantity, edit)
    elif line and line.quantity:
        # A stand-in comes on top of what we drafted anyway, but not on top of their own.
        on_top = choice.kind != "list" and line.source in ("usual", "list", "substitute")
        total = line.quantity + option.quantity if on_top else max(line.quantity, option.quantity)
        _set(lines, line, total, edit)
    else:
        if choice.about and choice.kind != "list":
            why = reason("line.instead_of", name=choice.about.product.name)
            chosen = Line(product=option.product, source="substitute", reason=why)
        else:
            why = reason("line.picked_for", item=choice.subject)
            chosen = Line(product=option.product, source="list", reason=why)
        if line and (line.in_cart or line.moved_at or not line.product.available):
            chosen = line.but(source=chosen.source, reason=why)
        _set(lines, chosen.but(usual=option.quantity), option.quantity, edit)


def _set(lines: dict[str, Line], line: Line, quantity: Decimal, edit: _Signed | None) -> None:
    if line.moved_at and (edit is None or edit.at < line.moved_at):
        return
    if quantity and not line.product.available:
        lines[line.pid] = line.but(quantity=ZERO, edited_by=None)
    else:
        lines[line.pid] = line.but(quantity=quantity, edited_by=edit.by if edit else None)
