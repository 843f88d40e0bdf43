"""How the shop writes numbers, prices, links and embedded JSON. What does not fit is None."""

import json
import re
from decimal import ROUND_HALF_UP, Decimal
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from cabaz.grocery.products import PriceBasis, Product

_NUMBER = r"\d{1,7}(?:[.,]\d{1,20})?"
_EUROS = re.compile(r"(?<![\d.,])(\d{1,3}(?:[. ]\d{3}){1,2}|\d{1,7})(?:[.,](\d\d?))? ?€(?! ?/)")
_UNIT_PRICE = re.compile(r"(?<![\d.,])(\d[\d,]{0,8}(?:\.\d{1,4})?) ?€ ?/ ?([a-z]+)", re.I)
_BASES: dict[str, PriceBasis] = {"kg": "kg", "lt": "l", "l": "l", "un": "un", "dose": "dose"}
_PRODUCT_PATH = re.compile(r"(?:/pt)?(?P<category>(?:/[^/]+)*?)(?:/[^/]+)?/(?P<pid>[\w-]+)\.html")


def number(value: object) -> Decimal | None:
    """`2.0`, `"1.3"` or `"1,3"`, without trailing zeros."""
    text = str(value).strip()
    if not re.fullmatch(_NUMBER, text):
        return None
    # Three places hold a gram, and drop the noise of a float such as 3.5999999999999996.
    return Decimal(f"{Decimal(text.replace(',', '.')):.3f}".rstrip("0").rstrip("."))


def cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


def price(value: object) -> Decimal | None:
    """A price in an attribute or in JSON, where zero stands for "not for sale"."""
    amount = number(value)
    return cents(amount) if amount else None


def euros(text: str) -> Decimal | None:
    """The first amount like `1.234,56 €`. The sign proves that the text was not cut short."""
    found = _EUROS.search(" ".join(text.split()))
    return cents(Decimal(f"{re.sub('[. ]', '', found[1])}.{found[2] or 0}")) if found else None


def count(text: str) -> int | None:
    """The first whole number; the shop writes 1059 as `1,059` too."""
    found = re.search(r"\d{1,6}(?:[.,]\d{3})?", text)
    return int(re.sub("[.,]", "", found[0])) if found else None


def unit_price(text: str) -> tuple[Decimal | None, PriceBasis | None]:
    """`0.86 €/Lt`: unlike other prices, it has a decimal point."""
    found = _UNIT_PRICE.search(text)
    if not found or found[2].lower() not in _BASES:
        return None, None
    amount = price(found[1].replace(",", "") if "." in found[1] else found[1])
    return amount, _BASES[found[2].lower()] if amount else None


def least_weight(text: str) -> Decimal | None:
    """Kilos in `Quant. Mínima = 300g`."""
    found = re.search(rf"Quant\. M[ií]nima ?= ?({_NUMBER}) ?(k?)g", text, re.I)
    amount = number(found[1]) if found else None
    return amount / 1000 if found and amount and not found[2] else amount or None


def named_by_the_kilo(name: str) -> bool:
    """`CENOURA KG` and the graded `CAMARÃO 40/60 KG` are weighed; `ARROZ 1 KG` is a pack."""
    return bool(re.search(r"(?:(?<![\d)] )(?<![\w)/])|(?<!\b1)/\d+ |[º°] ?\d+ )kg\b", name, re.I))


def sold_by_weight(product: Product) -> bool:
    """True if the name says KG and no price per kilo shows the price to be that of a pack."""
    prices = [each for each in (product.price, product.list_price) if each]
    if prices and product.unit_price and product.unit_price_basis == "kg":
        return product.unit_price in prices and named_by_the_kilo(product.name)
    return named_by_the_kilo(product.name)


def absolute(link: str, base_url: str) -> str | None:
    """Only a web address: a `javascript:` or `data:` link must never reach a page of ours."""
    try:
        url = urljoin(base_url, link.strip())
    except ValueError:
        return None
    return url if link.strip() and url.startswith(("http://", "https://")) else None


def product_path(url: str | None) -> tuple[str | None, str]:
    """The pid and the category in `/pt/<category>/<slug>/<pid>.html`."""
    found = _PRODUCT_PATH.fullmatch(urlsplit(url or "").path)
    return (found["pid"], unquote(found["category"]).strip("/")) if found else (None, "")


def json_object(text: str) -> dict[str, Any]:
    """Empty when the text is anything else."""
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def dig(data: object, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def words(value: object) -> str:
    """A JSON field that should be text, or an id that came as a number."""
    return str(value).strip() if type(value) in (str, int) else ""
