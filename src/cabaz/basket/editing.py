"""Edits the draft, for every surface. An edit is journalled, and leaves the cart alone."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from cabaz.agents.coordinator import shopping
from cabaz.agents.price_check import Unpriced, price_check, read_prices
from cabaz.agents.state import Deps
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import Report, report
from cabaz.grocery.products import Product
from cabaz.grocery.review.applying import overruled
from cabaz.grocery.review.edits import (
    AddRule,
    Change,
    Edit,
    Pick,
    Priced,
    SetAmount,
    TakeBack,
    Why,
    since_approval,
    standing,
    subject,
)
from cabaz.grocery.review.lessons import stated_rule
from cabaz.grocery.review.pack import ZERO, Line, Pack, in_whole_steps, one_step
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import BadInput, Declined
from cabaz.household.memory import rule_id

MOST_PACKS = 99
MOST_KILOS = 25
MOST_EDITS = 5000
BY_RULE = "cabaz"
"""Who the log says applied a rule to the draft."""


def amount_edit(
    basket: Basket,
    pack: Pack | None,
    product: Product,
    quantity: Decimal,
    *,
    by: str,
    why: Why | None = None,
    for_item: str | None = None,
) -> SetAmount:
    """Check an amount, round it to what the shop sells, and return the edit without making it."""
    line = pack.line(product.pid) if pack else None
    product = line.product if line else product
    most = MOST_KILOS if product.weighed else MOST_PACKS
    if not quantity.is_finite() or not 0 <= quantity <= most:
        raise BadInput("edit.out_of_range", most=most)
    if not product.weighed and quantity % 1:
        raise BadInput("edit.whole_packs", name=product.name)
    if quantity and not product.available:
        raise Declined("edit.sold_out", name=product.name)
    return SetAmount(
        id=_new_id(),
        by=by,
        at=basket.clock.now(),
        product=product,
        quantity=quantity
        if line and quantity == line.in_cart
        else in_whole_steps(quantity, product),
        why=why,
        for_item=for_item,
    )


def pick_edit(
    basket: Basket, pack: Pack | None, key: str, pid: str | None, *, by: str, never: bool = False
) -> Pick:
    """Check an answer to one of the pack's choices, and return the edit without making it.

    With a list entry's `choice_key` and no pid, it sets aside a line that found no product.
    """
    choice = pack.choice(key) if pack else None
    is_listed = pack and any(entry.choice_key == key for entry in pack.entries)
    if not (choice or is_listed) or (pid is not None and not (choice and choice.offers(pid))):
        raise BadInput("edit.no_such_option")
    if pack and pid and (line := pack.line(pid)) and not line.product.available:
        raise Declined("edit.sold_out", name=line.product.name)
    return Pick(id=_new_id(), by=by, at=basket.clock.now(), key=key, pid=pid, never=never)


def set_amount(
    basket: Basket,
    run_id: str | None,
    product: Product,
    quantity: Decimal,
    *,
    by: str,
    why: Why | None = None,
    for_item: str | None = None,
) -> Report:
    """Set a line to so many packs, or kilos; zero leaves it out. Then call `check_prices`.

    `why` teaches a rule at once. `for_item` names the list item that the product was found for.
    """
    shown = report(basket, run_id)
    edit = amount_edit(basket, shown.pack, product, quantity, by=by, why=why, for_item=for_item)
    return make_edits(basket, shown, [edit])


def stepped(line: Line, *, up: bool) -> Decimal:
    """Return the amount after one tap on more or less."""
    step = one_step(line.product)
    if up:
        return line.quantity + step if line.quantity else line.usual or step
    less = line.quantity - step
    return less if less >= (line.product.minimum or ZERO) and less > 0 else ZERO


def pick(
    basket: Basket, run_id: str | None, key: str, pid: str | None, *, by: str, never: bool = False
) -> Report:
    """Answer one of the pack's choices with an option, or with none. Then call `check_prices`."""
    shown = report(basket, run_id)
    return make_edits(basket, shown, [pick_edit(basket, shown.pack, key, pid, by=by, never=never)])


def make_edits(basket: Basket, shown: Report, edits: Sequence[Change]) -> Report:
    """Make several checked edits as one, and learn the rules that they state."""
    rules = [None if isinstance(e, AddRule) else stated_rule(e, shown.pack) for e in edits]
    edits = [
        edit.but(replaced_rule=basket.memory.rule_replaced_by(rule)) if rule else edit
        for edit, rule in zip(edits, rules, strict=True)
    ]
    after = _log(basket, shown, edits)
    basket.memory.learn(filter(None, rules))
    return after


