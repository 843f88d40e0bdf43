"""Scores the choice of substitutes on a file of cases. docs/substitutes.md gives its format."""

import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from cabaz.grocery.products import PriceBasis, Product
from cabaz.grocery.sizes import read_size
from cabaz.grocery.substitutes import rank
from cabaz.grocery.values import BadInput, Reason, Value
from cabaz.household.importing.files import read_text

_BASES: dict[str, PriceBasis] = {"kg": "kg", "lt": "l", "l": "l", "un": "un", "dose": "dose"}


def _amount(written: object) -> object:
    """Return the number in a price such as 1.12, "1,12 €" or "14.36 €/Kg"."""
    if not isinstance(written, str):
        return written
    return written.partition("/")[0].replace("€", "").replace(",", ".").strip() or None


_Amount = Annotated[
    Annotated[Decimal, Field(ge=0, le=100_000, decimal_places=20)] | None, BeforeValidator(_amount)
]


class _Written(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class _Listing(_Written):
    pid: str
    name: str = Field(min_length=1, max_length=500)
    brand: str | None = None
    category: str | None = None
    price: _Amount = None
    unit_price: str | None = None
    labels: tuple[str, ...] | None = None
    available: bool = True

    def product(self) -> Product:
        stated = re.fullmatch(r"(\d{1,6}(?:[.,]\d+)?)\s*€?\s*/\s*(\w+)", self.unit_price or "")
        basis = _BASES.get(stated[2].lower()) if stated else None
        per_unit = Decimal(stated[1].replace(",", ".")) if stated and basis else None
        in_kilos = "kg" in re.split(r"\W", self.name.lower()) and not read_size(self.name)
        return Product(
            pid=self.pid,
            name=self.name,
            brand=self.brand or None,
            category=self.category or "",
            price=self.price,
            unit_price=per_unit,
            unit_price_basis=basis,
            weighed=in_kilos and (basis != "kg" or per_unit == self.price),
            labels=self.labels or (),
            available=self.available,
        )


class Case(_Written):
    id: str | None = None
    original: _Listing
    candidates: list[_Listing]
    quantity: _Amount = None
    acceptable: list[str] | None = None
    forbidden: list[str] | None = None


class _Cases(_Written):
    cases: list[Case] = Field(min_length=1)


class Outcome(Value):
    id: str
    name: str
    pick: str | None
    pick_name: str | None
    offered: tuple[str, ...]
    reason: Reason | None
    right: bool | None
    """An acceptable pick, or none where none is acceptable. None for a case without labels."""
    forbidden_offered: tuple[str, ...]
    none_acceptable_offered: bool
    """There was an acceptable candidate, and no offer is one."""


class Report(Value):
    cases: tuple[Outcome, ...]
    labelled: int
    right: int
    forbidden_offered: int
    forbidden_picked: int
    none_acceptable_offered: int


def evaluate(path: Path) -> Report:
    outcomes = tuple(_decide(case, number) for number, case in enumerate(read_cases(path), start=1))
    return Report(
        cases=outcomes,
        labelled=sum(outcome.right is not None for outcome in outcomes),
        right=sum(bool(outcome.right) for outcome in outcomes),
        forbidden_offered=sum(len(outcome.forbidden_offered) for outcome in outcomes),
        forbidden_picked=sum(outcome.pick in outcome.forbidden_offered for outcome in outcomes),
        none_acceptable_offered=sum(outcome.none_acceptable_offered for outcome in outcomes),
    )


def _decide(case: Case, number: int) -> Outcome:
    candidates = [listing.product() for listing in case.candidates]
    ranking = rank(case.original.product(), case.quantity or Decimal(1), candidates)
    pick = ranking.pick.product if ranking.pick else None
    offered = tuple(offer.product.pid for offer in ranking.offers)
    right = None
    if case.acceptable is not None:
        right = pick.pid in case.acceptable if pick else not case.acceptable
    return Outcome(
        id=case.id or str(number),
        name=case.original.name,
        pick=pick.pid if pick else None,
        pick_name=pick.name if pick else None,
        offered=offered,
        reason=ranking.pick.reason if ranking.pick else ranking.reason,
        right=right,
        forbidden_offered=tuple(pid for pid in offered if pid in (case.forbidden or ())),
        none_acceptable_offered=bool(case.acceptable and set(case.acceptable).isdisjoint(offered)),
    )


def read_cases(path: Path) -> list[Case]:
    try:
        document: Any = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise BadInput("substitute.not_json", path=str(path), line=line) from None
    try:
        wrapped = document if isinstance(document, dict) else {"cases": document}
        return _Cases.model_validate(wrapped).cases
    except ValidationError as error:
        steps = error.errors()[0]["loc"]
        where = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
        raise BadInput("substitute.bad_case", path=str(path), where=where[1:]) from None
