"""Orders as a table, with one row for each line."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import NamedTuple, TypeVar, cast

from cabaz.grocery.orders import Measure, Order, OrderLine, OrderStatus
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON, BadInput, Reason, reason
from cabaz.grocery.vocabulary import vocabulary
from cabaz.household.importing.cells import (
    MAX_NAME_LENGTH,
    is_month_first,
    read_moment,
    read_name,
    read_number,
)
from cabaz.household.importing.tables import Rows, Sheet, skipped_columns

T = TypeVar("T")
ORDER_COLUMNS = ("order_id", "date", "status", "order_total")
LINE_COLUMNS = ("name", "quantity", "unit", "unit_price", "pid", "category", "url", "image")
_ID_COLUMNS = ("order_id", "pid", "sku")
_TITLE_ROWS = 30
_LONGEST_TITLE = 100
_BLANKS = ("", "-", "n/a")
_NEGATIVE = re.compile(r"(?:€ ?)?[-−–(] ?(?:€ ?)?[.,]?\d.*|.*\d ?€? ?-")
_WHOLE = re.compile(r"(\d+)[.,]0")  # A spreadsheet may write order 7 as 7.0.
_SWALLOWED_ROW = re.compile(r"\n.*\d[-/.]\d{1,2}[-/.]\d")
# "cebola kg" is loose, and "arroz 1 kg" is not.
_LOOSE = re.compile(r"(?<![\d ]) *\bkg\b", re.IGNORECASE)


class _Row(NamedTuple):
    path: str
    number: int
    cells: dict[str, str]

    def get(self, column: str) -> str:
        return self.cells.get(column, "")

    def read(self, column: str, reader: Callable[[str], T]) -> T:
        try:
            return reader(self.get(column))
        except ValueError:
            raise self.fault(f"history.bad_{column}", self.get(column)) from None

    def amount(self, column: str) -> Decimal | None:
        return None if self.get(column).lower() in _BLANKS else self.read(column, read_number)

    def fault(self, code: str, value: str = "") -> BadInput:
        return BadInput(code, path=self.path, row=self.number, value=value[:60])


def orders_in_sheets(
    sheets: Sequence[Sheet], path: str, on_skipped: Callable[[Reason], object]
) -> list[Order]:
    """Read every sheet that has a header."""
    tops = [_header_row(sheet.rows) for sheet in sheets]
    if all(top is None for top in tops):
        raise BadInput("history.no_header", path=path)
    rows: list[_Row] = []
    for sheet, top in zip(sheets, tops, strict=True):
        if top is not None:
            rows += _rows(sheet.rows, top, path)
            for part in skipped_columns(sheet, top + 1, _columns(sheet.rows[top]).values()):
                on_skipped(part)
        elif sheet.hidden or any(map(any, sheet.rows)):
            code = "file.hidden_sheet" if sheet.hidden else "history.skipped_sheet"
            on_skipped(reason(code, sheet=sheet.name))
    if adjustments := [row for row in rows if _is_adjustment(row)]:
        names = ", ".join(list(dict.fromkeys(row.get("name")[:40] for row in adjustments))[:5])
        on_skipped(reason("history.skipped_rows", count=len(adjustments), names=names))
        rows = [row for row in rows if not _is_adjustment(row)]
    _adopt_skus(rows)
    _fill_in_quantities(rows)
    month_first = is_month_first({row.get("date") for row in rows})
    moment = cache(partial(read_moment, month_first=month_first))
    orders: dict[tuple[date, str], list[_Row]] = defaultdict(list)
    for row in rows:
        orders[row.read("date", moment).astimezone(LISBON).date(), row.get("order_id")].append(row)
    return [
        Order(
            id=_order_id(day, given, members),
            placed_at=moment(members[0].get("date")),
            status=members[0].read("status", _status),
            total=_total(members),
            # Exports can repeat an order's lines, so they are never summed.
            lines=tuple(dict.fromkeys(map(_line, members))),
        )
        for (day, given), members in orders.items()
    ]


def _header_row(sheet: Rows) -> int | None:
    headers = enumerate(map(_columns, sheet[:_TITLE_ROWS]))
    return next((top for top, columns in headers if {"date", "name"} <= columns.keys()), None)


def _columns(header: Sequence[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    titles = {place: _words(title[:_LONGEST_TITLE]) for place, title in enumerate(header) if title}
    for column, patterns in vocabulary("history")["columns"].items():
        for pattern in patterns:
            for place, title in titles.items():
                if re.fullmatch(pattern, title):
                    columns.setdefault(column, place)
    return columns


def _rows(sheet: Rows, top: int, path: str) -> Iterator[_Row]:
    header, columns = sheet[top], _columns(sheet[top])
    above: dict[str, str] = {}
    for number, cells in enumerate(sheet[top + 1 :], top + 2):
        named = {column: cells[place] for column, place in columns.items() if place < len(cells)}
        row = _Row(path, number, named)
        if cells == header or _is_remark(row):
            continue
        if any(cells[len(header) :]):
            raise row.fault("history.extra_cells")
        # People write an order's date once, or merge its cells.
        if not row.get("date") and row.get("order_id") in ("", above.get("order_id")):
            named |= {column: above.get(column, "") for column in ORDER_COLUMNS}
        above = named
        if row.get("name"):
            yield _with_clean_name(row)
        elif row.get("quantity"):
            raise row.fault("history.no_name")


def _with_clean_name(row: _Row) -> _Row:
    name = row.get("name")
    if len(name) > MAX_NAME_LENGTH or _SWALLOWED_ROW.search(name):
        raise row.fault("history.bad_name", name)
    numbers = {key: whole[1] for key in _ID_COLUMNS if (whole := _WHOLE.fullmatch(row.get(key)))}
    return _Row(row.path, row.number, row.cells | numbers | {"name": read_name(name)})


def _is_adjustment(row: _Row) -> bool:
    """True for a discount, a refund or a fee."""
    prices = (row.get(column) for column in ("unit_price", "line_total"))
    named = not row.get("pid") and _meaning("adjustments", row.get("name"))
    return bool(named) or any(map(_NEGATIVE.fullmatch, prices))


def _adopt_skus(rows: Sequence[_Row]) -> None:
    """Take product numbers for Auchan's, unless the file shows that it is another shop's."""
    texts = {
        row.get(column) for row in rows for column in ("shop", "url", "name") if row.get("sku")
    }
    if not any(_meaning("other_shops", text) for text in texts):
        for row in rows:
            row.cells["pid"] = row.get("pid") or row.get("sku")


def _fill_in_quantities(rows: Sequence[_Row]) -> None:
    """Give each blank quantity the product's most common one in this file, or else 1."""
    stated: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in rows:
        if row.get("quantity").lower() not in (*_BLANKS, "0"):
            stated[row.get("name"), row.get("unit")][row.get("quantity")] += 1
    for row in rows:
        if row.get("quantity").lower() in _BLANKS:
            usual = stated[row.get("name"), row.get("unit")].most_common(1)
            row.cells["quantity"] = usual[0][0] if usual else "1"


