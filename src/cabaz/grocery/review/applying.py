"""Applies a review's log to the drafted pack, to give the pack that a person sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from cabaz.grocery.diet import objection
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import (
    AddRule,
    Change,
    Edit,
    Pick,
    Priced,
    Rechecked,
    SetAmount,
    standing,
)
from cabaz.grocery.review.pack import ZERO, Choice, Line, Pack, in_whole_steps, restated
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import Reason, reason


def reviewed(pack: Pack, edits: Sequence[Edit]) -> Pack:
    """Return the pack with its preselected substitutes and every edit. The latest word wins."""
    return _Review(pack, edits).result()


def overruled(pack: Pack, edits: Sequence[Edit]) -> dict[str, str]:
    """Return the ids of the edits that a change on the shop beat, each with its product's pid."""
    return _Review(pack, edits).overruled


@dataclass(frozen=True)
class _Logged:
    edit: Change
    position: int


class _Review:
    def __init__(self, pack: Pack, edits: Sequence[Edit]) -> None:
        self._pack = pack
        self._prices = _prices(pack, edits)
        self._lines = {line.pid: self._with_price(line) for line in pack.lines}
        self._drafted = dict(self._lines)
        self._choices = {choice.key: choice for choice in pack.choices}
        self._added: dict[str, tuple[Decimal, Decimal]] = {}
        """By choice: what its picked product's line held before the pick, and what that added."""
        self._last_wanted: dict[str, Decimal] = {}
        self._found_for: dict[str, str] = {}
        self._set_aside: set[str] = set()
        self.overruled: dict[str, str] = {}

        for choice in pack.choices_of("substitute"):
            self._add_picked(choice, None)
        live = {edit.id for edit in standing(edits)}
        for position, edit in enumerate(edits):
            if isinstance(edit, Change) and edit.id in live:
                self._apply(_Logged(edit, position))

    def result(self) -> Pack:
        entries = (
            e.but(pid=self._found_for.get(e.item, e.pid), set_aside=e.choice_key in self._set_aside)
            for e in self._pack.entries
        )
        return self._pack.but(
            lines=tuple(self._lines.values()),
            choices=tuple(map(self._true_to_lines, self._choices.values())),
            entries=tuple(entries),
        )

    def _apply(self, logged: _Logged) -> None:
        match edit := logged.edit:
            case SetAmount():
                self._set_amount(edit, logged)
            case Pick() if edit.key in self._choices:
                self._pick(self._choices[edit.key], edit.pid, logged)
            case Pick(pid=None):  # A list line that found no product has no choice.
                self._set_aside.add(edit.key)
            case AddRule():
                self._obey(edit.rule, logged)

    def _set_amount(self, edit: SetAmount, logged: _Logged) -> None:
        pid = edit.product.pid
        line = self._lines.get(pid) or self._with_price(
            Line(product=edit.product, source="yours", reason=reason("line.added"))
        )
        quantity = restated(edit.quantity, edit.product, line.product)
        if quantity != line.in_cart:
            quantity = in_whole_steps(quantity, line.product)
        if not self._set(
            line if pid in self._lines else line.but(usual=quantity), quantity, logged
        ):
            return
        if edit.for_item and quantity:
            self._found_for[edit.for_item] = pid
        for choice in list(self._choices.values()):  # An amount also answers a question about it.
            about_it = choice.is_keep_or_drop and choice.subject == pid
            if choice.pick == pid or (about_it and (quantity or not choice.pick)):
                self._note_answer(choice, pid if quantity else None, logged)
            elif choice.kind == "list" and choice.subject == edit.for_item and quantity:
                self._pick(choice, pid if choice.offers(pid) else None, logged)

    def _pick(self, choice: Choice, pid: str | None, logged: _Logged | None) -> None:
        if pid and not choice.offers(pid):  # It has sold out, so the question is open again.
            asked_again = choice.but(question=reason("choice.stand_in_sold_out"))
            self._pick(asked_again, None, logged)
            self._choices[choice.key] = asked_again.but(pick=None, decided_by=None)
            return
        if pid != choice.pick:
            self._remove_picked(choice, logged)
        picked = choice.but(pick=pid)
        if choice.is_keep_or_drop and (line := self._lines.get(choice.subject)):
            self._keep_or_drop(line, picked, logged)
        if pid != choice.pick or choice.key not in self._added:
            self._add_picked(picked, logged)
        elif pid:
            self._set(self._lines[pid], self._lines[pid].quantity, logged)
        self._note_answer(choice, pid, logged)

    def _keep_or_drop(self, line: Line, choice: Choice, logged: _Logged | None) -> None:
        if choice.pick == line.pid and choice.picked:
            restored = self._last_wanted.get(line.pid, choice.picked.quantity)
            self._set(line, line.quantity if line.quantity > line.theirs else restored, logged)
        # Only a rise in price asks about a line of their own, and then "no" means all of it.
        elif self._set(line, ZERO if choice.kind == "dearer" else line.theirs, logged):
            for other in list(self._choices.values()):
                if other.pick == line.pid and other.key != choice.key:
                    self._note_answer(other, None, logged)

    def _add_picked(self, choice: Choice, logged: _Logged | None) -> None:
        option = choice.picked
        if not option or (choice.is_keep_or_drop and choice.pick == choice.subject):
            return
        line = self._lines.get(option.product.pid)
        before = line.quantity if line else ZERO
        if line and before:
            # A substitute comes on top of what we drafted anyway, but not on top of their own.
            on_top = choice.kind != "list" and line.source in ("usual", "list", "substitute")
            quantity = before + option.quantity if on_top else max(before, option.quantity)
        else:
            line = self._line_for(choice, option.product, line)
            quantity = restated(option.quantity, option.product, line.product)
            line = line.but(usual=quantity)
        if quantity != line.in_cart:
            quantity = in_whole_steps(quantity, line.product)
        if self._set(line, quantity, logged):
            self._added[choice.key] = (before, quantity - before)

    def _line_for(self, choice: Choice, product: Product, known: Line | None) -> Line:
        if choice.about and choice.kind != "list":
            why = reason("line.instead_of", name=choice.about.product.name)
            # It comes from this run's search, but a search result may not show the step.
            priced = not product.weighed or product.step is not None
            line = Line(product=product, source="substitute", reason=why, priced=priced)
        else:
            why = reason("line.picked_for", item=choice.subject)
            line = Line(product=product, source="list", reason=why)
        if known is None:
            return self._with_price(line)
        if known.is_estimate and known.product.available and line.priced:
            known = known.but(product=product, priced=True)
        return known.but(source=line.source, reason=why)

    def _remove_picked(self, choice: Choice, logged: _Logged | None) -> None:
        """Take out what the pick added, even if its amount was adjusted since."""
        if not choice.pick or choice.key not in self._added:
            return
        (before, added), line = self._added.pop(choice.key), self._lines[choice.pick]
        shared = before or any(self._choices[key].pick == line.pid for key in self._added)
        quantity = max(line.theirs, line.quantity - added if shared else ZERO)
        drafted = self._drafted.get(line.pid)
        if drafted and quantity == drafted.quantity:
            self._lines[line.pid] = drafted
        elif drafted or quantity:
            self._set(line, quantity, logged)
        else:
            del self._lines[line.pid]

    def _note_answer(self, choice: Choice, pid: str | None, logged: _Logged | None) -> None:
        if pid is None or pid == choice.subject:
            self._added.pop(choice.key, None)
        in_time = logged and logged.position >= choice.asked_after
        by = logged.edit.by if logged and in_time else None
        self._choices[choice.key] = choice.but(pick=pid, decided_by=by)

    def _obey(self, rule: Rule, logged: _Logged) -> None:
        for choice in list(self._choices.values()):
            self._obey_in_choice(choice, rule, logged)
        for line in list(self._lines.values()):
            if not _is_beaten(line, logged) and (changed := _under_rule(line, rule)) != line:
                self._lines[line.pid] = changed.but(edited_by=None)

    def _obey_in_choice(self, choice: Choice, rule: Rule, logged: _Logged) -> None:
        no_substitute = rule.kind == "never_substitute" and choice.key == f"substitute:{rule.pid}"
        unwanted = choice.about and _rules_out(rule, choice.about.product)
        allowed = tuple(
            option
            for option in choice.options
            if not (no_substitute or unwanted or objection(option.product, [rule]))
        )
        if choice.pick and not choice.but(options=allowed).picked:
            self._remove_picked(choice, logged)
            choice = choice.but(pick=None, decided_by=None)
        if no_substitute:
            choice = choice.but(question=reason("substitute.never"))
        self._choices[choice.key] = choice.but(options=allowed)
        if unwanted:
            del self._choices[choice.key]

    def _set(self, line: Line, quantity: Decimal, logged: _Logged | None) -> bool:
        """Give a line this amount. False if the person's change on the shop stands instead."""
        if _is_beaten(line, logged):
            if logged and quantity != line.quantity:
                self.overruled[logged.edit.id] = line.pid
            return False
        if quantity and not line.product.available:
            line = line.but(quantity=ZERO, edited_by=None, reason=reason("line.sold_out"))
        else:
            line = line.but(quantity=quantity, edited_by=logged.edit.by if logged else None)
        self._lines[line.pid] = line
        if line.quantity > line.theirs:
            self._last_wanted[line.pid] = line.quantity
        return True

    def _with_price(self, line: Line) -> Line:
        if not (today := self._prices.get(line.pid)):
            return line
        product = today.but(image=today.image or line.product.image)
        usual = in_whole_steps(restated(line.usual, line.product, product), product)
        quantity = restated(line.quantity, line.product, product) if product.available else ZERO
        return line.but(product=product, priced=True, usual=usual, quantity=quantity)

    def _true_to_lines(self, choice: Choice) -> Choice:
        """A choice shows a product as picked only while it is wanted, and at its line's price."""
        line = self._lines.get(choice.pick or "")
        if not line or (line.product.available and not line.quantity):
            return choice.but(pick=None)
        if not line.product.available and choice.kind == "substitute":
            question = reason("choice.stand_in_sold_out")
            options = tuple(o for o in choice.options if o.product.pid != line.pid)
            return choice.but(pick=None, decided_by=None, question=question, options=options)
        picked = choice.picked and choice.picked.but(product=line.product)
        if picked and choice.is_keep_or_drop and choice.pick == choice.subject and line.quantity:
            picked = picked.but(quantity=line.quantity)
        return choice.but(
            options=tuple(picked if o is choice.picked else o for o in choice.options)
        )


