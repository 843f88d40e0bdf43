"""The list that is being gathered for the next run."""

from collections.abc import Iterable
from datetime import timedelta

from cabaz.basket.basket import Basket
from cabaz.basket.lookup import find_run
from cabaz.basket.status import Status
from cabaz.grocery.lists import ListLine, ShoppingList
from cabaz.grocery.values import Value
from cabaz.household.shelves import Shelf

KEPT_AFTER_USE = timedelta(days=3)


class _Gathered(Value):
    shopping_list: ShoppingList
    used_by: str | None = None
    added_since: tuple[ListLine, ...] = ()
    """The lines that came after that run began. They outlast it."""


def next_list(basket: Basket) -> ShoppingList | None:
    """It serves a rerun too, until the run that used it is approved or three days old."""
    if not (kept := _shelf(basket).get("next")):
        return None
    if _is_spent(basket, kept):
        return ShoppingList(lines=kept.added_since) if kept.added_since else None
    return kept.shopping_list


def replace_list(basket: Basket, shopping_list: ShoppingList | None) -> None:
    if shopping_list and shopping_list.lines:
        _shelf(basket).put({"next": _Gathered(shopping_list=shopping_list)})
    else:
        _shelf(basket).clear()


def note_down(basket: Basket, lines: Iterable[ListLine]) -> None:
    """A line takes the place of an earlier one for the same item."""
    kept, new = next_list(basket) or ShoppingList(), {line.item: line for line in lines}
    others = (line for line in kept.lines if line.item not in new)
    amend_list(basket, kept.but(lines=(*others, *new.values())))


def amend_list(basket: Basket, amended: ShoppingList) -> None:
    """Change the list without reviving the lines that a run has already used."""
    kept = _shelf(basket).get("next")
    if not kept or not kept.used_by or _is_spent(basket, kept):
        return replace_list(basket, amended)
    used = set(kept.shopping_list.lines) - set(kept.added_since)
    added = tuple(line for line in amended.lines if line not in used)
    return _shelf(basket).put({"next": kept.but(shopping_list=amended, added_since=added)})


def mark_used(basket: Basket, run_id: str) -> None:
    if current := next_list(basket):
        _shelf(basket).put({"next": _Gathered(shopping_list=current, used_by=run_id)})


def _is_spent(basket: Basket, kept: _Gathered) -> bool:
    if not kept.used_by:
        return False
    run = find_run(basket, kept.used_by)
    if not run or run.status in (Status.APPROVED, Status.BOUGHT):
        return True
    return basket.clock.now() - run.created_at > KEPT_AFTER_USE


def _shelf(basket: Basket) -> Shelf[_Gathered]:
    return basket.memory.shelf("list", _Gathered)
