"""The household's one shopping list, which every surface shares and every run uses."""

from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import timedelta

from pydantic import Field

from cabaz.basket.basket import Basket
from cabaz.basket.lookup import find_run, latest_run_id
from cabaz.basket.status import Status
from cabaz.grocery.lists import ListLine, ShoppingList, parse_list
from cabaz.grocery.review.drafted_lines import DraftedLines
from cabaz.grocery.review.pack import ListEntry, Pack
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, Declined, Value, reason
from cabaz.household.shelves import Shelf

MOST_LINES = 500
NOT_READ = "standing.added_since"
"""The reason of an entry for a line that came onto the list after its run began."""
_KEPT_AFTER_USE = timedelta(days=3)


class _Met(Value):
    line: ListLine
    pid: str | None


class _Stored(Value):
    shopping_list: ShoppingList = ShoppingList()
    approved: tuple[_Met, ...] = ()
    """The lines that left it for the cart, which an undo puts back."""
    approved_after: str | None = None
    """The newest order at that time. Once there is a newer one, they were bought."""
    drafted: DraftedLines = DraftedLines()
    """These leave the list if the cart is bought without an approval."""
    not_for: dict[str, str] = Field(default_factory=dict)
    """By the text of a line that was noted for the next shop: the run that must leave it alone."""
    used_by: str | None = None
    """In format 1, a run that had used the whole list up."""


def standing_list(basket: Basket) -> ShoppingList:
    return _stored(basket).shopping_list


def key_of(line: ListLine) -> str:
    """Return the key that identifies a line of the list."""
    return fold(line.item or line.text)


def change_list(
    basket: Basket, *, add: Iterable[str] = (), remove: Iterable[str] = (), clear: bool = False
) -> ShoppingList:
    """Make all of these changes, in the words that a person typed, or none. Returns the list."""
    with basket.memory.transaction():
        if clear:
            replace_list(basket, None)
        for words in remove:
            _remove(basket, words)
        for text in add:
            if not (lines := parse_list(text).open_lines):
                raise BadInput("standing.names_nothing")
            add_lines(basket, lines, also_for_open_draft=True)
    return standing_list(basket)


def add_lines(
    basket: Basket, lines: Iterable[ListLine], *, also_for_open_draft: bool = False
) -> None:
    """Add lines for the next run. Each takes the place of an earlier one for the same item."""
    new = ShoppingList(lines=tuple(lines))
    texts, run_id = _texts(new), None if also_for_open_draft else latest_run_id(basket)

    def change(kept: _Stored) -> _Stored:
        not_for = {text: run for text, run in kept.not_for.items() if text not in texts}
        return kept.but(
            shopping_list=merged(kept.shopping_list, new),
            drafted=kept.drafted.only(kept.drafted.pids.keys() - texts),
            not_for=not_for | (dict.fromkeys(texts, run_id) if run_id else {}),
        )

    _change(basket, change)


def _remove(basket: Basket, words: str) -> None:
    wanted = {fold(words), *map(key_of, parse_list(words).open_lines)}
    found = [line for line in standing_list(basket).open_lines if key_of(line) in wanted]
    if not found:
        raise BadInput("standing.not_on_list", words=words)
    _change(basket, lambda kept: kept.but(shopping_list=_without(kept.shopping_list, found)))


def replace_list(basket: Basket, shopping_list: ShoppingList | None) -> None:
    new = shopping_list or ShoppingList()
    _change(basket, lambda kept: kept.but(shopping_list=new, drafted=DraftedLines()))


def merged(*lists: ShoppingList) -> ShoppingList:
    """Join lists. Where two ask for the same item, the later one's lines stand."""
    joined = ShoppingList()
    for later in lists:
        items = set(map(key_of, later.open_lines))
        replaced = [line for line in joined.open_lines if key_of(line) in items]
        joined = ShoppingList.joined(_without(joined, replaced) if replaced else joined, later)
    return joined


def with_newer_lines(basket: Basket, run_id: str, pack: Pack, used: ShoppingList | None) -> Pack:
    """Return the pack with an entry for each line of the list that its run did not read."""
    known = {entry.text for entry in pack.entries}
    why = reason(NOT_READ)
    entries = (
        ListEntry(text=line.text.strip(), item=line.item, outcome="not_found", reason=why)
        for line in _lines_for(run_id, _stored(basket))
        if line.text.strip() not in known and not (used and line in used.lines)
    )
    return pack.but(entries=(*pack.entries, *entries))