def _prices(pack: Pack, edits: Sequence[Edit]) -> dict[str, Product]:
    """Return what price checks found, except where the cart has told us more since."""
    prices: dict[str, Product] = {}
    for edit in edits:
        if isinstance(edit, Priced):
            prices |= {product.pid: product for product in edit.products}
        elif isinstance(edit, Rechecked):
            known = {line.pid for line in pack.lines if line.priced or not line.product.available}
            prices = {pid: product for pid, product in prices.items() if pid not in known}
    return prices


def _is_beaten(line: Line, logged: _Logged | None) -> bool:
    if logged is None:
        return bool(line.moved_at or line.moved_after)
    if line.moved_after is None:  # Format 1 kept only the time.
        return bool(line.moved_at and logged.edit.at < line.moved_at)
    return logged.position < line.moved_after


def _rules_out(rule: Rule, product: Product) -> Reason | None:
    if rule.kind == "still_have" and rule.pid == product.pid:
        return reason("line.still_have")
    return objection(product, [rule])


def _under_rule(line: Line, rule: Rule) -> Line:
    if why := _rules_out(rule, line.product):
        if line.theirs:
            return line.but(quantity=min(line.quantity, line.theirs))
        return line.but(quantity=ZERO, source="left_out", reason=why)
    if rule.pid != line.pid or not line.product.available:
        return line
    if rule.kind in ("ran_out", "always") and not line.quantity:
        line = line.but(quantity=line.usual, source="usual", reason=reason("line.by_rule"))
    if rule.quantity and line.quantity:
        line = line.but(quantity=max(line.theirs, in_whole_steps(rule.quantity, line.product)))
    return line
