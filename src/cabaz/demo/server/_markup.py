"""How the shop prints things: its templates, its notation and its JSON."""

from collections.abc import Mapping
from decimal import Decimal
from hashlib import sha256

from jinja2 import Environment, PackageLoader, StrictUndefined

from cabaz.demo.catalogue import BAG, counts_pieces
from cabaz.demo.server._http import Response
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartLine

CONTROLLERS = "/on/demandware.store/Sites-AuchanPT-Site/pt_PT/"
_BASES = {"kg": "Kg", "l": "Lt", "un": "un", "dose": "Dose"}


def euros(amount: Decimal) -> str:
    return f"{amount:.2f} €".replace(".", ",")


def number(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


def unit_price(product: Product) -> str:
    basis = product.unit_price_basis
    return f"{product.unit_price} €/{_BASES[basis]}" if basis else ""


def link(product: Product) -> str:
    return product.url or f"/pt/outros/produto/{product.pid}.html"


def line_id(pid: str) -> str:
    return sha256(pid.encode()).hexdigest()[:26]


def box(line: CartLine) -> Decimal:
    """Return the number in the line's quantity box: packs, kilos or pieces."""
    step = line.product.step
    return line.quantity / step if step and counts_pieces(line.product.pid) else line.quantity


def analytics(product: Product) -> Mapping[str, object]:
    return {
        "id": product.pid,
        "name": product.name,
        "brand": product.brand,
        "category": product.category,
        "price": str(product.price),
        "dimension6": product.promotion or "",
        "dimension7": "Yes" if product.available else "No",
    }


def product_data(product: Product) -> dict[str, object]:
    return {
        "id": product.pid,
        "productName": product.name,
        "brand": product.brand,
        "price": {"sales": {"value": product.price}, "list": {"value": product.list_price}},
        "unitPerPrice": unit_price(product),
        "available": product.available,
        "selectedProductUrl": link(product),
    }


def cart_data(cart: Cart) -> dict[str, object]:
    items = [
        product_data(line.product)
        | {
            "quantitySelector": {
                "uuid": line_id(line.product.pid),
                "value": box(line),
                "stepQuantity": line.product.step or 1,
            },
            "measuresInfo": {"salesUnit": "KG" if line.product.weighed else "UN"},
        }
        for line in cart.lines
    ]
    return {"items": items, "totals": {"grandTotal": euros(cart.total)}}


_templates = Environment(
    loader=PackageLoader("cabaz.demo.server"), autoescape=True, undefined=StrictUndefined
)
_templates.globals.update(BAG=BAG, CONTROLLERS=CONTROLLERS)
_templates.filters.update(
    {
        f.__name__: f
        for f in (euros, number, unit_price, link, line_id, box, analytics, counts_pieces)
    }
)


def render(template: str, /, **values: object) -> Response:
    return Response(_templates.get_template(f"{template}.html").render(values))