def drafted_lines(basket: Basket, *, apart_from: ShoppingList) -> DraftedLines:
    """Return the lines that the last draft had a product for, unless that list asks again."""
    kept = _stored(basket)
    return kept.drafted.only(_texts(kept.shopping_list) - _texts(apart_from))


def note_drafted(basket: Basket, pack: Pack, pids: Mapping[str, str]) -> None:
    """Remember the pid that a new draft has for the text of each line."""
    drafted = DraftedLines(pids=dict(pids), after=pack.last_order)
    _change(basket, lambda kept: kept.but(drafted=drafted))


def note_approved(basket: Basket, run_id: str, pack: Pack, met: Mapping[str, str | None]) -> None:
    """Take off the list the lines that an approved cart meets, and put back any that it dropped.

    `met` holds the text of each such line, with the pid that meets it.
    """
    last_order = basket.memory.cycle().last_order

    def change(kept: _Stored) -> _Stored:
        earlier = kept.approved if kept.approved_after == last_order else ()
        dropped = [each for each in earlier if each.pid and not pack.quantity(each.pid)]
        gone = [line for line in _lines_for(run_id, kept) if line.text.strip() in met]
        back = ShoppingList(lines=tuple(each.line for each in dropped))
        return kept.but(
            shopping_list=merged(back, _without(kept.shopping_list, gone)),
            approved=(
                *(each for each in earlier if each not in dropped),
                *(_Met(line=line, pid=met[line.text.strip()]) for line in gone),
            ),
            approved_after=last_order,
        )

    _change(basket, change)


def note_undone(basket: Basket) -> None:
    """Put back the lines that left the list for a cart that has now been undone."""

    def change(kept: _Stored) -> _Stored:
        same_cart = kept.approved_after == basket.memory.cycle().last_order
        back = ShoppingList(lines=tuple(each.line for each in kept.approved if same_cart))
        return kept.but(shopping_list=merged(back, kept.shopping_list), approved=())

    _change(basket, change)


def _lines_for(run_id: str, kept: _Stored) -> list[ListLine]:
    lines = kept.shopping_list.open_lines
    return [line for line in lines if kept.not_for.get(line.text.strip()) != run_id]


def _texts(shopping_list: ShoppingList) -> set[str]:
    return {line.text.strip() for line in shopping_list.open_lines}


def _without(shopping_list: ShoppingList, lines: Collection[ListLine]) -> ShoppingList:
    rest = shopping_list.but(lines=tuple(x for x in shopping_list.lines if x not in lines))
    return rest if rest.open_lines else ShoppingList()


def _change(basket: Basket, change: Callable[[_Stored], _Stored]) -> None:
    with basket.memory.transaction():  # Two people may be at it.
        before = _stored(basket)
        after = change(before)
        count = len(after.shopping_list.open_lines)
        if count > max(MOST_LINES, len(before.shopping_list.open_lines)):
            raise Declined("standing.too_long", most=MOST_LINES)
        # Each thing stands by itself, since the others of its written line may leave the list.
        lines = tuple(line.but(part=0, whole=None) for line in after.shopping_list.lines)
        texts = _texts(after.shopping_list)
        after = after.but(
            shopping_list=after.shopping_list.but(lines=lines),
            drafted=after.drafted.only(texts),
            not_for={text: run for text, run in after.not_for.items() if text in texts},
        )
        _shelf(basket).put({"next": after})


def _stored(basket: Basket) -> _Stored:
    kept = _shelf(basket).get("next") or _Stored()
    if kept.drafted.pids and kept.drafted.after != basket.memory.cycle().last_order:
        bought = kept.drafted.bought_in(basket.memory.orders())
        gone = [line for line in kept.shopping_list.open_lines if line.text.strip() in bought]
        kept = kept.but(shopping_list=_without(kept.shopping_list, gone))
    if not kept.used_by:
        return kept
    run = find_run(basket, kept.used_by)
    if run and run.status not in (Status.APPROVED, Status.BOUGHT):
        is_recent = basket.clock.now() - run.created_at <= _KEPT_AFTER_USE
        return kept.but(used_by=None) if is_recent else _Stored()
    return _Stored()


def _shelf(basket: Basket) -> Shelf[_Stored]:
    return basket.memory.shelf("list", _Stored)
