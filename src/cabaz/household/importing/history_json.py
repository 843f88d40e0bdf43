"""Orders as the JSON document that `cabaz history export` writes."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, FailFast, Field, ValidationError

from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.values import BadInput, Value
from cabaz.household.importing.cells import (
    MAX_NAME_LENGTH,
    MAX_NUMBER,
    check_year,
    read_name,
)
from cabaz.household.importing.files import load_json
from cabaz.household.importing.tables import MAX_CELL_LENGTH, MAX_ROWS

FORMAT = 1

_Name = Annotated[str, Field(max_length=MAX_NAME_LENGTH, pattern=r"[^\s\x{200b}]")]
_Text = Annotated[str, Field(max_length=MAX_CELL_LENGTH, pattern=r"^[^\x00]*$")]
_Number = Annotated[Decimal, Field(ge=0, lt=MAX_NUMBER, decimal_places=30)]


class _CheckedLine(OrderLine):
    name: Annotated[_Name, AfterValidator(read_name)]
    quantity: _Number
    price: _Number | None = None
    pid: _Text | None = None
    category: _Text = ""
    url: _Text | None = None
    image: _Text | None = None


class _CheckedOrder(Order):
    """An order within the limits that hold for a table."""

    id: _Text
    placed_at: Annotated[datetime, AwareDatetime, AfterValidator(check_year)]
    total: _Number | None = None
    lines: Annotated[tuple[_CheckedLine, ...], FailFast()]


class _Document(Value):
    format: int
    orders: tuple[Order, ...]


class _CheckedDocument(_Document):
    orders: Annotated[tuple[_CheckedOrder, ...], FailFast()]


def as_json(orders: Sequence[Order]) -> bytes:
    return _Document(format=FORMAT, orders=tuple(orders)).model_dump_json(indent=1).encode()


def orders_in_json(text: str, path: str) -> list[Order]:
    document = load_json(text, path)
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise BadInput("history.newer", path=path)
    try:
        orders = _CheckedDocument.model_validate(document).orders
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "format"
        code = "not_our_json" if first["type"] == "missing" or not first["loc"] else "bad_value"
        raise BadInput(f"history.{code}", path=path, place=place) from None
    if sum(len(order.lines) for order in orders) > MAX_ROWS:
        raise BadInput("file.too_many_rows", path=path, limit=MAX_ROWS)
    return [Order.model_validate(order.model_dump()) for order in orders]