def can_take_back(shown: Report) -> list[Change]:
    """Return the edits whose taking back would change something, oldest first."""
    beaten = overruled(shown.drafted, shown.edits) if shown.drafted else {}
    live = standing(shown.edits)
    latest = {subject(edit): edit.id for edit in live}
    return [
        edit
        for edit in live
        if stated_rule(edit, shown.pack)
        or (edit.id == latest[subject(edit)] and edit.id not in beaten)
    ]


def take_back(basket: Basket, run_id: str | None, edit_id: str | None = None, *, by: str) -> Report:
    """Undo one edit, and any rule that it taught. By default, this person's latest."""
    shown = report(basket, run_id)
    shown.require_editable()
    edits = [e for e in standing(shown.edits) if (e.id == edit_id if edit_id else e.by == by)]
    if not edits:
        raise Declined("edit.nothing_to_take_back")
    if (edit := edits[-1]) not in can_take_back(shown):
        raise Declined("edit.replaced")
    after = _log(basket, shown, [_taking_back(basket, edit, by)])
    if (rule := stated_rule(edit, shown.pack)) and basket.memory.rule_replaced_by(rule) == rule:
        basket.memory.unlearn(rule)
        basket.memory.learn(filter(None, [edit.replaced_rule]))
    return after


def take_back_since_approval(basket: Basket, shown: Report, *, by: str) -> Report:
    """Undo every edit that reopened an approved review."""
    later = standing(since_approval(shown.edits))
    return _log(basket, shown, [_taking_back(basket, e, by) for e in later]) if later else shown


def learn_rules(basket: Basket, rules: Sequence[Rule]) -> None:
    """Save rules, and apply them to the draft if one is open."""
    now, memory = basket.clock.now(), basket.memory
    edits = [
        AddRule(
            id=_new_id(), by=BY_RULE, at=now, rule=rule, replaced_rule=memory.rule_replaced_by(rule)
        )
        for rule in rules
    ]
    memory.learn(rules)
    if edits and (shown := open_draft(basket)):
        _log(basket, shown, edits)


def unlearn_rule(basket: Basket, rule: Rule) -> None:
    """Delete a rule, and take back what it did to the open draft."""
    basket.memory.unlearn(rule)
    if shown := open_draft(basket):
        added = (edit for edit in standing(shown.edits) if isinstance(edit, AddRule))
        if undone := [
            _taking_back(basket, e, BY_RULE) for e in added if rule_id(e.rule) == rule_id(rule)
        ]:
            _log(basket, shown, undone)


def unpriced(shown: Report) -> tuple[Product, ...]:
    """Return the products that were added in the review, and that the shop was not asked about."""
    if not (shown.pack and shown.drafted and shown.editable):
        return ()
    added = (line for line in shown.pack.wanted if not shown.drafted.quantity(line.pid))
    return tuple(line.product for line in added if line.is_estimate)


async def check_prices(basket: Basket, run_id: str | None, *, by: str) -> Report:
    """Ask the shop for the price, stock and step of each added line, with one request for each.

    While the shop is in use or cannot be read, they stay estimates, which approval then checks.
    """
    if not unpriced(shown := report(basket, run_id)):
        return shown
    with suppress(Declined):
        async with basket.lock_cart("run.doing_search") as deps:
            await check_prices_under_lock(basket, shown.run_id, deps, by)
    return report(basket, shown.run_id)


async def check_prices_under_lock(basket: Basket, run_id: str, deps: Deps, by: str) -> None:
    asked: set[str] = set()
    # More may be added while the shop answers, and the browser is open already.
    while products := [p for p in unpriced(report(basket, run_id)) if p.pid not in asked]:
        asked |= {product.pid for product in products}
        run = await basket.run_once(price_check, Unpriced(products=products), deps)
        if run.status != "success":
            return
        if found := basket.runtime.result(run.id, read_prices):
            priced = Priced(id=_new_id(), by=by, at=basket.clock.now(), products=found)
            _log(basket, report(basket, run_id), [priced])


def open_draft(basket: Basket) -> Report | None:
    shown = report(basket) if latest_run_id(basket) else None
    return shown if shown and shown.editable else None


def _taking_back(basket: Basket, edit: Edit, by: str) -> TakeBack:
    return TakeBack(id=_new_id(), by=by, at=basket.clock.now(), edit=edit.id)


def _new_id() -> str:
    return secrets.token_hex(6)


def _log(basket: Basket, shown: Report, edits: Sequence[Edit]) -> Report:
    if not shown.can_add:
        shown.require_editable()
    if len(shown.edits) >= MOST_EDITS:
        raise Declined("edit.too_many", most=MOST_EDITS)
    basket.runtime.update(shopping, shown.run_id, by=edits[0].by, edits=tuple(edits))
    return report(basket, shown.run_id)
