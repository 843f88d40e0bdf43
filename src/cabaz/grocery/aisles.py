"""The shop's aisles, from its product categories."""

from cabaz.grocery.text import fold

OTHER_AISLE = "other"
_OTHER_SPELLINGS = {"o-mundo-do-bebe": "bebe"}
_SPLIT_DEPARTMENTS = ("alimentacao", "produtos-frescos")
_FOOD = (
    *("fruta", "legumes", "talho", "peixaria", "charcutaria", "queijaria", "produtos-lacteos"),
    *("padaria", "mercearia", "biologicos-e-alternativas", "congelados", "bebidas-e-garrafeira"),
)


def aisle_of(category: str) -> str:
    """Return the shop's name for a category's aisle, such as `talho`. Empty if it has none."""
    department, aisle, *_ = [*fold(category).replace(" ", "-").split("/"), ""]
    department = _OTHER_SPELLINGS.get(department, department)
    if department.startswith("promoco"):
        return ""
    return aisle if aisle and department in _SPLIT_DEPARTMENTS else department


def walking_order(aisle: str) -> tuple[int, bool, str]:
    """Return a key that sorts fresh food first, then other food, then the rest by name."""
    return _FOOD.index(aisle) if aisle in _FOOD else len(_FOOD), aisle == OTHER_AISLE, aisle