def _is_remark(row: _Row) -> bool:
    """True for an empty row, a total, or a note under the table."""
    if any(_meaning("rows", row.get(column)) for column in ("order_id", "date", "name")):
        return not (row.get("pid") or row.get("sku"))
    return not row.get("name") and not row.get("date")


def _order_id(day: date, given: str, rows: Sequence[_Row]) -> str:
    """Return the shop's own number, or else add the day: any two files may have an order 1."""
    if given.startswith(day.isoformat()) or (given and any(row.get("pid") for row in rows)):
        return given
    return f"{day} {given}".strip()


def _line(row: _Row) -> OrderLine:
    quantity, price = row.read("quantity", read_number), row.amount("unit_price")
    measure = _meaning("units", row.get("unit")) or "un"
    if row.get("quantity").lower().endswith("kg"):
        measure = "kg"
    elif _is_loose(row):
        # The price beside loose goods is sometimes the kilo's and sometimes the line's.
        measure, price = "piece" if quantity % 1 == 0 else "kg", None
    return OrderLine(
        name=row.get("name"),
        quantity=quantity,
        measure=cast(Measure, measure),
        price=price,
        pid=row.get("pid") or None,
        category=row.get("category"),
        url=row.get("url") or None,
        image=row.get("image") or None,
    )


def _is_loose(row: _Row) -> bool:
    return not row.get("unit") and bool(_LOOSE.search(row.get("name")))


def _total(rows: Sequence[_Row]) -> Decimal | None:
    """Return the order's total as stated, or else estimated from its lines."""
    if "order_total" in rows[0].cells:
        return rows[0].amount("order_total")
    total = Decimal(0)
    for row in {row.get("name"): row for row in rows}.values():
        if (price := row.amount("unit_price")) is None:
            return None
        total += price if _is_loose(row) else price * row.read("quantity", read_number)
    return round(total, 2)


def _status(text: str) -> OrderStatus:
    if status := _meaning("statuses", text):
        return cast(OrderStatus, status)
    raise ValueError(text)


@lru_cache(maxsize=16384)
def _meaning(table: str, text: str) -> str | None:
    """Return the first entry of a table in `history.toml` that the text matches."""
    words, patterns = _words(text), vocabulary("history")[table]
    return next((name for name in patterns if re.fullmatch(patterns[name], words)), None)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))))
