"""Editing the pack. Every edit is journalled with who made it, and none touches the shop."""

import secrets
from decimal import Decimal

from cabaz.agents.coordinator import shopping
from cabaz.basket.basket import Basket
from cabaz.basket.report import Report, report
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import Edit, Pick, SetAmount, TakeBack, Why, standing
from cabaz.grocery.review.lessons import stated_rule
from cabaz.grocery.values import BadInput, Declined

MOST_PACKS = 99
MOST_KILOS = 25
MOST_EDITS = 5000


def set_amount(
    basket: Basket,
    run_id: str | None,
    product: Product,
    quantity: Decimal,
    *,
    by: str,
    why: Why | None = None,
) -> Report:
    """Packs, or kilos of a weighed product; zero leaves it out. `why` teaches a rule at once."""
    shown = _editable(basket, run_id)
    line = shown.pack.line(product.pid) if shown.pack else None
    product = line.product if line else product
    most = MOST_KILOS if product.weighed else MOST_PACKS
    if not quantity.is_finite() or not 0 <= quantity <= most:
        raise BadInput("edit.out_of_range", most=most)
    if not product.weighed and quantity % 1:
        raise BadInput("edit.whole_packs", name=product.name)
    if quantity and not product.available:
        raise Declined("edit.sold_out", name=product.name)
    if quantity and product.weighed and product.step:
        quantity = max(1, round(quantity / product.step)) * product.step
    now = basket.clock.now()
    edit = SetAmount(id=_new_id(), by=by, at=now, product=product, quantity=quantity, why=why)
    return _record(basket, shown, edit)


def pick(
    basket: Basket, run_id: str | None, key: str, pid: str | None, *, by: str, never: bool = False
) -> Report:
    """Answer one of the pack's choices with one of its options, or with none."""
    shown = _editable(basket, run_id)
    choice = shown.pack.choice(key) if shown.pack else None
    if not choice or (pid and not choice.but(pick=pid).picked):
        raise BadInput("edit.no_such_option")
    edit = Pick(id=_new_id(), by=by, at=basket.clock.now(), key=key, pid=pid, never=never)
    return _record(basket, shown, edit)


def take_back(basket: Basket, run_id: str | None, edit_id: str | None = None, *, by: str) -> Report:
    """Undo one edit, and any rule that it taught. By default, this person's latest."""
    shown = _editable(basket, run_id)
    edits = [e for e in standing(shown.edits) if (e.id == edit_id if edit_id else e.by == by)]
    if not edits:
        raise Declined("edit.nothing_to_take_back")
    if rule := stated_rule(edits[-1], shown.pack):
        basket.memory.unlearn(rule)
    edit = TakeBack(id=_new_id(), by=by, at=basket.clock.now(), edit=edits[-1].id)
    return _record(basket, shown, edit)


def _new_id() -> str:
    return secrets.token_hex(6)


def _editable(basket: Basket, run_id: str | None) -> Report:
    shown = report(basket, run_id)
    shown.require_editable()
    if len(shown.edits) >= MOST_EDITS:
        raise Declined("edit.too_many", most=MOST_EDITS)
    return shown


def _record(basket: Basket, shown: Report, edit: Edit) -> Report:
    basket.runtime.update(shopping, shown.run_id, by=edit.by, edits=(edit,))
    if isinstance(edit, SetAmount | Pick) and (rule := stated_rule(edit, shown.pack)):
        basket.memory.learn([rule])
    return report(basket, shown.run_id)
