"""What the rest of the domain is built from."""

from datetime import date
from decimal import Decimal
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

LISBON = ZoneInfo("Europe/Lisbon")


class Value(BaseModel):
    # Validators are built on first use, so a command pays only for the values it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """Return a copy with some fields changed."""
        if unknown := changes.keys() - type(self).__pydantic_fields__.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}.")
        return self.model_copy(update=changes)


class Reason(Value):
    """A sentence as data. `cabaz.messages` words it in the reader's language."""

    code: str
    args: dict[str, str | int | float] = {}


def reason(code: str, /, **args: str | int | float | Decimal | date) -> Reason:
    """Build a `Reason` whose arguments read the same after a trip through JSON."""
    return Reason(
        code=code,
        args={k: v if isinstance(v, str | int | float) else str(v) for k, v in args.items()},
    )


class BadInput(Exception):
    """Something a person gave us cannot be used. The reason names the cause and the next step."""

    def __init__(self, code: str, /, **args: str | int | float | Decimal | date) -> None:
        self.reason = reason(code, **args)
        super().__init__(code, self.reason.args)


class Declined(BadInput):
    """The request makes sense, but cannot be granted as things stand."""
